"""Files of one name in different folders. They show only once all shards are written, and then get new names."""

from collections.abc import Sequence
from pathlib import Path

from alphabetkit.building.records import Record
from alphabetkit.reading.formats import file_stem
from alphabetkit.reading.outcomes import folder_prefixes
from alphabetkit.storage.container import Column
from alphabetkit.storage.database import read_database
from alphabetkit.storage.files import Packed
from alphabetkit.storage.names import suspects


def named_by_folders(shards: Sequence[Path], inputs: Sequence[str], files: int) -> list[Path]:
    """These new shards, from so many ``files`` in ``inputs``, or copies with the names of ``read_chains``."""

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
