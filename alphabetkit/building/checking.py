"""What can be judged only once all shards are written: twins that lay far apart, and names that recur."""

import logging
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, offsets_of, rows_of
from alphabetkit.building.shards import Record
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError
from alphabetkit.reading.formats import file_stem, twin_key
from alphabetkit.reading.outcomes import Tally, folder_prefixes
from alphabetkit.storage.container import Column
from alphabetkit.storage.database import Database, read_database
from alphabetkit.storage.files import Packed
from alphabetkit.storage.names import suspects

Duplicates = Literal["refuse", "skip", "replace"]
_log = logging.getLogger(__name__)


def without_far_twins(shards: Sequence[Path], tally: Tally) -> list[Path]:
    """These new shards, or copies that lack the files that were named twice or have a better twin."""

    def keys(shard: Path) -> list[str]:
        sources = enumerate(Record.of(shard).sources)
        return [twin_key(origin) if found else f"{shard}:{place}" for place, (origin, found, _) in sources]

    @lru_cache(8)
    def opened(number: int) -> tuple[Database, Record, Array]:
        record = Record.of(shards[number])
        return read_database(shards[number]), record, offsets_of([entries for *_, entries in record.sources])

    def chains_of(index: int) -> Chains:
        number, place = places[index]
        shard, _, starts = opened(number)
        return shard.take(range(starts[place], starts[place + 1])).chains

    places = [(number, place) for number, place, _ in suspects(lambda: map(keys, shards), tally.good)]
    files = [opened(number)[1].sources[place][:2] for number, place in places]
    dropped = sorted(places[index] for index in tally.redundant(files, chains_of))
    paths = list(shards)
    for number, group in groupby(dropped, lambda pair: pair[0]):
        _, record, starts = opened(number)
        kept = np.delete(np.arange(len(record.sources)), [place for _, place in group])
        paths[number] = shards[number].with_stem(f"{shards[number].stem}-kept")
        _write(shards[number], rows_of(starts, kept), paths[number])
        if len(kept):
            Record(sources=[record.sources[place] for place in kept]).save(paths[number])
    return [path for path in paths if path.exists()]


def named_by_folders(shards: Sequence[Path], inputs: Sequence[str], files: int) -> list[Path]:
    """These new shards, from so many ``files``, or copies that tell files of one name apart by their folders."""

    def origins(shard: Path) -> list[str]:
        return [origin for origin, found, _ in Record.of(shard).sources if found]

    places: dict[int, list[int]] = {}
    for number, place, _ in suspects(lambda: (list(map(file_stem, origins(s))) for s in shards), files):
        places.setdefault(number, []).append(place)
    namesakes = {n: list(map(origins(shards[n]).__getitem__, each)) for n, each in places.items()}
    prefixes = folder_prefixes((origin for each in namesakes.values() for origin in each), inputs)
    return [
        _renamed(shard, prefixes) if any(map(prefixes.get, namesakes.get(number, ()))) else shard
        for number, shard in enumerate(shards)
    ]


def _renamed(shard: Path, prefixes: dict[str, str]) -> Path:
    record, chains, packed = Record.of(shard), read_database(shard).chains, Packed.read(shard)
    starts = [prefixes.get(origin, "") for origin, _, count in record.sources for _ in range(count)]
    for column, names in (("name", chains.names), ("files", chains.files)):
        packed.columns[column] = Column.of_bytes(
            [(a + b).encode() for a, b in zip(starts, names, strict=True)]
        )
    path = shard.with_stem(f"{shard.stem}-named")
    packed.write(path)
    record.save(path)
    return path


def with_distinct_names(
    old: Sequence[Path], new: Sequence[Path], entries: int, output: object, duplicates: Duplicates | None
) -> list[Path]:
    """All these shards, or copies with one entry of each name. ``old`` are those of the database at ``output``.

    Args:
        duplicates: What becomes of an entry with the name of an earlier one. With None it stays.
    """
    paths = [*old, *new]
    if duplicates is None:
        return paths

    def origin(number: int, entry: int) -> str:
        if number < len(old):
            return str(output)
        sources = Record.of(paths[number]).sources
        return sources[bisect_right(list(accumulate(count for *_, count in sources)), entry)][0]

    kept: dict[str, tuple[int, int]] = {}
    dropped: dict[int, list[int]] = {}
    for number, entry, name in suspects(
        lambda: (read_database(path).chains.names for path in paths), entries
    ):
        if (first := kept.setdefault(name, place := (number, entry))) == place:
            continue
        if duplicates == "refuse":
            raise InputError(
                f"two entries are named '{name}', from {origin(*first)} and from {origin(*place)}; rename one, or "
                "give --duplicates skip or --duplicates replace"
            )
        kept[name], (owner, loser) = (first, place) if duplicates == "skip" else (place, first)
        dropped.setdefault(owner, []).append(loser)
    if dropped:
        done = "skipped" if duplicates == "skip" else "replaced"
        _log.info("%s %d entries whose names were repeated", done, sum(map(len, dropped.values())))
    return without_entries(paths, dropped, new[0].parent)


def without_entries(shards: Sequence[Path], dropped: Mapping[int, ArrayLike], folder: Path) -> list[Path]:
    """These shards, or copies in ``folder`` that lack some entries, which are listed under their shards' places."""
    paths = list(shards)
    for number, entries in dropped.items():
        every, paths[number] = np.arange(len(read_database(shards[number]))), folder / f"without-{number}"
        _write(shards[number], np.setdiff1d(every, entries), paths[number])
    return [path for number, path in enumerate(paths) if number not in dropped or path.exists()]


def _write(shard: Path, kept: Array, path: Path) -> None:
    """A copy with only these entries, in which just the blocks that lose some are packed again. With none, no file."""
    entries, packed, parts = read_database(shard), Packed.read(shard), []
    for start, stop in pairwise(packed.block_edges):
        own = kept[slice(*kept.searchsorted([start, stop]))]
        if len(own) == stop - start:
            parts.append(packed.between(start, stop))
        elif len(own):
            left = entries.take(own)
            parts.append(Packed.of(left.chains, left.stored))
    path.unlink(missing_ok=True)
    if parts:
        Packed.concatenate(parts).write(path)
