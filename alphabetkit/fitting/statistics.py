"""What a substitution matrix is worth: its information, and the Karlin–Altschul constants of ungapped scores."""

import contextlib

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.errors import InputError
from alphabetkit.fitting.matrices import count_pairs, mutual_information

_MOST_DESCRIBED = 1024  # with more letters, counted information is mostly the noise of counting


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
