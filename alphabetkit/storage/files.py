"""A database in one file, which is also what each shard of a larger one is."""

import os
from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array, batches, frozen, offsets_of, rows_of, runs
from alphabetkit.atomic import replacing
from alphabetkit.chains import (
    ENTRY_ANNOTATIONS,
    MAX_CHAIN_LENGTH,
    Chains,
    LazyChains,
    from_thousandths,
    thousandths,
)
from alphabetkit.errors import InputError
from alphabetkit.reading.atoms import MAX_COORDINATE
from alphabetkit.storage import packing
from alphabetkit.storage.container import Column, MappedColumns, reporting_damage, require, write_columns
from alphabetkit.storage.shard import Shard, TrackMemory
from alphabetkit.storage.stored import StoredTrack
from alphabetkit.storage.taxonomy import Taxonomy

# What is rarely read is compressed in blocks of about so many residues, each in the cell of its first entry.
_BLOCK = 8192
# A cell of these is empty for an entry that has no value, and a file lacks those in which all are.
_OPTIONAL = ("plddt", *ENTRY_ANNOTATIONS)
_TAXONOMY = "taxonomy"  # in the cell of the first entry


class Packed(NamedTuple):
    """Entries as a file holds them, and the description of each of their tracks."""

    columns: dict[str, Column]
    tracks: list[dict[str, Any]]

    @classmethod
    def of(cls, chains: Chains, tracks: Sequence[StoredTrack]) -> Packed:
        parts = [cls(_pack_block(chains.take(block)), []) for block in batches(chains.lengths, _BLOCK)]
        letters = {_column(track.description): Column.of(track.load(), chains.lengths) for track in tracks}
        return cls(cls.concatenate(parts).columns | letters, [track.description for track in tracks])

    @classmethod
    def read(cls, path: Path) -> Packed:
        file = MappedColumns(path)
        columns = {
            name: Column.of(file.rows(name), file.lengths(name)) for name in file.shapes if name != _TAXONOMY
        }
        empty = Column.of_bytes([b""] * len(columns["name"].lengths))
        return cls(columns | {name: empty for name in _OPTIONAL if name not in columns}, file.notes["tracks"])

    @classmethod
    def concatenate(cls, parts: Sequence[Packed]) -> Packed:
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

    @property
    def block_edges(self) -> list[int]:
        """The first entry of each block, and then the number of entries."""
        cells = self.columns["labels"].lengths
        return [*np.flatnonzero(cells).tolist(), len(cells)]

    def between(self, start: int, stop: int) -> Packed:
        """The entries from one of the ``block_edges`` to another."""
        return Packed({name: each.between(start, stop) for name, each in self.columns.items()}, self.tracks)

    def write(self, path: str | os.PathLike[str], taxonomy: Taxonomy | None = None) -> None:
        columns = {
            name: each for name, each in self.columns.items() if name not in _OPTIONAL or len(each.values)
        }
        if taxonomy:
            others = [b""] * (len(columns["name"].lengths) - 1)
            columns[_TAXONOMY] = Column.of_bytes([taxonomy.to_bytes(), *others])
        with replacing(path) as stream:
            write_columns(columns, {"tracks": self.tracks}, stream)


def write_database(chains: Chains, tracks: Sequence[StoredTrack], path: str | os.PathLike[str]) -> None:
    """Write one file, atomically. Coordinates are rounded to 0.001 Å."""
    Packed.of(chains, tracks).write(path)


def _pack_block(chains: Chains) -> dict[str, Column]:
    others = [b""] * (len(chains) - 1)
    columns = {
        "name": _texts(chains.names),
        "sequence": Column.of(chains.sequence, chains.lengths),
        "labels": Column.of_bytes([packing.pack_labels(chains.numbers, chains.insertions), *others]),
        "plddt": Column.of_bytes([b""] * len(chains)),
        "descriptions": _texts(chains.descriptions),
        "taxa": Column.of(chains.taxa[chains.taxa > 0].astype("<i4").view(np.uint8), 4 * (chains.taxa > 0)),
        "files": _texts(chains.files),
    }
    if "plddt" in chains.annotations:
        columns["plddt"] = Column.of(*packing.pack_plddt(chains.plddt, chains.offsets))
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


def _texts(texts: Sequence[str]) -> Column:
    return Column.of_bytes([text.encode() for text in texts])


def _column(track: Mapping[str, Any]) -> str:
    return f"track:{track['name']}:{track['fingerprint']}"


def read_shard(path: str | os.PathLike[str], origin: str = "", memory: TrackMemory | None = None) -> Shard:
    """This reads the entries' lengths, and nothing else of them."""
    file, tracks = MappedColumns(path), []
    with reporting_damage(path):
        lengths = file.lengths("sequence")
        require(0 < lengths.min() <= lengths.max() <= MAX_CHAIN_LENGTH, "impossible lengths")
        for track in file.notes["tracks"]:
            column, rows = _column(track), partial(file.rows, _column(track))
            tracks.append(StoredTrack.described(track, rows, rows))
            same = file.are_aligned(column, "sequence") and file.shapes[column][1:] == tracks[-1].shape
            require(same, "columns of unequal length")  # kernels rely on it
    shard = Shard(_chains(file, None), tracks, origin or str(path), partial(_chains, file), file, memory)
    shard.path, shard.digest = Path(file.resolved), file.digest
    if _TAXONOMY in file.shapes:
        shard.taxonomy = cache(lambda: Taxonomy.from_bytes(file.rows(_TAXONOMY).tobytes()))
    return shard


def _chains(file: MappedColumns, indexes: Array | None) -> Chains:
    """The chains at some indexes of a file, or all of them."""
    offsets = file.offsets("sequence") if indexes is None else offsets_of(file.lengths("sequence", indexes))
    blocks: dict[str, Array] = {}

    def cells(column: str) -> tuple[Array, Array]:
        return file.rows(column, indexes), file.lengths(column, indexes)

    def ca() -> Array:
        steps = file.rows("ca", indexes)
        require(steps.shape == (offsets[-1], 3), "columns of unequal length")
        return packing.unpack_ca(steps, *cells("ca_jumps"), offsets)

    def load(field: str) -> Any:
        with reporting_damage(file.path):
            if field in ("names", "descriptions", "files"):
                values, lengths = cells("name" if field == "names" else field)
                text = values.tobytes()
                return [text[start:stop].decode() for start, stop in pairwise(offsets_of(lengths).tolist())]
            if field == "taxa":
                values, lengths = cells(field)
                taxa = np.zeros(len(lengths), np.int32)
                taxa[lengths > 0] = values.view("<i4")
                return frozen(taxa)
            if field == "sequence":
                return file.rows(field, indexes)
            if field == "ca":
                return frozen(from_thousandths(ca()))
            if field == "plddt":
                return frozen(packing.unpack_plddt(*cells(field), offsets))
            if field not in blocks:
                blocks.update(_unblocked(file, indexes, ca() if field in packing.AROUND_CA else None))
            return frozen(blocks[field])

    annotations = ["numbers", "insertions", *set(_OPTIONAL).intersection(file.shapes)]
    return LazyChains(offsets, load, "ca" in file.shapes, annotations)


def _unblocked(file: MappedColumns, indexes: Array | None, ca: Array | None) -> dict[str, Array]:
    """The atoms around these chains' ``ca``, or else their numbering, from only the blocks that hold them."""
    file.check_unchanged()
    column = "labels" if ca is None else "backbone"
    offsets, cells = file.offsets("sequence"), file.offsets(column)
    indexes = np.arange(len(offsets) - 1) if indexes is None else indexes
    lengths = file.lengths("sequence", indexes)
    # A block's later cells are empty, so they all end where its first does.
    firsts, ends = (cells[1:].searchsorted(cells[indexes + 1], side) for side in ("left", "right"))
    own, order = offsets_of(lengths), np.argsort(firsts, kind="stable")
    if ca is None:
        fields = {"numbers": np.empty(own[-1], np.int32), "insertions": np.empty(own[-1], np.uint8)}
    else:
        fields = {name: np.empty(ca.shape, np.float32) for name in packing.AROUND_CA}
    for chosen in (order[run] for run in runs(firsts[order])):
        start, stop = offsets[firsts[chosen[0]]], offsets[ends[chosen[0]]]
        block = file.rows(column, firsts[chosen[:1]])
        rows, places = rows_of(offsets, indexes[chosen]) - start, rows_of(own, chosen)
        if ca is None:
            found = packing.unpack_labels(block, stop - start, rows)
        else:
            found = packing.unpack_backbone(
                block, stop - start, rows, ca.take(places, 0), offsets_of(lengths[chosen])
            )
        for name, values in found.items():
            _as_rows(fields[name])[places] = _as_rows(values)
    return fields


def _as_rows(values: Array) -> Array:
    """Each row as one item, which is several times as quick to copy by index."""
    return values.view(f"V{values[:1].nbytes}").ravel()
