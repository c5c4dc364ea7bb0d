"""The kernel that finds paths. It aligns one pair at a time, a column for each residue of the target.

Each column leaves a record, from which the path is read backwards. Where the records would be too many, they are
kept for one segment of columns at a time, and earlier segments are computed again from their first records.
"""

from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.engine.recurrence import cell, charged, clear
from alphabetkit.engine.shuffles import shifted
from alphabetkit.engine.tables import Cells
from alphabetkit.engine.trace_layout import (
    GROUP,
    Closeness,
    Stripes,
    add_scores,
    lay_out_query,
    lay_out_target,
    score_closeness,
)

# A record has these three vectors for each of the query's: the best paths that end in a match, and in a gap along the
# target; and the cells' scores in the column before. Two more follow: the stripes' last scores, and the gaps that
# leave them.
MATCHED, ACROSS, EARLIER = range(3)
PLANES, TAIL = 3, 2
# The columns of ``pairs``.
QUERY_START, QUERY_LENGTH, TARGET_START, TARGET_LENGTH, SEGMENT = range(5)
_ROW, _COLUMN, _IN_GAP, _PLACE = range(4)


class Workspace(NamedTuple):
    """Scratch for ``trace``."""

    stripes: Stripes
    records: Array
    saved: Array  # the record before each segment
    ends: Array  # two vectors: each stripe's best score, and its first column that has it
    walker: Array  # how far the path has been read, and where its next aligned pair goes


@inlined
def _toll(like: Array, cost: int) -> Any:
    return simd.splat(like, min(cost, np.iinfo(like.dtype).max))


@inlined
def _carried(gaps: Any, zero: Any, stripes: int, cost: Any) -> Any:
    """The gap that enters each stripe, or else the one that enters so many stripes above it and pays to come down."""
    return simd.maximum(gaps, charged(shifted(gaps, zero, stripes), cost))


@compiled
def _sweep(
    work: Workspace,
    closeness: Closeness,
    extend: int,
    pairs: Array,
    pair: int,
    first: int,
    end: int,
    step: int,
) -> None:
    """Compute some columns, each with its record a ``step`` after the last. One past the target's end is idle.

    A gap along the query may enter a stripe from any above it, which is known only once the column is done. So a
    column's scores are finished in the pass that starts the next.
    """
    # Arrays are taken out of their tuples here, or else numba counts references to them all in every column.
    (_, _, profile, openings, points, letters, moved, sums), records, _, ends, _ = work
    lanes, channels, has_geometry = (
        simd.lanes(records),
        len(letters) // len(moved),
        len(closeness.motions) > 0,
    )
    square = simd.splat(points, closeness.scales[pair] ** 2 if has_geometry else 0)
    shape = square, square * simd.splat(points, closeness.gain), simd.splat(points, closeness.offset)
    vectors, columns = -(-pairs[pair, QUERY_LENGTH] // lanes), pairs[pair, TARGET_LENGTH]
    seats, whole = vectors * lanes, vectors * extend
    zero, gap_extend = simd.splat(records, np.iinfo(records.dtype).min), simd.splat(records, extend)
    # What a gap pays to cross so many stripes.
    one, two, four = _toll(records, whole), _toll(records, 2 * whole), _toll(records, 4 * whole)
    eight, sixteen = _toll(records, 8 * whole), _toll(records, 16 * whole)
    nearly_one = _toll(records, whole - extend)
    before, tail = 0, PLANES * seats
    last, leaving = simd.load(records, tail), simd.load(records, tail + lanes)
    for column in range(first, end):
        down = _carried(_carried(shifted(leaving, zero, 1), zero, 1, one), zero, 2, two)
        down = _carried(_carried(_carried(down, zero, 4, four), zero, 8, eight), zero, 16, sixteen)
        diagonal = shifted(simd.maximum(last, charged(down, nearly_one)), zero, 1)
        residue = min(column, columns - 1)
        if has_geometry:
            score_closeness(points, moved, residue, shape, sums, seats)
        for group in range(0, channels, GROUP):
            so_far = 0 if group or has_geometry else sums.shape[1]
            add_scores(profile, letters, residue * channels + group, sums, so_far, seats)
        top = leaving = zero
        for seat in range(0, seats, lanes):
            old, gap_open = before + PLANES * seat, simd.load(openings, seat)
            matched = diagonal + simd.load(sums, seat)
            diagonal, across, down = cell(
                simd.load(records, old), simd.load(records, old + ACROSS * lanes), down, gap_open, gap_extend
            )
            last, _, leaving = cell(matched, across, leaving, gap_open, gap_extend)
            simd.store(records, old + step, matched)
            simd.store(records, old + step + ACROSS * lanes, across)
            simd.store(records, old + step + EARLIER * lanes, diagonal)
            top = simd.maximum(top, matched)
        before += step
        if column < columns:
            best = simd.load(ends, 0)
            simd.store(
                ends, lanes, simd.select(top > best, simd.splat(records, column), simd.load(ends, lanes))
            )
            simd.store(ends, 0, simd.maximum(best, top))
    simd.store(records, before + tail, last)
    simd.store(records, before + tail + lanes, leaving)


@inlined
def _place(work: Workspace, row: int) -> int:
    """Of a row's first score in a record."""
    seat = work.stripes.seats[np.uint64(row)]
    return seat + (PLANES - 1) * (seat & -simd.lanes(work.records))


@compiled
def _walk(work: Workspace, extend: int, first_column: int, size: int, best: int, path: Array) -> None:
    """Follow the path back through the segment in memory, writing its aligned pairs last to first.

    It ends in the first row that has the best score. Of equal ways a match comes first, and then the shortest gap.
    """
    records, walker, lanes = work.records, work.walker, simd.lanes(work.records)
    seats, openings, floor = work.stripes.seats, work.stripes.openings, np.iinfo(records.dtype).min
    row, column, in_gap, place = walker[_ROW], walker[_COLUMN], walker[_IN_GAP], walker[_PLACE]
    if row < 0:
        row = 0
        while records[(column - first_column + 1) * size + _place(work, row)] != best:
            row += 1
    while row >= 0 and column >= first_column:
        own = (column - first_column + 1) * size
        at, finished = own + _place(work, row), size + EARLIER * lanes
        score, across = np.int64(records[np.uint64(at + finished)]), records[np.uint64(at + ACROSS * lanes)]
        if in_gap and score - openings[seats[row]] < across - extend:
            column -= 1
        elif score == floor:
            row = -1
        elif score == records[np.uint64(at)]:
            place -= 1
            path[np.uint64(place), 0], path[np.uint64(place), 1] = row, column
            in_gap, row, column = 0, row - 1, column - 1
        elif score == across:
            in_gap, column = 1, column - 1
        else:
            in_gap, row = 0, row - 1
            while np.int64(records[own + finished + _place(work, row)]) - openings[seats[row]] != score:
                row, score = row - 1, score + extend
    walker[_ROW], walker[_COLUMN], walker[_IN_GAP], walker[_PLACE] = (
        row,
        column if row >= 0 else -1,
        in_gap,
        place,
    )


@inlined
def _copy(source: Array, first: int, destination: Array, place: int, count: int) -> None:
    for k in range(0, count, simd.lanes(source)):
        simd.store(destination, place + k, simd.load(source, first + k))


@inlined
def _best_end(ends: Array) -> tuple[np.int64, np.int64]:
    """The best score, and the first column that has it."""
    lanes, best, column = simd.lanes(ends), ends[0], ends[simd.lanes(ends)]
    for lane in range(lanes):
        if ends[lane] > best or (ends[lane] == best and ends[lanes + lane] < column):
            best, column = ends[lane], ends[lanes + lane]
    return np.int64(best), np.int64(column)


@compiled
def trace(
    cells: Cells,
    places: tuple[Array, Array],
    gap_factors: Array,
    closeness: Closeness,
    pairs: Array,
    chosen: Array,
    work: Workspace,
    scores: Array,
    spans: Array,
    paths: Array,
) -> None:
    """Fill the chosen pairs' scores, and write each one's path as ``paths[spans[pair, 0]:spans[pair, 1]]``.

    On entry both of a pair's ``spans`` are the end of room enough for its path.
    """
    records, walker, lanes, extend = work.records, work.walker, simd.lanes(work.records), cells.gap_extend
    limits, start, rows = np.iinfo(records.dtype), np.int64(-1), np.int64(0)
    for pair in chosen:
        if pairs[pair, QUERY_START] != start or pairs[pair, QUERY_LENGTH] != rows:
            start, rows = pairs[pair, QUERY_START], pairs[pair, QUERY_LENGTH]
            lay_out_query(cells, places[0], start, rows, gap_factors, closeness.query_ca, work.stripes)
        columns, segment, in_place = pairs[pair, TARGET_LENGTH], pairs[pair, SEGMENT], np.int64(0)
        lay_out_target(
            cells, places[1], pairs[pair, TARGET_START], columns, rows, closeness, pair, work.stripes
        )
        size = (PLANES * -(-rows // lanes) + TAIL) * lanes
        clear(records, size // lanes)
        clear(work.ends, 2)
        last = (columns - 1) // segment
        for part in range(last):
            _copy(records, 0, work.saved, part * size, size)
            _sweep(work, closeness, extend, pairs, pair, part * segment, (part + 1) * segment, in_place)
        _sweep(work, closeness, extend, pairs, pair, last * segment, columns + 1, size)
        best, column = _best_end(work.ends)
        scores[pair] = best - limits.min
        if not limits.min < best < limits.max:
            continue
        walker[_ROW], walker[_COLUMN], walker[_IN_GAP], walker[_PLACE] = -1, column, 0, spans[pair, 1]
        while walker[_COLUMN] >= 0:
            part = walker[_COLUMN] // segment
            if part < last:
                _copy(work.saved, part * size, records, 0, size)
                _sweep(work, closeness, extend, pairs, pair, part * segment, walker[_COLUMN] + 2, size)
            _walk(work, extend, part * segment, size, best, paths)
        spans[pair, 0] = walker[_PLACE]
