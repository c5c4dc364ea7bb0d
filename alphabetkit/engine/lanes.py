"""Running the kernels: their working memory, and redoing in wider lanes whatever overflowed."""

import math

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.compute import simd
from alphabetkit.compute.scratch import scratch
from alphabetkit.engine import traceback
from alphabetkit.engine.closeness import NO_CLOSENESS, Closeness
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.profile import STRIP, Lookup, Spare, spare_memory
from alphabetkit.engine.recurrence import scan
from alphabetkit.engine.tables import GridScores, MatrixScores, capacity

TRACE_BYTES = 1 << 24  # past this, the traceback's bits are kept a segment at a time
_LONGEST_IN_16_BITS = 8_192  # longer chains save memory with 32-bit lanes, which are half as many


def scan_scores(
    scores: MatrixScores,
    letters: Array,
    row_offsets: Array,
    targets: Letters,
    starts: Array,
    lengths: Array,
    first_width: int = 0,
) -> Array:
    """``(queries, targets)`` exact scores in steps. Lanes are fullest when the targets are sorted by length."""
    width = scores.widths[first_width]
    lookup, lanes = scores.lookup(letters, targets.places, width), simd.lane_count(width)
    found = np.empty((len(row_offsets) - 1, len(starts)), np.int64)
    best = scratch("best", len(found) * lanes, width)
    scan(
        lookup,
        row_offsets,
        starts,
        lengths,
        *_strip_memory(lookup),
        best,
        np.empty((3, lanes), np.int64),
        found,
    )
    overflowed = found == capacity(width)
    for query in np.flatnonzero(overflowed.any(axis=1)):
        again, own = np.flatnonzero(overflowed[query]), letters[row_offsets[query] : row_offsets[query + 1]]
        wider = scan_scores(
            scores, own, offsets_of([len(own)]), targets, starts[again], lengths[again], first_width + 1
        )
        found[query, again] = wider[0]
    return found


def trace_paths(
    scores: GridScores,
    letters: Array,
    targets: Letters,
    starts: Array,
    lengths: Array,
    closeness: Closeness = NO_CLOSENESS,
) -> tuple[Array, Array, Array]:
    """One query's exact scores in steps against each target, with the ``spans`` and ``pairs`` of its paths."""
    room = offsets_of(np.minimum(lengths, len(letters)))
    found, pairs = np.empty(len(starts), np.int64), np.empty((room[-1], 2), np.int32)
    spans = np.column_stack([room[1:], room[1:]])
    narrow = np.int16 in scores.widths and len(letters) <= _LONGEST_IN_16_BITS
    waiting = np.ones(len(starts), bool)
    for width in (np.int16, np.int32) if narrow else (np.int32,):
        chosen = np.flatnonzero(waiting & (lengths <= _LONGEST_IN_16_BITS) if width is np.int16 else waiting)
        if len(chosen):
            chosen = chosen[np.argsort(-lengths[chosen], kind="stable")]
            lookup, some_scores, some_spans = (
                scores.lookup(letters, targets.places, width),
                found[chosen],
                spans[chosen],
            )
            if len(closeness.motions):  # a last channel, in which each query residue is its own letter
                own = _profile_letters(lookup) + np.arange(len(letters), dtype=np.int32)
                lookup = lookup._replace(rows=np.column_stack([lookup.rows, own]))
            near = (
                closeness._replace(motions=closeness.motions[chosen]) if len(closeness.motions) else closeness
            )
            work = _workspace(lookup, int(lengths[chosen[0]]))
            traceback.trace(
                lookup, near, starts[chosen], lengths[chosen], work, some_scores, some_spans, pairs
            )
            found[chosen], spans[chosen] = some_scores, some_spans
            waiting[chosen] = some_scores == capacity(width)
    return found, spans, pairs


def _profile_letters(lookup: Lookup) -> int:
    return int(lookup.channels[-1, 1] + lookup.channels[-1, 2])


def _strip_memory(lookup: Lookup) -> tuple[Spare, Array, Array]:
    """The ``spare``, ``profile`` and ``edge`` that the kernels take."""
    width, lanes = lookup.table.dtype, simd.lane_count(lookup.table.dtype)
    letters = max(_profile_letters(lookup), int(lookup.rows[-1, -1]) + 1)
    return (
        spare_memory(),
        scratch("profile", letters * STRIP * lanes, width),
        scratch("edge", 2 * len(lookup.rows) * lanes, width),
    )


def _workspace(lookup: Lookup, columns: int) -> traceback.Workspace:
    width, lanes, rows = lookup.table.dtype, simd.lane_count(lookup.table.dtype), len(lookup.rows)
    cell_bytes = lanes * width.itemsize // STRIP
    balanced = math.isqrt(columns * 2 * STRIP)  # as much in bits as in saved edges
    segment = min(columns, max(TRACE_BYTES // (rows * cell_bytes), balanced))
    segment += -segment % STRIP
    return traceback.Workspace(
        *_strip_memory(lookup),
        np.empty((3, STRIP * lanes), np.float32),
        scratch("saved edges", (columns - 1) // segment * 2 * rows * lanes, width),
        scratch("ends", 3 * lanes, width),
        scratch("bits", segment // STRIP * rows * lanes, width),
        np.empty((lanes, 4), np.int64),
        segment,
    )
