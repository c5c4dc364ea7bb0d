"""Joining databases, and going through one of any size in bounded memory."""

from collections.abc import Iterator, Sequence

import numpy as np

from alphabetkit.arrays import batches
from alphabetkit.reading.outcomes import refuse_clashes
from alphabetkit.storage.database import Database
from alphabetkit.storage.names import names_by_shard, suspects


def joined(parts: Sequence[Database]) -> Database:
    """One database, unless two of these have a name in common."""
    if len(parts) == 1:
        return parts[0]
    database = Database([source for part in parts for source in part.sources])
    owners = np.repeat(np.arange(len(parts)), [part.shard_count for part in parts]).tolist()
    found = suspects(lambda: names_by_shard(database.sources), len(database))
    # A name that only one part repeats is that part's own affair.
    refuse_clashes(
        (name, parts[owner].origin)
        for name, owner in dict.fromkeys((name, owners[k]) for k, _, name in found)
    )
    return database


def shards_of(database: Database) -> Iterator[Database]:
    """Each shard in turn, opened when it is reached."""
    return map(database.shard, range(database.shard_count))


def pieces_of(database: Database, residues: int) -> Iterator[Database]:
    """Its entries in runs of about so many residues, which are small enough to unpack."""
    for shard in shards_of(database):
        yield from map(shard.take, batches(shard.lengths, residues))
