"""One build from start to end: its jobs, here or on a cluster, the checks, and putting the result in place."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from alphabetkit.building import jobs
from alphabetkit.building.checking import Duplicates, with_distinct_names, without_far_twins
from alphabetkit.building.namesakes import named_by_folders
from alphabetkit.building.output import put_in_place
from alphabetkit.building.records import Record
from alphabetkit.building.shards import Builder
from alphabetkit.building.tasks import run_task, task_of
from alphabetkit.compute.cluster import Cluster
from alphabetkit.errors import InputError
from alphabetkit.progress import progress
from alphabetkit.reading.outcomes import Tally
from alphabetkit.storage.database import Database
from alphabetkit.storage.joined import shards_of
from alphabetkit.storage.opening import Part
from alphabetkit.storage.taxonomy import Taxonomy

_log = logging.getLogger(__name__)


def build(
    builder: Builder,
    parts: Sequence[Part],
    output: Path,
    cluster: Cluster | None,
    staying: Database | None = None,
    is_temporary: bool = False,
    duplicates: Duplicates = "refuse",
    taxonomy: Taxonomy | None = None,
) -> None:
    """Make ``output`` from ``parts``. ``staying`` is the database there, if its shards are to come first.

    ``taxonomy`` is added to those of the databases among them.
    """
    databases = [part for part in (staying, *parts) if isinstance(part, Database)]
    taxonomy = Taxonomy.joined([taxonomy or Taxonomy(), *(each.taxonomy for each in databases)])
    tally, entries, new = Tally(), len(staying or ()), []
    with progress("Storing entries", None) as advance:
        for shard in _run(builder, jobs.plan(parts, {str(output), str(builder.folder)}), cluster, advance):
            record = Record.of(shard)
            tally.add(record.tally)
            entries += record.entries
            if record.sources:
                new.append(shard)
    if paths := [path for part in parts if isinstance(part, list) for path in part]:
        new = named_by_folders(without_far_twins(new, tally), paths, tally.good)
        tally.report(paths)
    if len(tally.errors) > tally.good and not is_temporary:
        raise InputError(
            f"{output} is left as it was, since {len(tally.errors)} of {len(tally.errors) + tally.good} files are "
            "unreadable; mend them, or give only the others"
        )
    old = [shard.path for shard in shards_of(staying) if shard.path] if staying else []
    if new:
        for database in databases:
            database.check_unchanged()
        # A search of a Foldseek database, as in Foldseek, keeps entries that share a name.
        rule = None if is_temporary and not paths else duplicates
        shards = with_distinct_names(old, new, entries, staying and staying.origin, rule)
        put_in_place(shards, output, builder.folder, builder.shard_residues, taxonomy)


def _run(
    builder: Builder, planned: Iterable[jobs.Job], cluster: Cluster | None, advance: Callable[[float], None]
) -> Iterator[Path]:
    """The shards of these jobs, in order. What only this process has open is done here."""
    if cluster and builder.has_imported:
        _log.info("imported letters are in this process's memory, so the cluster is not used")
        cluster = None
    for is_here, group in groupby(
        planned, lambda job: job.key is None or not all(each.path for each in job.shards)
    ):
        if is_here or cluster is None:
            yield from (shard for job in group for shard in builder.run(builder.name(job), job, advance))
            continue
        for shards in cluster.map(run_task, (task_of(builder, job) for job in group)):
            yield from map(Path, shards)
            advance(sum(Record.of(Path(shard)).entries for shard in shards))
