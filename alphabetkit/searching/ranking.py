"""A method's stages in order: from two databases to each query's ranked hits."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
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
from alphabetkit.searching.prefilter import Scanner
from alphabetkit.searching.stages import Stages
from alphabetkit.storage.database import Database

Result = TypeVar("Result")
Advance = Callable[[float], None]
Task = tuple[Array, Callable[[], Ranked]]  # a group of queries, and what is left to do for their hits

_GROUP_RESIDUES = 2048  # the queries of one task
_GROUP_CELLS = 1 << 21  # fewer queries where their residues × candidates pass this
_DENSE_GROUP_RESIDUES = 8192  # more of them share the cost of preparing targets
_CHUNK_RESIDUES = 49_152  # the targets of one task, where every pair is aligned
_WAVE_GROUPS = 32  # for each thread, scanned before any of their hits come out
_SPARE_ROUNDS = 2  # shortlists are this many times the first round; a query that needs more is scanned again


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
        self.method, self.threads = method, thread_count(threads)
        self.aligner = Aligner(method, queries, targets, threads)
        self.stages = Stages(self.aligner, min(max_hits or len(targets), len(targets)), evalue)

    def measures(self, ranked: Ranked) -> Measures:
        return Measures(ranked.alignments, self.aligner.queries, self.aligner.targets, self.aligner)

    def run(self, finish: Callable[[Array, Ranked], Result], chosen: Array | None = None) -> Iterator[Result]:
        """Call ``finish``, on a worker thread, with each small group of queries and its hits, in order."""
        queries = np.arange(len(self.aligner.queries)) if chosen is None else np.asarray(chosen, np.int64)
        method, stages = self.method, self.stages
        by_score = method.ranker.follows_score and method.sums_matrices and not method.realign
        scans = method.prefilter or (by_score and stages.max_hits < len(stages.by_length) / 2)

        def complete(task: Task) -> tuple[Result, int]:
            group, rank = task
            ranked = rank()
            rows = ranked.best_rows(
                stages.tie_order, stages.max_hits, ~(stages.evalues(ranked.keys) > stages.evalue)
            )
            return finish(group, ranked.take(_in_order(rows, ranked, group))), len(group)

        with progress("Searching", 2 * len(queries)) as advance:
            for wave in (self._scanned if scans else self._exhaustive)(queries, advance):
                for result, done in ordered_map(complete, wave, self.threads):
                    advance(done)
                    yield result

    def _waves(self, queries: Array, group_residues: int, groups_each: int) -> list[list[Array]]:
        groups = [
            queries[run] for run in batches(self.aligner.queries.chains.lengths[queries], group_residues)
        ]
        size = groups_each * self.threads
        return [groups[first : first + size] for first in range(0, len(groups), size)]

    def _scanned(self, queries: Array, advance: Advance) -> Iterator[list[Task]]:
        """Score every pair, and leave each group of queries to align its best."""
        aligner, stages, settings = self.aligner, self.stages, self.method.prefilter
        scanner, count = Scanner(aligner, stages.by_length), len(stages.by_length)
        depth = stages.first_round(settings.candidates) if settings else stages.max_hits
        depth *= _SPARE_ROUNDS if settings and self.method.calibration else 1
        mutual = aligner.queries is aligner.targets and scanner.scores.symmetric and len(queries) > count / 2
        everyone = scanner.mutual_shortlists(depth, self.threads, advance) if mutual else None

        def rescan(some: Array) -> Array:
            return scanner.shortlists(some, count, 1, lambda _: None)

        residues = aligner.queries.chains.lengths[queries].sum()
        group_residues = max(1, min(_GROUP_RESIDUES, _GROUP_CELLS // depth, residues // (4 * self.threads)))
        for wave in self._waves(queries, group_residues, _WAVE_GROUPS):
            own = np.concatenate(wave)
            lists = (
                scanner.shortlists(own, depth, self.threads, advance) if everyone is None else everyone[own]
            )
            pieces = np.split(lists, np.cumsum([len(group) for group in wave])[:-1])
            yield [
                (group, partial(stages.shortlisted, group, piece, rescan))
                for group, piece in zip(wave, pieces, strict=True)
            ]

    def _exhaustive(self, queries: Array, advance: Advance) -> Iterator[list[Task]]:
        """Align every pair, keeping no more than a few times what each query needs along the way."""
        stages, realign, count = self.stages, self.method.realign, len(self.stages.by_length)
        lengths = self.aligner.targets.chains.lengths[stages.by_length]
        chunks = [stages.by_length[run] for run in batches(lengths, _CHUNK_RESIDUES)]
        ranker = realign.chosen_by if realign else self.method.ranker
        needed = (
            max(_SPARE_ROUNDS * stages.max_hits, realign.settings.candidates) if realign else stages.max_hits
        )

        def align(group: Array, targets: Array) -> Ranked:
            measures = stages.measured(np.repeat(group, len(targets)), np.tile(targets, len(group)))
            keys = rank_keys(ranker, measures)
            return Ranked(measures.alignments, keys).take(np.arange(len(keys)))

        def best(parts: list[Ranked]) -> Ranked:
            merged = Ranked.concatenate(parts)
            return merged.take(merged.best_rows(stages.tie_order, needed))

        def rank(parts: list[Ranked]) -> Ranked:
            return stages.finished(self.measures(best(parts))) if realign else Ranked.concatenate(parts)

        for wave in self._waves(
            queries, _GROUP_RESIDUES if self.method.sums_matrices else _DENSE_GROUP_RESIDUES, 2
        ):
            kept: list[list[Ranked]] = [[] for _ in wave]
            tasks = [(k, chunk) for k in range(len(wave)) for chunk in chunks]
            results = ordered_map(lambda task, wave=wave: align(wave[task[0]], task[1]), tasks, self.threads)  # type: ignore[misc]
            for (k, _), ranked in zip(tasks, results, strict=True):
                advance(len(ranked.keys) / count)
                kept[k].append(ranked)
                if sum(len(part.keys) for part in kept[k]) > 8 * needed * len(wave[k]):
                    kept[k] = [best(kept[k])]
            yield [(group, partial(rank, parts)) for group, parts in zip(wave, kept, strict=True)]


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
        values, evalues = search.measures(ranked).pick(measures), search.stages.evalues(ranked.keys)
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
