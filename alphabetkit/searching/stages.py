"""What happens to a query's candidates: alignment, realignment and ranking, and more of them while hits last."""

from collections.abc import Callable

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.measures import Measures, check_measures
from alphabetkit.engine.realignment import Realigner
from alphabetkit.searching.hits import Ranked, rank_keys

# A heuristic for when a query's hits have run out: fewer than this share of its last candidates are strong.
_STILL_FINDING = 0.05


class Stages:
    """A method's stages after the prefilter."""

    def __init__(self, aligner: Aligner) -> None:
        self.aligner, self.method = aligner, aligner.method
        self.by_length = np.argsort(aligner.targets.chains.lengths, kind="stable")
        self.tie_order = np.argsort(self.by_length)
        ranker, realign = self.method.ranker, self.method.realign
        check_measures(ranker.measures, f"the ranker '{ranker.name}'", aligner)
        check_measures(["motion"] if realign else [], f"the realignment of {self.method.name}", aligner)
        self.realigner = Realigner(aligner, realign) if realign else None

    def measured(self, queries: Array, targets: Array) -> Measures:
        """The final alignments of the pairs ``(queries[k], targets[k])``, in the same order."""
        aligner = self.aligner
        measures = Measures(aligner.align(queries, targets), aligner.queries, aligner.targets, aligner)
        return self.realigner.realign(measures) if self.realigner else measures

    def ranked(self, queries: Array, targets: Array) -> Ranked:
        """Each query against its own row of the ``(queries, n)`` targets."""
        measures = self.measured(np.repeat(queries, targets.shape[1]), targets.ravel().astype(np.int64))
        return Ranked(measures.alignments, rank_keys(self.method.ranker, measures))

    def in_rounds(
        self,
        queries: Array,
        shortlists: Array,
        end: int,
        max_hits: int,
        is_strong: Callable[[Ranked], Array],
        rescan: Callable[[Array], Array],
    ) -> Ranked:
        """Rank the first ``end`` of each shortlist, and double that number for as long as strong hits keep coming.

        A query also stops once its last candidates hardly displace any of its ``max_hits`` best. ``rescan`` lists
        all the targets, for queries whose shortlists run out.
        """
        parts, first = [], 0
        while len(queries) and first < end:
            if shortlists.shape[1] < end:
                shortlists = rescan(queries)
            parts.append(self.ranked(queries, shortlists[:, first:end]))
            strong = is_strong(parts[-1])
            if end > max_hits and strong.any():
                so_far = Ranked.concatenate(parts)
                kept = np.zeros(len(so_far.keys), bool)
                kept[so_far.best_rows(self.tie_order, max_hits)] = True
                strong &= kept[-len(strong) :]
            last = strong.reshape(len(queries), -1)[:, max(first, end // 2) - first :]
            finding = last.mean(axis=1) >= _STILL_FINDING
            queries, shortlists = queries[finding], shortlists[finding]
            first, end = end, min(2 * end, len(self.by_length))
        return Ranked.concatenate(parts)
