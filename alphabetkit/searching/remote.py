"""A search as tasks for a cluster. Each names files and ranges, and its result does not depend on the others.

A small database is searched whole, a range of queries to a task. A large one is first scanned a range of shards to
a task, and the merged shortlists are then aligned a range of queries to a task.
"""

import pkgutil
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.cluster import Cluster
from alphabetkit.searching.job import Job
from alphabetkit.searching.prefilter import Advance
from alphabetkit.searching.ranking import SHORTLISTED, Search, searches
from alphabetkit.searching.sharing import Shared, received, share, share_array
from alphabetkit.searching.shortlists import Shortlists

# What the workers share; max_hits; evalue; and the file of the chosen queries' indexes, unless all are chosen.
_Job: TypeAlias = tuple[Shared, int | None, float, str | None]
_Finish: TypeAlias = tuple[str, tuple[Any, ...]]

_TASK_QUERIES, _WAVE_QUERIES, _TASK_SHARDS = 32, 512, 16


def run_on_cluster(
    cluster: Cluster,
    job: Job,
    finish: Callable[..., Any],
    arguments: tuple[Any, ...],
    chosen: Array | None,
    advance: Advance,
) -> Iterator[Any]:
    """As ``run_job``."""
    listed = None if chosen is None else share_array(cluster, "queries", np.asarray(chosen, np.int64))
    sent: _Job = share(cluster, job.method, job.queries, job.targets), job.max_hits, job.evalue, listed
    ending: _Finish = f"{finish.__module__}:{finish.__name__}", arguments
    queries, shards = (
        range(len(job.queries if chosen is None else chosen)),
        range(len(job.targets.starts) - 1),
    )
    tasks = 2 * cluster.threads
    if len(shards) == 1 or job.first_round == len(job.targets):
        groups = _split(queries, tasks, _TASK_QUERIES)
        for group, results in zip(
            groups, cluster.map(_search, ((sent, g, ending) for g in groups)), strict=True
        ):
            advance(2 * len(group))
            yield from results
        return
    for wave in _split(queries, 1, min(_WAVE_QUERIES, SHORTLISTED // job.depth)):
        runs, lists = _split(shards, tasks, _TASK_SHARDS), Shortlists(len(wave), job.depth)
        scans = list(product(_split(wave, -(-tasks // len(runs)), len(wave)), runs))
        for (group, run), found in zip(scans, cluster.map(_scan, ((sent, *s) for s in scans)), strict=True):
            for query, (scores, tickets) in zip(group, found, strict=True):
                lists.offer(np.array([query - wave.start]), scores[None], tickets)
            advance(len(group) * len(run) / len(shards))
        path, groups = (
            share_array(cluster, "shortlists", lists.tickets()),
            _split(wave, tasks, _TASK_QUERIES // 4),
        )
        ranks = ((sent, group, ending, path, group.start - wave.start) for group in groups)
        for group, result in zip(groups, cluster.map(_rank, ranks), strict=True):
            advance(len(group))
            yield result
        Path(path).unlink()


def _split(whole: range, fewest: int, longest: int) -> list[range]:
    size = max(1, min(longest, -(-len(whole) // fewest)))
    return [whole[first : first + size] for first in range(0, len(whole), size)]


@lru_cache(maxsize=2)
def _prepared(sent: _Job, group: range) -> tuple[Search, Array]:
    shared, max_hits, evalue, listed = sent
    method, databases = received(shared)
    chosen = np.load(listed, mmap_mode="r")[group.start : group.stop] if listed else group
    ((search, queries),) = searches(Job(method, databases[0], databases[1], max_hits, evalue), chosen, 1)
    return search, np.array(queries)


def _search(sent: _Job, group: range, ending: _Finish) -> list[Any]:
    (search, queries), finish = _prepared(sent, group), pkgutil.resolve_name(ending[0])
    return list(search.run(lambda found: finish(found, *ending[1]), queries, 1))


def _scan(sent: _Job, group: range, shards: range) -> list[Array]:
    search, queries = _prepared(sent, group)
    lists = search.scanner.shortlists(queries, search.job.depth, shards=shards)
    return [lists.entries(row) for row in range(len(queries))]


def _rank(sent: _Job, group: range, ending: _Finish, shortlists: str, first: int) -> Any:
    search, queries = _prepared(sent, group)
    tickets = np.array(np.load(shortlists, mmap_mode="r")[first : first + len(group)])
    return pkgutil.resolve_name(ending[0])(search.from_shortlists(queries, tickets), *ending[1])
