"""A method's scores as integers on its grid, in the narrowest type that holds them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array, frozen, offsets_of
from alphabetkit.compute.jit import compiled
from alphabetkit.compute.simd import aligned_empty, lane_count
from alphabetkit.engine.scan_layout import STRIP, Lookup
from alphabetkit.engine.shuffles import TILE_BYTES
from alphabetkit.errors import MethodError, PluginError

WIDTHS = (np.int8, np.int16, np.int32)
MAX_CELL = 32_767  # steps; so the longest chain allowed cannot overflow 32 bits
_FAR_PAST_LIMIT = 2**50  # only keeps sums within 64 bits
_PRUNED_SIZE = 64  # a larger alphabet's profile holds only the letters that the queries use


def capacity(width: Any) -> int:
    """The score at which a lane of this type has overflowed."""
    return (1 << 8 * np.dtype(width).itemsize) - 1


class Cells(NamedTuple):
    """Matrices in one array, with a row for each letter of the query, and the gap costs.

    Attributes:
        values: First a row of −1, then the matrices end to end, and a little room that loads may run into.
        layout: For each matrix, where it starts and how many columns it has.
    """

    values: Array
    layout: Array
    gap_open: int
    gap_extend: int


class GridScores:
    """Gap costs in steps of ``step`` half-bits, and the integer ``widths`` that the scores fit, narrowest first.

    Attributes:
        matrices: In steps. By itself this class has none, and serves where only geometry is scored.
        columns: Those of the letters that the matrices score.
    """

    matrices: Sequence[Array] = ()
    columns = slice(None)

    def __init__(self, step: float, gap_open: int, gap_extend: int, largest: int) -> None:
        self.step, self.gap_open, self.gap_extend = step, gap_open, gap_extend
        if largest > MAX_CELL:
            raise MethodError(
                f"a residue pair scores {largest * step:g}, past the limit of {MAX_CELL} steps of the grid "
                f"({step:g}); use smaller weights or a coarser grid"
            )
        self.widths = [width for width in WIDTHS if max(largest, gap_open) <= np.iinfo(width).max]

    @cached_property
    def cells(self) -> Cells:
        sizes = np.array([matrix.shape[1] for matrix in self.matrices], np.int64)
        padding = np.full(sizes.max(initial=0) + TILE_BYTES, -1, np.int8)
        is_small = all(matrix.min() >= -128 and matrix.max() <= 127 for matrix in self.matrices)
        values = np.concatenate(
            [padding, *(matrix.ravel() for matrix in self.matrices), padding[:TILE_BYTES]],
            dtype=np.int8 if is_small else np.int16,
        )
        starts = len(padding) + offsets_of([matrix.size for matrix in self.matrices])[:-1]
        return Cells(values, np.column_stack([starts, sizes]), self.gap_open, self.gap_extend)


class MatrixScores(GridScores):
    """A weighted sum of substitution matrices.

    ``other`` is the most that anything else will add to a cell, on the same grid. With a ``stride``, a scan
    scores only one in so many of a target's residues, and is rough.
    """

    def __init__(
        self,
        weighted: Sequence[tuple[float, Array]],
        gap_open: float,
        gap_extend: float,
        grid: float,
        other: float = 0,
        columns: slice = slice(None),
        stride: int = 1,
    ) -> None:
        self.stride = stride
        self._weights, self.columns = [weight for weight, _ in weighted], columns
        self._settings = gap_open, gap_extend, grid, other
        values, indexes = zip(*(_distinct(matrix) for _, matrix in weighted), strict=True)
        steps = [
            np.clip(np.rint(weight * own / grid), -_FAR_PAST_LIMIT, _FAR_PAST_LIMIT).astype(np.int64)
            for (weight, _), own in zip(weighted, values, strict=True)
        ]
        costs = [round(gap_open / grid), round(gap_extend / grid)]
        # Dividing by what all the numbers share changes no result, and lets more methods run in narrow lanes.
        common = 1 if other else int(np.gcd.reduce(np.concatenate([costs, *steps])))
        largest = max(
            sum(int(own.max(initial=0)) for own in steps), -sum(int(own.min(initial=0)) for own in steps)
        )
        super().__init__(
            grid * common, costs[0] // common, costs[1] // common, largest // common + round(other / grid)
        )
        self.matrices = [
            matrix
            if matrix.dtype == self.widths[0] and np.array_equal(own // common, before)  # spares a large copy
            else (own // common).astype(self.widths[0])[index]
            for (_, matrix), before, own, index in zip(weighted, values, steps, indexes, strict=True)
        ]
        self.is_pruned = max(map(len, self.matrices)) > _PRUNED_SIZE
        self._whole: dict[Any, tuple[Array, Array, Array]] = {}

    def for_profiles(self, scores: Sequence[Array]) -> "MatrixScores":
        """With profiles' scores in place of each matrix, so that each of their residues is a letter of its own."""
        weighted = list(zip(self._weights, scores[self.columns], strict=True))
        return MatrixScores(weighted, *self._settings, self.columns)

    def lookup(self, query_letters: Array, places: Array, width: Any) -> Lookup:
        rows, places = query_letters[:, self.columns].astype(np.int32), places[self.columns]
        if self.is_pruned:
            used = []
            for channel in range(len(self.matrices)):
                letters, rows[:, channel] = np.unique(rows[:, channel], return_inverse=True)
                used.append(letters)
            table, by_query, channels = _pack(self.matrices, used, width)
        else:
            if width not in self._whole:
                self._whole[width] = _pack(self.matrices, [np.arange(len(m)) for m in self.matrices], width)
            table, by_query, channels = self._whole[width]
        rows = np.ascontiguousarray((rows + channels[:, 2]) * (STRIP * lane_count(width)), np.uint32)
        return Lookup(table, by_query, channels, rows, places, self.gap_open, self.gap_extend, self.stride)


class DenseScores(GridScores):
    """One query's ``(query residues, target residues)`` scores in half-bits, against targets end to end."""

    def __init__(self, scores: Array, gap_open: float, gap_extend: float, grid: float) -> None:
        self.matrices = [np.empty(scores.shape, np.int16)]
        largest = _round(frozen(scores, np.float32), 1 / grid, self.matrices[0])
        if largest < 0:
            raise PluginError("a scorer or the combiner gave a score that is not a number")
        super().__init__(grid, round(gap_open / grid), round(gap_extend / grid), max(largest, 128))


def _distinct(matrix: Array) -> tuple[Array, Array]:
    """Values, and indexes into them that give the matrix. Of a large matrix of bytes, only the range is scaled."""
    if matrix.dtype == np.int8:
        low, high = min(int(matrix.min()), 0), max(int(matrix.max()), 0)
        return np.roll(np.arange(low, high + 1.0), low), matrix  # a negative score indexes from the end
    return matrix.ravel().astype(np.float64), np.arange(matrix.size).reshape(matrix.shape)


def _pack(matrices: Sequence[Array], used: Sequence[Array], width: Any) -> tuple[Array, Array, Array]:
    """A Lookup's `table`, `by_query` and `channels`, from the rows of each matrix that the query's letters use."""
    tile = TILE_BYTES // np.dtype(width).itemsize
    widths = [len(letters) + -len(letters) % tile for letters in used]
    starts = max(widths) + offsets_of(
        [w * matrix.shape[1] for w, matrix in zip(widths, matrices, strict=True)]
    )
    table = np.zeros(starts[-1], width)
    table[: starts[0]] = -(np.iinfo(width).max // (2 * len(matrices)))  # their sum is far from overflowing
    for k, (matrix, letters) in enumerate(zip(matrices, used, strict=True)):
        rows = table[starts[k] : starts[k + 1]].reshape(-1, widths[k])
        if matrix.size > _PRUNED_SIZE**2:
            _transpose(matrix, letters.astype(np.int64), rows)
        else:
            rows[:, : len(letters)] = matrix[letters].T
    lanes, firsts = lane_count(width), offsets_of(widths)
    fits = max(matrix.shape[1] for matrix in matrices) <= lanes
    by_query = aligned_empty(fits * int(firsts[-1]) * lanes, width).reshape(-1, lanes)
    by_query[:] = 0
    for matrix, letters, first in zip(matrices, used, firsts, strict=False) if fits else ():
        by_query[first : first + len(letters), : matrix.shape[1]] = matrix[letters]
    return table, by_query, np.column_stack([starts[:-1], widths, firsts[:-1]])


@compiled
def _transpose(matrix: Array, rows: Array, columns: Array) -> None:
    """In blocks, which is several times as fast as NumPy on a large matrix."""
    for first in range(0, matrix.shape[1], 64):
        for k in range(len(rows)):
            row = np.uint64(rows[k])
            for j in range(max(first, 0), min(first + 64, matrix.shape[1])):
                columns[j, k] = matrix[row, j]


@compiled
def _round(scores: Array, scale: float, steps: Array) -> int:
    """Round onto the grid; a very low score is as good as any other. Returns the largest, or −1 if any is NaN."""
    largest, missing = np.int32(0), 0
    for i in range(scores.shape[0]):
        for j in range(scores.shape[1]):
            value = np.rint(scores[i, j] * np.float32(scale))
            missing += value != value
            rounded = np.int32(min(max(value, np.float32(-MAX_CELL)), np.float32(2 * MAX_CELL)))
            steps[i, j], largest = rounded, max(largest, rounded)
    return -1 if missing else int(largest)
