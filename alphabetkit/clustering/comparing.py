"""The tasks of a clustering, each on a few entries, for a thread or a cluster's worker.

A search aligns a query until its hits run out. A clustering needs only an entry's few closest relatives of about its
own length, so it picks those with the search's screen and scan, and gives just them to the search's later stages.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.clustering.coverage import folded_positions
from alphabetkit.compute.cluster import Cluster
from alphabetkit.compute.threads import ordered_map
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.scanning import scan_scores
from alphabetkit.engine.seeds import Seeds
from alphabetkit.engine.sketch import Sketch
from alphabetkit.progress import progress
from alphabetkit.searching.pipeline import Search
from alphabetkit.searching.plan import Job
from alphabetkit.searching.ranking import prepare
from alphabetkit.searching.regions import Regions
from alphabetkit.searching.selection import Selection
from alphabetkit.searching.sharing import Shared, received, share
from alphabetkit.storage.database import Database

_SKETCH_SPARE = 3  # how many times as many survive the sketch, whose scores tie among close relatives
_STRONG_SEEDS = 70  # for the root of a target's length; 98% of links at the default bits have that score


class Depth(NamedTuple):
    """How many of an entry's targets survive the screen, and how many of those are aligned."""

    screened: int
    aligned: int


class Entries(NamedTuple):
    """Some of a database. ``cores`` are from each one's first folded residue to past its last."""

    indexes: Array
    cores: Array
    lengths: Array

    def take(self, chosen: Array | slice) -> "Entries":
        return Entries(*(column[chosen] for column in self))

    @property
    def core_lengths(self) -> Array:
        return self.cores[:, 1] - self.cores[:, 0]


class Comparer:
    """Its results for an entry do not depend on which others share the task."""

    def __init__(self, job: Job) -> None:
        self._job, self._scoring = job, job.scoring
        self._kept: tuple[Array, Database] | None = None

    def measured(self, indexes: Array) -> Entries:
        chains = self._job.targets.take(indexes).chains
        cores = np.array([(own[0], own[-1] + 1) for own in folded_positions(chains)])
        return Entries(indexes, cores, chains.lengths)

    def candidates(
        self, queries: Entries, targets: Entries, firsts: Array, depth: Depth, ratio: float, are_strong: bool
    ) -> Array:
        """``(pairs, 2)`` indexes: each query with its likeliest targets.

        Those are from its place in ``firsts`` on, and their lengths, or their cores', are within ``ratio`` of its own.
        If links ``are_strong``, a query with many targets skips those that share few seeds with it.
        """
        allowed = _alike(queries.core_lengths, targets.core_lengths, ratio)
        allowed |= _alike(queries.lengths, targets.lengths, ratio)
        allowed &= np.arange(len(targets.indexes)) >= firsts[:, None]
        positions = [np.arange(*core) for core in queries.cores]
        cores = Regions(self._job.targets.take(queries.indexes), range(len(positions)), positions)
        aligner = Aligner(self._scoring, cores, self._taken(targets.indexes), threads=1)
        starts, lengths = aligner.targets.chains.offsets[:-1] + targets.cores[:, 0], targets.core_lengths
        screened, picks = self._screened(aligner, starts, lengths, allowed), []
        survivors, count = depth.screened * (1 if self._scoring.seeding else _SKETCH_SPARE), depth.aligned
        for row, chosen in enumerate(map(np.flatnonzero, allowed)):
            if screened is not None:
                if are_strong and self._scoring.seeding and len(chosen) > survivors:
                    chosen = chosen[screened[row, chosen] >= _STRONG_SEEDS * np.sqrt(lengths[chosen])]
                chosen = _best(chosen, screened[row, chosen], lengths, survivors)
            if len(chosen) > count:
                chosen = _best(chosen, self._scores(aligner, row, chosen, starts, lengths), lengths, count)
            picks.append(targets.indexes[chosen])
        return np.column_stack([queries.indexes.repeat([len(own) for own in picks]), np.concatenate(picks)])

    def hits(self, pairs: Array) -> tuple[Array, Array]:
        """Those of the pairs that pass the job's selection, and their bits."""
        job, (queries, places) = self._job, np.unique(pairs[:, 0], return_inverse=True)
        job.check_unchanged()
        hits = job.selection.passing(Search(job, job.targets.take(queries)).compared(places, pairs[:, 1]))
        found = hits.alignments
        return np.column_stack([queries[found.queries], found.targets]), hits.bits

    def _taken(self, indexes: Array) -> Database:
        """Many tasks in a row have the same targets."""
        kept = self._kept
        if kept is None or not np.array_equal(kept[0], indexes):
            self._kept = kept = indexes, self._job.targets.take(indexes)
        return kept[1]

    def _screened(self, aligner: Aligner, starts: Array, lengths: Array, allowed: Array) -> Array | None:
        """``(queries, targets)`` rough scores; None for a method with no matrix."""
        scoring, columns = self._scoring, np.flatnonzero(allowed.any(axis=0))
        if not (scoring.method.has_matrix and len(columns)):
            return None
        ours = aligner.query_letters[:], aligner.queries.chains.offsets
        screen = Seeds(scoring.seeding, *ours) if scoring.seeding else Sketch(scoring.screening, *ours)
        scores = np.zeros(allowed.shape, np.float32)
        scores[:, columns] = screen.scores(aligner.target_letters, starts[columns], lengths[columns])
        # Scores at the ceiling are equal, and must stay so when they are set against their targets' lengths.
        return np.where(scores >= screen.ceiling, np.inf, scores)

    def _scores(self, aligner: Aligner, query: int, targets: Array, starts: Array, lengths: Array) -> Array:
        if not self._scoring.method.has_matrix:
            return aligner.align(np.full(len(targets), query), targets).scores
        letters = aligner.query_letters[aligner.queries.chains.span(query)]
        table = self._scoring.scanning
        theirs = aligner.target_letters, starts[targets], lengths[targets]
        wide = int(table.widths[0] is np.int8)  # relatives overflow 8 bits
        return scan_scores(table, letters, offsets_of([len(letters)]), *theirs, wide)[0]


def _alike(ours: Array, theirs: Array, ratio: float) -> Array:
    return (theirs >= ratio * ours[:, None]) & (ours[:, None] >= ratio * theirs)


def _best(targets: Array, scores: Array, lengths: Array, count: int) -> Array:
    """Those that score most for their length, still in order. Of two that tie, the earlier wins."""
    return targets[np.sort(np.argsort(-(scores / np.sqrt(lengths[targets])), kind="stable")[:count])]


class Runner:
    """Runs a ``Comparer``'s tasks on threads or on a cluster."""

    def __init__(self, job: Job, threads: int | None, cluster: Cluster | None) -> None:
        prepare(job.method, job.queries, job.targets, threads)
        self._comparer, self._threads, self._cluster = Comparer(job), threads, cluster
        self._sent = cluster and (share(cluster, job.method, job.targets), job.selection)

    def map(self, work: Callable[..., Any], tasks: Sequence[tuple[Any, ...]], description: str) -> list[Any]:
        """The results of one of ``Comparer``'s methods, in order."""
        if self._cluster:
            coming = self._cluster.map(_on_worker, ((self._sent, work, task) for task in tasks))
        else:
            coming = ordered_map(lambda task: work(self._comparer, *task), tasks, self._threads)
        results = []
        with progress(description, len(tasks)) as advance:
            for result in coming:
                results.append(result)
                advance(1)
        return results


@lru_cache(maxsize=1)
def _received(shared: Shared, selection: Selection) -> Comparer:
    method, (entries,) = received(shared)
    prepare(method, entries, entries, 1)
    return Comparer(Job(method, entries, entries, selection, by_domains=False))


def _on_worker(sent: tuple[Shared, Selection], work: Callable[..., Any], task: tuple[Any, ...]) -> Any:
    return work(_received(*sent), *task)
