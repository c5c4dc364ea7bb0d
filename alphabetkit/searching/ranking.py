"""A method's stages in order: from two databases to each query's ranked hits."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from alphabetkit.arrays import Array, batches
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.measures import Measures, check_measures
from alphabetkit.errors import InputError
from alphabetkit.methods.method import Method
from alphabetkit.progress import progress
from alphabetkit.searching.hits import Ranked, rank_keys
from alphabetkit.searching.prefilter import Prefilter
from alphabetkit.storage.database import Database

Result = TypeVar("Result")
Advance = Callable[[float], None]

_GROUP_RESIDUES = 2048  # the queries of one task
_DENSE_GROUP_RESIDUES = 8192  # more of them share the cost of preparing targets
_CHUNK_RESIDUES = 49_152  # the targets of one task, where every pair is aligned
_WAVE_GROUPS = 32  # for each thread, scanned before any of their hits come out
_SHORTLIST_FACTOR = 2  # a query that needs more than this many times its candidates is scanned again


@dataclass(frozen=True, eq=False)
class Hits:
    """One query's hits, best first."""

    query: int
    targets: Array
    keys: Array
    evalues: Array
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
        check_measures(method.ranker.measures, f"the ranker '{method.ranker.name}'", self.aligner)
        self.by_length = np.argsort(targets.chains.lengths, kind="stable")
        self.tie_order = np.argsort(self.by_length)

    def measures(self, ranked: Ranked) -> Measures:
        return Measures(ranked.alignments, self.aligner.queries, self.aligner.targets, self.aligner)

    def evalues(self, keys: Array) -> Array:
        calibration = self.method.calibration
        return calibration.pvalues(keys) * len(self.by_length) if calibration else np.full(len(keys), np.nan)

    def run(self, finish: Callable[[Array, Ranked], Result], chosen: Array | None = None) -> Iterator[Result]:
        """Call ``finish``, on a worker thread, with each small group of queries and its hits, in order."""
        everyone = np.arange(len(self.aligner.queries))
        queries = everyone if chosen is None else np.asarray(chosen, np.int64)
        method = self.method
        by_score = (
            method.ranker.follows_score and method.sums_matrices and self.max_hits < len(self.by_length) / 2
        )
        with progress("Searching", 2 * len(queries)) as advance:
            stages = self._staged if method.prefilter or by_score else self._exhaustive
            for groups, rank in stages(queries, advance):

                def complete(group: slice, rank: Callable[[slice], Ranked] = rank) -> Result:
                    ranked = rank(group)
                    allowed = ~(self.evalues(ranked.keys) > self.evalue)
                    rows = ranked.best_rows(self.tie_order, self.max_hits, allowed)
                    advance(group.stop - group.start)
                    return finish(queries[group], ranked.take(_in_order(rows, ranked, queries[group])))

                yield from ordered_map(complete, groups, self.threads)

    def _align(self, queries: Array, targets: Array) -> Ranked:
        alignments = self.aligner.align(queries, targets)
        measures = Measures(alignments, self.aligner.queries, self.aligner.targets, self.aligner)
        return Ranked(alignments, rank_keys(self.method.ranker, measures, len(alignments)))

    def _waves(self, queries: Array, group_residues: int, groups_each: int) -> list[list[slice]]:
        groups = batches(self.aligner.queries.chains.lengths[queries], group_residues)
        size = groups_each * self.threads
        return [groups[first : first + size] for first in range(0, len(groups), size)]

    def _exhaustive(
        self, queries: Array, advance: Advance
    ) -> Iterator[tuple[list[slice], Callable[[slice], Ranked]]]:
        """Align every pair, keeping no more than a few times ``max_hits`` for each query along the way."""
        chunks = [
            self.by_length[run]
            for run in batches(np.sort(self.aligner.targets.chains.lengths), _CHUNK_RESIDUES)
        ]

        def align(task: tuple[slice, Array]) -> Ranked:
            own, targets = queries[task[0]], task[1]
            ranked = self._align(np.repeat(own, len(targets)), np.tile(targets, len(own)))
            advance(len(ranked.keys) / len(self.by_length))
            return ranked.take(np.arange(len(ranked.keys)))

        for wave in self._waves(
            queries, _GROUP_RESIDUES if self.method.sums_matrices else _DENSE_GROUP_RESIDUES, 2
        ):
            tasks = [(group, chunk) for group in wave for chunk in chunks]
            kept: dict[int, list[Ranked]] = {group.start: [] for group in wave}
            for (group, _), ranked in zip(tasks, ordered_map(align, tasks, self.threads), strict=True):
                parts = kept[group.start]
                parts.append(ranked)
                if sum(len(part.keys) for part in parts) > 8 * self.max_hits * (group.stop - group.start):
                    merged = Ranked.concatenate(parts)
                    parts[:] = [merged.take(merged.best_rows(self.tie_order, self.max_hits))]
            yield wave, lambda group, kept=kept: Ranked.concatenate(kept.pop(group.start))  # type: ignore[misc]

    def _staged(
        self, queries: Array, advance: Advance
    ) -> Iterator[tuple[list[slice], Callable[[slice], Ranked]]]:
        aligner, settings = self.aligner, self.method.prefilter
        prefilter = Prefilter(aligner, self.by_length, settings.length_exponent if settings else 0)
        depth = settings.candidates if settings else self.max_hits
        mutual = aligner.queries is aligner.targets and aligner.matrices.symmetric
        everyone = None
        if mutual and len(queries) > len(self.by_length) / 2:
            everyone = prefilter.mutual_shortlists(depth, self.threads, advance)
        for wave in self._waves(queries, _GROUP_RESIDUES, _WAVE_GROUPS):
            first, own = wave[0].start, queries[wave[0].start : wave[-1].stop]
            lists = (
                prefilter.shortlists(own, depth, self.threads, advance) if everyone is None else everyone[own]
            )

            def rank(group: slice, lists: Array = lists, first: int = first) -> Ranked:
                targets = lists[group.start - first : group.stop - first]
                return self._align(
                    np.repeat(queries[group], targets.shape[1]), targets.ravel().astype(np.int64)
                )

            yield wave, rank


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
    """Each query's hits as arrays, in the order of ``chosen``, whose indexes must all differ."""
    search = Search(method, queries, targets, max_hits=max_hits, evalue=evalue, threads=threads)
    check_measures(measures, "the caller", search.aligner)

    def split(group: Array, ranked: Ranked) -> list[Hits]:
        values, evalues = search.measures(ranked).pick(measures), search.evalues(ranked.keys)
        rows = (np.flatnonzero(ranked.alignments.queries == query) for query in group)
        return [
            Hits(
                int(query),
                ranked.alignments.targets[own],
                ranked.keys[own],
                evalues[own],
                {name: column[own] for name, column in values.items()},
            )
            for query, own in zip(group, rows, strict=True)
        ]

    for group in search.run(split, chosen):
        yield from group
