"""Scores from geometry: how close two residues lie once the target is superposed on the query."""

from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled
from alphabetkit.engine.points import LANES, load_points, squared_distances
from alphabetkit.engine.profile import STRIP


class Closeness(NamedTuple):
    """A cell at distance d scores ``gain / (1 + d²/scale²) − offset`` steps of the grid, rounded.

    ``motions`` is ``(targets, 3, 4)``: each one's rotation and shift. With no rows, geometry is not scored.
    """

    query_ca: Array
    target_ca: Array
    motions: Array
    gain: float
    scale: float
    offset: int


_NO_CA = frozen(np.empty((0, 3), np.float32))
NO_CLOSENESS = Closeness(_NO_CA, _NO_CA, np.empty((0, 3, 4)), 0.0, 1.0, 0)


@compiled
def fill_closeness(
    closeness: Closeness,
    block: int,
    starts: Array,
    lengths: Array,
    strip: int,
    height: int,
    moved: Array,
    profile: Array,
) -> None:
    """Fill ``profile`` with a letter for each of the first ``height`` query residues.

    ``moved`` is ``(3, STRIP × lanes)`` scratch.
    """
    query_ca, target_ca, motions = closeness.query_ca, closeness.target_ca, closeness.motions
    lanes = simd.lanes(profile)
    for lane in range(lanes):
        own = min(lane, len(starts) - 1)  # the letters' padding outweighs whatever idle lanes score here
        for k in range(STRIP):
            residue, m = starts[own] + min(strip + k, lengths[own] - 1), block + own
            x, y, z = target_ca[residue, 0], target_ca[residue, 1], target_ca[residue, 2]
            for axis in range(3):
                turned = motions[m, axis, 0] * x + motions[m, axis, 1] * y + motions[m, axis, 2] * z
                moved[axis, k * lanes + lane] = turned + motions[m, axis, 3]
    square = simd.splat(moved, closeness.scale**2)
    top = square * simd.splat(moved, closeness.gain)
    offset = simd.splat(moved, closeness.offset)
    # Division is the slow step, so one serves two columns. They are of one target, so no other sways its rounding.
    for pair in range(STRIP // 2 * lanes // LANES):
        first = pair // (STRIP // 2) * LANES + pair % (STRIP // 2) * 2 * lanes
        low, high = load_points(moved, 0, first), load_points(moved, 0, first + lanes)
        for row in range(height):
            x, y, z, place = query_ca[row, 0], query_ca[row, 1], query_ca[row, 2], row * STRIP * lanes + first
            a, b = squared_distances(low, moved, x, y, z), squared_distances(high, moved, x, y, z)
            a, b = a + square, b + square
            shared = top / (a * b)
            simd.store_rounded(profile, place, shared * b - offset)
            simd.store_rounded(profile, place + lanes, shared * a - offset)
