"""Merging groups of members along a guide tree, so that their columns agree with the most pairwise alignments."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.engine.aligner import MAX_DENSE_CELLS
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.tables import DenseScores
from alphabetkit.engine.tracing import trace_paths
from alphabetkit.errors import InputError
from alphabetkit.families.columns import Columns
from alphabetkit.families.library import Library
from alphabetkit.families.trees import joins_of
from alphabetkit.progress import progress

_GRID = 1e-4  # of the best pair of columns' score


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


def check_size(first: int, second: int) -> None:
    if first * second > MAX_DENSE_CELLS:
        raise InputError(
            f"aligning {first:,} columns with {second:,} is past the limit of {MAX_DENSE_CELLS:,} pairs of "
            "columns; align the domains one at a time"
        )


def _merged(first: _Group, second: _Group) -> _Group:
    """Two columns score by the votes that they share: for each other's residues, and for those of any third member."""
    if len(first.residues) < len(second.residues):  # only the second is transposed
        first, second = second, first
    widths = first.votes.shape[0], second.votes.shape[0]
    check_size(*widths)
    ours, theirs = _laid_out(_best_pairs((first.votes @ second.votes.T).toarray()), widths)
    width = max(ours[-1], theirs[-1]) + 1
    return _Group(
        np.append(first.residues, second.residues),
        np.append(ours[first.columns], theirs[second.columns]),
        _spread(first.votes, ours, width) + _spread(second.votes, theirs, width),
    )


def _best_pairs(scores: Array) -> Array:
    """The ``(n, 2)`` rows and columns, both rising, with the greatest sum. The votes have paid for the gaps already."""
    if not scores.any():  # side by side, with no gap in either
        return np.zeros((1, 2), np.int64)
    table, widths = DenseScores(scores / scores.max(), 0, 0, _GRID), offsets_of([scores.shape[1]])
    _, spans, pairs = trace_paths(table, scores, Letters([]), widths[:1], widths[1:])
    path = pairs[spans[0, 0] : spans[0, 1]]
    return path[table.steps[*path.T] > 0]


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
