"""A search from top to bottom: candidates → align → realign → rank → calibrate → select."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from alphabetkit.arrays import Array, lazy_property, offsets_of
from alphabetkit.compute.cluster import Scheduler, connected
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.methods.method import Method
from alphabetkit.progress import progress
from alphabetkit.searching import decoys
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.plan import SHORTLISTED, Job
from alphabetkit.searching.prefilter import Advance, Queries
from alphabetkit.searching.ranking import prepare, ranked
from alphabetkit.searching.shortlists import Shortlists
from alphabetkit.storage.database import Database

Result = TypeVar("Result")

# A heuristic for when a query's hits have run out: fewer than this share of its last candidates are strong.
_STILL_FINDING = 0.05
_DEEPER = 4  # how much longer a shortlist gets each time that it runs out


class Search:
    """The stages of a job, for a few of its queries."""

    def __init__(self, job: Job, queries: Database) -> None:
        self.job, self.queries = job, queries

    @lazy_property
    def letters(self) -> Queries:
        return Queries.of(self.job.scoring, self.queries)

    @lazy_property
    def baselines(self) -> Array:
        calibration = self.job.method.calibration
        if not (calibration and calibration.uses_baselines):
            return np.zeros(len(self.queries))
        return decoys.baselines(self.job.scoring, self.queries, decoys.panel_like(self.job.targets))

    def from_shortlists(self, shortlists: Sequence[Array]) -> Hits:
        """Take the start of each query's shortlist, and twice as much for as long as strong hits keep coming."""
        job, lists = self.job, dict(enumerate(shortlists))
        strong = max(min(job.evalue, 1), job.evalue / 10)
        parts, first, end = [], 0, job.first_round
        while lists and first < end:
            lists |= self._deepened({k: own for k, own in lists.items() if len(own) < end}, first, end)
            parts.append(hits := self.compared({k: own[first:end] for k, own in lists.items()}))
            counts = hits.evalues <= strong
            if end > job.most_hits and counts.any():
                so_far = Hits.concatenate(parts)
                counts &= np.isin(np.arange(len(so_far)), so_far.best_rows(job.most_hits))[-len(hits) :]
            late = max(first, end // 2)
            lists = {
                k: own
                for k, own in lists.items()
                if job.goes_in_rounds
                and counts[hits.alignments.queries == k][late - first :].sum() / (end - late)
                >= _STILL_FINDING
            }
            first, end = end, min(2 * end, len(job.targets))
        return self.selected(parts)

    def against(self, targets: Array) -> Hits:
        """Every query with each of these targets."""
        return self.selected([self.compared(dict.fromkeys(range(len(self.queries)), targets))])

    def compared(self, candidates: dict[int, Array]) -> Hits:
        """Align, realign, rank and calibrate each query's candidates, in their order."""
        ours = np.repeat(list(candidates), [len(own) for own in candidates.values()])
        theirs = np.concatenate(list(candidates.values()))
        hits = ranked(self.job.scoring, self.queries, self.job.targets, ours, theirs)
        calibration = self.job.method.calibration
        return replace(hits, bits=calibration.bits(hits.keys, self.baselines[ours])) if calibration else hits

    def selected(self, parts: Sequence[Hits]) -> Hits:
        """Those within the job's limits, in order."""
        hits = Hits.concatenate(parts)
        return hits.take(hits.best_rows(self.job.most_hits, ~(hits.evalues > self.job.evalue)))

    def _deepened(self, lists: dict[int, Array], done: int, end: int) -> dict[int, Array]:
        """More targets survive the screen for a deeper list, so it need not start as the old one did."""
        if not lists:
            return {}
        deeper = self.job.scanner.shortlists(
            self.letters.take(np.array(list(lists))), _DEEPER * end
        ).targets()
        return {
            k: np.append(old[:done], new[~np.isin(new, old[:done])])
            for (k, old), new in zip(lists.items(), deeper, strict=True)
        }


def run_job(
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


def run_here(
    job: Job,
    finish: Callable[[Hits], Result],
    chosen: Sequence[int] | Array,
    threads: int | None,
    advance: Advance = lambda _: None,
) -> Iterator[Result]:
    """``run_job`` in this process. ``advance`` is given 2 for each query in all."""
    threads, mutual = (
        thread_count(threads),
        _mutual_shortlists(job, len(chosen), thread_count(threads), advance),
    )
    for groups in job.waves(chosen, threads):
        start = groups[0].start
        indexes = np.asarray(chosen[start : groups[-1].stop], np.int64)
        prepare(job.method, job.targets, job.targets, threads)
        prepare(job.method, wave := job.queries.take(indexes), job.targets, threads)
        searches = [Search(job, wave.take(np.array(group) - start)) for group in groups]
        if job.has_shortlists:
            tasks = _shortlisted(searches, indexes, mutual, threads, advance)
        else:
            tasks = _every_pair(searches, threads, advance)
        for group, result in zip(
            groups, ordered_map(lambda task: finish(task()), tasks, threads), strict=True
        ):
            advance(len(group))
            yield result


def _mutual_shortlists(job: Job, queries: int, threads: int, advance: Advance) -> Shortlists | None:
    """Everyone's, if most of a small set is searched against that set: then each pair is scored once."""
    count = len(job.targets)
    if not (job.has_shortlists and job.queries is job.targets and len(job.targets.starts) == 2):
        return None
    if queries <= count / 2 or count * job.depth > SHORTLISTED or job.scanner.screens(job.depth):
        return None
    prepare(job.method, job.queries, job.targets, threads)
    return (
        job.scanner.mutual_shortlists(job.depth, threads, advance) if job.scoring.scanning.symmetric else None
    )


def _shortlisted(
    searches: list[Search], indexes: Array, mutual: Shortlists | None, threads: int, advance: Advance
) -> list[Callable[[], Hits]]:
    job, letters = searches[0].job, Queries.concatenate([search.letters for search in searches])
    lists = mutual or job.scanner.shortlists(letters, job.depth, threads, advance)
    rows = indexes if mutual else np.arange(len(indexes))

    def align(search: Search, rows: Array) -> Hits:
        return search.from_shortlists(lists.targets(rows))

    ends = offsets_of([len(search.letters) for search in searches])[1:-1]
    return [partial(align, *each) for each in zip(searches, np.split(rows, ends), strict=True)]


def _every_pair(searches: list[Search], threads: int, advance: Advance) -> list[Callable[[], Hits]]:
    """The targets are divided among the threads too, so that one query can use them all."""
    job, kept = searches[0].job, {search: list[Hits]() for search in searches}
    list(ordered_map(lambda search: search.baselines, searches, threads))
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
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Iterator[tuple[int, Array, Array]]:
    """Each query's index, with its targets' indexes and keys, best first, in the order of ``chosen``.

    A calibration is used only where it decides what is found. The keys are then its bits, which compare across queries.
    """
    if not method.prefilter and evalue == math.inf:
        method = replace(method, calibration=None)
    job = Job(method, queries, targets, max_hits, evalue)
    groups = run_job(job, _by_query, chosen=chosen, threads=threads, scheduler=scheduler)
    indexes = range(len(queries)) if chosen is None else chosen
    for query, hits in zip(indexes, (hits for group in groups for hits in group), strict=True):
        yield int(query), *hits


def _by_query(hits: Hits) -> list[tuple[Array, Array]]:
    ends = np.searchsorted(hits.alignments.queries, range(1, len(hits.queries)))
    return list(zip(np.split(hits.alignments.targets, ends), np.split(hits.bits, ends), strict=True))
