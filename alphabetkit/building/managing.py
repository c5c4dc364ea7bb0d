"""Looking into a database, and taking entries out of it."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from alphabetkit.arrays import runs
from alphabetkit.building import jobs
from alphabetkit.building.checking import without_entries
from alphabetkit.building.output import is_database, put_in_place, working_folder
from alphabetkit.errors import InputError
from alphabetkit.storage.database import Database, read_database, shards_of
from alphabetkit.storage.opening import Inputs, open_database
from alphabetkit.storage.pieces import indexes_of

if TYPE_CHECKING:
    import pyarrow as pa

ENTRY_COLUMNS = {"name": str, "length": int, "file": str, "taxid": int, "taxname": str, "description": str}
_log = logging.getLogger(__name__)


def info(database: Inputs) -> dict[str, Any]:
    """What a database holds, in a few figures. No coordinates are read.

    >>> import alphabetkit as ak
    >>> info(ak.load_dataset().chains[:3])["entries"]
    3
    """
    opened = open_database(database)
    shortest, longest, described, classified = [], [], 0, 0
    for shard in shards_of(opened):
        chains = shard.take(slice(None)).chains  # which the shard does not keep
        shortest.append(int(chains.lengths.min()))
        longest.append(int(chains.lengths.max()))
        described += sum(map(bool, chains.descriptions))
        classified += int(np.count_nonzero(chains.taxa))
    return {
        "entries": len(opened),
        "residues": opened.residues,
        "shortest": min(shortest),
        "longest": max(longest),
        "shards": opened.shard_count,
        "coordinates": opened.has_coordinates,
        "tracks": list(dict.fromkeys(track.name for part in opened.parts for track in part.stored)),
        "with a description": described,
        "with a taxon": classified,
        "taxonomy": bool(opened.taxonomy),
    }


def entries(database: Inputs) -> "pa.Table":
    """A row for each entry: its ``name``, ``length``, ``file``, ``taxid``, ``taxname`` and ``description``.

    >>> import alphabetkit as ak
    >>> entries(ak.Chain("short", "MKV", {}))["length"].to_pylist()
    [3]
    """
    import pyarrow as pa

    return pa.concat_tables(map(pa.table, entry_columns(open_database(database))))


def entry_columns(database: Database) -> Iterator[dict[str, list[Any]]]:
    """``entries`` a shard at a time."""
    for shard in shards_of(database):
        chains, taxonomy = shard.take(slice(None)).chains, database.taxonomy
        taxa = chains.taxa.tolist()
        named = {taxon: taxonomy.name(taxon) if taxon and taxonomy else "" for taxon in set(taxa)}
        values = chains.names, chains.lengths.tolist(), chains.files, taxa, [named[taxon] for taxon in taxa]
        yield dict(zip(ENTRY_COLUMNS, (*values, chains.descriptions), strict=True))


def remove(database: str | os.PathLike[str], names: str | Iterable[str]) -> Database:
    """Take these entries out of a database that ``createdb`` wrote, and return it opened.

    A file's name stands for all its chains. If one of the names is not there, nothing is removed.

    >>> import alphabetkit as ak
    >>> database = ak.createdb([ak.Chain("a", "MKV", {}), ak.Chain("b", "GG", {})], "db")
    >>> remove("db", "a").chains.names
    ['b']
    """
    target, names = Path(database).resolve(), listed_names(names)
    if not is_database(target):
        raise InputError(f"{database}: expected a database that createdb wrote")
    with working_folder(target) as work:
        opened = read_database(database)
        indexes = np.sort(indexes_of(opened, names))
        if len(indexes) == len(opened):
            raise InputError(f"{database}: that would leave no entries; delete the database instead")
        owners = opened.starts.searchsorted(indexes, "right") - 1
        places = indexes - opened.starts[owners]
        dropped = {int(owners[run.start]): places[run] for run in runs(owners)}
        kept = without_entries([shard.path for shard in shards_of(opened) if shard.path], dropped, work)
        put_in_place(kept, target, work, jobs.SHARD_RESIDUES, opened.taxonomy)
        left = read_database(database)
    _log.info("%s: removed %d of %d entries", database, len(indexes), len(opened))
    return left


def listed_names(names: str | Iterable[str]) -> list[str]:
    if not (found := [names] if isinstance(names, str) else list(names)):
        raise InputError("expected the name of at least one entry, got none")
    return found
