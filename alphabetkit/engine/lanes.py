"""Running the kernel for scores alone: its working memory, and redoing whatever overflowed."""

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute import simd
from alphabetkit.compute.scratch import scratch
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.recurrence import scan
from alphabetkit.engine.strips import strip_memory
from alphabetkit.engine.tables import MatrixScores, capacity
from alphabetkit.engine.tracing import trace_paths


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
        *strip_memory(lookup, len(letters)),
        best,
        np.empty((3, lanes), np.int64),
        found,
    )
    queries, again = np.nonzero(found == capacity(width))
    if len(again):
        ours = Letters([letters]), row_offsets[queries], np.diff(row_offsets)[queries]
        found[queries, again] = trace_paths(
            scores, ours, (targets, starts[again], lengths[again]), scores_only=True
        )[0]
    return found
