"""Naming a piece of a database or a file: ``PATH:ENTRY``, ``PATH:FIRST-LAST`` or ``PATH:ENTRY:FIRST-LAST``."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from alphabetkit.arrays import frozen
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError
from alphabetkit.storage.database import Database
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


def piece_of(database: Database, chosen: str, is_file: bool) -> Database:
    """Entries by their names, or in a file by their chains' ids; or some residues of one, by the authors' numbers."""
    ranges = _RANGES.fullmatch(chosen)
    entry = ranges["entry"] if ranges else chosen
    if ranges and chosen in places_of([chosen], database.sources):  # one that was stored after it was cut
        ranges, entry = None, chosen
    if entry is not None:
        is_one = "," not in entry or places_of([entry], database.sources)
        database = entries_named(database, [entry] if is_one else entry.split(","), is_file)
    if ranges and len(database) > 1:
        example = next(names_by_shard(database.sources))[0]
        raise InputError(
            f"{database.origin}: a range of residues needs one entry, and there are {len(database):,}; "
            f"name it, as in {database.origin}:{example}:{ranges['ranges']}"
        )
    return _residues(database, ranges["ranges"]) if ranges else database


def entries_named(database: Database, names: Sequence[str], by_chain: bool = False) -> Database:
    return database.take(indexes_of(database, names, by_chain))


def indexes_of(database: Database, names: Sequence[str], by_chain: bool = False) -> list[int]:
    """Of the entries with these names, each once. ``by_chain``, ``A`` also stands for one whose name ends in ``_A``."""
    found = places_of(names, database.sources)
    for name in (name for name in names if name not in found):
        fitting = [
            k for k, own in enumerate(database.chains.names if by_chain else ()) if own.endswith(f"_{name}")
        ]
        if len(fitting) != 1:
            like = ", ".join(f"'{each}'" for each in next(names_by_shard(database.sources))[:3])
            raise InputError(f"{database.origin}: it has no entry named '{name}'; its names are like {like}")
        found[name] = fitting[0]
    return list(dict.fromkeys(map(found.__getitem__, names)))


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
