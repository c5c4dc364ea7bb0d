"""Running a job's pipeline on threads, or handing it to a cluster. The hits are the same however it is divided."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import call
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.compute.cluster import Scheduler, connected
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.methods.method import Method
from alphabetkit.progress import progress
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.pipeline import Search
from alphabetkit.searching.plan import Job
from alphabetkit.searching.prefilter import Advance, Queries
from alphabetkit.searching.ranking import prepare
from alphabetkit.searching.relatives import Found, Relatives, found_by_each
from alphabetkit.searching.selection import Selection
from alphabetkit.storage.database import Database

Task = Callable[[], Hits]


_MEMBERS = Selection(max_hits=1000, evalue=0.1)  # the hits that a profile is made of


def run_job[Result](
    job: Job,
    finish: Callable[..., Result],
    *arguments: Any,
    chosen: Array | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Iterator[Result]:
    """``finish(hits, *arguments)``, on a worker, for each small group of the ``chosen`` queries, or of all, in order.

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
            indexes = range(count) if chosen is None else chosen
            yield from run_here(job, lambda hits: finish(hits, *arguments), indexes, threads, advance)


def run_here[Result](
    job: Job,
    finish: Callable[[Hits], Result],
    chosen: Sequence[int] | Array,
    threads: int | None,
    advance: Advance = lambda _: None,
) -> Iterator[Result]:
    """``run_job`` in this process. ``advance`` is given 2 for each query in all."""
    job.check_unchanged()
    threads, rounds = thread_count(threads), _rounds(job)
    relatives = Relatives(job, partial(_found_by_targets, job, threads)) if job.asks_relatives else None
    for groups in job.waves(chosen, threads):
        start = groups[0].start
        indexes = np.asarray(chosen[start : groups[-1].stop], np.int64)
        prepare(job.method, job.targets, job.targets, threads)
        prepare(job.method, wave := job.queries.take(indexes), job.targets, threads)
        parts = (wave.take(np.array(group) - start) for group in groups)
        searches = list(ordered_map(partial(Search, rounds[0]), parts, threads))
        tasks = _tasks(searches, threads, advance)
        for later in rounds[1:]:
            searches = list(
                ordered_map(partial(_with_profiles, later), zip(searches, tasks, strict=True), threads)
            )
            tasks = _tasks(searches, threads, lambda _: None)
        if relatives:
            relatives.search_for(searches, found := list(ordered_map(call, tasks, threads)))
            tasks = [partial(_consulted, job, relatives, *each) for each in zip(searches, found, strict=True)]
        for group, result in zip(
            groups, ordered_map(lambda task: finish(task()), tasks, threads), strict=True
        ):
            job.check_unchanged()
            advance(len(group))
            yield result


def _rounds(job: Job) -> list[Job]:
    """One for each iteration. What a later step builds on is not cut by the user's selection."""
    for_profiles = [replace(job, selection=_MEMBERS) for _ in range(job.iterations - 1)]
    return [*for_profiles, replace(job, selection=Selection()) if job.asks_relatives else job]


def _tasks(searches: list[Search], threads: int, advance: Advance) -> list[Task]:
    """For each search, what remains to be done once its queries have been scanned."""
    if searches[0].job.has_shortlists:
        return _shortlisted(searches, threads, advance)
    return _every_pair(searches, threads, advance)


def _with_profiles(job: Job, earlier: tuple[Search, Task]) -> Search:
    search, task = earlier
    return Search(job, search.profiles(task()))


def _found_by_targets(job: Job, threads: int, chosen: Array, evalue: float) -> Iterator[Found]:
    assert job.method.prefilter
    method = replace(job.method, prefilter=job.method.prefilter.model_copy(update={"relatives": None}))
    theirs = Job(method, job.targets, job.targets, Selection(evalue=evalue))
    return chain.from_iterable(run_here(theirs, found_by_each, chosen, threads))


def _consulted(job: Job, relatives: Relatives, search: Search, hits: Hits) -> Hits:
    return job.selection.best(job.selection.passing(relatives.consulted(search, hits)), search.regions)


def _shortlisted(searches: list[Search], threads: int, advance: Advance) -> list[Task]:
    job, letters = searches[0].job, Queries.concatenate([search.letters for search in searches])
    share = sum(len(search.queries) for search in searches) / len(letters)
    heaps = job.scanner.shortlists(letters, job.depth, threads, lambda done: advance(done * share)).heaps
    ends = offsets_of([len(search.regions) for search in searches])[1:-1]
    return [
        partial(Search.from_shortlists, *each) for each in zip(searches, np.split(heaps, ends), strict=True)
    ]


def _every_pair(searches: list[Search], threads: int, advance: Advance) -> list[Task]:
    """The targets are divided among the threads too, so that one query can use them all."""
    job, kept = searches[0].job, {search: list[Hits]() for search in searches}
    list(ordered_map(lambda search: search.chance, searches, threads))
    chunks = job.target_chunks(sum(len(search.queries) for search in searches), threads)
    tasks = ((search, chunk) for chunk in chunks for search in searches)
    for search, chunk, hits in ordered_map(lambda task: (*task, task[0].against(task[1])), tasks, threads):
        advance(len(search.queries) * len(chunk) / len(job.targets))
        kept[search].append(hits)
        if sum(map(len, kept[search])) > 8 * job.most_hits * len(search.queries):
            kept[search] = [search.selected(kept[search])]
    return [partial(search.selected, parts) for search, parts in kept.items()]


def ranked_hits(
    method: Method,
    queries: Database,
    targets: Database,
    *,
    chosen: Array | None = None,
    max_hits: int | None = None,
    evalue: float = math.inf,
    candidates: int | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Iterator[tuple[int, Array, Array]]:
    """Each query's index, with its targets' indexes and keys, best first, in the order of ``chosen``.

    A calibration is used only where it decides what is found. The keys are then its bits, which compare across queries.
    """
    if not method.prefilter and evalue == math.inf:
        method = replace(method, calibration=None)
    job = Job(method, queries, targets, Selection(max_hits, evalue), candidates=candidates)
    groups = run_job(job, _by_query, chosen=chosen, threads=threads, scheduler=scheduler)
    indexes = range(len(queries)) if chosen is None else chosen
    for query, hits in zip(indexes, (hits for group in groups for hits in group), strict=True):
        yield int(query), *hits


def _by_query(hits: Hits) -> list[tuple[Array, Array]]:
    ends = np.searchsorted(hits.alignments.queries, range(1, len(hits.queries)))
    return list(zip(np.split(hits.alignments.targets, ends), np.split(hits.bits, ends), strict=True))
