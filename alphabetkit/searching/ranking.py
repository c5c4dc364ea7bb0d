"""A method's stages in order: from two databases to each query's ranked hits."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, product
from typing import TypeVar

import numpy as np

from alphabetkit.arrays import Array, batches
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.measures import Measures, check_measures
from alphabetkit.errors import InputError
from alphabetkit.methods.method import Method
from alphabetkit.progress import progress
from alphabetkit.searching.decoys import BASELINE_HITS, CANDIDATES, decoys
from alphabetkit.searching.hits import Ranked
from alphabetkit.searching.prefilter import Scanner
from alphabetkit.searching.stages import Stages
from alphabetkit.storage.database import Database

Result = TypeVar("Result")
Advance = Callable[[float], None]
Task = tuple[Array, Callable[[], Ranked]]  # a group of queries, and what is left to do for their hits

_GROUP_RESIDUES = 2048  # the queries of one task
_GROUP_CELLS = 1 << 21  # fewer queries where their residues × candidates pass this
# Where every pair is aligned, a task is some residues of queries against a chunk of targets. Dense scorers share the
# cost of preparing a small chunk among many queries.
_MATRIX_TASK, _DENSE_TASK = (768, 1024), (8192, 256)
_WAVE_GROUPS = 32  # for each thread, scanned before any of their hits come out
_SPARE_ROUNDS = 8  # shortlists are this many times the first round; a query that needs more is scanned again


@dataclass(frozen=True, eq=False)
class Hits:
    """One query's hits, best first."""

    query: int
    targets: Array
    keys: Array
    measures: dict[str, Array]


class Search:
    """One search: its method, databases and limits."""

    def __init__(
        self,
        method: Method,
        queries: Database,
        targets: Database,
        *,
        max_hits: int | None = None,
        evalue: float = math.inf,
        threads: int | None = None,
    ) -> None:
        if max_hits is not None and max_hits < 1:
            raise InputError(f"max_hits: expected 1 or more, got {max_hits}")
        if not evalue >= 0:
            raise InputError(f"evalue: expected 0 or more, got {evalue}")
        self.method, self.evalue, self.threads = method, evalue, thread_count(threads)
        self.max_hits = min(max_hits or len(targets), len(targets))
        self.aligner = Aligner(method, queries, targets, threads)
        self.stages = Stages(self.aligner)
        self.baselines = np.zeros(len(queries))

    def measures(self, ranked: Ranked) -> Measures:
        return Measures(ranked.alignments, self.aligner.queries, self.aligner.targets, self.aligner)

    def bits(self, ranked: Ranked) -> Array:
        """−log₂ P of hits from ``run``; with no calibration, their keys."""
        calibration = self.method.calibration
        return (
            calibration.bits(ranked.keys, self.baselines[ranked.alignments.queries])
            if calibration
            else ranked.keys
        )

    def evalues(self, ranked: Ranked) -> Array:
        calibration, residues = self.method.calibration, self.aligner.targets.chains.residues
        return (
            calibration.evalues(self.bits(ranked), residues)
            if calibration
            else np.full(len(ranked.keys), np.nan)
        )

    def run(self, finish: Callable[[Array, Ranked], Result], chosen: Array | None = None) -> Iterator[Result]:
        """Call ``finish``, on a worker thread, with each small group of queries and its hits, in order."""
        queries = np.arange(len(self.aligner.queries)) if chosen is None else np.asarray(chosen, np.int64)
        method = self.method
        count, candidates = len(self.aligner.targets), self._first_candidates()

        def complete(task: Task) -> tuple[Result, int]:
            group, rank = task
            ranked = rank()
            rows = ranked.best_rows(
                self.stages.tie_order, self.max_hits, ~(self.evalues(ranked) > self.evalue)
            )
            return finish(group, ranked.take(_in_order(rows, ranked, group))), len(group)

        if method.calibration and method.calibration.uses_baselines:
            self.baselines[queries] = baselines(method, self.aligner.queries, queries, self.threads)
        with progress(f"Searching {count:,} targets", 2 * len(queries)) as advance:
            waves = (
                self._scanned(queries, candidates, advance)
                if candidates < count
                else self._exhaustive(queries, advance)
            )
            for wave in waves:
                for result, done in ordered_map(complete, wave, self.threads):
                    advance(done)
                    yield result

    def _first_candidates(self) -> int:
        """How many targets each query aligns at first. With no E-value to say when hits run out, ``max_hits`` does."""
        method, count = self.method, len(self.aligner.targets)
        if method.prefilter:
            return max(method.prefilter.candidates, 0 if method.calibration else self.max_hits)
        by_score = method.ranker.follows_score and method.sums_matrices
        return self.max_hits if by_score and self.max_hits < count / 2 else count

    def _waves(self, queries: Array, group_residues: int, groups_each: int) -> list[list[Array]]:
        lengths = self.aligner.queries.chains.lengths[queries]
        groups, size = [queries[run] for run in batches(lengths, group_residues)], groups_each * self.threads
        return [groups[first : first + size] for first in range(0, len(groups), size)]

    def _scanned(self, queries: Array, first_round: int, advance: Advance) -> Iterator[list[Task]]:
        """Score every pair, and leave each group of queries to align its best."""
        aligner, stages, method = self.aligner, self.stages, self.method
        scanner, count = Scanner(aligner, stages.by_length), len(aligner.targets)
        in_rounds = bool(method.prefilter and method.calibration)
        depth = _SPARE_ROUNDS * first_round if in_rounds else first_round
        mutual = aligner.queries is aligner.targets and len(queries) > count / 2 and scanner.scores.symmetric
        everyone = scanner.mutual_shortlists(depth, self.threads, advance) if mutual else None
        strong = max(min(self.evalue, 1), self.evalue / 10)

        def rank(group: Array, shortlists: Array) -> Ranked:
            if not in_rounds:
                return stages.ranked(group, shortlists)
            return stages.in_rounds(
                group,
                shortlists,
                first_round,
                self.max_hits,
                lambda ranked: self.evalues(ranked) <= strong,
                lambda some: scanner.shortlists(some, count, 1, lambda _: None),
            )

        shares = aligner.queries.chains.lengths[queries].sum() // (4 * self.threads)
        for wave in self._waves(
            queries, max(1, min(_GROUP_RESIDUES, _GROUP_CELLS // depth, shares)), _WAVE_GROUPS
        ):
            own = np.concatenate(wave)
            lists = (
                scanner.shortlists(own, depth, self.threads, advance) if everyone is None else everyone[own]
            )
            pieces = np.split(lists, np.cumsum([len(group) for group in wave])[:-1])
            yield [(group, partial(rank, group, piece)) for group, piece in zip(wave, pieces, strict=True)]

    def _exhaustive(self, queries: Array, advance: Advance) -> Iterator[list[Task]]:
        """Align every pair, keeping no more than a few times ``max_hits`` for each query along the way."""
        stages, count = self.stages, len(self.aligner.targets)
        group_residues, most = _MATRIX_TASK if self.method.sums_matrices else _DENSE_TASK
        # Whole vectors, and work for each thread.
        size = min(most, -(-count * len(queries) // (64 * self.threads)) * 32)
        chunks = [stages.by_length[::-1][first : first + size] for first in range(0, count, size)]

        def align(task: tuple[Array, Array]) -> Ranked:
            group, chunk = task
            ranked = stages.ranked(group, np.tile(chunk, (len(group), 1)))
            return ranked.take(np.arange(len(ranked.keys)))  # frees the room that the paths did not need

        for wave in self._waves(queries, group_residues, 2):
            results = ordered_map(align, product(wave, chunks), self.threads)
            tasks: list[Task] = []
            for group in wave:
                kept: list[Ranked] = []
                for ranked in islice(results, len(chunks)):
                    advance(len(ranked.keys) / count)
                    kept.append(ranked)
                    if sum(len(part.keys) for part in kept) > 8 * self.max_hits * len(group):
                        merged = Ranked.concatenate(kept)
                        kept = [merged.take(merged.best_rows(stages.tie_order, self.max_hits))]
                tasks.append((group, partial(Ranked.concatenate, kept)))
            yield tasks


def baselines(method: Method, queries: Database, chosen: Array, threads: int | None) -> Array:
    """The key that each chosen query reaches by chance, from its hits among the decoys; −inf if it has too few."""
    prefilter = method.prefilter and method.prefilter.model_copy(update={"candidates": CANDIDATES})
    plain = replace(method, calibration=None, prefilter=prefilter)
    found = ranked_hits(plain, queries, decoys(), chosen=chosen, max_hits=BASELINE_HITS.stop, threads=threads)
    return np.array(
        [
            hits.keys[BASELINE_HITS].mean() if len(hits.keys) == BASELINE_HITS.stop else -np.inf
            for hits in found
        ]
    )


def _in_order(rows: Array, ranked: Ranked, queries: Array) -> Array:
    """Rows that are sorted by query, put in the order of ``queries``."""
    if (np.diff(queries) > 0).all():
        return rows
    owners = ranked.alignments.queries[rows]
    return np.concatenate([rows[owners == query] for query in queries])


def ranked_hits(
    method: Method,
    queries: Database,
    targets: Database,
    *,
    chosen: Array | None = None,
    max_hits: int | None = None,
    evalue: float = math.inf,
    measures: Sequence[str] = (),
    threads: int | None = None,
) -> Iterator[Hits]:
    """Each query's hits as arrays, in the order of ``chosen``, whose indexes must all differ.

    A calibration is used only where it decides what is found. The keys are then its bits, which compare across queries.
    """
    if not method.prefilter and evalue == math.inf:
        method = replace(method, calibration=None)
    search = Search(method, queries, targets, max_hits=max_hits, evalue=evalue, threads=threads)
    check_measures(measures, "the caller", search.aligner)

    def split(group: Array, ranked: Ranked) -> list[Hits]:
        values, keys, found = search.measures(ranked).pick(measures), search.bits(ranked), ranked.alignments
        rows = {query: np.flatnonzero(found.queries == query) for query in group.tolist()}
        return [
            Hits(query, found.targets[own], keys[own], {name: column[own] for name, column in values.items()})
            for query, own in rows.items()
        ]

    for group in search.run(split, chosen):
        yield from group
