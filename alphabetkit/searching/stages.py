"""What happens to a query's candidates: alignment, realignment of the best, and more of both while hits last."""

from collections.abc import Callable

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures, check_measures
from alphabetkit.engine.realignment import Realigner
from alphabetkit.searching.hits import Ranked, places, rank_keys

# A heuristic for when a query's hits have run out: fewer than this share of its last candidates are strong.
_STILL_FINDING = 0.05
_STRONG_EVALUE = 1.0


class Stages:
    """A method's stages after the prefilter, under one search's limits."""

    def __init__(self, aligner: Aligner, max_hits: int, evalue: float) -> None:
        self.aligner, self.method, self.max_hits, self.evalue = aligner, aligner.method, max_hits, evalue
        self.by_length = np.argsort(aligner.targets.chains.lengths, kind="stable")
        self.tie_order = np.argsort(self.by_length)
        ranker, realign = self.method.ranker, self.method.realign
        check_measures(ranker.measures, f"the ranker '{ranker.name}'", aligner)
        if realign:
            check_measures(
                ("motion", *realign.chosen_by.measures), f"{self.method.name}'s realignment", aligner
            )
            self.realigner = Realigner(aligner, realign.settings)

    def evalues(self, keys: Array) -> Array:
        calibration = self.method.calibration
        return (
            calibration.evalues(keys, self.aligner.targets.chains.residues)
            if calibration
            else np.full(len(keys), np.nan)
        )

    def first_round(self, declared: int) -> int:
        """How many candidates a stage starts with. With no E-value to say when hits run out, ``max_hits`` does."""
        return min(declared if self.method.calibration else max(declared, self.max_hits), len(self.by_length))

    def measured(self, queries: Array, targets: Array) -> Measures:
        aligner = self.aligner
        return Measures(
            aligner.align(queries, targets.astype(np.int64)), aligner.queries, aligner.targets, aligner
        )

    def ranked(self, measures: Measures) -> Ranked:
        return Ranked(measures.alignments, rank_keys(self.method.ranker, measures))

    def finished(self, initial: Measures) -> Ranked:
        """Rank alignments that are grouped by query, after realigning the best of them if the method does."""
        if not self.method.realign:
            return self.ranked(initial)
        chooser, settings = self.method.realign.chosen_by, self.method.realign.settings
        chosen = Ranked(initial.alignments, rank_keys(chooser, initial))
        rows = chosen.best_rows(self.tie_order, len(self.by_length))
        owners = initial.alignments.queries[rows]
        place = places(owners)

        def realigned(queries: Array, first: int, end: int) -> tuple[Ranked, Array]:
            own = np.isin(owners, queries) & (first <= place) & (place < end)
            return self.ranked(self.realigner.realign(initial.take(rows[own]))), place[own]

        return self._in_rounds(
            np.unique(owners), settings.candidates, int(place.max(initial=0)) + 1, realigned
        )

    def shortlisted(self, queries: Array, shortlists: Array, rescan: Callable[[Array], Array]) -> Ranked:
        """Rank candidates from the ``(queries, depth)`` shortlists; ``rescan`` lists all targets for some queries."""
        lists = dict(zip(queries.tolist(), shortlists, strict=True))

        def aligned(active: Array, first: int, end: int) -> tuple[Ranked, Array]:
            short = np.array([query for query in active.tolist() if len(lists[query]) < end], np.int64)
            lists.update(zip(short.tolist(), rescan(short) if len(short) else (), strict=True))
            targets = np.concatenate([lists[query][first:end] for query in active.tolist()])
            owners = np.repeat(active, end - first)
            ranked = self.finished(self.measured(owners, targets))
            pairs, kept = self._pair_numbers(owners, targets), ranked.alignments
            order = np.argsort(pairs)
            rows = order[np.searchsorted(pairs[order], self._pair_numbers(kept.queries, kept.targets))]
            return ranked, first + rows % (end - first)

        if not self.method.prefilter:  # the shortlist is exactly the best by score
            return aligned(queries, 0, self.max_hits)[0]
        return self._in_rounds(queries, self.method.prefilter.candidates, len(self.by_length), aligned)

    def _pair_numbers(self, queries: Array, targets: Array) -> Array:
        return queries * len(self.by_length) + targets

    def _in_rounds(
        self,
        queries: Array,
        declared: int,
        available: int,
        rank: Callable[[Array, int, int], tuple[Ranked, Array]],
    ) -> Ranked:
        """Rank each query's candidates in order, doubling their number for as long as strong hits keep coming.

        ``rank(queries, first, end)`` ranks the candidates in those places, and says which place each had. A query
        also stops once its last candidates no longer displace any of its ``max_hits`` best.
        """
        parts, first, end = [], 0, min(self.first_round(declared), available)
        while len(queries) and first < end:
            ranked, place = rank(queries, first, end)
            parts.append(ranked)
            watched = max(first, end // 2)
            strong = (place >= watched) & (self.evalues(ranked.keys) <= min(self.evalue, _STRONG_EVALUE))
            if end > self.max_hits and strong.any():
                so_far = Ranked.concatenate(parts)
                best = so_far.best_rows(self.tie_order, self.max_hits) - (len(so_far.keys) - len(ranked.keys))
                strong &= np.isin(np.arange(len(strong)), best)
            finding, counts = np.unique(ranked.alignments.queries[strong], return_counts=True)
            queries = finding[counts >= _STILL_FINDING * (end - watched)]
            first, end = end, min(2 * end, available)
        return Ranked.concatenate(parts) if parts else Ranked(Alignments.none(), np.empty(0))
