"""The affine Smith–Waterman recurrence, and the kernel for scores alone.

A score of 0 is held as the integer type's minimum, so saturation does the local alignment's ``max(0, ·)`` for
nothing and the whole range of the type is used. A lane that reaches the maximum has overflowed.
"""

from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled, inlined, primitive
from alphabetkit.engine.scan_layout import STRIP, Lookup, Spare, fill_profile, mark_needed, strip_scores


@primitive
def charged(typing: Any, score: Any, cost: Any) -> Any:
    """``score - cost``, saturating, for a cost of 0 or more. That takes two instructions in 32 bits, and not five."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if score.bits < 32:
            return simd.call_llvm(builder, "ssub.sat", score, args)
        least = builder.add(score.llvm([-(2**31)] * score.lanes), args[1])
        return builder.sub(simd.call_llvm(builder, "smax", score, [args[0], least]), args[1])

    return score(score, cost), emit


@inlined
def cell(matched: Any, across: Any, down: Any, gap_open: Any, gap_extend: Any) -> tuple[Any, Any, Any]:
    """The cell's score, and those of the gaps that leave it along the target and along the query."""
    score = simd.maximum(simd.maximum(matched, down), across)
    opened = charged(score, gap_open)
    across, down = charged(across, gap_extend), charged(down, gap_extend)
    return score, simd.maximum(across, opened), simd.maximum(down, opened)


@inlined
def clear(array: Array, vectors: int) -> None:
    zero = simd.splat(array, np.iinfo(array.dtype).min)
    for k in range(vectors):
        simd.store(array, k * simd.lanes(array), zero)


@inlined
def longest(lengths: Array) -> int:
    most = 0
    for k in range(len(lengths)):
        most = max(most, lengths[k])
    return most


@compiled
def _sweep(lookup: Lookup, row_offsets: Array, profile: Array, edge: Array, best: Array) -> None:
    """Pass every query through one strip. As a function of its own, its loop keeps all it needs in registers."""
    rows, lanes = lookup.rows, simd.lanes(profile)
    zero = simd.splat(profile, np.iinfo(profile.dtype).min)
    gap_open, gap_extend = simd.splat(profile, lookup.gap_open), simd.splat(profile, lookup.gap_extend)
    for query in range(len(row_offsets) - 1):
        top = simd.load(best, query * lanes)
        above = h0 = h1 = h2 = f0 = f1 = f2 = f3 = zero
        for row in range(max(row_offsets[query], 0), row_offsets[query + 1]):
            s0, s1, s2, s3 = strip_scores(profile, rows, row)
            m0, m1, m2, m3 = above + s0, h0 + s1, h1 + s2, h2 + s3
            above, e = simd.load(edge, 2 * row * lanes), simd.load(edge, (2 * row + 1) * lanes)
            h0, e, f0 = cell(m0, e, f0, gap_open, gap_extend)
            h1, e, f1 = cell(m1, e, f1, gap_open, gap_extend)
            h2, e, f2 = cell(m2, e, f2, gap_open, gap_extend)
            h3, e, f3 = cell(m3, e, f3, gap_open, gap_extend)
            top = simd.maximum(top, simd.maximum(simd.maximum(h0, h1), simd.maximum(h2, h3)))
            simd.store(edge, 2 * row * lanes, h3)
            simd.store(edge, (2 * row + 1) * lanes, e)
        simd.store(best, query * lanes, top)


@inlined
def _rough_cell(
    straight: Any, corner: Any, above: Any, left: Any, score: Any, gap_open: Any, gap_extend: Any
) -> tuple[Any, Any]:
    """The best path that ends in this match, and the best that is in a gap here."""
    matched = simd.maximum(straight, corner) + score
    return matched, simd.maximum(charged(matched, gap_open), charged(simd.maximum(above, left), gap_extend))


@compiled
def _strided_sweep(lookup: Lookup, row_offsets: Array, profile: Array, edge: Array, best: Array) -> None:
    """The same for columns that lie several residues apart, so that a path with no gap passes as many rows.

    A gap may run either way, and may end in the next row of the next column. The matches of the last few rows wait
    in a ring at the end of ``edge``.
    """
    rows, lanes = lookup.rows, simd.lanes(profile)
    zero = simd.splat(profile, np.iinfo(profile.dtype).min)
    gap_open, gap_extend = simd.splat(profile, lookup.gap_open), simd.splat(profile, lookup.gap_extend)
    ring, ring_end = 2 * len(rows) * lanes, (2 * len(rows) + STRIP * lookup.stride) * lanes
    for query in range(len(row_offsets) - 1):
        for place in range(ring, ring_end, lanes):
            simd.store(edge, place, zero)
        top, place = simd.load(best, query * lanes), ring
        corner = g0 = g1 = g2 = g3 = zero
        for row in range(max(row_offsets[query], 0), row_offsets[query + 1]):
            s0, s1, s2, s3 = strip_scores(profile, rows, row)
            left = simd.load(edge, (2 * row + 1) * lanes)
            m0, n0 = _rough_cell(simd.load(edge, place), corner, g0, left, s0, gap_open, gap_extend)
            m1, n1 = _rough_cell(simd.load(edge, place + lanes), g0, g1, n0, s1, gap_open, gap_extend)
            m2, n2 = _rough_cell(simd.load(edge, place + 2 * lanes), g1, g2, n1, s2, gap_open, gap_extend)
            m3, g3 = _rough_cell(simd.load(edge, place + 3 * lanes), g2, g3, n2, s3, gap_open, gap_extend)
            corner, g0, g1, g2 = left, n0, n1, n2
            top = simd.maximum(top, simd.maximum(simd.maximum(m0, m1), simd.maximum(m2, m3)))
            simd.store(edge, place, simd.load(edge, 2 * row * lanes))
            simd.store(edge, place + lanes, m0)
            simd.store(edge, place + 2 * lanes, m1)
            simd.store(edge, place + 3 * lanes, m2)
            simd.store(edge, 2 * row * lanes, m3)
            simd.store(edge, (2 * row + 1) * lanes, g3)
            place = place + STRIP * lanes if place + STRIP * lanes < ring_end else ring
        simd.store(best, query * lanes, top)


@compiled
def scan(
    lookup: Lookup,
    row_offsets: Array,
    starts: Array,
    lengths: Array,
    blocks: Array,
    spare: Spare,
    profile: Array,
    edge: Array,
    best: Array,
    seats: Array,
    scores: Array,
) -> None:
    """Fill ``scores[query in its block, target]``. A block is a range of queries, and then one of targets."""
    for k in range(len(blocks)):
        own, targets = row_offsets[blocks[k, 0] : blocks[k, 1] + 1], (blocks[k, 2], blocks[k, 3])
        mark_needed(lookup.rows[own[0] : own[-1]], profile, spare.needed)
        _scan_block(lookup, own, starts, lengths, targets, spare, profile, edge, best, seats, scores)


@inlined
def _scan_block(
    lookup: Lookup,
    row_offsets: Array,
    starts: Array,
    lengths: Array,
    chosen: tuple[int, int],
    spare: Spare,
    profile: Array,
    edge: Array,
    best: Array,
    seats: Array,
    scores: Array,
) -> None:
    """All the queries pass through each strip, and so share its profile.

    ``edge`` holds two vectors a row: the score in the strip's last column, and the gap that leaves it. A lane whose
    target has ended takes the next, so that a few targets of unlike lengths still fill the vector. ``seats`` is
    ``(3, lanes)`` scratch: each lane's target, and its start and end as if it had begun at the first strip.
    """
    lanes, floor = simd.lanes(profile), np.iinfo(profile.dtype).min
    targets, firsts, ends = seats[0], seats[1], seats[2]
    for lane in range(lanes):
        targets[lane], firsts[lane], ends[lane] = -1, 0, 0
    strip, (seated, last) = np.int64(0), chosen
    while True:
        idle = 0
        for lane in range(lanes):
            idle += ends[lane] <= strip
        if idle == lanes or (4 * idle >= lanes and seated < last):
            for lane in range(lanes):
                profile[lane] = ends[lane] <= strip
                if profile[lane]:
                    for query in range(len(scores) if targets[lane] >= 0 else 0):
                        scores[query, targets[lane]] = best[query * lanes + lane] - floor
                    targets[lane] = -1
                    if seated < last:
                        targets[lane], firsts[lane], ends[lane] = (
                            seated,
                            starts[seated] - strip,
                            lengths[seated] + strip,
                        )
                        seated += 1
            if longest(ends) <= strip:
                return
            is_new = simd.load(profile, 0) > simd.splat(profile, 0)
            _clear_lanes(edge, 2 * row_offsets[0], 2 * row_offsets[-1], is_new)
            _clear_lanes(best, 0, len(scores), is_new)
        fill_profile(lookup, firsts, ends, strip, spare, profile)
        if lookup.stride == 1:
            _sweep(lookup, row_offsets, profile, edge, best)
        else:
            _strided_sweep(lookup, row_offsets, profile, edge, best)
        strip += STRIP * lookup.stride


@inlined
def _clear_lanes(array: Array, first: int, end: int, mask: Any) -> None:
    zero = simd.splat(array, np.iinfo(array.dtype).min)
    for place in range(first * simd.lanes(array), end * simd.lanes(array), simd.lanes(array)):
        simd.store(array, place, simd.select(mask, zero, simd.load(array, place)))
