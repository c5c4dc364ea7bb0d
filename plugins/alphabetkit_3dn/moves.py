"""Where a neighbour moves to between aligned structures."""

import numpy as np

import alphabetkit as ak
from alphabetkit.arrays import Array, frozen
from alphabetkit.compute import compiled
from alphabetkit.geometry import Neighbourhoods


def count_moves(found: Neighbourhoods, data: ak.TrainingSet) -> Array:
    """``(bins + 1, bins + 1)`` symmetric counts of a neighbour's bin and its partner's. The last bin is outside."""
    outside = found.grid.size
    counts = np.zeros((outside + 1, outside + 1), np.int64)
    partners = np.full(data.chains.residues, -1, np.int32)
    bins_around = np.full(data.chains.residues, outside)
    alignments = frozen(data.offsets, np.int64), frozen(data.columns, np.int64)
    _count_moves(found.offsets, found.rows, found.bins, *alignments, partners, bins_around, counts)
    return counts + counts.T


@compiled
def _count_moves(
    starts: Array,
    rows: Array,
    bins: Array,
    offsets: Array,
    columns: Array,
    partners: Array,
    bins_around: Array,
    counts: Array,
) -> None:
    """``partners`` (all -1) and ``bins_around`` (all outside) are scratch, and are left as they were found."""
    outside = len(counts) - 1
    for pair in range(len(offsets) - 1):
        aligned = columns[offsets[pair] : offsets[pair + 1]]
        for i, other in aligned:
            partners[i], partners[other] = other, i
        for i, other in aligned:
            for entry in range(starts[other], starts[other + 1]):
                bins_around[rows[entry]] = bins[entry]
            for entry in range(starts[i], starts[i + 1]):
                partner = partners[rows[entry]]
                if partner >= 0:
                    counts[bins[entry], bins_around[partner]] += 1
                    bins_around[partner] = outside
            for entry in range(starts[other], starts[other + 1]):  # those left had no counterpart round i
                if partners[rows[entry]] >= 0 and bins_around[rows[entry]] != outside:
                    counts[outside, bins[entry]] += 1
                bins_around[rows[entry]] = outside
        for i, other in aligned:
            partners[i] = partners[other] = -1
