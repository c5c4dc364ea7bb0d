"""Cutting the inputs into jobs. The cuts depend on the inputs alone, so every machine and run makes the same."""

import os
import stat
from collections.abc import Container, Iterable, Iterator, Sequence
from importlib import metadata
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from alphabetkit.arrays import grouped
from alphabetkit.models import digest
from alphabetkit.reading.archives import companions, split
from alphabetkit.reading.formats import twin_key
from alphabetkit.reading.listing import Span, find_files
from alphabetkit.storage.database import Database, shards_of
from alphabetkit.storage.opening import Part

SHARD_RESIDUES = 2**22
JOB_BYTES = 2**30  # of structure files: about a shard's worth of PDB text
_SMALLEST_FILE = 2**13  # what a file counts for at least, which bounds their number in a job


class Job(NamedTuple):
    """Structure files, or else shards of databases, that become one or more shards.

    Attributes:
        key: Stands for the inputs as they are now. None if they exist only in this process, or come down a pipe.
    """

    key: str | None
    spans: Sequence[Span] = ()
    shards: Sequence[Database] = ()


def plan(parts: Iterable[Part], excluded: Container[str]) -> Iterator[Job]:
    """The jobs for databases and lists of structure paths, in order. ``excluded`` paths are the build's own."""
    for are_paths, group in groupby(parts, lambda part: isinstance(part, list)):
        if are_paths:
            files = find_files(
                [path for paths in group if isinstance(paths, list) for path in paths], excluded
            )
            pieces = (piece for file in files for piece in split(file, JOB_BYTES))
            for spans in grouped(pieces, lambda span: max(span.size, _SMALLEST_FILE), JOB_BYTES, _together):
                yield Job(_key(list(map(_state, spans))), spans=spans)
        else:
            every = (shard for part in group if isinstance(part, Database) for shard in shards_of(part))
            for shards in grouped(every, lambda shard: shard.residues, SHARD_RESIDUES):
                yield Job(_key([shard.digest for shard in shards]), shards=shards)


def _together(span: Span) -> object:
    """Twins, which are far cheaper to find inside one job."""
    return twin_key(span.path), span.start


def _state(span: Span) -> object:
    """What changes when the file does. Unlike the time of modification, no copy keeps the time of change."""
    try:
        found = list(map(os.stat, [span.path, *companions(span.path)]))
    except OSError:
        return span
    is_regular = stat.S_ISREG(found[0].st_mode)
    return (span, [(each.st_mtime_ns, each.st_ctime_ns) for each in found]) if is_regular else None


def _key(states: list[object]) -> str | None:
    """Another release may read more of the same files."""
    return None if None in states else digest(metadata.version("alphabetkit"), str(Path.cwd()), states)
