"""What happens to a query's candidates: alignment, realignment and ranking, and more of them while hits last."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.measures import Measures, check_measures
from alphabetkit.engine.realignment import realign
from alphabetkit.engine.scoring import Scoring
from alphabetkit.searching.hits import Ranked, rank_keys
from alphabetkit.searching.shortlists import NO_TICKET, indexes_of
from alphabetkit.storage.database import Database

# A heuristic for when a query's hits have run out: fewer than this share of its last candidates are strong.
_STILL_FINDING = 0.05
_DEEPER = 4  # how much longer a shortlist gets each time that it runs out


class Stages:
    """A method's stages after the prefilter. ``queries`` has one shard."""

    def __init__(
        self, scoring: Scoring, queries: Database, targets: Database, threads: int | None = None
    ) -> None:
        self.scoring, self.method, self.queries, self.targets = scoring, scoring.method, queries, targets
        method, ranker = self.method, self.method.ranker
        # A large database is never read whole: each task takes its own candidates out of it.
        self._aligner = Aligner(scoring, queries, targets, threads) if len(targets.starts) == 2 else None
        for alphabet in method.alphabets:
            queries.track(alphabet, threads=threads)
        check_measures(ranker.measures, f"the ranker '{ranker.name}'", method, queries, targets)
        if method.realign:
            check_measures(["motion"], f"the realignment of {method.name}", method, queries, targets)

    def measured(self, queries: Array, targets: Array) -> Measures:
        """The final alignments of the pairs ``(queries[k], targets[k])`` of indexes, in the same order."""
        aligner, targets = self._at_hand(targets)
        measures = Measures(aligner.align(queries, targets), aligner.queries, aligner.targets, aligner)
        return realign(measures)

    def measures_of(self, ranked: Ranked) -> Measures:
        aligner, targets = self._at_hand(indexes_of(ranked.alignments.targets))
        return Measures(
            replace(ranked.alignments, targets=targets), aligner.queries, aligner.targets, aligner
        )

    def ranked(self, queries: Array, tickets: Array) -> Ranked:
        """Each query against the targets in its own row of ``(queries, n)`` tickets."""
        listed = tickets != NO_TICKET
        measures = self.measured(np.repeat(queries, listed.sum(axis=1)), indexes_of(tickets[listed]))
        alignments = replace(measures.alignments, targets=tickets[listed])
        return Ranked(alignments, rank_keys(self.method.ranker, measures))

    def in_rounds(
        self,
        queries: Array,
        shortlists: Array,
        end: int,
        max_hits: int,
        is_strong: Callable[[Ranked], Array],
        rescan: Callable[[Array, int], Array],
    ) -> Ranked:
        """Rank the first ``end`` of each shortlist, and double that number for as long as strong hits keep coming.

        A query also stops once its last candidates hardly displace any of its ``max_hits`` best. ``rescan`` gives
        shortlists of some depth, for queries whose own run out.
        """
        parts, first, lists = [], 0, _listed(shortlists)
        while len(queries) and first < end:
            if short := [k for k, tickets in enumerate(lists) if len(tickets) < end]:
                for k, deeper in zip(short, _listed(rescan(queries[short], _DEEPER * end)), strict=True):
                    # More targets survived the screen for the deeper list, so it need not start alike.
                    lists[k] = np.append(lists[k][:first], deeper[~np.isin(deeper, lists[k][:first])])
            candidates = np.full((len(queries), end - first), NO_TICKET)
            for row, tickets in zip(candidates, lists, strict=True):
                row[: len(tickets[first:end])] = tickets[first:end]
            parts.append(self.ranked(queries, candidates))
            counts = is_strong(parts[-1])
            if end > max_hits and counts.any():
                so_far = Ranked.concatenate(parts)
                kept = np.zeros(len(so_far.keys), bool)
                kept[so_far.best_rows(max_hits)] = True
                counts &= kept[-len(counts) :]
            strong = np.zeros(candidates.shape, bool)
            strong[candidates != NO_TICKET] = counts
            finding = strong[:, max(first, end // 2) - first :].mean(axis=1) >= _STILL_FINDING
            queries, lists = queries[finding], list(compress(lists, finding))
            first, end = end, min(2 * end, len(self.targets))
        return Ranked.concatenate(parts)

    def _at_hand(self, targets: Array) -> tuple[Aligner, Array]:
        """An aligner that holds these targets, and their indexes in it."""
        if self._aligner:
            return self._aligner, targets
        distinct, places = np.unique(targets, return_inverse=True)
        taken = self.targets.take(distinct if len(distinct) else [0])
        return Aligner(self.scoring, self.queries, taken, threads=1), places


def _listed(shortlists: Array) -> list[Array]:
    return [tickets[tickets != NO_TICKET] for tickets in shortlists]
