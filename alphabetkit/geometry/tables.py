"""Multiplying n-hot vectors by a matrix without making them dense: a sum of one row for each neighbour."""

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled

_VECTORS = 4  # summed at once; a strip of the table this wide stays in the cache


class BinTable:
    """``n_hot @ table + bias``, in the type of the ``(bins, width)`` table. Integer sums saturate."""

    def __init__(self, table: Array, bias: Array) -> None:
        self.bins, self.width = table.shape
        step = _VECTORS * simd.lane_count(table.dtype)
        padded = np.pad(np.vstack([table, bias.astype(table.dtype)]), ((0, 0), (0, -self.width % step)))
        self._strips = simd.aligned_empty(padded.size, table.dtype).reshape(-1, self.bins + 1, step)
        self._strips[:] = padded.reshape(self.bins + 1, -1, step).transpose(1, 0, 2)

    def sums(self, offsets: Array, bins: Array) -> Array:
        """A row for each list ``bins[offsets[i]:offsets[i + 1]]``, padded with zeros past ``width``."""
        if bins[offsets[0] : offsets[-1]].max(initial=0) >= self.bins or offsets[-1] > len(bins):
            raise ValueError(f"expected lists of bins below {self.bins}")
        strips, _, step = self._strips.shape
        out = simd.aligned_empty((len(offsets) - 1) * strips * step, self._strips.dtype).reshape(
            -1, strips * step
        )
        _sum_rows(self._strips, frozen(offsets, np.int64), frozen(bins, np.uint16), out)
        return out


@compiled
def _sum_rows(strips: Array, offsets: Array, bins: Array, out: Array) -> None:
    lanes = simd.lanes(strips)
    step, height = _VECTORS * lanes, strips.shape[1]
    for strip in range(len(strips)):
        bias = (strip * height + height - 1) * step
        for i in range(len(out)):
            a, b = simd.load(strips, bias), simd.load(strips, bias + lanes)
            c, d = simd.load(strips, bias + 2 * lanes), simd.load(strips, bias + 3 * lanes)
            for entry in range(offsets[i], offsets[i + 1]):
                row = (strip * height + bins[np.uint64(entry)]) * step
                a, b = a + simd.load(strips, row), b + simd.load(strips, row + lanes)
                c, d = c + simd.load(strips, row + 2 * lanes), d + simd.load(strips, row + 3 * lanes)
            for k, vector in enumerate((a, b, c, d)):
                simd.store(out, i * out.shape[1] + strip * step + k * lanes, vector)
