"""The Jaccard similarity Σ min / Σ max of vectors with no negative entry, on vector instructions.

It equals (S - D) / (S + D), for the total S of both vectors and their L1 distance D. Entries are 16-bit levels,
and D is taken from their high bytes alone. Dropping the low byte would lose every small entry, so each column
first gains a constant of its own below 256 (a dither), which leaves D as it is and makes the rounding unbiased.
The few pairs whose total is too small to drown the rounding are redone with both bytes.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, frozen
from alphabetkit.compute import simd
from alphabetkit.compute.byte_distances import add_distances, as_floats, column
from alphabetkit.compute.jit import compiled, inlined

TOP_LEVEL = 255 * 256
# Rounding errors add up as √columns. From a total of this many times that, they were under 0.01 on real vectors.
_SAFE_TOTAL = 200


def pack_vectors(vectors: ArrayLike, top: float) -> Array:
    """``(rows, d)`` floats from 0 to ``top`` as the rows that ``jaccard`` takes. Larger ones are clipped."""
    return pack_levels(np.rint(np.clip(np.asarray(vectors) / top, 0, 1) * TOP_LEVEL).astype(np.uint16))


def pack_levels(levels: Array, columns: int | None = None) -> Array:
    """The same from the first ``columns`` of uint16 levels, where ``TOP_LEVEL`` stands for the top.

    Each row is uint8: the high bytes, then the low ones.
    """
    columns = columns or levels.shape[1]
    packed = np.empty((len(levels), 2 * (columns + -columns % 8)), np.uint8)
    _pack(frozen(levels, np.uint16), min(columns, levels.shape[1]), _dither(packed.shape[1] // 2), packed)
    return packed


def jaccard(first: Array, second: Array) -> Array:
    """``(len(first), len(second))`` float32 similarities of packed vectors. Two empty ones have similarity 1."""
    if first.shape[1:] != second.shape[1:] or first.dtype != np.uint8 or first.shape[1] % 16:
        raise ValueError(
            f"expected packed vectors of one width, got the shapes {first.shape} and {second.shape}"
        )
    first, second = frozen(first), frozen(second, np.uint8)
    columns, cells = first.shape[1] // 2, len(first) * len(second)
    out = np.empty(cells + 16, np.float32)
    scratch = simd.aligned_empty(2 * columns, np.uint64), np.empty(len(first) + 16, np.float32)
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
def _precise(first: Array, second: Array, dither_total: int) -> float:
    width, least, most = len(first) // 2, np.int32(0), np.int32(0)
    first_low, second_low = first[width:], second[width:]
    for k in range(width):
        a, b = np.uint16(first[k] << 8 | first_low[k]), np.uint16(second[k] << 8 | second_low[k])
        least, most = np.int32(least + min(a, b)), np.int32(most + max(a, b))
    return (least - dither_total) / (most - dither_total) if most > dither_total else 1.0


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
    """16 rows of ``second`` at a time, one in each lane, against 4 of ``first``."""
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
            a, b = column(second_words, j, k), column(second_words, j + 8, k)
            simd.store(tile, 16 * k, a)
            simd.store(tile, 16 * k + 8, b)
            a0, b0 = add_distances(a0, a, zero), add_distances(b0, b, zero)
        tile_totals = as_floats(a0, b0)
        simd.store(totals, n, tile_totals)
        smallest = totals[n]
        for lane in range(16):
            smallest = min(smallest, totals[n + lane])
        for i in range(0, n, 4):
            i1, i2, i3 = min(i + 1, n - 1), min(i + 2, n - 1), min(i + 3, n - 1)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = zero
            for k in range(words):
                a, b = simd.load(tile, 16 * k), simd.load(tile, 16 * k + 8)
                x0, x1 = simd.splat(tile, first_words[i, k]), simd.splat(tile, first_words[i1, k])
                x2, x3 = simd.splat(tile, first_words[i2, k]), simd.splat(tile, first_words[i3, k])
                a0, b0 = add_distances(a0, x0, a), add_distances(b0, x0, b)
                a1, b1 = add_distances(a1, x1, a), add_distances(b1, x1, b)
                a2, b2 = add_distances(a2, x2, a), add_distances(b2, x2, b)
                a3, b3 = add_distances(a3, x3, a), add_distances(b3, x3, b)
            distances = as_floats(a0, b0), as_floats(a1, b1), as_floats(a2, b2), as_floats(a3, b3)
            for row in range(i, min(i + 4, n)):
                both, distance = tile_totals + simd.splat(out, totals[row]), distances[row - i]
                simd.store(out, row * m + j, (both - distance) / (both + distance))
                if totals[row] + smallest < safe_total:
                    for lane in range(min(16, m - j)):
                        if totals[row] + totals[n + lane] < safe_total:
                            out[row * m + j + lane] = _precise(first[row], second[j + lane], dither_total)
