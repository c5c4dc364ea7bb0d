"""How well an alignment keeps the distances between neighbouring Cα: the sums behind every lDDT."""

from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.engine.points import LANES, Paired, gather, load_points, padded, squared_distances

RADIUS = 15.0

FAR = 12  # residues along the query; past it, a contact is not one that any helix or turn would have

# The columns of ``distance_sums``. A contact is two aligned residues within RADIUS in the query, or for the TARGET_
# ones in the target. It is kept by the share of the thresholds 0.5, 1, 2 and 4 Å that its change stays under.
CONTACTS, KEPT, BY_RESIDUE, TARGET_CONTACTS, TARGET_KEPT, TARGET_BY_RESIDUE, FAR_CONTACTS, FAR_KEPT = range(8)
SUMS = 8
SCRATCH_ROWS = 9


class Neighbours(NamedTuple):
    """The number of others within RADIUS of each residue, and the pairs in each chain, counted when first needed.

    ``pairs`` is −1 until then. Two threads may count the same chain; they write the same numbers.
    """

    counts: Array
    pairs: Array


@compiled
def _count(ca: Array, offsets: Array, chains: Array, neighbours: Neighbours, points: Array) -> None:
    zero, one, limit = simd.splat(points, 0), simd.splat(points, 1), simd.splat(points, RADIUS**2)
    for chain in chains:
        if neighbours.pairs[chain] >= 0:
            continue
        start, length = offsets[chain], offsets[chain + 1] - offsets[chain]
        for axis in range(3):
            for k in range(length):
                points[axis, k] = ca[start + k, axis]
            simd.store(points, axis * points.shape[1] + length, simd.splat(points, np.nan))
        pairs = 0
        for first in range(0, length, LANES):
            block, near = load_points(points, 0, first), zero
            for k in range(length):
                squared = squared_distances(block, points, points[0, k], points[1, k], points[2, k])
                near += simd.select(squared < limit, one, zero)
            simd.store(points, 3 * points.shape[1], near)
            for k in range(min(LANES, length - first)):
                neighbours.counts[start + first + k] = points[3, k] - 1
                pairs += int(points[3, k]) - 1
        neighbours.pairs[chain] = pairs // 2


def count_neighbours(ca: Array, offsets: Array, chains: Array, neighbours: Neighbours) -> None:
    """Fill in ``neighbours`` for these chains."""
    chains = chains[neighbours.pairs[chains] < 0]
    if len(chains):
        points = np.empty((4, padded(int((offsets[chains + 1] - offsets[chains]).max()))), np.float32)
        _count(ca, offsets, chains, neighbours, points)


@inlined
def _share_kept(ours: Any, theirs: Any, like: Array) -> Any:
    """From two squared distances. (d − d′)² = d² + d′² − 2 √(d² d′²) takes one root, not two."""
    change = simd.multiply_add(simd.splat(like, -2), simd.sqrt(ours * theirs), ours + theirs)
    kept = simd.select(change < simd.splat(like, 16), simd.splat(like, 0.25), simd.splat(like, 0))
    kept = simd.select(change < simd.splat(like, 4), simd.splat(like, 0.5), kept)
    kept = simd.select(change < simd.splat(like, 1), simd.splat(like, 0.75), kept)
    return simd.select(change < simd.splat(like, 0.25), simd.splat(like, 1), kept)


@compiled
def distance_sums(
    paired: Paired, query_counts: Array, target_counts: Array, everything: bool, points: Array, sums: Array
) -> None:
    """Fill a row of ``sums`` for each alignment: only CONTACTS and KEPT, unless ``everything`` is wanted."""
    zero, one, limit = simd.splat(points, 0), simd.splat(points, 1), simd.splat(points, RADIUS**2)
    pairs, unit = paired.pairs, np.float32(1)
    for index in range(len(paired.spans)):
        count, first = gather(paired, index, points, np.nan), paired.spans[index, 0]
        for k in range(count):
            row = np.uint64(first + k)
            points[8, k] = pairs[row, 0]
            if everything:
                points[6, k] = unit / max(
                    query_counts[np.uint64(paired.query_starts[index] + pairs[row, 0])], unit
                )
                points[7, k] = unit / max(
                    target_counts[np.uint64(paired.target_starts[index] + pairs[row, 1])], unit
                )
        contacts = kept = by_residue = t_contacts = t_kept = t_by_residue = far_contacts = far_kept = zero
        for block in range(0, count, LANES):
            ours, theirs = load_points(points, 0, block), load_points(points, 3, block)
            our_weights, their_weights, positions = load_points(points, 6, block)
            far_positions = positions - simd.splat(points, FAR - 1)
            for k in range(min(block + LANES, count)):
                q = squared_distances(ours, points, points[0, k], points[1, k], points[2, k])
                t = squared_distances(theirs, points, points[3, k], points[4, k], points[5, k])
                share, position = _share_kept(q, t, points), simd.splat(points, points[8, k])
                near = (q < limit) & (positions > position)
                contacts, kept = (
                    simd.select(near, contacts + one, contacts),
                    simd.select(near, kept + share, kept),
                )
                if everything:
                    weights = our_weights + simd.splat(points, points[6, k])
                    by_residue = simd.select(near, by_residue + share * weights, by_residue)
                    near = (t < limit) & (positions > position)
                    weights = their_weights + simd.splat(points, points[7, k])
                    t_contacts = simd.select(near, t_contacts + one, t_contacts)
                    t_kept = simd.select(near, t_kept + share, t_kept)
                    t_by_residue = simd.select(near, t_by_residue + share * weights, t_by_residue)
                    near = (q + t < limit + limit) & (far_positions > position)
                    far_contacts = simd.select(near, far_contacts + one, far_contacts)
                    far_kept = simd.select(near, far_kept + share, far_kept)
        totals = contacts, kept, by_residue, t_contacts, t_kept, t_by_residue, far_contacts, far_kept
        for k in range(SUMS):
            sums[index, k] = simd.total(totals[k])
