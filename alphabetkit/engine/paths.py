"""What can be counted along an alignment's path."""

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.jit import compiled
from alphabetkit.engine.letters import ADDRESS, BYTES, STRIDE, letter_at

_UNKNOWN = ord("X")  # identical to nothing


@compiled
def path_counts(
    spans: Array,
    pairs: Array,
    query_starts: Array,
    target_starts: Array,
    query_sequence: Array,
    target_sequence: Array,
    counts: Array,
) -> None:
    """Fill each row with: the first positions in query and target, the two spans, the gaps, the identities."""
    for index in range(len(spans)):
        first, end = max(spans[index, 0], 0), spans[index, 1]
        if first == end:
            continue
        i, j, gaps, identities = pairs[first, 0] - 1, pairs[first, 1] - 1, 0, 0
        for k in range(first, end):
            gaps += int(pairs[k, 0] > i + 1) + int(pairs[k, 1] > j + 1)
            i, j = pairs[k, 0], pairs[k, 1]
            letter = query_sequence[query_starts[index] + i]
            identities += (letter == target_sequence[target_starts[index] + j]) & (letter != _UNKNOWN)
        counts[index, 0], counts[index, 1] = pairs[first, 0], pairs[first, 1]
        counts[index, 2], counts[index, 3] = i - pairs[first, 0] + 1, j - pairs[first, 1] + 1
        counts[index, 4], counts[index, 5] = gaps, identities


@compiled
def channel_sums(
    spans: Array,
    pairs: Array,
    query_starts: Array,
    target_starts: Array,
    query_places: Array,
    target_places: Array,
    cells: Array,
    layout: Array,
    sums: Array,
) -> None:
    """Sum each matrix over the aligned pairs into ``sums[0]``, and into ``sums[1]`` the mean of what the two sides'
    letters score against themselves. ``layout[m]`` is the matrix's start in ``cells``, and its size."""
    for index in range(len(spans)):
        for matrix in range(len(layout)):
            start, size, total, own = layout[matrix, 0], layout[matrix, 1], 0, 0
            stride, letter_bytes = query_places[matrix, STRIDE], query_places[matrix, BYTES]
            query = query_places[matrix, ADDRESS] + query_starts[index] * stride
            target = target_places[matrix, ADDRESS] + target_starts[index] * stride
            for k in range(max(spans[index, 0], 0), spans[index, 1]):
                ours = letter_at(query + pairs[k, 0] * stride, letter_bytes)
                theirs = letter_at(target + pairs[k, 1] * stride, letter_bytes)
                total += cells[np.uint64(start + ours * size + theirs)]
                own += (
                    cells[np.uint64(start + ours * (size + 1))]
                    + cells[np.uint64(start + theirs * (size + 1))]
                )
            sums[0, index, matrix], sums[1, index, matrix] = total, own / 2
