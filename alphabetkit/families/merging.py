"""Merging groups of members along a guide tree, so that their columns agree with the most pairwise alignments."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from alphabetkit.arrays import Array
from alphabetkit.compute.jit import compiled
from alphabetkit.families.columns import Columns
from alphabetkit.families.geometry import joins_of
from alphabetkit.families.library import Library
from alphabetkit.progress import progress


class _Group(NamedTuple):
    """Some members' residues, each one's column, and for each column the sum of its residues' votes."""

    residues: Array
    columns: Array
    votes: sparse.csr_array


def columns_of(library: Library, offsets: Array) -> Columns:
    """Groups that are not related are merged last."""
    votes, count = library.votes, len(offsets) - 1
    made: dict[int, _Group] = {}

    def group(node: int) -> _Group:
        if node >= count:
            return made.pop(node)
        residues = np.arange(offsets[node], offsets[node + 1])
        return _Group(residues, residues - offsets[node], votes[offsets[node] : offsets[node + 1]])

    apart = library.groups[:, None] != library.groups
    with progress(f"Merging {count:,} members", count - 1) as advance:
        for node, join in enumerate(joins_of(1 - library.similarity + 2 * apart), count):
            made[node] = _merged(group(int(join[0])), group(int(join[1])))
            advance(1)
    whole = group(2 * count - 2)
    return Columns(whole.columns[np.argsort(whole.residues)], offsets)


def _merged(first: _Group, second: _Group) -> _Group:
    """Two columns score by the votes that they share: for each other's residues, and for those of any third member."""
    if len(first.residues) < len(second.residues):  # only the second is transposed
        first, second = second, first
    widths = first.votes.shape[0], second.votes.shape[0]
    ours, theirs = _laid_out(_best_pairs(first.votes @ second.votes.T), widths)
    width = max(ours[-1], theirs[-1]) + 1
    return _Group(
        np.append(first.residues, second.residues),
        np.append(ours[first.columns], theirs[second.columns]),
        _spread(first.votes, ours, width) + _spread(second.votes, theirs, width),
    )


def _best_pairs(scores: sparse.csr_array) -> Array:
    """The ``(n, 2)`` rows and columns, both rising, with the greatest sum. The votes have paid for the gaps already."""
    if not scores.nnz:  # side by side, with no gap in either
        return np.zeros((1, 2), np.int64)
    cells = scores.tocoo()
    order = np.lexsort((-cells.col, cells.row))  # with falling columns, no chain can take two cells of a row
    chain = order[_heaviest_rising(cells.col[order].astype(np.int64), cells.data[order], scores.shape[1])]
    return np.column_stack([cells.row[chain], cells.col[chain]])


@compiled
def _heaviest_rising(values: Array, weights: Array, limit: int) -> Array:
    """A mask of the strictly rising subsequence with the most weight. ``values`` are under the ``limit``."""
    sums, before = np.zeros(len(values) + 1), np.empty(len(values), np.int64)  # the sum at −1 stays 0
    best = np.full(limit + 1, -1)  # a Fenwick tree, of the best end among each range of values
    for k, value in enumerate(values):
        before[k], node = -1, value
        while node:
            if sums[best[node]] > sums[before[k]]:
                before[k] = best[node]
            node -= node & -node
        sums[k], node = sums[before[k]] + weights[k], value + 1
        while node <= limit:
            if sums[k] > sums[best[node]]:
                best[node] = k
            node += node & -node
    chosen, k = np.zeros(len(values), np.bool_), int(sums.argmax())
    while k >= 0:
        chosen[k], k = True, before[k]
    return chosen


def _laid_out(pairs: Array, widths: tuple[int, int]) -> list[Array]:
    """Each side's new columns. What lies between two pairs shares columns too, packed against the nearer pair."""
    spare = np.diff(pairs, axis=0, prepend=[[-1, -1]], append=[widths]) - 1
    shared = spare.min(axis=1)
    leading = (shared + 1) // 2
    leading[0], leading[-1] = 0, shared[-1]
    # Each stretch is: columns of both, of the first alone, of the second alone, and of both up to the next pair.
    counts = np.column_stack([leading, spare - shared[:, None], shared - leading + 1]).ravel()
    counts[-1] = 0
    kinds = np.tile([0, 1, 2, 0], len(spare)).repeat(counts)
    return [np.flatnonzero(kinds != 2), np.flatnonzero(kinds != 1)]


def _spread(votes: sparse.csr_array, rows: Array, height: int) -> sparse.csr_array:
    """The same rows in new places, with empty ones between."""
    starts = votes.indptr[rows.searchsorted(np.arange(height + 1))]
    return sparse.csr_array((votes.data, votes.indices, starts), (height, votes.shape[1]))
