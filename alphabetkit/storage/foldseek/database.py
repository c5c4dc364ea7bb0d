"""A Foldseek database as shards, which are decoded when they are used."""

import logging
import os
import re
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, batches, frozen, offsets_of
from alphabetkit.chains import (
    ATOMS,
    MAX_CHAIN_LENGTH,
    Chains,
    LazyChains,
    from_thousandths,
    rounded,
    thousandths,
)
from alphabetkit.errors import InputError
from alphabetkit.models import digest
from alphabetkit.reading.atoms import MAX_COORDINATE
from alphabetkit.reading.backbone import with_backbone
from alphabetkit.reading.entries import printable
from alphabetkit.storage.container import require
from alphabetkit.storage.folders import memory_for_many
from alphabetkit.storage.foldseek import names
from alphabetkit.storage.foldseek.tables import AT_ONCE, Part, Table, reading
from alphabetkit.storage.foldseek.taxa import read_mapping, read_tree
from alphabetkit.storage.shard import Shard, Source, TrackMemory
from alphabetkit.storage.stored import StoredTrack, installed_fingerprint
from alphabetkit.storage.taxdump import read_dump_files
from alphabetkit.storage.taxonomy import Taxonomy

SHARD_RESIDUES = 2**22
_SYMBOLS = b"ACDEFGHIKLMNPQRSTVWYX"  # of amino acids; all but the last are also those of 3Di
_UNPADDED = bytes.maketrans(bytes([*range(21), *range(32, 53)]), 2 * _SYMBOLS)  # a masked letter has 32 added
_UNPACKED = bytes(_SYMBOLS[min(code // 12, 20)] for code in range(256))  # the remainder is another alphabet's
_NUMBERS = np.array([_SYMBOLS[:-1].find(code) for code in range(256)])
_KINDS = {
    names.AMINO_ACIDS: (0, "amino acids"),
    names.LETTERS: (0, "3Di letters"),
    names.COORDINATES: (101, "Cα"),
}
_log = logging.getLogger(__name__)


class FoldseekDatabase(Source):
    """Its entries are in the order of their keys. Its 3Di letters, which came from true backbones, are a track."""

    is_foreign = True

    def __init__(self, path: str | os.PathLike[str], origin: str = "") -> None:
        self.origin, self._path = origin or os.fspath(path), os.fspath(Path(path).absolute())
        self._states = _states(self._path)
        self._parts = {
            part: Part(self._path + part)
            for part in names.PARTS
            if part in (names.AMINO_ACIDS, names.HEADERS) or names.has_part(self._path, part)
        }
        self._keys, _, self._sizes = self._parts[names.AMINO_ACIDS].index.columns
        self._check_parts()
        mapping, lookup, sources = map(self._shared, ("_mapping", ".lookup", ".source"))
        self._mapping = read_mapping(mapping) if mapping else None
        # The number of each key's file, and the place of each number's name.
        self._sources = (
            (Table.read(lookup, (0, 2)), Table.read(sources, (0,), True)) if lookup and sources else None
        )
        self._runs = [
            slice(first + run.start, first + run.stop)
            for first in range(0, len(self._keys), AT_ONCE)
            for run in batches(self._lengths(slice(first, first + AT_ONCE)), SHARD_RESIDUES)
        ]
        self.sizes = [run.stop - run.start for run in self._runs]
        self.residues = int(self._sizes.sum()) - 2 * len(self._keys)
        self.has_coordinates = names.COORDINATES in self._parts
        self.stored = self._tracks(slice(None))
        self.taxonomy = cache(self._taxonomy)
        self._memory = memory_for_many() if len(self._runs) > 1 else TrackMemory()
        self._open = lru_cache(8)(self._read)
        if not origin and names.is_foldseek(self._path + names.MEMBERS):
            _log.info("%s is clustered, and has the representatives; %s_seq has all the members", path, path)

    def shard(self, index: int) -> Shard:
        return self._open(index)

    def check_unchanged(self) -> None:
        if _states(self._path) != self._states:
            raise InputError(f"{self.origin}: the database was changed while it was open; open it again")

    def _check_parts(self) -> None:
        for name, (kind, what) in _KINDS.items():
            if name in self._parts and self._parts[name].kind != kind:
                raise InputError(
                    f"{self.origin}{name}: expected a Foldseek database of {what}, which has the type {kind}, "
                    f"found the type {self._parts[name].kind}"
                )
        if not len(self._keys):
            raise InputError(f"{self.origin}: the Foldseek database has no entries")
        with reading(f"{self._path}.index"):
            require(2 < self._sizes.min() <= self._sizes.max() <= MAX_CHAIN_LENGTH + 2, "impossible lengths")
            # The other parts may be those of a whole that this is a subset of.
            if letters := self._parts.get(names.LETTERS):
                counts = len(self._keys), len(letters.index.columns[0])
                require(counts[0] == counts[1], f"{counts[0]} entries, and 3Di letters for {counts[1]}")

    def _lengths(self, rows: slice | Array) -> Array:
        return self._sizes[rows] - 2  # a line end and a zero

    def _read(self, index: int) -> Shard:
        self.check_unchanged()
        run = self._runs[index]
        shard = Shard(
            self._chains(run),
            self._tracks(run),
            self.origin,
            lambda indexes: self._chains(run.start + indexes),
            memory=self._memory,
            taxonomy=self.taxonomy,
        )
        shard.digest = digest(self._states, run.start, run.stop)
        return shard

    def _tracks(self, run: slice) -> list[StoredTrack]:
        if names.LETTERS not in self._parts:
            return []

        def load(rows: slice | Array) -> Array:
            numbers = _NUMBERS[self._letters(names.LETTERS, rows)]
            with reading(self._path + names.LETTERS):
                require((numbers >= 0).all(), "a letter is not one of 3Di")
            return frozen(numbers, np.uint8)

        described = "3di", len(_SYMBOLS) - 1, _SYMBOLS[:-1].decode(), installed_fingerprint("3di") or ""
        return [StoredTrack(*described, True, (), partial(load, run), lambda at: load((run.start or 0) + at))]

    def _chains(self, rows: slice | Array) -> Chains:
        keys, offsets = self._keys[rows], offsets_of(self._lengths(rows))

        @cache
        def headers() -> list[list[str]]:
            entries = self._parts[names.HEADERS].entries(keys)
            found = [[*entry.decode(errors="replace").strip().split(None, 1), ""] for entry in entries]
            with reading(self._path + names.HEADERS):
                require(all(words[0] for words in found), "an entry has no name")
            return found

        @cache
        def ca() -> Array:
            entries = self._parts[names.COORDINATES].entries(keys)
            with reading(self._path + names.COORDINATES):
                decoded = map(_coordinates, entries, np.diff(offsets).tolist(), strict=False)
                return frozen(from_thousandths(np.concatenate([np.empty((0, 3), np.int64), *decoded])))

        @cache
        def complete() -> Chains:
            trace = Chains([""] * len(keys), offsets, np.zeros(offsets[-1], np.uint8), {"ca": ca()})
            return rounded(with_backbone(trace))

        def load(field: str) -> Any:
            if field in ATOMS:
                return ca() if field == "ca" else complete().atoms[field]
            if field in ("names", "descriptions"):
                return [printable(words[field == "descriptions"]) for words in headers()]
            if field == "sequence":
                return self._letters(names.AMINO_ACIDS, rows)
            if field == "files":
                return list(map(_as_in_name, self._files(keys), load("names"), strict=True))
            return self._taxa(keys) if field == "taxa" else self._numbers(keys)

        annotations = ["descriptions", "files", "taxa", *["numbers"] * (names.NUMBERS in self._parts)]
        return LazyChains(offsets, load, self.has_coordinates, annotations)

    def _letters(self, name: str, rows: slice | Array) -> Array:
        """Upper-case ASCII. Foldseek marks residues of low confidence by small letters."""
        part = self._parts[name]
        entries = part.entries(self._keys[rows])
        lines = entries if part.is_padded else [entry[:-1] for entry in entries]
        symbols = _UNPACKED if part.is_packed else _UNPADDED if part.is_padded else None
        with reading(part.path):
            require(list(map(len, lines)) == self._lengths(rows).tolist(), "an entry has the wrong length")
            text = b"".join(lines).translate(symbols).upper().replace(b"*", b"X")
            require(text.isalpha() or not text, "an entry has something other than letters")
        return np.frombuffer(text, np.uint8)

    def _numbers(self, keys: Array) -> Array:
        part, sizes = self._parts[names.NUMBERS], self._parts[names.AMINO_ACIDS].index.values(keys)[1]
        entries = part.entries(keys)
        with reading(part.path):
            require(list(map(len, entries)) == (4 * (sizes - 2)).tolist(), "an entry has the wrong length")
        return np.frombuffer(b"".join(entries), "<i4")

    def _taxa(self, keys: Array) -> Array:
        taxa = np.zeros(len(keys), np.int32)
        if self._mapping:
            found, (values,) = self._mapping.find(keys)
            taxa[found] = values
        return frozen(taxa)

    def _files(self, keys: Array) -> list[str]:
        if self._sources is None:
            return [""] * len(keys)
        lookup, sources = self._sources
        files = np.full(len(keys), "", object)
        found, (numbers,) = lookup.find(keys)
        (places,) = sources.values(numbers)
        with reading(sources.path), sources.path.open("rb") as text:
            for row, place in zip(np.flatnonzero(found), places, strict=True):
                text.seek(place)
                files[row] = printable(text.readline().partition(b"\t")[2].decode(errors="replace").strip())
        return files.tolist()

    def _taxonomy(self) -> Taxonomy:
        if tree := self._shared("_taxonomy"):
            return read_tree(tree)
        if nodes := self._shared("_nodes.dmp"):
            return read_dump_files(str(nodes).removesuffix("nodes.dmp"), self.origin)
        return Taxonomy()

    def _shared(self, ending: str) -> Path | None:
        """A file that may be absent. The members of a clustered database may have only the representatives'."""
        stems = self._path, self._path.removesuffix(names.MEMBERS)
        return next((Path(stem + ending) for stem in stems if Path(stem + ending).exists()), None)

    def __reduce__(self) -> tuple[Any, ...]:
        return FoldseekDatabase, (self._path, self.origin)


def _states(path: str) -> Sequence[object]:
    """What changes when one of its files does."""
    found = ((file, file.stat()) for file in names.files_of(path))
    return [(str(file), each.st_size, each.st_mtime_ns, each.st_ino) for file, each in found]


def _as_in_name(file: str, name: str) -> str:
    """If any file had several models, Foldseek adds a model's number to every file's name, but not to every entry's."""
    return file if name.startswith(file) else re.sub(r"_MODEL_\d+$", "", file)


def _coordinates(entry: bytes, length: int) -> Array:
    """``(length, 3)`` thousandths of an Å. Each axis in turn is floats, or a start and then 16-bit steps."""
    if len(entry) >= 12 * length:
        xyz = np.frombuffer(entry, "<f4", 3 * length).reshape(3, length).T
        require(np.isfinite(xyz).all() and np.abs(xyz).max() < MAX_COORDINATE, "a coordinate is impossible")
        return thousandths(xyz)
    require(len(entry) - 6 * (length + 1) in (0, 1), "an entry has the wrong length")
    axes = np.frombuffer(entry, "<i2", 3 * (length + 1)).reshape(3, length + 1)
    steps = axes[:, 1:].astype(np.int64)
    steps[:, :1] = axes[:, :2].copy().view("<i4")
    xyz = steps.cumsum(axis=1).T
    require(np.abs(xyz).max() < 1000 * MAX_COORDINATE, "a coordinate is impossible")
    return xyz
