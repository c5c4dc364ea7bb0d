"""Vectors in space as tuples, for use inside compiled code, where they cost no allocation."""

from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.jit import inlined

type Vector = tuple[Any, Any, Any]


@inlined
def at(points: Array, row: int) -> Vector:
    """A row of ``(n, 3)`` points."""
    return points[row, 0], points[row, 1], points[row, 2]


@inlined
def put(points: Array, row: int, a: Vector) -> None:
    """Write a row of ``(n, 3)`` points."""
    points[row, 0], points[row, 1], points[row, 2] = a


@inlined
def minus(a: Vector, b: Vector) -> Vector:
    """``a - b``."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def moved(a: Vector, times: float, b: Vector) -> Vector:
    """``a + times * b``."""
    factor = np.float32(times)
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inlined
def dot(a: Vector, b: Vector) -> Any:
    """The scalar product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    """The vector product, right-handed."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def unit(a: Vector) -> Vector:
    """``a`` scaled to length 1, or NaN if its length is 0."""
    scale = np.float32(1) / np.sqrt(dot(a, a))
    return a[0] * scale, a[1] * scale, a[2] * scale
