"""The layers of a small fitted network. Unlike BLAS, they give a row the same result in any batch."""

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled

_ROWS, _COLUMNS = 4, 32  # the outputs held in registers at once


def dense_layer(inputs: Array, weights: Array, bias: Array, *, relu: bool = False) -> Array:
    """``inputs @ weights + bias`` in float32, for shapes ``(rows, in)``, ``(in, out)`` and ``(out,)``."""
    rows, width = len(inputs), len(bias)
    if inputs.shape[1:] != weights.shape[:1]:
        raise ValueError(f"expected inputs with {len(weights)} columns, got the shape {inputs.shape}")
    padded = np.zeros((len(weights) + 1, width + -width % _COLUMNS), np.float32)
    padded[:-1, :width], padded[-1, :width] = weights, bias
    outputs = np.empty((rows + -rows % _ROWS, padded.shape[1]), np.float32)
    _multiply(frozen(inputs, np.float32), padded, 0.0 if relu else -np.inf, outputs)
    return outputs[:rows, :width]


def nearest_centre(points: Array, centres: Array) -> Array:
    """For each of ``(rows, d)`` points, the index of the nearest of ``(k, d)`` centres."""
    return dense_layer(points, centres.T, -0.5 * (centres**2).sum(axis=1)).argmax(axis=1)


@compiled
def _multiply(inputs: Array, weights: Array, floor: float, outputs: Array) -> None:
    last, depth, width = len(inputs) - 1, inputs.shape[1], weights.shape[1]
    low = simd.splat(weights, floor)
    for row in range(0, len(inputs), _ROWS):
        r1, r2, r3 = min(row + 1, last), min(row + 2, last), min(row + 3, last)
        for column in range(0, width, _COLUMNS):
            a0 = a1 = a2 = a3 = simd.load(weights, depth * width + column)
            b0 = b1 = b2 = b3 = simd.load(weights, depth * width + column + 16)
            for k in range(depth):
                a, b = simd.load(weights, k * width + column), simd.load(weights, k * width + column + 16)
                x0, x1 = simd.splat(weights, inputs[row, k]), simd.splat(weights, inputs[r1, k])
                x2, x3 = simd.splat(weights, inputs[r2, k]), simd.splat(weights, inputs[r3, k])
                a0, b0 = simd.multiply_add(x0, a, a0), simd.multiply_add(x0, b, b0)
                a1, b1 = simd.multiply_add(x1, a, a1), simd.multiply_add(x1, b, b1)
                a2, b2 = simd.multiply_add(x2, a, a2), simd.multiply_add(x2, b, b2)
                a3, b3 = simd.multiply_add(x3, a, a3), simd.multiply_add(x3, b, b3)
            sums = (a0, b0, a1, b1, a2, b2, a3, b3)
            for k in range(2 * _ROWS):
                simd.store(outputs, (row + k // 2) * width + column + k % 2 * 16, simd.maximum(low, sums[k]))
