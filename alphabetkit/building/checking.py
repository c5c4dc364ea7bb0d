"""What can be judged only once all shards are written: twins that lay far apart, and clashes of names."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np

from alphabetkit.arrays import Array, offsets_of, rows_of
from alphabetkit.building.records import Record
from alphabetkit.chains import Chains
from alphabetkit.reading.formats import twin_key
from alphabetkit.reading.outcomes import Tally, refuse_clashes
from alphabetkit.storage.database import Database, read_database
from alphabetkit.storage.files import Packed
from alphabetkit.storage.joined import pieces_of
from alphabetkit.storage.names import suspects

_PIECE_RESIDUES = 2**16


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
        shard, record, starts = opened(number)
        kept = np.delete(np.arange(len(record.sources)), [place for _, place in group])
        paths[number] = shards[number].with_stem(f"{shards[number].stem}-kept")
        paths[number].unlink(missing_ok=True)
        if len(kept):
            pieces = pieces_of(shard.take(rows_of(starts, kept)), _PIECE_RESIDUES)
            Packed.concatenate([Packed.of(piece.chains, piece.stored) for piece in pieces]).write(
                paths[number]
            )
            Record(sources=[record.sources[place] for place in kept]).save(paths[number])
    return [path for path in paths if path.exists()]


def refuse_repeated_names(old: Sequence[Path], new: Sequence[Path], entries: int, output: object) -> None:
    """``old`` are the shards of the database at ``output`` that stay."""
    paths = [*old, *new]

    def origin(number: int, entry: int) -> str:
        if number < len(old):
            return str(output)
        sources = Record.of(paths[number]).sources
        return sources[bisect_right(list(accumulate(count for *_, count in sources)), entry)][0]

    seen: dict[str, tuple[int, int]] = {}
    for number, entry, name in suspects(
        lambda: (read_database(path).chains.names for path in paths), entries
    ):
        if (first := seen.setdefault(name, (number, entry))) != (number, entry):
            refuse_clashes([(name, origin(*first)), (name, origin(number, entry))])
