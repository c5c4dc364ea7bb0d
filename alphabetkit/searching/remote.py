"""A search as tasks for a cluster. Each names files and ranges, and its result does not depend on the others.

A small database is searched whole, a group of queries to a task, and so is any that must be searched several times.
A large one is first scanned a range of shards to a task, and the merged shortlists are then aligned by groups.
"""

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, product, tee
from pathlib import Path
from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.cluster import Cluster
from alphabetkit.searching.pipeline import Search
from alphabetkit.searching.plan import Job
from alphabetkit.searching.prefilter import Advance
from alphabetkit.searching.ranking import prepare
from alphabetkit.searching.regions import regions_of
from alphabetkit.searching.running import run_here
from alphabetkit.searching.sharing import Shared, received, share, share_array
from alphabetkit.searching.shortlists import Shortlists

# What the workers share; the job's limits; and the file of the chosen queries' indexes, unless all are chosen.
type _Job = tuple[Shared, tuple[Any, ...], str | None]
type _Finish = tuple[str, tuple[Any, ...]]

_TASK_SHARDS, _TASK_QUERIES = 16, 512  # the most in one scan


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
    sent: _Job = (
        share(cluster, job.method, job.queries, job.targets),
        (job.selection, job.hits_per_pair, job.candidates, job.by_domains, job.iterations),
        listed,
    )
    ending: _Finish = f"{finish.__module__}:{finish.__name__}", arguments
    indexes = range(len(job.queries)) if chosen is None else chosen
    waves = job.waves(indexes, cluster.threads)
    if job.targets.is_one_shard or not job.has_shortlists or job.iterations > 1 or job.asks_relatives:
        groups, again = tee(chain.from_iterable(waves))
        for group, results in zip(
            groups, cluster.map(_search, ((sent, g, ending) for g in again)), strict=True
        ):
            advance(2 * len(group))
            yield from results
        return
    for wave in waves:
        whole = range(wave[0].start, wave[-1].stop)
        regions = regions_of(job.scoring, job.queries.take(indexes[whole.start : whole.stop]), job.by_domains)
        firsts = regions.entries.searchsorted(range(len(whole) + 1))
        lists = _scanned(cluster, job, sent, whole, firsts, advance)
        path = share_array(cluster, "shortlists", lists.heaps)
        tasks = ((sent, group, ending, path, int(firsts[group.start - wave[0].start])) for group in wave)
        for group, result in zip(wave, cluster.map(_align, tasks), strict=True):
            advance(len(group))
            yield result
        Path(path).unlink()


def _scanned(
    cluster: Cluster, job: Job, sent: _Job, wave: range, firsts: Array, advance: Advance
) -> Shortlists:
    """The wave's shortlists, in which each query's regions start at a row of ``firsts``."""
    shards, tasks = range(job.targets.shard_count), 2 * cluster.threads
    runs = _split(shards, tasks, _TASK_SHARDS)
    scans = list(product(_split(wave, -(-tasks // len(runs)), _TASK_QUERIES), runs))
    lists = Shortlists(np.zeros(firsts[-1]), job.depth)
    for (group, run), found in zip(scans, cluster.map(_scan, ((sent, *s) for s in scans)), strict=True):
        for row, (scores, tickets) in enumerate(found, firsts[group.start - wave.start]):
            lists.offer(np.array([row]), scores[None], tickets)
        advance(len(group) * len(run) / len(shards))
    return lists


def _split(whole: range, fewest: int, longest: int) -> list[range]:
    size = max(1, min(longest, -(-len(whole) // fewest)))
    return [whole[first : first + size] for first in range(0, len(whole), size)]


@lru_cache(maxsize=2)
def _received(sent: _Job) -> tuple[Job, Sequence[int] | Array]:
    shared, limits, listed = sent
    method, (queries, targets) = received(shared)
    return Job(method, queries, targets, *limits), np.load(listed) if listed else range(len(queries))


@lru_cache(maxsize=2)
def _prepared(sent: _Job, group: range) -> Search:
    job, chosen = _received(sent)
    prepare(job.method, queries := job.queries.take(chosen[group.start : group.stop]), job.targets, 1)
    return Search(job, queries)


def _search(sent: _Job, group: range, ending: _Finish) -> list[Any]:
    (job, chosen), finish = _received(sent), pkgutil.resolve_name(ending[0])
    return list(run_here(job, lambda hits: finish(hits, *ending[1]), chosen[group.start : group.stop], 1))


def _scan(sent: _Job, group: range, shards: range) -> list[Array]:
    search = _prepared(sent, group)
    lists = search.job.scanner.shortlists(search.letters, search.job.depth, shards=shards)
    return [lists.entries(row) for row in range(len(search.letters))]


def _align(sent: _Job, group: range, ending: _Finish, heaps: str, first: int) -> Any:
    search = _prepared(sent, group)
    shortlists = np.load(heaps, mmap_mode="r")[first : first + len(search.letters)]
    return pkgutil.resolve_name(ending[0])(search.from_shortlists(shortlists), *ending[1])
