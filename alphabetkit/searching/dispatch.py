"""Running a search of any size: in this process or on a cluster, with the same result."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from alphabetkit.arrays import Array
from alphabetkit.compute.cluster import Scheduler, connected
from alphabetkit.methods.method import Method
from alphabetkit.progress import progress
from alphabetkit.searching.job import Job
from alphabetkit.searching.ranking import Found, searches
from alphabetkit.searching.shortlists import indexes_of
from alphabetkit.storage.database import Database

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Hits:
    """One query's hits, best first."""

    query: int
    targets: Array
    keys: Array


def run_job(
    job: Job,
    finish: Callable[..., Result],
    *arguments: Any,
    chosen: Array | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Iterator[Result]:
    """``finish(found, *arguments)`` for each small group of the ``chosen`` queries, or of all, in order.

    For a cluster, ``finish`` must stand at a module's top level.
    """
    count = len(job.queries if chosen is None else chosen)
    with (
        connected(scheduler) as cluster,
        progress(f"Searching {len(job.targets):,} targets", 2 * count) as advance,
    ):
        if cluster:
            from alphabetkit.searching.remote import run_on_cluster

            yield from run_on_cluster(cluster, job, finish, arguments, chosen, advance)
        else:
            for search, queries in searches(job, range(count) if chosen is None else chosen, threads):
                yield from search.run(lambda found: finish(found, *arguments), queries, threads, advance)


def ranked_hits(
    method: Method,
    queries: Database,
    targets: Database,
    *,
    chosen: Array | None = None,
    max_hits: int | None = None,
    evalue: float = math.inf,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Iterator[Hits]:
    """Each query's hits as arrays, in the order of ``chosen``, whose indexes must all differ.

    A calibration is used only where it decides what is found. The keys are then its bits, which compare across queries.
    """
    if not method.prefilter and evalue == math.inf:
        method = replace(method, calibration=None)
    job = Job(method, queries, targets, max_hits, evalue)
    groups = run_job(job, _by_query, chosen=chosen, threads=threads, scheduler=scheduler)
    indexes = range(len(queries)) if chosen is None else chosen
    for query, hits in zip(indexes, (hits for group in groups for hits in group), strict=True):
        yield Hits(int(query), *hits)


def _by_query(found: Found) -> list[tuple[Array, Array]]:
    alignments = found.ranked.alignments
    rows = (alignments.queries == query for query in found.queries)
    return [(indexes_of(alignments.targets[own]), found.bits[own]) for own in rows]
