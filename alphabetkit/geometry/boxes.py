"""A tree of bounding boxes over a chain, whose leaves are runs of 16 residues: one vector of floats each.

A chain is connected, so a run is compact and only a bounded number of others are near it. Unlike a grid of
cells, the tree needs no sorting, and its size does not depend on how far apart the atoms are.
"""

from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute import simd
from alphabetkit.compute.jit import inlined

LEAF = 16


def tree_space(offsets: Array) -> tuple[Array, Array, Array]:
    """Room for the longest chain: its coordinates by axis, its boxes, and a list of leaves."""
    leaves = 1 << (int(np.diff(offsets).max(initial=1)) // LEAF).bit_length()
    axes = simd.aligned_empty(3 * leaves * LEAF, np.float32).reshape(3, -1)
    return axes, np.empty((2 * leaves, 6), np.float32), np.empty(leaves, np.int64)


@inlined
def build_tree(points: Array, start: int, length: int, axes: Array, boxes: Array) -> int:
    """Fill ``axes`` and ``boxes`` for one chain, and return the first leaf's node.

    Node k has the children 2k and 2k + 1. Points that are NaN are in no box.
    """
    first = 1
    while first * LEAF < length:
        first *= 2
    for leaf in range(first):
        for axis in range(3):
            low, high = np.float32(np.inf), np.float32(-np.inf)
            for i in range(leaf * LEAF, (leaf + 1) * LEAF):
                value = points[start + i, axis] if i < length else np.float32(np.nan)
                axes[axis, i] = value
                low, high = value if value < low else low, value if value > high else high
            boxes[first + leaf, axis], boxes[first + leaf, 3 + axis] = low, high
    for node in range(first - 1, 0, -1):
        for axis in range(3):
            boxes[node, axis] = min(boxes[2 * node, axis], boxes[2 * node + 1, axis])
            boxes[node, 3 + axis] = max(boxes[2 * node, 3 + axis], boxes[2 * node + 1, 3 + axis])
    return first


@inlined
def leaves_near(boxes: Array, first: int, leaf: int, reach: float, near: Array) -> int:
    """List in order the leaves whose boxes are within √``reach`` of this one's, and return their number."""
    own, node, count = first + leaf, 1, 0
    while True:
        gap = 0.0
        for axis in range(3):
            below, above = boxes[own, axis] - boxes[node, 3 + axis], boxes[node, axis] - boxes[own, 3 + axis]
            gap += max(below, above, 0.0) ** 2
        if gap <= 1.0001 * reach and gap < np.inf:  # the margin covers the rounding of float32 distances
            if node < first:
                node *= 2
                continue
            near[count] = node - first
            count += 1
        while node & 1:
            node >>= 1
        if node == 0:
            return count
        node += 1


@inlined
def squared_distances(axes: Array, leaf: int, i: int) -> Any:
    """A vector of the squared distances from the residue ``i`` to each of a leaf."""
    width = axes.shape[1]
    x = simd.load(axes, leaf * LEAF) - simd.splat(axes, axes[0, i])
    y = simd.load(axes, width + leaf * LEAF) - simd.splat(axes, axes[1, i])
    z = simd.load(axes, 2 * width + leaf * LEAF) - simd.splat(axes, axes[2, i])
    return x * x + y * y + z * z
