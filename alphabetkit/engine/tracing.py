"""Running the kernel that finds paths: its working memory, and redoing in wider lanes whatever overflowed."""

import numpy as np

from alphabetkit.arrays import Array, frozen, offsets_of
from alphabetkit.compute import simd
from alphabetkit.compute.scratch import scratch
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.shuffles import TILE_BYTES
from alphabetkit.engine.tables import MAX_CELL, Cells, GridScores, capacity
from alphabetkit.engine.trace_layout import GROUP, NO_CLOSENESS, Closeness, Stripes
from alphabetkit.engine.traceback import PLANES, TAIL, Workspace, trace

type Stretches = tuple[Letters, Array, Array]  # with each one's first residue, and its length

TRACE_BYTES = 1 << 23  # past this, a pair's records are kept a segment at a time
NO_FACTORS = frozen(np.empty(0, np.float32))


def trace_paths(
    scores: GridScores,
    queries: Stretches,
    targets: Stretches,
    closeness: Closeness = NO_CLOSENESS,
    gap_factors: Array = NO_FACTORS,
) -> tuple[Array, Array, Array]:
    """The exact scores in steps of query k against target k, with the ``spans`` and ``pairs`` of the paths.

    A query's pairs should be neighbours. ``gap_factors`` multiply the cost of opening a gap after each of the
    queries' residues.
    """
    (ours, starts, heights), (theirs, *stretches) = queries, targets
    pairs, lengths = np.column_stack([starts, heights, *stretches, heights]), stretches[1]
    room = offsets_of(np.minimum(heights, lengths))
    found, paths = np.full(len(pairs), capacity(np.int16)), np.empty((room[-1], 2), np.int32)
    spans = np.column_stack([room[1:], room[1:]])
    # In 16 bits there must be room for a column's number, and for the cost of a gap that crosses half the query.
    is_narrow = np.maximum(lengths, (heights + 32) * scores.gap_extend // 2) < MAX_CELL
    places = ours.places[scores.columns], theirs.places[scores.columns]
    for width in (np.int16, np.int32):
        waiting = is_narrow & (width in scores.widths) if width is np.int16 else found == capacity(np.int16)
        if len(chosen := np.flatnonzero(waiting)):
            segments, work = _workspace(scores.cells, width, heights[chosen], lengths[chosen])
            pairs[chosen, -1] = segments
            trace(scores.cells, places, gap_factors, closeness, pairs, chosen, work, found, spans, paths)
    return found, spans, paths


def _workspace(cells: Cells, width: type, rows: Array, columns: Array) -> tuple[Array, Workspace]:
    """For pairs of so many rows and columns: each one's segment, and room for any."""
    lanes, seats = simd.lane_count(width), rows.max() + -rows.max() % simd.BYTES
    sizes = (PLANES * -(-rows // lanes) + TAIL) * lanes
    segments = np.maximum(
        TRACE_BYTES // (sizes * np.dtype(width).itemsize), np.sqrt(columns).astype(np.int64)
    )
    segments = np.minimum(segments, columns)
    saved = (columns - 1) // segments
    channels, letters = len(cells.layout), 1 + cells.layout[:, 1].sum() + TILE_BYTES
    stripes = Stripes(
        np.empty(seats, np.int64),
        np.empty(seats, np.int64),
        scratch("profile", letters * seats, cells.values.dtype),
        scratch("openings", seats, width),
        scratch("points", 3 * seats, np.float32).reshape(3, seats),
        np.zeros(columns.max() * (channels + -channels % GROUP), np.int64),
        np.empty((columns.max(), 3), np.float32),
        scratch("sums", 2 * seats, width).reshape(2, seats),
    )
    return segments, Workspace(
        stripes,
        scratch("records", ((segments + 2) * sizes).max(), width),
        scratch("saved records", (saved * sizes).max(), width),
        scratch("ends", 2 * lanes, width),
        np.empty(4, np.int64),
    )
