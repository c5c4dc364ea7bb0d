"""Running the traceback kernel: its working memory, and redoing in wider lanes whatever overflowed."""

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.compute import simd
from alphabetkit.compute.scratch import scratch
from alphabetkit.engine import traceback
from alphabetkit.engine.closeness import NO_CLOSENESS, Closeness
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.profile import STRIP, Lookup, strip_memory
from alphabetkit.engine.tables import MAX_CELL, GridScores, capacity

TRACE_BYTES = 1 << 24  # past this, the traceback's bits are kept a segment at a time
_LONGEST_IN_16_BITS = 8_192  # longer chains save memory with 32-bit lanes, which are half as many


def trace_paths(
    scores: GridScores,
    letters: Array,
    targets: Letters,
    starts: Array,
    lengths: Array,
    closeness: Closeness = NO_CLOSENESS,
    queries: tuple[Array, Array] | None = None,
    gap_factors: Array | float = 1,
) -> tuple[Array, Array, Array]:
    """The exact scores in steps against each target, with the ``spans`` and ``pairs`` of the paths.

    ``letters`` are one query's, unless ``queries`` gives the offsets of several, and which of them each target meets.
    ``gap_factors`` multiply the cost of opening a gap after each of their residues.
    """
    offsets, owners = queries or (offsets_of([len(letters)]), np.zeros(len(starts), np.int64))
    heights, openings = np.diff(offsets), np.full(len(letters), scores.gap_open) * gap_factors
    openings = np.rint(openings).clip(max(scores.gap_extend, 1), max(scores.gap_open, MAX_CELL))
    room = offsets_of(np.minimum(lengths, heights[owners]))
    found, pairs = np.empty(len(starts), np.int64), np.empty((room[-1], 2), np.int32)
    spans, waiting = np.column_stack([room[1:], room[1:]]), np.ones(len(starts), bool)
    is_narrow = (np.maximum(lengths, heights[owners]) <= _LONGEST_IN_16_BITS) & (np.int16 in scores.widths)
    for width, allowed in ((np.int16, is_narrow), (np.int32, True)):
        if not len(chosen := np.flatnonzero(waiting & allowed)):
            continue
        chosen = chosen[np.lexsort((-lengths[chosen], owners[chosen]))]
        lookup, near = scores.lookup(letters, targets.places, width), closeness
        if len(closeness.motions):  # a last channel, in which each query residue is its own letter
            own = lookup.channels[-1, 1:].sum() + np.arange(len(letters)) - offsets[:-1].repeat(heights)
            lookup = lookup._replace(rows=np.column_stack([lookup.rows, own.astype(np.int32)]))
            near = closeness._replace(motions=closeness.motions[chosen])
        present, firsts = np.unique(owners[chosen], return_index=True)
        segments, work = _workspace(lookup, heights[present], lengths[chosen[firsts]])
        tasks = np.column_stack(
            [offsets[present], offsets[present + 1], firsts, [*firsts[1:], len(chosen)], segments]
        )
        some_scores, some_spans = found[chosen], spans[chosen]
        traceback.trace(
            lookup,
            openings.astype(width),
            near,
            tasks,
            starts[chosen],
            lengths[chosen],
            work,
            some_scores,
            some_spans,
            pairs,
        )
        found[chosen], spans[chosen], waiting[chosen] = (
            some_scores,
            some_spans,
            some_scores == capacity(width),
        )
    return found, spans, pairs


def _workspace(lookup: Lookup, rows: Array, columns: Array) -> tuple[Array, traceback.Workspace]:
    """For queries of so many rows with targets of up to so many columns: each one's segment, and room for any."""
    width, lanes = lookup.table.dtype, simd.lane_count(lookup.table.dtype)
    balanced = np.sqrt(columns * 2 * STRIP).astype(np.int64)  # as much in bits as in saved edges
    segments = np.minimum(
        columns, np.maximum(TRACE_BYTES * STRIP // (rows * lanes * width.itemsize), balanced)
    )
    segments += -segments % STRIP
    return segments, traceback.Workspace(
        *strip_memory(lookup, rows.max()),
        np.empty((3, STRIP * lanes), np.float32),
        scratch("saved edges", ((columns - 1) // segments * rows).max() * 2 * lanes, width),
        scratch("ends", 3 * lanes, width),
        scratch("bits", (segments // STRIP * rows).max() * lanes, width),
        np.empty((lanes, 4), np.int64),
    )
