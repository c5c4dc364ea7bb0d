"""Running the kernel for scores alone: its working memory, and redoing in wider lanes whatever overflowed."""

import numpy as np

from alphabetkit.arrays import Array, offsets_of, rows_of, runs
from alphabetkit.compute import simd
from alphabetkit.compute.scratch import scratch
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.recurrence import scan
from alphabetkit.engine.scan_layout import Lookup, strip_memory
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
    queries, again = np.divmod(np.flatnonzero(found == capacity(width)), len(starts))
    if len(again):
        found[queries, again] = paired_scores(
            scores, letters, row_offsets, queries, targets, starts[again], lengths[again], first_width + 1
        )
    return found


def paired_scores(
    scores: MatrixScores,
    letters: Array,
    row_offsets: Array,
    queries: Array,
    targets: Letters,
    starts: Array,
    lengths: Array,
    first_width: int = 0,
) -> Array:
    """The score of each target against its own one of the ``queries``, whose numbers must not fall."""
    found, waiting = np.empty(len(queries), np.int64), np.arange(len(queries))
    for width in scores.widths[first_width:]:
        # Of a large alphabet, a query by itself needs far fewer letters.
        for chosen in (waiting[own] for own in runs(queries[waiting] * scores.is_pruned)):
            distinct, firsts = np.unique(queries[chosen], return_index=True)
            lookup = scores.lookup(letters[rows_of(row_offsets, distinct)], targets.places, width)
            numbers, ends = np.arange(len(distinct)), np.append(firsts[1:], len(chosen))
            blocks = np.column_stack([numbers, numbers + 1, firsts, ends])
            offsets = offsets_of(np.diff(row_offsets)[distinct])
            found[chosen] = _scanned(lookup, offsets, starts[chosen], lengths[chosen], blocks)[0]
        waiting = waiting[found[waiting] == capacity(width)]
    return found


def capped_scores(lookup: Lookup, row_offsets: Array, starts: Array, lengths: Array) -> Array:
    """``(queries, targets)`` in one width, whose ``capacity`` stands for any higher score too."""
    return _scanned(
        lookup, row_offsets, starts, lengths, np.array([[0, len(row_offsets) - 1, 0, len(starts)]])
    )


def _scanned(lookup: Lookup, row_offsets: Array, starts: Array, lengths: Array, blocks: Array) -> Array:
    width, found = lookup.table.dtype, np.empty((blocks[0, 1], len(starts)), np.int64)
    lanes = simd.lane_count(width)
    memory = *strip_memory(lookup), scratch("best", len(found) * lanes, width), np.empty((3, lanes), np.int64)
    scan(lookup, row_offsets, starts, lengths, blocks, *memory, found)
    return found
