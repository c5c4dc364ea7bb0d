"""The Cα of aligned residues, gathered into rows that vectors can load."""

from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute import simd
from alphabetkit.compute.jit import inlined

LANES = 16  # of float32


class Paired(NamedTuple):
    """Alignments with their chains' coordinates. ``*_starts`` are each alignment's first rows in ``*_ca``."""

    query_ca: Array
    target_ca: Array
    query_starts: Array
    target_starts: Array
    spans: Array
    pairs: Array


def padded(count: int) -> int:
    """Room for ``count`` floats in whole vectors, with one to spare."""
    return count - count % LANES + 2 * LANES


@inlined
def gather(paired: Paired, index: int, points: Array, padding: float) -> int:
    """Put x, y, z of the query's residues in rows 0 to 2 of ``points``, and the target's in rows 3 to 5.

    Both are moved to put their first aligned residue at the origin, which keeps float32 precise. Returns their number.
    """
    first, count = paired.spans[index, 0], paired.spans[index, 1] - paired.spans[index, 0]
    pairs, query_ca, target_ca = paired.pairs, paired.query_ca, paired.target_ca
    query, target = paired.query_starts[index], paired.target_starts[index]
    for side, ca, start in ((0, query_ca, query), (1, target_ca, target)):
        origin = start + pairs[first, side] if count else 0
        x, y, z = ca[origin, 0], ca[origin, 1], ca[origin, 2]
        xs, ys, zs = 3 * side, 3 * side + 1, 3 * side + 2
        for k in range(count):
            residue = np.uint64(start + pairs[np.uint64(first + k), side])
            points[xs, k], points[ys, k], points[zs, k] = (
                ca[residue, 0] - x,
                ca[residue, 1] - y,
                ca[residue, 2] - z,
            )
    for row in range(6):
        simd.store(points, row * points.shape[1] + count, simd.splat(points, padding))
    return count


@inlined
def load_points(points: Array, row: int, first: int) -> tuple[Any, Any, Any]:
    """x, y and z of a vector's worth of points."""
    width = points.shape[1]
    place = row * width + first
    return simd.load(points, place), simd.load(points, place + width), simd.load(points, place + 2 * width)


@inlined
def squared_distances(xyz: tuple[Any, Any, Any], like: Array, x: float, y: float, z: float) -> Any:
    """From a vector of points to one point."""
    dx, dy, dz = xyz[0] - simd.splat(like, x), xyz[1] - simd.splat(like, y), xyz[2] - simd.splat(like, z)
    return simd.multiply_add(dx, dx, simd.multiply_add(dy, dy, dz * dz))
