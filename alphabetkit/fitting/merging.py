"""Shrinking an alphabet: merging, again and again, the two letters whose merging loses the least information."""

from collections.abc import Sequence

import numpy as np
from scipy.special import xlogy

from alphabetkit.arrays import Array
from alphabetkit.errors import InputError
from alphabetkit.progress import progress

MAX_MERGED_LETTERS = 4096


def merge_letters(
    counts: Array, size: int, *, adjacency: Array | None = None, apart: Sequence[int] = ()
) -> Array:
    """``(letters,)``: the new letter, below ``size``, of each old one, in the order of their first old ones.

    Args:
        counts: ``(letters, letters)`` symmetric counts of aligned letters, as from ``count_pairs``.
        adjacency: ``(letters, letters)`` booleans, for which may merge. Others merge only once no such are left.
        apart: Letters that merge with none, such as one for "undefined".
    """
    letters = len(counts)
    if counts.shape != (letters, letters) or letters > MAX_MERGED_LETTERS:
        raise InputError(f"expected square counts of up to {MAX_MERGED_LETTERS} letters, got {counts.shape}")
    if counts.min() < 0 or not counts.any() or not np.allclose(counts, counts.T):
        raise InputError("expected symmetric counts, none negative and not all 0")
    if not min(len(set(apart)) + 1, letters) <= size <= letters:
        raise InputError(f"expected to end with {len(set(apart)) + 1} to {letters} letters, got {size}")
    joint, labels = counts / counts.sum(), np.arange(letters)
    free = ~np.isin(labels, apart)
    adjacent = None if adjacency is None else np.asarray(adjacency, bool) | np.asarray(adjacency, bool).T
    shares = joint.sum(axis=1)
    # For a < b, the change in mutual information if they merge.
    changes = np.full((letters, letters), -np.inf)
    with progress("Merging letters", 2 * letters - size) as advance:
        for a in np.flatnonzero(free).tolist():
            later = a + 1 + np.flatnonzero(free[a + 1 :])
            changes[a, later] = _changes(joint, shares, a, later)
            advance(1)
        for _ in range(letters - size):
            allowed = changes if adjacent is None else np.where(adjacent, changes, -np.inf)
            best = allowed.argmax()
            a, b = divmod(int(best if allowed.flat[best] > -np.inf else changes.argmax()), letters)
            # Any other two letters now meet one merged column in place of two.
            for column, sign in ((joint[a] + joint[b], 2), (joint[a], -2), (joint[b], -2)):
                met = np.flatnonzero(column)
                changes[np.ix_(met, met)] += sign * _pooling(column[met, None], column[met])
            joint[a] += joint[b]
            joint[:, a] += joint[:, b]
            shares[a] += shares[b]
            joint[b] = joint[:, b] = 0
            changes[b] = changes[:, b] = -np.inf
            labels[labels == b], free[b] = a, False
            if adjacent is not None:
                adjacent[a] = adjacent[:, a] = adjacent[a] | adjacent[b]
            others = np.flatnonzero(free & (np.arange(letters) != a))
            changes[np.minimum(a, others), np.maximum(a, others)] = _changes(joint, shares, a, others)
            advance(1)
    return np.unique(labels, return_inverse=True)[1]


def _pooling(x: Array, y: Array) -> Array:
    """How Σ p ln p changes when two probabilities become one. It is 0 where either is."""
    return xlogy(x + y, x + y) - xlogy(x, x) - xlogy(y, y)


def _changes(joint: Array, shares: Array, a: int, others: Array) -> Array:
    """The change in mutual information, in nats, from merging ``a`` with each of the others."""
    met = np.flatnonzero(joint[a])
    rows = _pooling(joint[a, met], joint[np.ix_(others, met)]).sum(axis=1)
    # The four cells that the two letters share pool into one: first in pairs, which ``rows`` counts twice.
    own, across, theirs = joint[a, a], joint[a, others], joint[others, others]
    corner = _pooling(own + across, across + theirs) - _pooling(own, across) - _pooling(across, theirs)
    return 2 * rows + corner - 2 * _pooling(shares[a], shares[others])
