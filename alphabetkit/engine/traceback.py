"""The kernel that also finds each alignment's path: one query against a target in each lane.

It keeps four bits a cell. Where even those would be too many it keeps them for one segment of columns at a time,
and on the way back computes earlier segments again from their saved edges.
"""

from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.engine.closeness import Closeness, fill_closeness
from alphabetkit.engine.profile import STRIP, Lookup, Spare, fill_profile, strip_scores
from alphabetkit.engine.recurrence import cell, charged, clear, longest

# A cell's bits; those of a row of a strip share a lane.
# If it is MATCHED, DETAIL says that its score is 0; if not, that its gap runs along the target.
MATCHED, DETAIL, OPENS_ACROSS, OPENS_DOWN = 1, 2, 4, 8
BITS = 4
ANYWHERE, ACROSS, DOWN, FINISHED = range(4)


class Workspace(NamedTuple):
    """Scratch arrays for ``trace``."""

    spare: Spare
    profile: Array
    edge: Array
    moved: Array
    saved_edges: Array
    ends: Array  # three vectors: the best score, its row and its column
    bits: Array
    walkers: Array  # (lanes, 4): row, column, state, and where the path has got to in ``pairs``


@inlined
def _marked(marks: Any, mask: Any, flag: int) -> Any:
    return simd.select(mask, simd.wrapping_sum(marks, simd.splat(marks, flag)), marks)


@inlined
def _marked_cell(
    matched: Any, across: Any, down: Any, costs: tuple[Any, Any, Any], marks: Any, column: int
) -> tuple[Any, Any, Any, Any]:
    zero, gap_open, gap_extend = costs
    score, next_across, next_down = cell(matched, across, down, gap_open, gap_extend)
    is_match, opened = score == matched, charged(score, gap_open)
    marks = _marked(marks, is_match, MATCHED << BITS * column)
    marks = _marked(marks, score == simd.select(is_match, zero, across), DETAIL << BITS * column)
    marks = _marked(marks, next_across == opened, OPENS_ACROSS << BITS * column)
    marks = _marked(marks, next_down == opened, OPENS_DOWN << BITS * column)
    return score, next_across, next_down, marks


@compiled
def _sweep(lookup: Lookup, openings: Array, work: Workspace, strip: int, height: int, segment: int) -> None:
    """Fill the first ``height`` rows of one strip's bits from its profile, and move the ends of the best alignments."""
    rows, profile, edge, ends, bits = lookup.rows, work.profile, work.edge, work.ends, work.bits
    lanes = simd.lanes(profile)
    zero, one = simd.splat(profile, np.iinfo(profile.dtype).min), simd.splat(profile, 1)
    gap_extend = simd.splat(profile, lookup.gap_extend)
    best, best_row, this_row = simd.load(ends, 0), simd.load(ends, lanes), simd.splat(profile, 0)
    above = h0 = h1 = h2 = f0 = f1 = f2 = f3 = best0 = best1 = best2 = zero
    place = strip % segment // STRIP * len(rows) * lanes
    for row in range(height):
        costs = zero, simd.splat(profile, openings[row]), gap_extend
        s0, s1, s2, s3 = strip_scores(profile, rows, row)
        m0, m1, m2, m3 = above + s0, h0 + s1, h1 + s2, h2 + s3
        above, e = simd.load(edge, 2 * row * lanes), simd.load(edge, (2 * row + 1) * lanes)
        h0, e, f0, marks = _marked_cell(m0, e, f0, costs, simd.splat(profile, 0), 0)
        h1, e, f1, marks = _marked_cell(m1, e, f1, costs, marks, 1)
        h2, e, f2, marks = _marked_cell(m2, e, f2, costs, marks, 2)
        h3, e, f3, marks = _marked_cell(m3, e, f3, costs, marks, 3)
        simd.store(bits, place + row * lanes, marks)
        simd.store(edge, 2 * row * lanes, h3)
        simd.store(edge, (2 * row + 1) * lanes, e)
        top = simd.maximum(simd.maximum(h0, h1), simd.maximum(h2, h3))
        better = top > best
        best, best_row = simd.maximum(best, top), simd.select(better, this_row, best_row)
        best0, best1 = simd.select(better, h0, best0), simd.select(better, h1, best1)
        best2 = simd.select(better, h2, best2)
        this_row += one
    column = simd.select(best2 == best, simd.splat(profile, strip + 2), simd.splat(profile, strip + 3))
    column = simd.select(best1 == best, simd.splat(profile, strip + 1), column)
    column = simd.select(best0 == best, simd.splat(profile, strip), column)
    simd.store(ends, 2 * lanes, simd.select(best > simd.load(ends, 0), column, simd.load(ends, 2 * lanes)))
    simd.store(ends, lanes, best_row)
    simd.store(ends, 0, best)


@compiled
def _walk(work: Workspace, rows: int, first_column: int, lane: int, pairs: Array) -> None:
    """Follow one lane's path back through the segment in memory, writing its aligned pairs last to first."""
    bits, walkers, lanes = work.bits, work.walkers, simd.lanes(work.profile)
    row, column, state, place = walkers[lane, 0], walkers[lane, 1], walkers[lane, 2], walkers[lane, 3]
    while state != FINISHED and row >= 0 and column >= first_column:
        within = column - first_column
        marks = bits[np.uint64(((within >> 2) * rows + row) * lanes + lane)] >> BITS * (within & 3)
        if state == ACROSS and not marks & OPENS_ACROSS:
            column -= 1
        elif state == DOWN and not marks & OPENS_DOWN:
            row -= 1
        elif not marks & MATCHED:
            if marks & DETAIL:
                state, column = ACROSS, column - 1
            else:
                state, row = DOWN, row - 1
        elif marks & DETAIL:
            state = FINISHED
        else:
            place -= 1
            pairs[np.uint64(place), 0], pairs[np.uint64(place), 1] = row, column
            state, row, column = ANYWHERE, row - 1, column - 1
    walkers[lane, 0], walkers[lane, 1], walkers[lane, 2], walkers[lane, 3] = row, column, state, place


@inlined
def _copy(source: Array, first: int, destination: Array, place: int, count: int) -> None:
    for k in range(0, count, simd.lanes(source)):
        simd.store(destination, place + k, simd.load(source, first + k))


@compiled
def trace(
    lookup: Lookup,
    openings: Array,
    closeness: Closeness,
    tasks: Array,
    starts: Array,
    lengths: Array,
    work: Workspace,
    scores: Array,
    spans: Array,
    pairs: Array,
) -> None:
    """Fill each target's score, and write its path as ``pairs[spans[target, 0]:spans[target, 1]]``.

    On entry ``spans[target, 1]`` is the end of room enough for the path. A task is a query's first row and its end,
    the same of its targets, and the number of columns whose bits are kept at once. ``openings`` are the costs of a
    gap that opens after each row.
    """
    table, by_query, needed, channels, rows, places, gap_open, gap_extend = lookup
    query_ca, target_ca, motions, gain, scale, offset = closeness
    for task in range(len(tasks)):
        top, bottom, first, end = tasks[task, 0], tasks[task, 1], tasks[task, 2], tasks[task, 3]
        for letter in range(len(needed)):
            needed[letter] = False
        for row in range(top, bottom if len(by_query) else top):
            for channel in range(len(channels)):
                needed[rows[row, channel]] = True
        own = Lookup(table, by_query, needed, channels, rows[top:bottom], places, gap_open, gap_extend)
        near = Closeness(query_ca[top:bottom], target_ca, motions[first:end], gain, scale, offset)
        _trace_query(
            own,
            openings[top:bottom],
            near,
            starts[first:end],
            lengths[first:end],
            work,
            tasks[task, 4],
            scores[first:end],
            spans[first:end],
            pairs,
        )


@inlined
def _trace_query(
    lookup: Lookup,
    openings: Array,
    closeness: Closeness,
    starts: Array,
    lengths: Array,
    work: Workspace,
    segment: int,
    scores: Array,
    spans: Array,
    pairs: Array,
) -> None:
    rows, lanes, floor = len(lookup.rows), simd.lanes(work.profile), np.iinfo(work.profile.dtype).min
    ends, walkers, edge_size = work.ends, work.walkers, 2 * rows * lanes
    last_letters = work.profile[(lookup.channels[-1, 1] + lookup.channels[-1, 2]) * STRIP * lanes :]
    for block in range(0, len(starts), lanes):
        block_starts, block_lengths = starts[block : block + lanes], lengths[block : block + lanes]
        columns = longest(block_lengths)
        last = (columns - 1) // segment
        clear(work.edge, 2 * rows)
        clear(ends, 3)
        height = rows
        for step in range(2 * last + 1):  # forwards over the segments, then backwards
            part = last - abs(last - step)
            if step < last:
                _copy(work.edge, 0, work.saved_edges, part * edge_size, edge_size)
            elif step > last:
                _copy(work.saved_edges, part * edge_size, work.edge, 0, edge_size)
            first_column = part * segment
            for strip in range(first_column, min(first_column + segment, columns), STRIP):
                fill_profile(
                    lookup, block_starts, block_lengths, strip, np.int64(STRIP), work.spare, work.profile
                )
                if len(closeness.motions):
                    fill_closeness(
                        closeness, block, block_starts, block_lengths, strip, height, work.moved, last_letters
                    )
                _sweep(lookup, openings, work, strip, height, segment)
            if step < last:
                continue
            height = 0  # paths only climb, so the rows below them all are not needed again
            for lane in range(len(block_starts)):
                if step == last:  # a lane that scored 0 has the floor as its row, and so no path
                    scores[block + lane] = ends[lane] - floor
                    walkers[lane, 0], walkers[lane, 1] = ends[lanes + lane], ends[2 * lanes + lane]
                    walkers[lane, 2], walkers[lane, 3] = ANYWHERE, spans[block + lane, 1]
                _walk(work, rows, first_column, lane, pairs)
                spans[block + lane, 0] = walkers[lane, 3]
                if walkers[lane, 2] != FINISHED:
                    height = max(height, walkers[lane, 0] + 1)
            if height == 0:
                break
