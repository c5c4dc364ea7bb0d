"""The layers of a small fitted network. Unlike BLAS, they give a row the same result in any batch."""

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled

_ROWS, _COLUMNS = 6, 32  # the most outputs held in registers at once
_LANES = 16  # of float32
_POINTS = 4 * _LANES  # compared with a centre at once


def dense_layer(inputs: Array, weights: Array, bias: Array, *, relu: bool = False) -> Array:
    """``inputs @ weights + bias`` in float32, for shapes ``(rows, in)``, ``(in, out)`` and ``(out,)``."""
    _check_width(inputs, len(weights))
    rows, width = len(inputs), len(bias)
    padded = np.zeros((len(weights) + 1, width + -width % _COLUMNS), np.float32)
    padded[:-1, :width], padded[-1, :width] = weights, bias
    strips = simd.aligned_empty(padded.size, np.float32).reshape(-1, len(padded), _COLUMNS)
    strips[:] = padded.reshape(len(padded), -1, _COLUMNS).transpose(1, 0, 2)
    outputs = np.empty((rows + -rows % _ROWS, padded.shape[1]), np.float32)
    _multiply(frozen(inputs, np.float32), strips, 0.0 if relu else -np.inf, outputs)
    return outputs[:rows, :width]


def nearest_centre(points: Array, centres: Array) -> Array:
    """``(rows,)`` int32: for each of ``(rows, d)`` points, the nearest of ``(k, d)`` centres, the first of equals.

    With ``(parts, k, d)`` centres, points are ``(rows, parts × d)`` and the result is ``(rows, parts)``.
    """
    parts = centres.reshape(-1, *centres.shape[-2:])
    depth = parts.shape[2]
    _check_width(points, len(parts) * depth)
    points, halves = frozen(points, np.float32), frozen(-0.5 * (parts**2).sum(axis=2), np.float32)
    block = simd.aligned_empty(depth * _POINTS, np.float32).reshape(depth, _POINTS)
    nearest = np.empty((len(parts), len(points) + _POINTS), np.int32)
    for k, part in enumerate(frozen(parts, np.float32)):
        _choose_centres(points, k * depth, part, halves[k], block, nearest[k])
    return nearest[:, : len(points)].T if centres.ndim == 3 else nearest[0, : len(points)]


def _check_width(inputs: Array, width: int) -> None:
    if inputs.shape[1:] != (width,):
        raise ValueError(f"expected inputs with {width} columns, got the shape {inputs.shape}")


@compiled
def _multiply(inputs: Array, strips: Array, floor: float, outputs: Array) -> None:
    """Each of ``strips`` is ``_COLUMNS`` of the weights, with the bias as its last row."""
    last, depth, width = len(inputs) - 1, inputs.shape[1], outputs.shape[1]
    low = simd.splat(simd.load_wide(strips, 0), floor)
    for row in range(0, len(inputs), _ROWS):
        r1, r2, r3 = min(row + 1, last), min(row + 2, last), min(row + 3, last)
        r4, r5 = min(row + 4, last), min(row + 5, last)
        for column in range(0, width, simd.lanes(low)):
            first = column // _COLUMNS * (depth + 1) * _COLUMNS + column % _COLUMNS
            s0 = s1 = s2 = s3 = s4 = s5 = simd.load_wide(strips, first + depth * _COLUMNS)
            for k in range(depth):
                weights = simd.load_wide(strips, first + k * _COLUMNS)
                s0 = simd.multiply_add(simd.splat(low, inputs[row, k]), weights, s0)
                s1 = simd.multiply_add(simd.splat(low, inputs[r1, k]), weights, s1)
                s2 = simd.multiply_add(simd.splat(low, inputs[r2, k]), weights, s2)
                s3 = simd.multiply_add(simd.splat(low, inputs[r3, k]), weights, s3)
                s4 = simd.multiply_add(simd.splat(low, inputs[r4, k]), weights, s4)
                s5 = simd.multiply_add(simd.splat(low, inputs[r5, k]), weights, s5)
            sums = s0, s1, s2, s3, s4, s5
            for k in range(_ROWS):
                simd.store(outputs, (row + k) * width + column, simd.maximum(low, sums[k]))


@compiled
def _choose_centres(
    points: Array, first_axis: int, centres: Array, halves: Array, block: Array, nearest: Array
) -> None:
    """The nearest centre c has the largest p · c − c · c / 2. ``block`` is scratch for points, one in each lane."""
    for first in range(0, len(points), _POINTS):
        for lane in range(_POINTS):
            for axis in range(len(block)):
                block[axis, lane] = points[min(first + lane, len(points) - 1), first_axis + axis]
        best0 = best1 = best2 = best3 = simd.splat(block, -np.inf)
        at0 = at1 = at2 = at3 = simd.splat(nearest, 0)
        for centre in range(len(centres)):
            s0 = s1 = s2 = s3 = simd.splat(block, halves[centre])
            for axis in range(len(block)):
                value, place = simd.splat(block, centres[centre, axis]), axis * _POINTS
                s0 = simd.multiply_add(simd.load(block, place), value, s0)
                s1 = simd.multiply_add(simd.load(block, place + _LANES), value, s1)
                s2 = simd.multiply_add(simd.load(block, place + 2 * _LANES), value, s2)
                s3 = simd.multiply_add(simd.load(block, place + 3 * _LANES), value, s3)
            own = simd.splat(nearest, centre)
            at0, at1 = simd.select(s0 > best0, own, at0), simd.select(s1 > best1, own, at1)
            at2, at3 = simd.select(s2 > best2, own, at2), simd.select(s3 > best3, own, at3)
            best0, best1 = simd.maximum(s0, best0), simd.maximum(s1, best1)
            best2, best3 = simd.maximum(s2, best2), simd.maximum(s3, best3)
        chosen = at0, at1, at2, at3
        for k in range(4):
            simd.store(nearest, first + k * _LANES, chosen[k])
