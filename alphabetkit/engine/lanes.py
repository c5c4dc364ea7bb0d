"""Running the kernel for scores alone: its working memory, and redoing in wider lanes whatever overflowed."""

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.compute import simd
from alphabetkit.compute.scratch import scratch
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.recurrence import scan
from alphabetkit.engine.strips import Lookup, strip_memory
from alphabetkit.engine.tables import MatrixScores, capacity


def scan_scores(
    scores: MatrixScores,
    letters: Array,
    row_offsets: Array,
    targets: Letters,
    starts: Array,
    lengths: Array,
    first_width: int = 0,
) -> Array:
    """``(queries, targets)`` scores in steps. Lanes are fullest when the targets are sorted by length."""
    width = scores.widths[first_width]
    found = capped_scores(scores.lookup(letters, targets.places, width), row_offsets, starts, lengths)
    overflowed = found == capacity(width)
    for query in np.flatnonzero(overflowed.any(axis=1)):
        again, own = np.flatnonzero(overflowed[query]), letters[row_offsets[query] : row_offsets[query + 1]]
        wider = scan_scores(
            scores, own, offsets_of([len(own)]), targets, starts[again], lengths[again], first_width + 1
        )
        found[query, again] = wider[0]
    return found


def capped_scores(lookup: Lookup, row_offsets: Array, starts: Array, lengths: Array) -> Array:
    """The same in one width, whose ``capacity`` stands for any higher score too."""
    width, found = lookup.table.dtype, np.empty((len(row_offsets) - 1, len(starts)), np.int64)
    lanes = simd.lane_count(width)
    memory = *strip_memory(lookup), scratch("best", len(found) * lanes, width), np.empty((3, lanes), np.int64)
    scan(lookup, row_offsets, starts, lengths, *memory, found)
    return found
