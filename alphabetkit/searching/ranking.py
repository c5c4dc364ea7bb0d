"""A method's stages in order, in one process: from two databases to each query's ranked hits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from alphabetkit.arrays import Array, batches
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.scoring import Scoring
from alphabetkit.methods.method import Method
from alphabetkit.searching.decoys import BASELINE_HITS, CANDIDATES, panel_like
from alphabetkit.searching.every_pair import DENSE_TASK, MATRIX_TASK, rank_every_pair
from alphabetkit.searching.hits import Ranked
from alphabetkit.searching.job import Job
from alphabetkit.searching.prefilter import Advance, Scanner
from alphabetkit.searching.shortlists import Shortlists
from alphabetkit.searching.stages import Stages
from alphabetkit.storage.database import Database

Result = TypeVar("Result")
Task = Callable[[], "Found"]

_GROUP_RESIDUES = 2048  # the queries of one task
_GROUP_CELLS = 1 << 21  # fewer queries where their residues × candidates pass this
_WAVE_GROUPS = 32  # for each thread, scanned before any of their hits come out
SHORTLISTED = 1 << 23  # the most entries of shortlists in memory, 16 bytes each
_QUERIES_AT_HAND = 4096  # taken at a time from a database of several shards


@dataclass(frozen=True, eq=False)
class Found:
    """The hits of a few queries, grouped in the queries' order and best first.

    Attributes:
        bits: −log₂ P of each hit; with no calibration, its key.
    """

    stages: Stages
    queries: Array
    ranked: Ranked
    bits: Array

    @cached_property
    def measures(self) -> Measures:
        return self.stages.measures_of(self.ranked)

    @property
    def evalues(self) -> Array:
        calibration, targets = self.stages.method.calibration, self.stages.targets
        return (
            calibration.evalues(self.bits, len(targets), targets.residues)
            if calibration
            else self.bits * np.nan
        )


class Search:
    """A job whose queries have one shard, with its tracks encoded on so many ``threads``."""

    def __init__(self, job: Job, threads: int | None = None) -> None:
        self.job = job
        self.stages = Stages(Scoring(job.method), job.queries, job.targets, threads)
        calibration = job.method.calibration
        self._chance = (
            chance_search(job.method, job.queries, panel_like(job.targets), threads)
            if calibration and calibration.uses_baselines
            else None
        )

    @cached_property
    def scanner(self) -> Scanner:
        return Scanner(self.stages.scoring, self.job.queries, self.job.targets)

    def run(
        self,
        finish: Callable[[Found], Result],
        queries: Array,
        threads: int | None,
        advance: Advance = lambda _: None,
    ) -> Iterator[Result]:
        """Call ``finish``, on a worker thread, for each small group of the queries, whose indexes must all differ.

        ``advance`` is given 2 for each query in all.
        """
        threads = thread_count(threads)
        stage = self._scanned if self.job.first_round < len(self.job.targets) else self._every_pair

        def complete(task: Task) -> tuple[Result, int]:
            found = task()
            return finish(found), len(found.queries)

        for wave in stage(queries, threads, advance):
            for result, done in ordered_map(complete, wave, threads):
                advance(done)
                yield result

    def from_shortlists(self, queries: Array, shortlists: Array) -> Found:
        """Align the best of each query's row of tickets."""
        job, baselines = self.job, self._baselines(queries)
        if not job.goes_in_rounds:
            return self._cut(queries, self.stages.ranked(queries, shortlists), baselines)
        strong = max(min(job.evalue, 1), job.evalue / 10)
        ranked = self.stages.in_rounds(
            queries,
            shortlists,
            job.first_round,
            job.most_hits,
            lambda ranked: self._found(queries, ranked, baselines).evalues <= strong,
            lambda some, depth: self.scanner.shortlists(some, depth).tickets(),
        )
        return self._cut(queries, ranked, baselines)

    def _scanned(self, queries: Array, threads: int, advance: Advance) -> Iterator[list[Task]]:
        job, scanner, depth = self.job, self.scanner, self.job.depth
        count, lengths = len(job.targets), job.queries.lengths[queries]
        is_mutual = job.queries is job.targets and len(queries) > count / 2 and count * depth <= SHORTLISTED
        everyone = None
        if is_mutual and self.stages.scoring.scanning.symmetric and not scanner.screens(depth):
            everyone = scanner.mutual_shortlists(depth, threads, advance)

        def align(group: Array, lists: Shortlists, rows: Array) -> Found:
            return self.from_shortlists(group, lists.tickets(rows))

        tasks = 4 * threads if threads > 1 else 1
        group_residues = max(1, min(_GROUP_RESIDUES, _GROUP_CELLS // depth, -(-lengths.sum() // tasks)))
        wave_residues = _WAVE_GROUPS * threads * _GROUP_RESIDUES
        # A short query counts as longer, where that keeps a wave's shortlists within their limit.
        for wave in batches(np.maximum(lengths, wave_residues * depth // SHORTLISTED), wave_residues):
            own = queries[wave]
            lists = everyone or scanner.shortlists(own, depth, threads, advance)
            rows = own if everyone else np.arange(len(own))
            yield [
                partial(align, own[run], lists, rows[run]) for run in batches(lengths[wave], group_residues)
            ]

    def _every_pair(self, queries: Array, threads: int, advance: Advance) -> Iterator[list[Task]]:
        def finish(group: Array, parts: list[Ranked]) -> Found:
            return self._cut(group, Ranked.concatenate(parts), self._baselines(group))

        residues = (MATRIX_TASK if self.job.method.sums_matrices else DENSE_TASK)[0]
        groups = [queries[run] for run in batches(self.job.queries.lengths[queries], residues)]
        for first in range(0, len(groups), 2 * threads):
            wave = groups[first : first + 2 * threads]
            kept = rank_every_pair(self.stages, wave, self.job.most_hits, threads, advance)
            yield [partial(finish, *each) for each in zip(wave, kept, strict=True)]

    def _baselines(self, queries: Array) -> Array:
        return baselines(self._chance, queries, 1) if self._chance else np.zeros(len(queries))

    def _found(self, queries: Array, ranked: Ranked, baselines: Array) -> Found:
        calibration, bits = self.job.method.calibration, ranked.keys
        if calibration:
            bits = calibration.bits(ranked.keys, baselines[_places(queries, ranked)])
        return Found(self.stages, queries, ranked, bits)

    def _cut(self, queries: Array, ranked: Ranked, baselines: Array) -> Found:
        found = self._found(queries, ranked, baselines)
        rows = ranked.best_rows(self.job.most_hits, ~(found.evalues > self.job.evalue))
        rows = rows[np.argsort(_places(queries, ranked)[rows], kind="stable")]
        return replace(found, ranked=ranked.take(rows), bits=found.bits[rows])


def _places(queries: Array, ranked: Ranked) -> Array:
    """For each hit, the place of its query in ``queries``."""
    order = np.argsort(queries)
    return order[np.searchsorted(queries, ranked.alignments.queries, sorter=order)]


def chance_search(method: Method, queries: Database, panel: Database, threads: int | None) -> Search:
    """The search in a panel of decoys that ``baselines`` runs."""
    prefilter = method.prefilter and method.prefilter.model_copy(update={"candidates": CANDIDATES})
    plain = replace(method, calibration=None, prefilter=prefilter)
    return Search(Job(plain, queries, panel, BASELINE_HITS.stop), threads)


def baselines(search: Search, queries: Array, threads: int | None) -> Array:
    """The key that each query reaches by chance; −inf if it has too few hits."""

    def means(found: Found) -> list[float]:
        each = (found.ranked.keys[found.ranked.alignments.queries == query] for query in found.queries)
        return [keys[BASELINE_HITS].mean() if len(keys) == BASELINE_HITS.stop else -np.inf for keys in each]

    return np.concatenate(list(search.run(means, queries, threads)))


def searches(job: Job, chosen: Array | range, threads: int | None) -> Iterator[tuple[Search, Array]]:
    """Searches, each with the indexes of its queries, that together cover the chosen ones in order."""
    if len(job.queries.starts) == 2:
        yield Search(job, threads), np.asarray(chosen, np.int64)
        return
    for first in range(0, len(chosen), _QUERIES_AT_HAND):
        taken = job.queries.take(chosen[first : first + _QUERIES_AT_HAND])
        yield Search(replace(job, queries=taken), threads), np.arange(len(taken))
