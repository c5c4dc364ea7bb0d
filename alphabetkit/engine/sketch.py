"""A sketch of Smith–Waterman that takes eight residues at a step, and so is about eight times as fast.

A target is cut into windows of eight residues. Eight letters of a window are scored against those in the same places
of a window of the query, which may start anywhere. The scan then runs with a stride of one window.
"""

from collections.abc import Sequence

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.engine.letters import ADDRESS, STRIDE, Letters
from alphabetkit.engine.scanning import capped_scores
from alphabetkit.engine.tables import MatrixScores

WINDOW = 8
STEPS = 0.6  # to a half-bit; with more, shifts would be so cheap that unrelated chains scored by their length
_SPREADS = (1.5, 4.0)  # steps; matrices on another scale are brought to a standard deviation within these
SHIFT_OPEN, SHIFT_EXTEND = 9, 1
_LIMIT = 127 // WINDOW  # of one residue's score, so that a window's sum cannot overflow


class Sketch:
    """The windows of some queries, whose ``letters`` lie end to end with a column for each ``(weight, matrix)``.

    Attributes:
        dealt, places: ``(WINDOW,)``: the matrix of each letter of a window, and its residue there.
        ceiling: The score that stands for any higher one too.
    """

    ceiling = 255

    def __init__(self, weighted: Sequence[tuple[float, Array]], letters: Array, row_offsets: Array) -> None:
        spreads = np.array([matrix[:: 1 + len(matrix) // 64].std(dtype=np.float64) for _, matrix in weighted])
        weights = np.array([weight for weight, _ in weighted])
        self.dealt, self.places = _deal((weights * spreads) ** 2)
        scales = STEPS * np.minimum(weights / np.median(weights[self.dealt]), 1.5)
        spread = max(np.sqrt(np.mean((scales * spreads)[self.dealt] ** 2)), 1e-6)
        scales *= np.clip(spread, *_SPREADS) / spread
        steps = {
            k: np.rint(weighted[k][1] * np.float32(scales[k])).clip(-_LIMIT, _LIMIT).astype(np.int8)
            for k in self.dealt.tolist()
        }
        self.table = MatrixScores(
            [(1, steps[k]) for k in self.dealt], SHIFT_OPEN, SHIFT_EXTEND, 1, stride=WINDOW
        )
        self._windows = windows = offsets_of(np.maximum(np.diff(row_offsets) - self.places.max(), 0))
        firsts = np.repeat(row_offsets[:-1] - windows[:-1], np.diff(windows)) + np.arange(windows[-1])
        self._letters = letters[firsts[:, None] + self.places, self.dealt]

    def scores(self, targets: Letters, starts: Array, lengths: Array) -> Array:
        """``(queries, targets)``. A chain with no whole window scores 0."""
        places = targets.places[self.dealt]
        places[:, ADDRESS] += self.places * places[:, STRIDE]
        lookup = self.table.lookup(self._letters, places, np.int8)
        return capped_scores(lookup, self._windows, starts, lengths - self.places.max())


def _deal(variances: Array) -> tuple[Array, Array]:
    """Letters go to the matrices in proportion to their share of the score's variance, by Sainte-Laguë's rule.

    They lie two to a residue where they can, so that few gaps fall among them.
    """
    counts, free = np.zeros((2, len(variances)), int)
    dealt, places = np.zeros((2, WINDOW), int)
    for k in range(WINDOW):
        matrix = dealt[k] = np.argmax(variances / (2 * counts + 1))
        places[k] = max(k // 2, free[matrix])
        counts[matrix], free[matrix] = counts[matrix] + 1, places[k] + 1
    return dealt, places
