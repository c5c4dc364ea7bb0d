"""Turning any continuous similarity into scores: how much likelier each value is between aligned residues."""

from collections.abc import Callable

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.threads import ordered_map
from alphabetkit.fitting.sampling import sample_indexes
from alphabetkit.progress import progress
from alphabetkit.training_set import TrainingSet


def look_up(table: Array, similarities: Array, span: tuple[float, float] = (0, 1)) -> Array:
    """The scores of these similarities. Those outside ``span`` get the score at its end."""
    places = (similarities - span[0]) * (len(table) / (span[1] - span[0]))
    return table.take(places.astype(np.intp), mode="clip")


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
        cells = look_up(np.arange(bins), similarity(first, second), span)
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
