"""Bootstrap intervals. Queries of one fold succeed and fail together, so whole folds are resampled."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtrit

_RESAMPLES = 4000


class Interval(NamedTuple):
    """A mean over queries and its 95% interval, which is NaN where they all come from one fold."""

    mean: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        return f"{self.mean:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def fold_interval(values: ArrayLike, folds: ArrayLike) -> Interval:
    """The mean of ``(queries,)`` values, with an interval from resampling their folds."""
    totals, counts = _by_fold(values, folds)
    mean, n = float(totals.sum() / counts.sum()), len(counts)
    if n < 2:
        return Interval(mean, np.nan, np.nan)
    drawn = np.random.default_rng(0).integers(n, size=(_RESAMPLES, n))
    means = totals[drawn].sum(axis=1) / counts[drawn].sum(axis=1)
    # Plain percentiles are too narrow for a few folds. These are widened as Student's t widens a normal interval.
    tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, 0.025))
    return Interval(mean, *np.quantile(means, [tail, 1 - tail]).tolist())


def paired_interval(first: ArrayLike, second: ArrayLike, folds: ArrayLike) -> Interval:
    """How far ``first`` is above ``second``: two methods' values for the same queries."""
    return fold_interval(np.subtract(first, second), folds)


def mean_over_folds(values: ArrayLike, folds: ArrayLike) -> float:
    """The mean in which each fold weighs the same."""
    totals, counts = _by_fold(values, folds)
    return float(np.mean(totals / counts))


def _by_fold(values: ArrayLike, folds: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    fold = np.unique(np.asarray(folds), return_inverse=True)[1]
    return np.bincount(fold, np.asarray(values, float)), np.bincount(fold)
