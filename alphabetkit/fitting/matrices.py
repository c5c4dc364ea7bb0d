"""Substitution matrices from the letters of aligned residues, with their information and Karlin–Altschul constants."""

import contextlib

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.errors import InputError
from alphabetkit.training_set import TrainingSet

_PLENTY = 400  # counts in the mean cell, from which on their noise is lost in rounding to half-bits
_MOST_DESCRIBED = 1024  # with more letters, counted information is mostly the noise of counting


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


def karlin_altschul(matrix: Array, background: Array) -> tuple[float, float]:
    """λ and K of a ``(size, size)`` matrix of whole scores, with the letters' ``(size,)`` frequencies.

    Bits are (λ score - ln K) / ln 2. The constants assume independent letters. Structural letters are not, so an
    E-value made from them is far too small.
    """
    from scipy.optimize import brentq

    if (matrix != np.rint(matrix)).any():
        raise InputError("λ and K: expected a matrix of whole scores")
    used = background > 0
    matrix, background = matrix[np.ix_(used, used)].astype(np.int64), background[used] / background.sum()
    lowest = int(matrix.min())
    chances = np.bincount(matrix.ravel() - lowest, np.outer(background, background).ravel())
    scores = lowest + np.arange(len(chances))
    if chances @ scores > -1e-9 or scores[-1] <= 0:
        raise InputError("λ and K exist only where the expected score is negative and some score is positive")
    ceiling = 1 - np.log(chances[-1]) / scores[-1]
    rate = brentq(lambda x: chances @ np.expm1(x * scores) / x, 1e-12, ceiling)
    series, sums = 0.0, np.ones(1)
    for steps in range(1, 2000):
        sums = np.convolve(sums, chances)
        term = sums @ np.exp(rate * np.minimum(steps * lowest + np.arange(len(sums)), 0)) / steps
        series += term
        if term < 1e-9:
            break
    step = np.gcd.reduce(scores[chances > 0])
    slope = chances @ (scores * np.exp(rate * scores))
    return float(rate), float(step * np.exp(-2 * series) / (-np.expm1(-rate * step) * slope))


def describe_matrix(aligned: Array, matrix: Array, background: Array) -> dict[str, float]:
    """Those that exist of ``mutual_information`` (bits a column), ``lambda`` and ``K``."""
    if len(matrix) > _MOST_DESCRIBED:
        return {}
    figures = {"mutual_information": mutual_information(count_pairs(aligned, len(matrix)))}
    with contextlib.suppress(InputError):
        figures["lambda"], figures["K"] = karlin_altschul(matrix, background)
    return {name: round(value, 4) for name, value in figures.items()}
