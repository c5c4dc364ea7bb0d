"""A sketch of Smith–Waterman that takes eight residues at a step, and so is about eight times as fast.

A target is cut into windows of eight residues. Eight letters of a window are scored against
those in the same places of a window of the query, which may start anywhere. A path goes from window to window along
a diagonal, and pays an affine cost to move to another.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.compute.scratch import scratch
from alphabetkit.engine.letters import ADDRESS, STRIDE, Letters
from alphabetkit.engine.recurrence import clear, longest
from alphabetkit.engine.strips import Lookup, Spare, fill_profile, spare_memory
from alphabetkit.engine.tables import MatrixScores

WINDOW = 8
STEPS = 0.6  # to a half-bit; with more, shifts would be so cheap that unrelated chains scored by their length
_SPREADS = (1.5, 4.0)  # steps; matrices on another scale are brought to a standard deviation within these
SHIFT_OPEN, SHIFT_EXTEND = 7, 1
_LIMIT = 127 // WINDOW  # of one residue's score, so that a window's sum cannot overflow
_LANES = simd.lane_count(np.int8)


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
        self.table = MatrixScores([(1, steps[k]) for k in self.dealt], SHIFT_OPEN, SHIFT_EXTEND, 1)
        self._windows = windows = offsets_of(np.maximum(np.diff(row_offsets) - self.places.max(), 0))
        firsts = np.repeat(row_offsets[:-1] - windows[:-1], np.diff(windows)) + np.arange(windows[-1])
        self._letters = letters[firsts[:, None] + self.places, self.dealt]

    def scores(self, targets: Letters, starts: Array, lengths: Array) -> Array:
        """``(queries, targets)`` uint8. A chain with no whole window scores 0."""
        places = targets.places[self.dealt]
        places[:, ADDRESS] += self.places * places[:, STRIDE]
        lookup = self.table.lookup(self._letters, places, np.int8)
        lookup = lookup._replace(table=lookup.table.clip(-_LIMIT))
        pairs = np.ascontiguousarray(lookup.rows * _LANES, "<i4").view(np.int64)
        found = np.empty((len(self._windows) - 1, len(starts)), np.uint8)
        memory = (
            spare_memory(),
            scratch("profile", lookup.channels[:, 1].sum() * _LANES, np.int8),
            scratch("edge", (len(pairs) + lengths.max()) * _LANES, np.int8),
            scratch("best", len(found) * _LANES, np.int8),
        )
        _sketch(lookup, pairs, self._windows, starts, lengths - self.places.max(), *memory, found)
        return found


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


@inlined
def _pair_scores(profile: Array, pair: int) -> Any:
    """Loads are what limits the kernel, so two letters' places in the profile come in one."""
    return simd.wrapping_sum(simd.load(profile, pair & 0xFFFFFFFF), simd.load(profile, pair >> 32))


@compiled
def _sketch(
    lookup: Lookup,
    pairs: Array,
    row_offsets: Array,
    starts: Array,
    lengths: Array,
    spare: Spare,
    profile: Array,
    diagonals: Array,
    best: Array,
    scores: Array,
) -> None:
    """``diagonals`` holds a vector for each: the best path that may go on along it. All the queries share them.

    Windows sweep the query downwards and upwards in turn. Paths shift in the sweep's direction both as they are
    stored and as they are loaded, so between any two windows they can shift either way.
    """
    queries = len(row_offsets) - 1
    zero = simd.splat(profile, -128)
    opening, extending = simd.splat(profile, lookup.gap_open), simd.splat(profile, lookup.gap_extend)
    for block in range(0, len(starts), _LANES):
        block_starts, block_lengths = starts[block : block + _LANES], lengths[block : block + _LANES]
        columns = longest(block_lengths)
        clear(diagonals, len(pairs) + columns)
        clear(best, queries)
        for column in range(0, columns, WINDOW):
            fill_profile(lookup, block_starts, block_lengths, column, np.int64(1), spare, profile)
            step = 1 - 2 * (column // WINDOW % 2)
            for query in range(queries):
                first, count = row_offsets[query], row_offsets[query + 1] - row_offsets[query]
                for k in range(min(WINDOW, count)):  # these diagonals were the previous query's
                    simd.store(diagonals, (first + k + columns - column) * _LANES, zero)
                top, row = simd.load(best, query * _LANES), first if step > 0 else first + count - 1
                arriving = leaving = zero
                for _ in range(count):
                    window = _pair_scores(profile, pairs[np.uint64(row), 0])
                    for k in range(1, WINDOW // 2):
                        window = simd.wrapping_sum(window, _pair_scores(profile, pairs[np.uint64(row), k]))
                    place = (row + columns - column) * _LANES
                    before = simd.load(diagonals, place)
                    after = simd.maximum(before, arriving) + window
                    simd.store(diagonals, place, simd.maximum(after, leaving))
                    arriving = simd.maximum(arriving - extending, before - opening)
                    leaving = simd.maximum(leaving - extending, after - opening)
                    top, row = simd.maximum(top, after), row + step
                simd.store(best, query * _LANES, top)
        for query in range(queries):
            for lane in range(len(block_starts)):
                scores[query, block + lane] = best[query * _LANES + lane] + 128
