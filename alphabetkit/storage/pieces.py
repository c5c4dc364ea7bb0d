"""Naming a piece of a database or a file: ``PATH:ENTRY``, ``PATH:FIRST-LAST`` or ``PATH:ENTRY:FIRST-LAST``."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from alphabetkit.arrays import frozen
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError
from alphabetkit.storage.database import Database, shards_of
from alphabetkit.storage.foldseek.names import is_foldseek
from alphabetkit.storage.names import names_by_shard, places_of
from alphabetkit.storage.shard import Shard

_RANGE = r"(-?\d{1,9})-(-?\d{1,9})"
_RANGES = re.compile(rf"(?:(?P<entry>.+):)?(?P<ranges>{_RANGE}(,{_RANGE})*)")


def named_piece(item: object) -> tuple[str, str] | None:
    """The path, and what follows its colon. A path that exists is never taken apart."""
    if not isinstance(item, str | os.PathLike) or ":" not in str(item) or _exists(str(item)):
        return None
    path = str(item)
    while path := path.rpartition(":")[0]:
        if _exists(path):
            return path, str(item)[len(path) + 1 :]
    return None


def piece_of(database: Database, chosen: str, read_ids: Callable[[str], Database] | None = None) -> Database:
    """Entries by their names; or some residues of one, by the authors' numbers.

    Args:
        read_ids: For a structure file, reads the chains with these ids.
    """

    def has(name: str) -> bool:
        return bool(places_of([name], database.sources))

    ranges = _RANGES.fullmatch(chosen)
    if ranges and has(chosen):  # it was stored after it was cut
        ranges = None
    if (entry := ranges["entry"] if ranges else chosen) is not None:
        names = [entry] if "," not in entry or has(entry) else entry.split(",")
        database = read_ids(entry) if read_ids and not has(names[0]) else entries_named(database, names)
    if ranges and len(database) > 1:
        example = next(names_by_shard(database.sources))[0]
        raise InputError(
            f"{database.origin}: a range of residues needs one entry, and there are {len(database):,}; "
            f"name it, as in {database.origin}:{example}:{ranges['ranges']}"
        )
    return _residues(database, ranges["ranges"]) if ranges else database


def entries_named(database: Database, names: Sequence[str]) -> Database:
    return database.take(indexes_of(database, names))


def indexes_of(database: Database, names: Sequence[str]) -> list[int]:
    """Of the entries with these names, each once. A name that no entry has stands for all the chains of that file."""
    places = places_of(names, database.sources)
    found = {name: [places[name]] if name in places else [] for name in names}
    if files := set(names).difference(places, [""]):
        every = (file for shard in shards_of(database) for file in shard.take(slice(None)).chains.files)
        for place, file in enumerate(every):
            if file in files:
                found[file].append(place)
    for name in (name for name in names if not found[name]):
        like = ", ".join(f"'{each}'" for each in next(names_by_shard(database.sources))[:3])
        hint = ". A range is given as PATH:ENTRY:10-120" if ":" in name else ""
        raise InputError(
            f"{database.origin}: it has no entry named '{name}'; its names are like {like}{hint}"
        )
    return list(dict.fromkeys(place for each in found.values() for place in each))


def _residues(entry: Database, ranges: str) -> Database:
    """Letters are encoded again from what is left, unless they were imported."""
    chain, kept = entry.chains[0], np.zeros(entry.residues, bool)
    for first, last in re.findall(_RANGE, ranges):
        inside = (chain.numbers >= int(first)) & (chain.numbers <= int(last))
        if not inside.any():
            raise InputError(
                f"{entry.origin}: '{chain.name}' has no residue from {first} to {last}; its numbers are from "
                f"{chain.numbers.min()} to {chain.numbers.max()}"
            )
        kept |= inside
    piece = replace(
        chain,
        name=f"{chain.name}:{ranges}",
        sequence=entry.chains.sequence[kept].tobytes().decode(),
        atoms={name: xyz[kept] for name, xyz in chain.atoms.items()},
        annotations={name: getattr(chain, name)[kept] for name in ("numbers", *chain.annotations)},
    )
    tracks = [
        replace(track, load=partial(frozen, track.load()[kept]), load_some=None)
        for track in entry.stored
        if track.imported
    ]
    return Database([Shard(Chains.of([piece]), tracks, entry.origin, taxonomy=entry.sources[0].taxonomy)])


def _exists(path: str) -> bool:
    return os.path.lexists(path) or is_foldseek(path)
