"""A method's scores as integers on its grid, in the narrowest type that holds them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, frozen, offsets_of
from alphabetkit.compute.jit import compiled
from alphabetkit.engine.profile import TILE_BYTES, Lookup
from alphabetkit.errors import MethodError, PluginError

WIDTHS = (np.int8, np.int16, np.int32)
MAX_CELL = 32_767  # steps; so the longest chain allowed cannot overflow 32 bits
_PRUNED_SIZE = 64  # a larger alphabet's profile holds only the letters that the queries use
_NO_LETTERS = frozen(np.empty((0, 1), np.uint16))


def capacity(width: Any) -> int:
    """The score at which a lane of this type has overflowed."""
    return (1 << 8 * np.dtype(width).itemsize) - 1


class GridScores:
    """Gap costs in steps of ``step`` half-bits, and the integer ``widths`` that the scores fit, narrowest first."""

    def __init__(self, step: float, gap_open: int, gap_extend: int, largest: int) -> None:
        self.step, self.gap_open, self.gap_extend = step, gap_open, gap_extend
        if largest > MAX_CELL:
            raise MethodError(
                f"a residue pair scores {largest * step:g}, past the limit of {MAX_CELL} steps of the grid "
                f"({step:g}); use smaller weights or a coarser grid"
            )
        self.widths = [width for width in WIDTHS if max(largest, gap_open) <= np.iinfo(width).max]

    def lookup(self, query_letters: Array, width: Any) -> Lookup:
        raise NotImplementedError


class MatrixScores(GridScores):
    """A sum of weighted substitution matrices, against targets with these ``(residues, matrices)`` letters.

    ``other`` is the most that anything else will add to a cell, on the same grid.
    """

    def __init__(
        self,
        matrices: Sequence[Array],
        gap_open: float,
        gap_extend: float,
        grid: float,
        letters: Array,
        other: float = 0,
    ) -> None:
        steps = [np.clip(np.rint(m / grid), -2 * MAX_CELL, 2 * MAX_CELL).astype(np.int32) for m in matrices]
        costs = [round(gap_open / grid), round(gap_extend / grid)]
        # Dividing by what all the numbers share changes no result, and lets more methods run in narrow lanes.
        present = [np.flatnonzero(np.bincount(np.abs(matrix).ravel())) for matrix in steps]
        common = 1 if other else int(np.gcd.reduce(np.concatenate([costs, *present])))
        largest = max(sum(max(int(m.max()), 0) for m in steps), sum(max(-int(m.min()), 0) for m in steps))
        super().__init__(
            grid * common, costs[0] // common, costs[1] // common, largest // common + round(other / grid)
        )
        self.matrices = [(matrix // common).astype(self.widths[0]) for matrix in steps]
        self.letters = letters
        self.symmetric = all(np.array_equal(matrix, matrix.T) for matrix in self.matrices)
        self._whole: dict[Any, tuple[Array, Array]] = {}

    @cached_property
    def flat(self) -> tuple[Array, Array]:
        """All the matrices' cells end to end, and a row for each matrix of its start and its size."""
        starts = offsets_of([matrix.size for matrix in self.matrices])[:-1]
        cells = np.concatenate([matrix.ravel() for matrix in self.matrices], dtype=np.int16)
        return cells, np.column_stack([starts, [len(matrix) for matrix in self.matrices]])

    def lookup(self, query_letters: Array, width: Any) -> Lookup:
        rows, matrices = query_letters.astype(np.int32), self.matrices
        if max(map(len, matrices)) > _PRUNED_SIZE:
            matrices = []
            for channel, matrix in enumerate(self.matrices):
                used, rows[:, channel] = np.unique(rows[:, channel], return_inverse=True)
                matrices.append(matrix[used])
            table, channels = _pack(matrices, width)
        else:
            if width not in self._whole:
                self._whole[width] = _pack(matrices, width)
            table, channels = self._whole[width]
        rows += channels[:, 2]
        return Lookup(table, channels, rows, self.letters, self.gap_open, self.gap_extend)


class DenseScores(GridScores):
    """One query's ``(query residues, target residues)`` scores in half-bits, against targets end to end."""

    def __init__(self, scores: Array, gap_open: float, gap_extend: float, grid: float) -> None:
        self.steps = np.empty(scores.shape, np.int16)
        largest = _round(frozen(scores, np.float32), 1 / grid, self.steps)
        if largest < 0:
            raise PluginError("a scorer or the combiner gave a score that is not a number")
        super().__init__(grid, round(gap_open / grid), round(gap_extend / grid), max(largest, 128))

    def lookup(self, query_letters: Array, width: Any) -> Lookup:
        table, channels = _pack([self.steps], width)
        rows = np.arange(len(self.steps), dtype=np.int32)[:, None].copy()
        return Lookup(table, channels, rows, _NO_LETTERS, self.gap_open, self.gap_extend)


def _pack(matrices: Sequence[Array], width: Any) -> tuple[Array, Array]:
    """The ``table`` and ``channels`` of a Lookup, from matrices whose rows are the query's letters."""
    tile = TILE_BYTES // np.dtype(width).itemsize
    widths = [len(matrix) + -len(matrix) % tile for matrix in matrices]
    starts = max(widths) + offsets_of(
        [w * matrix.shape[1] for w, matrix in zip(widths, matrices, strict=True)]
    )
    table = np.zeros(starts[-1], width)
    table[: starts[0]] = np.iinfo(width).min
    for k, matrix in enumerate(matrices):
        table[starts[k] : starts[k + 1]].reshape(-1, widths[k])[:, : len(matrix)] = matrix.T
    return table, np.column_stack([starts[:-1], widths, offsets_of(widths)[:-1]])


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
