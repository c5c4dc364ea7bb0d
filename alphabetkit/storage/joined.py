"""Databases of several shards: each supplies its own stored tracks, and encodes only what it lacks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, batches, gathered_rows, offsets_of, runs
from alphabetkit.chains import Chains, gathered
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.errors import InputError
from alphabetkit.storage.database import Database
from alphabetkit.storage.stored import StoredTrack


class ShardedDatabase(Database):
    """What knows its shards' sizes without opening them. A subclass gives ``shard``."""

    def __init__(self, entries: ArrayLike, residues: int, has_coordinates: bool, origin: str) -> None:
        self._starts, self._residues, self._has_coordinates = offsets_of(entries), residues, has_coordinates
        self.origin, self.stored = origin, []

    @cached_property
    def chains(self) -> Chains:  # type: ignore[override]
        return gathered([shard.chains for shard in shards_of(self)])

    @property
    def residues(self) -> int:
        return self._residues

    @property
    def has_coordinates(self) -> bool:
        return self._has_coordinates

    @property
    def starts(self) -> Array:
        return self._starts

    def track(self, alphabet: Alphabet, *, threads: int | None = None) -> Array:
        return gathered_rows(_tracks(shards_of(self), alphabet, threads), self.offsets)

    def take(self, indexes: ArrayLike) -> Database:
        indexes = self._checked(indexes)
        owners = self._starts.searchsorted(indexes, "right") - 1
        order, local = np.argsort(owners, kind="stable"), indexes - self._starts[owners]
        chosen = [order[run] for run in runs(owners[order])]
        parts = [self.shard(owners[each[0]]).take(local[each]) for each in chosen] or [self.shard(0).take([])]
        if len(parts) == 1:
            return parts[0]
        return _Gathered(parts, None if (np.diff(owners) >= 0).all() else np.argsort(order), self.origin)

    def __len__(self) -> int:
        return int(self._starts[-1])


class JoinedDatabase(ShardedDatabase):
    """Several databases as one."""

    def __init__(self, parts: Sequence[Database]) -> None:
        self._parts = list(parts)
        self._first_shards = offsets_of([len(part.starts) - 1 for part in parts])
        super().__init__(
            np.concatenate([np.diff(part.starts) for part in parts]),
            sum(part.residues for part in parts),
            all(part.has_coordinates for part in parts),
            ", ".join(dict.fromkeys(part.origin for part in parts)),
        )

    @property
    def parts(self) -> Sequence[Database]:
        return [part for joined in self._parts for part in joined.parts]

    def shard(self, index: int) -> Database:
        owner = int(self._first_shards.searchsorted(index, "right")) - 1
        return self._parts[owner].shard(index - int(self._first_shards[owner]))


class _Gathered(Database):
    """One shard made of entries from several: those of ``parts`` end to end, or those at ``order`` of that."""

    def __init__(self, parts: Sequence[Database], order: Array | None, origin: str) -> None:
        self._parts, self._order = parts, order
        self._end_to_end = gathered([part.chains for part in parts])
        shared = [track for track in parts[0].stored if all(track in part.stored for part in parts[1:])]
        stored = [replace(track, load=partial(self._load, track)) for track in shared]
        super().__init__(self._end_to_end if order is None else self._end_to_end.take(order), stored, origin)

    @property
    def parts(self) -> Sequence[Database]:
        return [part for joined in self._parts for part in joined.parts]

    def take(self, indexes: ArrayLike) -> Database:
        indexes = self._checked(indexes)
        return JoinedDatabase(self._parts).take(indexes if self._order is None else self._order[indexes])

    def track(self, alphabet: Alphabet, *, threads: int | None = None) -> Array:
        if (rows := self._known(alphabet)) is None:
            rows = gathered_rows(
                _tracks(self._parts, alphabet, threads), self._end_to_end.offsets, self._order
            )
            self._ready[alphabet.fingerprint] = (alphabet, rows)
        return rows

    def _load(self, track: StoredTrack) -> Array:
        tracks = [part.stored[part.stored.index(track)].load() for part in self._parts]
        return gathered_rows(tracks, self._end_to_end.offsets, self._order)


def shards_of(database: Database) -> Iterator[Database]:
    """Each shard in turn, opened when it is reached."""
    return map(database.shard, range(len(database.starts) - 1))


def pieces_of(database: Database, residues: int) -> Iterator[Database]:
    """Its entries in runs of about so many residues, which are small enough to unpack."""
    for shard in shards_of(database):
        yield from (shard.take(np.arange(run.start, run.stop)) for run in batches(shard.lengths, residues))


def names_by_shard(database: Database) -> Iterator[list[str]]:
    """Each shard's names in turn, which the shard does not keep."""
    return (shard.take(np.arange(len(shard))).chains.names for shard in shards_of(database))


def _tracks(parts: Iterable[Database], alphabet: Alphabet, threads: int | None) -> list[Array]:
    tracks = [(part.track(alphabet, threads=threads), part.origin) for part in parts]
    if len(widths := {rows.shape[1:]: origin for rows, origin in tracks}) > 1:
        raise InputError(
            f"the vectors of '{alphabet.name}' have different widths in {', '.join(widths.values())}"
        )
    return [rows for rows, _ in tracks]
