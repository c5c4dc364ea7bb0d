"""The Jaccard similarity Σ min / Σ max of vectors with no negative entry, on vector instructions.

It equals (S - D) / (S + D), for the total S of both vectors and their L1 distance D. Entries are 16-bit levels,
and D is taken from their high bytes alone. Dropping the low byte would lose every small entry, so each column
first gains a constant of its own below 256 (a dither), which leaves D as it is and makes the rounding unbiased.
The few pairs whose total is too small to drown the rounding are redone with both bytes.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, frozen
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled, inlined

TOP_LEVEL = 255 * 256
# Rounding errors add up as √columns. From a total of this many times that, they were under 0.01 on real vectors.
_SAFE_TOTAL = 200
_FRESH = np.repeat(np.array([0, 255], np.uint8), simd.BYTES)


def pack_vectors(vectors: ArrayLike, top: float) -> Array:
    """``(rows, d)`` floats from 0 to ``top`` as the uint8 rows that ``jaccard`` takes. Larger ones are clipped."""
    return pack_levels(np.rint(np.clip(np.asarray(vectors) / top, 0, 1) * TOP_LEVEL).astype(np.uint16))


def pack_levels(levels: Array, columns: int | None = None) -> Array:
    """``pack_vectors`` from the first ``columns`` of ``(rows, d)`` uint16 levels, whose top is ``TOP_LEVEL``.

    Each row is uint8: the high bytes, then the low ones.
    """
    columns = columns or levels.shape[1]
    packed = np.empty((len(levels), 2 * max(columns + -columns % 8, simd.BYTES)), np.uint8)
    _pack(frozen(levels, np.uint16), min(columns, levels.shape[1]), _dither(packed.shape[1] // 2), packed)
    return packed


def jaccard(first: Array, second: Array) -> Array:
    """``(len(first), len(second))`` float32 similarities of packed vectors. Two empty ones have similarity 1."""
    if (
        first.shape[1:] != second.shape[1:]
        or first.dtype != np.uint8
        or first.shape[1] % 16
        or first.shape[1] < 128
    ):
        raise ValueError(
            f"expected packed vectors of one width, got the shapes {first.shape} and {second.shape}"
        )
    first, second = frozen(first), frozen(second, np.uint8)
    columns, cells = first.shape[1] // 2, len(first) * len(second)
    out = np.empty(cells + 16, np.float32)
    scratch = simd.aligned_empty(2 * columns, np.uint64), np.empty(len(first) + 32, np.float32)
    constants = _SAFE_TOTAL * columns**0.5, int(_dither(columns).sum())
    _compare(first, second, first.view(np.uint64), second.view(np.uint64), *constants, *scratch, out)
    return out[:cells].reshape(len(first), len(second))


@cache
def _dither(columns: int) -> Array:
    """Steps of the golden ratio, so that any run of columns is spread evenly."""
    return frozen(np.arange(columns) * (5**0.5 - 1) / 2 % 1 * 256, np.uint16)


@compiled
def _pack(levels: Array, columns: int, dither: Array, packed: Array) -> None:
    width = len(dither)
    for row in range(len(levels)):
        high, low = packed[row, :width], packed[row, width:]
        for k in range(columns):
            level = np.uint16(min(levels[row, k], np.uint16(TOP_LEVEL)) + dither[k])
            high[k], low[k] = level >> 8, level
        for k in range(columns, width):
            high[k], low[k] = 0, dither[k]


@inlined
def _low_sums(first: Array, i: int, second: Array, j: int, zero: Any) -> tuple[float, float]:
    """For two rows, the sums of the low bytes of each column's lesser and greater entry."""
    width = first.shape[1] // 2
    least = most = zero
    for start in range(0, width, simd.BYTES):
        # The last vector steps back to end with the row, and leaves out the columns that it repeats.
        k = min(start, width - simd.BYTES)
        ours, theirs, counted = (
            2 * width * i + k,
            2 * width * j + k,
            simd.load(_FRESH, simd.BYTES + k - start),
        )
        a, b = simd.load(first, ours), simd.load(second, theirs)
        a_low = simd.minimum(simd.load(first, ours + width), counted)
        b_low = simd.minimum(simd.load(second, theirs + width), counted)
        below = (a < b) | ((a == b) & (a_low < b_low))
        least = simd.add_distances(least, simd.select(below, a_low, b_low), zero)
        most = simd.add_distances(most, simd.select(below, b_low, a_low), zero)
    return simd.total(simd.as_floats(least, zero)), simd.total(simd.as_floats(most, zero))


@compiled
def _compare(
    first: Array,
    second: Array,
    first_words: Array,
    second_words: Array,
    safe_total: float,
    dither_total: int,
    tile: Array,
    totals: Array,
    out: Array,
) -> None:
    """16 rows of ``second`` at a time, one in each lane, against 4 of ``first``.

    ``totals`` holds the high bytes' sums for ``first``, then those of the tile, then a row of distances.
    """
    n, m, words = len(first), len(second), first_words.shape[1] // 2
    zero = simd.splat(tile, 0)
    for i in range(n):
        total = np.int32(0)
        for k in range(8 * words):
            total = np.int32(total + first[i, k])
        totals[i] = total
    # Backwards, so that what the last, partial tile writes past a row's end is overwritten.
    for j in range((m - 1) // 16 * 16, -1, -16):
        a0 = b0 = zero
        for k in range(words):
            a, b = simd.column(second_words, j, k), simd.column(second_words, j + 8, k)
            simd.store(tile, 16 * k, a)
            simd.store(tile, 16 * k + 8, b)
            a0, b0 = simd.add_distances(a0, a, zero), simd.add_distances(b0, b, zero)
        tile_totals = simd.as_floats(a0, b0)
        simd.store(totals, n, tile_totals)
        smallest = totals[n]
        for lane in range(16):
            smallest = min(smallest, totals[n + lane])
        # Memory is slow, so the next tile is asked for a little at a time, while this one is worked on.
        ahead, share = (j - 16) * first.shape[1], 16 * first.shape[1] // simd.BYTES * 4 // max(n, 64) + 1
        for i in range(0, n, 4):
            for _ in range(share):
                simd.prefetch(second, ahead)
                ahead += simd.BYTES
            i1, i2, i3 = min(i + 1, n - 1), min(i + 2, n - 1), min(i + 3, n - 1)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = zero
            for k in range(words):
                a, b = simd.load(tile, 16 * k), simd.load(tile, 16 * k + 8)
                x0, x1 = simd.splat(tile, first_words[i, k]), simd.splat(tile, first_words[i1, k])
                x2, x3 = simd.splat(tile, first_words[i2, k]), simd.splat(tile, first_words[i3, k])
                a0, b0 = simd.add_distances(a0, x0, a), simd.add_distances(b0, x0, b)
                a1, b1 = simd.add_distances(a1, x1, a), simd.add_distances(b1, x1, b)
                a2, b2 = simd.add_distances(a2, x2, a), simd.add_distances(b2, x2, b)
                a3, b3 = simd.add_distances(a3, x3, a), simd.add_distances(b3, x3, b)
            distances = (
                simd.as_floats(a0, b0),
                simd.as_floats(a1, b1),
                simd.as_floats(a2, b2),
                simd.as_floats(a3, b3),
            )
            for row in range(i, min(i + 4, n)):
                both, distance = tile_totals + simd.splat(out, totals[row]), distances[row - i]
                simd.store(out, row * m + j, (both - distance) / (both + distance))
                if totals[row] + smallest < safe_total:
                    simd.store(totals, n + 16, distance)
                    for lane in range(min(16, m - j)):
                        sums, apart = np.float64(totals[row]) + totals[n + lane], totals[n + 16 + lane]
                        if sums < safe_total:
                            low_least, low_most = _low_sums(first, row, second, j + lane, zero)
                            least = 128 * (sums - apart) + low_least - dither_total
                            most = 128 * (sums + apart) + low_most - dither_total
                            out[row * m + j + lane] = least / most if most > 0 else 1
