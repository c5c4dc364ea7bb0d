"""Metrics under one threshold for all queries. Both take rankings one at a time, and keep little of each."""

import numpy as np

from alphabetkit.arrays import Array

ERROR_RATES = (0.1, 1.0, 10.0)
# Thresholds are the float32 values whose low bits are clear: 0.2% apart, whatever the scale of the keys.
_DROPPED_BITS = 14
_CURVE_POINTS = 300


class ErrorsPerQuery:
    """The share of same-superfamily pairs that pass a threshold, against the hits from other folds that do.

    It keeps the keys of the true hits, and of the best ``max(ERROR_RATES)`` false hits for each query.
    """

    def __init__(self, queries: int, true_pairs: int) -> None:
        self._queries, self._true_pairs = queries, true_pairs
        self._kept = int(max(ERROR_RATES) * queries) + 1
        self._true, self._false = [np.empty(0)], [np.empty(0)]
        self._held = 0

    def add(self, kinship: Array, keys: Array) -> None:
        self._true.append(keys[kinship >= 2])
        self._false.append(keys[kinship == 0])
        self._held += len(self._false[-1])
        if self._held > 4 * self._kept:
            best = np.partition(np.concatenate(self._false), -self._kept)[-self._kept :]
            self._false, self._held = [best], len(best)

    def threshold(self, rate: float) -> float:
        """The key that so many false hits a query exceed; −inf if there are fewer."""
        false = np.sort(np.concatenate(self._false))[::-1]
        return float(false[allowed]) if (allowed := int(rate * self._queries)) < len(false) else -np.inf

    def sensitivity(self, rates: Array) -> Array:
        """At each number of errors per query. A false hit goes ahead of a true one with the same key."""
        true = np.sort(np.concatenate(self._true))
        false = np.sort(np.concatenate(self._false))[::-1]
        allowed = (rates * self._queries).astype(int)
        missed = np.zeros(len(rates), int)
        reached = allowed < len(false)
        missed[reached] = np.searchsorted(true, false[allowed[reached]], side="right")
        return (len(true) - missed) / self._true_pairs


class PrecisionRecall:
    """Precision and recall at each nested level, averaged over queries, as one threshold on the keys moves.

    A hit from another fold is false, and one from the same fold that misses the level is ignored. Precision
    is averaged over the queries that have a true or a false hit. Each hit changes its query's figures by a
    step, and the steps of all queries are summed by threshold, so memory is constant.
    """

    def __init__(self) -> None:
        self._queries = 0
        # For each threshold and level: steps in recall, in precision, and in the queries that have a hit.
        self._steps = np.zeros((1 << (32 - _DROPPED_BITS), 3, 3))

    def add(self, kinship: Array, keys: Array, sizes: Array) -> None:
        """``sizes`` are those of the query's family, superfamily and fold."""
        self._queries += 1
        bins, position = np.unique(_threshold_bins(keys), return_inverse=True)
        passing = np.bincount(4 * position + kinship, minlength=4 * len(bins)).reshape(-1, 4).cumsum(axis=0)
        true = passing[:, :0:-1].cumsum(axis=1)
        judged = true + passing[:, :1]
        figures = np.stack(
            [true / np.maximum(sizes - 1, 1), true / np.maximum(judged, 1), judged > 0], axis=-1
        )
        self._steps[bins] += np.diff(figures, axis=0, prepend=0)

    def curve(self, level: int) -> tuple[Array, Array]:
        """Recall and precision from the strictest threshold down, thinned to points evenly spaced along it."""
        steps = self._steps[:, level]
        recall, precision, answered = steps[steps.any(axis=1)].cumsum(axis=0).T
        points = np.column_stack([recall / self._queries, precision / answered])
        travelled = np.abs(np.diff(points, axis=0, prepend=points[:1])).sum(axis=1).cumsum()
        kept = np.diff(np.floor(travelled * _CURVE_POINTS / 2), prepend=-1) > 0
        kept[-1:] = True
        return points[kept, 0], points[kept, 1]


def _threshold_bins(keys: Array) -> Array:
    """Numbers that rise as the keys fall."""
    with np.errstate(over="ignore"):
        bits = (keys.astype(np.float32) + np.float32(0)).view(np.uint32)  # adding 0 turns −0 into 0
    return np.where(bits >> 31, bits, bits ^ 0x7FFFFFFF) >> _DROPPED_BITS
