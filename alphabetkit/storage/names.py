"""Finding names, and those that occur twice, by their hashes: a set of the names would not fit in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.storage.folders import shards_in
from alphabetkit.storage.shard import Source

_HASHES_IN_MEMORY = 2**23


class NamePlaces:
    """The places of names in batches end to end, in 16 bytes for each."""

    def __init__(self, batches: Iterable[Sequence[str]]) -> None:
        found = np.concatenate([_hashes(names) for names in batches])
        self._order = np.argsort(found, kind="stable")
        self._sorted = found[self._order]

    def of(self, name: str) -> list[int]:
        key = hash(name)
        return self._order[self._sorted.searchsorted(key) : self._sorted.searchsorted(key, "right")].tolist()


def names_by_shard(sources: Iterable[Source]) -> Iterator[list[str]]:
    """Each shard's names in turn, which the shard does not keep."""
    return (shard.chains_at(np.arange(len(shard.chains))).names for shard in shards_in(sources))


def places_of(wanted: Iterable[str], sources: Iterable[Source]) -> dict[str, int]:
    """The index of the first entry with each of these names, for those that have one."""
    lacking, found, start = set(wanted), {}, 0
    for names in names_by_shard(sources):
        for place, name in enumerate(names, start):
            if name in lacking:
                found[name] = place
                lacking.remove(name)
        if not lacking:
            break
        start += len(names)
    return found


def suspects(batches: Callable[[], Iterable[Sequence[str]]], count: int) -> Iterator[tuple[int, int, str]]:
    """Each name that occurs more than once, and very rarely another, after its batch and its place in that.

    Args:
        batches: Gives about ``count`` names in all, the same each time that it is called.
    """
    repeated = _repeated(map(_hashes, batches()), count // _HASHES_IN_MEMORY + 1)
    for number, names in enumerate(batches() if len(repeated) else ()):
        found = _hashes(names)
        same = repeated.take(repeated.searchsorted(found), mode="clip") == found
        yield from ((number, place, names[place]) for place in np.flatnonzero(same).tolist())


def _hashes(names: Sequence[str]) -> Array:
    """``(names,)`` int64, which hold only in this process."""
    return np.fromiter(map(hash, names), np.int64, len(names))


def _repeated(batches: Iterable[Array], count: int) -> Array:
    """The values that recur, sorted. They are dealt into ``count`` temporary files, and each is sorted alone."""
    repeated = []
    with ExitStack() as cleanup:
        files = [cleanup.enter_context(SpooledTemporaryFile(2**20)) for _ in range(count)]
        for values in batches:
            owners = values % count
            for number, file in enumerate(files):
                file.write(values[owners == number].tobytes())
        for file in files:
            file.seek(0)
            values = np.sort(np.frombuffer(file.read(), np.int64))
            repeated.append(values[1:][values[1:] == values[:-1]])
    return np.unique(np.concatenate(repeated))
