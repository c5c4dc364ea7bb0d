"""A sequence of shards, whether they are in memory or in files."""

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, batches, chosen_indexes, gathered_rows, offsets_of
from alphabetkit.chains import Chains, gathered
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.errors import InputError
from alphabetkit.storage.files import read_shard
from alphabetkit.storage.folders import OPEN_SHARDS, read_folder
from alphabetkit.storage.lookup import imported_alphabets
from alphabetkit.storage.shard import Selection, Shard, Source, tracks_of
from alphabetkit.storage.stored import StoredTrack
from alphabetkit.storage.taxonomy import Taxonomy


class Database:
    """Chains and their tracks. Keep one open to search it many times.

    A large one is read through ``shard`` and ``take``; its ``chains`` and ``track`` load all of it.

    Args:
        entries: Chains, which may come with ``stored`` tracks and an ``origin``; or shards and folders of them.

    Attributes:
        starts: ``(shards + 1,)`` int64: the first entry of each shard, and then the number of entries.
        residues: The number in all entries.
        has_coordinates: False if some entries are only sequences or letters.
        stored: The tracks that came with the entries, unless those came from several places.
        origin: Where they came from, for messages.
        path, digest: Its resolved path and a hash of its content if this is exactly a stored database, or else None.
    """

    def __init__(
        self,
        entries: Chains | Sequence[Source],
        stored: Iterable[StoredTrack] = (),
        origin: str = "the given chains",
    ) -> None:
        sources: Sequence[Source] = (
            [Shard(entries, stored, origin)] if isinstance(entries, Chains) else entries
        )
        self.sources = sources
        self.starts = offsets_of([size for source in sources for size in source.sizes])
        self._first_shards = [0, *accumulate(len(source.sizes) for source in sources)]
        self.residues = sum(source.residues for source in sources)
        self.has_coordinates = all(source.has_coordinates for source in sources)
        self.origin = ", ".join(dict.fromkeys(source.origin for source in sources))
        only = sources[0] if len(sources) == 1 else None
        self.stored, self.path, self.digest = (
            (only.stored, only.path, only.digest) if only else ([], None, None)
        )

    @property
    def shard_count(self) -> int:
        """The number of shards."""
        return len(self.starts) - 1

    @property
    def is_one_shard(self) -> bool:
        """Whether ``chains`` and ``track`` are sure to fit in memory."""
        return self.shard_count == 1

    @cached_property
    def chains(self) -> Chains:
        """The entries."""
        return gathered([self._shard(index).chains for index in range(self.shard_count)])

    @property
    def offsets(self) -> Array:
        """``(entries + 1,)`` int64: where each entry's rows start in a track."""
        return self.chains.offsets

    @property
    def lengths(self) -> Array:
        """``(entries,)`` int64, in residues."""
        return self.chains.lengths

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """The ``name`` and ``lineage`` of its entries' taxa, and which lie ``within`` a clade. False if it has none."""
        return Taxonomy.joined(source.taxonomy() for source in self.sources)

    def require_taxonomy(self, subject: str) -> Taxonomy:
        """Its ``taxonomy``, or an error that says how to get the one that ``subject`` needs."""
        if not self.taxonomy:
            raise InputError(
                f"{subject} needs a taxonomy, and {self.origin} has none; store one by giving NCBI's "
                "taxdump.tar.gz to 'alphabetkit createdb --taxonomy'"
            )
        return self.taxonomy

    @property
    def parts(self) -> list[Source]:
        """Its entries, in groups that came from one place and have the same tracks."""
        return [part for source in self.sources for part in source.parts]

    def shard(self, index: int) -> Database:
        """The entries from ``starts[index]`` to ``starts[index + 1]``, whose tracks fit in memory."""
        shard = self._shard(range(self.shard_count)[index])
        return self if self.is_one_shard else Database([shard])

    def track(self, alphabet: Alphabet, *, threads: int | None = None) -> Array:
        """The alphabet's rows for all residues: the stored ones if that same alphabet made them, or else encoded."""
        if self.is_one_shard:
            return self._shard(0).track(alphabet, None, threads)
        shards = ((self._shard(index), None) for index in range(self.shard_count))
        return gathered_rows(tracks_of(shards, alphabet, threads), self.offsets)

    def take(self, indexes: ArrayLike | slice) -> Database:
        """One shard of the entries at these indexes, or where this mask is true. Only they are read or encoded."""
        indexes = chosen_indexes(indexes, len(self))
        owners = self.starts.searchsorted(indexes, "right") - 1
        return Database([Selection(self._shard, owners, indexes - self.starts[owners])])

    def imported_alphabets(self) -> list[Alphabet]:
        """An alphabet for each imported track that belongs to no plugin."""
        return list(imported_alphabets(self.parts))

    def check_unchanged(self) -> None:
        """Raise ``InputError`` if one of its open files has been written over, which makes what was read suspect."""
        for source in self.sources:
            source.check_unchanged()

    def _shard(self, index: int) -> Shard:
        owner = bisect_right(self._first_shards, index) - 1
        return self.sources[owner].shard(index - self._first_shards[owner])

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __reduce__(self) -> tuple[Any, ...]:
        return Database, (self.sources,)

    def __repr__(self) -> str:
        tracks = ", ".join(dict.fromkeys(track.name for part in self.parts for track in part.stored))
        return f"<Database: {len(self)} entries, {self.residues} residues; stored tracks: {tracks or 'none'}>"


def read_database(path: str | os.PathLike[str], origin: str = "", open_shards: int = OPEN_SHARDS) -> Database:
    """The file or folder that ``createdb`` wrote."""
    if Path(path).is_dir():
        return Database([read_folder(path, origin, open_shards)])
    return Database([read_shard(path, origin)])


def shards_of(database: Database) -> Iterator[Database]:
    """Each shard in turn, opened when it is reached."""
    return map(database.shard, range(database.shard_count))


def pieces_of(database: Database, residues: int) -> Iterator[Database]:
    """Its entries in runs of about so many residues, which are small enough to unpack."""
    for shard in shards_of(database):
        yield from map(shard.take, batches(shard.lengths, residues))
