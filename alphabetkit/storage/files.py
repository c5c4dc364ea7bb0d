"""A database in one file, which is also what each shard of a larger one is."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array, batches, frozen, offsets_of, rows_of, runs
from alphabetkit.atomic import replacing
from alphabetkit.chains import MAX_CHAIN_LENGTH, Chains, LazyChains
from alphabetkit.errors import InputError
from alphabetkit.reading.atoms import MAX_COORDINATE
from alphabetkit.reading.precision import from_thousandths, thousandths
from alphabetkit.storage import packing
from alphabetkit.storage.container import Column, MappedColumns, reporting_damage, require, write_columns
from alphabetkit.storage.database import Database, TrackMemory
from alphabetkit.storage.stored import StoredTrack

# What is rarely read is compressed in blocks of about so many residues, each in the cell of its first entry.
_BLOCK = 8192


class Packed(NamedTuple):
    """Entries as a file holds them, and the description of each of their tracks."""

    columns: dict[str, Column]
    tracks: list[dict[str, Any]]

    @classmethod
    def of(cls, chains: Chains, tracks: Sequence[StoredTrack]) -> "Packed":
        parts = [cls(_pack_block(chains.take(block)), []) for block in batches(chains.lengths, _BLOCK)]
        letters = {_column(track.description): Column.of(track.load(), chains.lengths) for track in tracks}
        return cls(cls.concatenate(parts).columns | letters, [track.description for track in tracks])

    @classmethod
    def concatenate(cls, parts: Sequence["Packed"]) -> "Packed":
        if any(part.tracks != parts[0].tracks for part in parts):
            raise InputError("the entries' vectors have different widths")
        columns = {
            name: Column.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns
        }
        return cls(columns, parts[0].tracks)

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(column.values.nbytes for column in self.columns.values())

    def write(self, path: str | os.PathLike[str]) -> None:
        columns = {name: each for name, each in self.columns.items() if name != "plddt" or len(each.values)}
        with replacing(path) as stream:
            write_columns(columns, {"tracks": self.tracks}, stream)


def write_database(chains: Chains, tracks: Sequence[StoredTrack], path: str | os.PathLike[str]) -> None:
    """Write one file, atomically. Coordinates are rounded to 0.001 Å."""
    Packed.of(chains, tracks).write(path)


def _pack_block(chains: Chains) -> dict[str, Column]:
    others = [b""] * (len(chains) - 1)
    columns = {
        "name": Column.of_bytes([name.encode() for name in chains.names]),
        "sequence": Column.of(chains.sequence, chains.lengths),
        "labels": Column.of_bytes([packing.pack_labels(chains.numbers, chains.insertions), *others]),
        "plddt": Column.of(*packing.pack_plddt(chains.plddt, chains.offsets)),
    }
    if chains.atoms:
        if not np.abs(chains.ca).max() < MAX_COORDINATE:  # a Database made by hand has met no check
            raise InputError("expected a finite Cα for every residue")
        ca = thousandths(chains.ca)
        steps, jumps, counts = packing.pack_ca(ca, chains.offsets)
        columns["ca"], columns["ca_jumps"] = Column.of(steps, chains.lengths), Column.of(jumps, counts)
        columns["backbone"] = Column.of_bytes(
            [packing.pack_backbone(chains.atoms, ca, chains.offsets), *others]
        )
    return columns


def _column(track: Mapping[str, Any]) -> str:
    return f"track:{track['name']}:{track['fingerprint']}"


class DatabaseFile(Database):
    """Opening it reads the entries' lengths, and nothing else of them."""

    def __init__(
        self, path: str | os.PathLike[str], memory: TrackMemory | None = None, origin: str = ""
    ) -> None:
        self._file = file = MappedColumns(path)
        with reporting_damage(path):
            tracks = [
                StoredTrack.described(each, partial(file.rows, _column(each)))
                for each in file.notes["tracks"]
            ]
            super().__init__(_Unpacking(file, None).chains(), tracks, origin or str(path), memory)
            lengths = np.diff(file.offsets("sequence"))
            require(0 < lengths.min() <= lengths.max() <= MAX_CHAIN_LENGTH, "impossible lengths")
            for track in tracks:  # kernels rely on it
                column = _column(track.description)
                same = file.are_aligned(column, "sequence") and file.shapes[column][1:] == track.shape
                require(same, "columns of unequal length")
        self.path = Path(path) if memory else Path(path).resolve()  # a folder has resolved its own

    @property
    def digest(self) -> str:
        """A short hash of all that the file holds."""
        return self._file.digest

    def packed(self) -> Packed:
        columns = self._file.columns()
        columns.setdefault("plddt", Column.of_bytes([b""] * len(self)))
        return Packed(columns, self._file.notes["tracks"])

    def _chains_at(self, indexes: Array) -> Chains:
        return _Unpacking(self._file, indexes).chains()

    def _rows_at(self, track: StoredTrack, indexes: Array) -> Array:
        return self._file.rows(_column(track.description), indexes)


class _Unpacking:
    """The chains at some indexes of a file, or all of them."""

    def __init__(self, file: MappedColumns, indexes: Array | None) -> None:
        self._file, self._indexes = file, indexes
        self._offsets = file.offsets("sequence") if indexes is None else offsets_of(self._lengths("sequence"))
        self._unpacked: dict[str, Array] = {}

    def chains(self) -> Chains:
        annotations = ["numbers", "insertions", *{"plddt"}.intersection(self._file.shapes)]
        return LazyChains(self._offsets, self._load, "ca" in self._file.shapes, annotations)

    def _load(self, field: str) -> Any:
        with reporting_damage(self._file.path):
            if field == "names":
                text, edges = self._rows("name").tobytes(), offsets_of(self._lengths("name")).tolist()
                return [text[start:stop].decode() for start, stop in pairwise(edges)]
            if field == "sequence":
                return self._rows("sequence")
            if field == "ca":
                return frozen(from_thousandths(self._ca()))
            if field == "plddt":
                return frozen(packing.unpack_plddt(self._rows(field), self._lengths(field), self._offsets))
            if field not in self._unpacked:
                self._unpacked |= self._blocks("backbone" if field in packing.AROUND_CA else "labels")
            return frozen(self._unpacked[field])

    def _rows(self, column: str) -> Array:
        return self._file.rows(column, self._indexes)

    def _lengths(self, column: str) -> Array:
        offsets = self._file.offsets(column)
        if self._indexes is None:
            return np.diff(offsets)
        return offsets[self._indexes + 1] - offsets[self._indexes]

    def _ca(self) -> Array:
        steps = self._rows("ca")
        require(steps.shape == (self._offsets[-1], 3), "columns of unequal length")
        return packing.unpack_ca(steps, self._rows("ca_jumps"), self._lengths("ca_jumps"), self._offsets)

    def _blocks(self, column: str) -> dict[str, Array]:
        """The fields of a compressed column, from only the blocks that hold these chains."""
        offsets, cells = self._file.offsets("sequence"), self._file.offsets(column)
        indexes = np.arange(len(offsets) - 1) if self._indexes is None else self._indexes
        # A block's later cells are empty, so they all end where its first does.
        firsts, ends = (cells[1:].searchsorted(cells[indexes + 1], side) for side in ("left", "right"))
        residues, order = self._offsets[-1], np.argsort(firsts, kind="stable")
        fields = {"numbers": np.empty(residues, np.int32), "insertions": np.empty(residues, np.uint8)}
        if column == "backbone":
            ca, fields = self._ca(), {name: np.empty((residues, 3), np.float32) for name in packing.AROUND_CA}
        for chosen in (order[run] for run in runs(firsts[order])):
            start, stop = offsets[firsts[chosen[0]]], offsets[ends[chosen[0]]]
            block = self._file.rows(column, firsts[chosen[:1]])
            rows, places = rows_of(offsets, indexes[chosen]) - start, rows_of(self._offsets, chosen)
            if column == "backbone":
                edges = offsets_of(self._offsets[chosen + 1] - self._offsets[chosen])
                found = packing.unpack_backbone(block, stop - start, rows, ca.take(places, axis=0), edges)
            else:
                found = packing.unpack_labels(block, stop - start, rows)
            for name, values in found.items():
                fields[name][places] = values
        return fields
