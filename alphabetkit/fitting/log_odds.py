"""Turning any continuous similarity into scores: how much likelier each value is between aligned residues."""

from collections.abc import Callable

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.compute.jit import compiled
from alphabetkit.compute.threads import ordered_map
from alphabetkit.fitting.sampling import sample_indexes
from alphabetkit.progress import progress
from alphabetkit.training_set import TrainingSet


def look_up(table: Array, similarities: Array, span: tuple[float, float] = (0, 1)) -> Array:
    """The float32 scores, from a ``(bins,)`` table of ``log_odds_table``, of similarities of any shape.

    Those outside ``span`` get the score at its end.
    """
    scores = np.empty(similarities.shape, np.float32)
    low, scale = np.float32(span[0]), np.float32(len(table) / (span[1] - span[0]))
    _look_up(frozen(table, np.float32), frozen(similarities, np.float32).ravel(), low, scale, scores.ravel())
    return scores


@compiled
def _look_up(table: Array, values: Array, low: float, scale: float, scores: Array) -> None:
    zero, last = np.float32(0), np.float32(len(table) - 1)
    for k in range(len(values)):
        place = (values[k] - low) * scale
        place = place if place > zero else zero  # NaN too
        scores[k] = table[np.uint32(place if place < last else last)]


def log_odds_table(
    similarity: Callable[[slice, slice], Array],
    data: TrainingSet,
    *,
    span: tuple[float, float] = (0, 1),
    bins: int = 100,
    pairs: int = 2000,
    seed: int = 0,
    threads: int | None = None,
) -> Array:
    """``(bins,)`` float32 scores in half-bits, for equal bins of ``span``. They never fall as similarity rises.

    Args:
        similarity: Given the rows of two chains of ``data.chains``, the matrix between their residues.
        pairs: How many reference alignments to sample. All their cells are the background.
    """
    from scipy.optimize import isotonic_regression

    def count(pair: int) -> Array:
        first, second = map(data.chains.span, data.pairs[pair])
        cells = look_up(np.arange(bins), similarity(first, second), span).astype(np.intp)
        rows, columns = data.columns[data.offsets[pair] : data.offsets[pair + 1]].T
        on_path = cells[rows - first.start, columns - second.start]
        return np.array([np.bincount(chosen.ravel(), minlength=bins) for chosen in (on_path, cells)])

    chosen = sample_indexes(len(data.pairs), pairs, seed)
    counts = np.zeros((2, bins))
    with progress("Fitting scores", len(chosen)) as advance:
        for counted in ordered_map(count, chosen, threads):
            counts += counted
            advance(1)
    chance = counts[0].sum() / counts[1].sum()
    # Only a bin with an aligned cell has a logarithm, so each other joins the next that has one.
    filled = np.flatnonzero(counts[0])
    pool = np.minimum(np.searchsorted(filled, np.arange(bins)), len(filled) - 1)
    aligned, everything = (np.bincount(pool, row) for row in counts)
    shares = isotonic_regression(aligned / everything, weights=everything).x
    return (2 * np.log2(shares / chance))[pool].astype(np.float32)
