"""Substitution matrices and mutual information, from the letters of aligned residues."""

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.training_set import TrainingSet

_PLENTY = 400  # counts in the mean cell, from which on their noise is lost in rounding to half-bits


def count_pairs(aligned: Array, size: int) -> Array:
    """``(size, size)`` symmetric counts of ``(columns, 2)`` aligned letters: each column in both orders."""
    cells = aligned[:, 0].astype(np.int64) * size + aligned[:, 1]
    counts = np.bincount(cells, minlength=size * size).reshape(size, size)
    return counts + counts.T


def mutual_information(counts: Array) -> float:
    """In bits, of an ``(m, n)`` table of joint counts or probabilities."""
    joint = counts / counts.sum()
    rows, columns = np.nonzero(joint)
    expected = joint.sum(axis=1)[rows] * joint.sum(axis=0)[columns]
    return float((joint[rows, columns] * np.log2(joint[rows, columns] / expected)).sum())


def substitution_matrix(
    letters: Array, data: TrainingSet, size: int, *, seed: int = 0
) -> tuple[Array, Array]:
    """Log-odds scores in whole half-bits, ``(size, size)`` int8, and the ``(size,)`` background.

    ``letters`` is a ``(residues,)`` track of ``data.chains``. With plenty of counts, a pair that was never seen gets
    the lowest score, and a letter that was never seen scores 0. Otherwise the odds are smoothed, as much as
    predicts held-out folds best.
    """
    aligned = letters[data.columns].astype(np.int64)
    seen = np.bincount(aligned.ravel(), minlength=size)
    background = seen / seen.sum()
    if seen.sum() < _PLENTY * size**2:
        from alphabetkit.fitting.smoothing import smoothed_odds

        odds = smoothed_odds(aligned, size, _column_groups(data), seed)
        return np.concatenate([_half_bits(rows) for rows in odds]), background
    counts, expected = count_pairs(aligned, size), np.outer(seen, background)
    ratios = np.divide(counts, expected, out=np.ones((size, size)), where=expected > 0)
    return _half_bits(np.maximum(ratios, min(ratios[counts > 0].min(), 1))), background


def _half_bits(odds: Array) -> Array:
    return np.rint(2 * np.log2(odds)).astype(np.int8)


def _column_groups(data: TrainingSet) -> Array:
    """For each column its fold, or with too few folds its pair: the columns of one are not independent."""
    folds = data.folds[data.pairs[:, 0]]
    return np.repeat(folds if len(np.unique(folds)) >= 3 else np.arange(len(folds)), np.diff(data.offsets))
