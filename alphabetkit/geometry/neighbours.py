"""Which residues of a chain are near each other, in time that grows with the chain's length, not its square."""

import logging
from dataclasses import dataclass

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled
from alphabetkit.errors import InputError
from alphabetkit.geometry.boxes import LEAF, build_tree, leaves_near, squared_distances, tree_space

_RESIDUE_VOLUME = 135  # Å³, inside a protein


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A list for each residue: the neighbours of residue ``i`` are ``rows[offsets[i]:offsets[i + 1]]``.

    Attributes:
        offsets: ``(residues + 1,)`` int64.
        rows: int32 rows of the batch, rising within each list.
    """

    offsets: Array
    rows: Array

    @property
    def counts(self) -> Array:
        """``(residues,)`` int64: the length of each list."""
        return np.diff(self.offsets)

    @property
    def owners(self) -> Array:
        """int32: for each entry of ``rows``, the residue whose list it is in."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), self.counts)


def most_neighbours(radius: float) -> int:
    """The longest list for a radius in Å: over four times the residues that fill such a sphere inside a protein."""
    return 4 * int(4 / 3 * np.pi * radius**3 / _RESIDUE_VOLUME) + 36


def find_neighbours(points: Array, offsets: Array, radius: float, separation: int = 1) -> Neighbours:
    """For each point, those of its chain that are closer than ``radius`` Å and ``separation`` or more rows away.

    Args:
        points: ``(residues, 3)``, such as ``chains.ca``. One that is NaN has no neighbours, and is none.
        offsets: ``(chains + 1,)``, such as ``chains.offsets``.

    A list ends at ``most_neighbours``, with a warning, so that atoms piled on one spot cannot fill the memory.
    """
    if not 0 < radius <= 1000 or separation < 0:
        raise InputError(
            f"expected a radius above 0 and up to 1000, and a separation of 0 or more, got {radius} and {separation}"
        )
    points, offsets = _checked(points, offsets)
    axes, boxes, near = tree_space(offsets)
    lengths, most = np.diff(offsets), most_neighbours(radius)
    # Pages that are never written cost nothing, so this reserves the worst case.
    rows = np.empty(int(lengths @ np.minimum(lengths, most)) + 64, np.int32)
    starts = np.zeros(len(points) + 1, np.int64)
    masks = np.empty((LEAF, len(near) // 4 + 1), np.uint64)
    limits = float(radius) ** 2, int(separation), most
    if _list_neighbours(
        points, offsets, *limits, axes, boxes, near, masks, masks.view(np.uint16), starts, rows
    ):
        logging.getLogger(__name__).warning(
            "a chain is far denser than any protein, so some neighbours are left out; are its coordinates in Å?"
        )
    return Neighbours(frozen(starts), frozen(rows[: starts[-1]]))


def nearest_neighbour(points: Array, offsets: Array) -> Array:
    """``(residues,)`` int32: the row of the nearest other point of the chain, the first of equals, or else -1.

    The arguments are those of ``find_neighbours``.
    """
    points, offsets = _checked(points, offsets)
    nearest = np.empty(len(points) + LEAF, np.int32)
    lanes, bounds = np.arange(LEAF, dtype=np.int32), np.empty(LEAF, np.float32)
    _find_nearest(points, offsets, *tree_space(offsets), lanes, bounds, nearest)
    return nearest[: len(points)]


def _checked(points: Array, offsets: Array) -> tuple[Array, Array]:
    points, offsets = frozen(points, np.float32), frozen(offsets, np.int64)
    if points.shape != (offsets[-1], 3) or offsets[0] != 0 or (np.diff(offsets) < 0).any():
        raise InputError(
            f"expected offsets that rise from 0 and ({offsets[-1]}, 3) points, got {points.shape}"
        )
    return points, offsets


@compiled
def _list_neighbours(
    points: Array,
    offsets: Array,
    reach: float,
    separation: int,
    most: int,
    axes: Array,
    boxes: Array,
    near: Array,
    words: Array,
    masks: Array,
    starts: Array,
    rows: Array,
) -> bool:
    """``masks`` and ``words`` are one buffer: a bit for each candidate, written 16 and read 64 at a time."""
    limit, filled, cut = simd.splat(axes, reach), 0, False
    for chain in range(len(offsets) - 1):
        start, length = offsets[chain], offsets[chain + 1] - offsets[chain]
        first = build_tree(points, start, length, axes, boxes)
        for base in range(0, length, LEAF):
            count = leaves_near(boxes, first, base // LEAF, reach, near)
            for lane in range(LEAF):
                words[lane, count // 4] = 0
                for k in range(count):
                    close = squared_distances(axes, near[k], base + lane) < limit
                    simd.store(masks, lane * masks.shape[1] + k, close)
            for lane in range(min(LEAF, length - base)):
                i, full = base + lane, filled + most
                for k in range(0, count, 4):
                    word = words[lane, k >> 2]
                    while word:
                        bit = np.int64(simd.trailing_zeros(word))
                        word &= word - np.uint64(1)
                        j = near[np.uint64(k + (bit >> 4))] * LEAF + (bit & 15)
                        rows[np.uint64(filled)] = start + j
                        filled += abs(i - j) >= separation
                    if filled > full:
                        filled, cut = full, True
                        break
                starts[start + i + 1] = filled
    return cut


@compiled
def _find_nearest(
    points: Array,
    offsets: Array,
    axes: Array,
    boxes: Array,
    near: Array,
    lanes: Array,
    bounds: Array,
    nearest: Array,
) -> None:
    """The residues of a leaf look at once, one in each lane."""
    far = simd.splat(axes, np.inf)
    for chain in range(len(offsets) - 1):
        start, length = offsets[chain], offsets[chain + 1] - offsets[chain]
        first = build_tree(points, start, length, axes, boxes)
        for base in range(0, length, LEAF):
            own = simd.load(lanes, 0) + simd.splat(lanes, base)
            near[0], count, chosen = base // LEAF, 1, own
            for look in range(2):
                best, chosen = far, simd.splat(lanes, -1)
                for k in range(count):
                    for j in range(near[k] * LEAF, (near[k] + 1) * LEAF):
                        distance = squared_distances(axes, base // LEAF, j)
                        distance = simd.select(own == simd.splat(lanes, j), far, distance)
                        chosen = simd.select(distance < best, simd.splat(lanes, start + j), chosen)
                        best = simd.minimum(distance, best)
                if look == 0:  # the nearest inside the leaf bound how far to look outside it
                    simd.store(bounds, 0, best)
                    reach = 0.0
                    for lane in range(LEAF):
                        if not np.isnan(axes[0, base + lane]):
                            reach = max(reach, bounds[lane])
                    count = leaves_near(boxes, first, base // LEAF, reach, near)
            simd.store(nearest, start + base, chosen)
