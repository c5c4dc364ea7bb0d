"""Lists of bins as rows of one width: for each bin in turn, a 1 bit for each of its neighbours, and then a 0."""

import numpy as np

from alphabetkit.arrays import Array, frozen, offsets_of
from alphabetkit.compute import compiled, simd
from alphabetkit.geometry import Neighbourhoods, most_neighbours


def pack_lists(found: Neighbourhoods) -> Array:
    """``(residues, width)`` uint8, in whole 64-bit words, with room for the longest list that there can be."""
    grid, owners = found.grid, found.owners.astype(np.int64)
    width = 8 * -(-(grid.size + most_neighbours(grid.radius)) // 64)
    bits = np.sort(owners * (8 * width) + found.bins) + np.arange(len(owners)) - found.offsets[owners]
    track = np.zeros((len(found.offsets) - 1, width), np.uint8)
    np.add.at(track.ravel(), bits >> 3, (1 << (bits & 7)).astype(np.uint8))
    return track


def unpack_lists(track: Array) -> tuple[Array, Array]:
    """The ``(residues + 1,)`` offsets of the lists, and their uint16 bins, rising within each."""
    words = frozen(track).view("<u8")
    offsets = offsets_of(np.bitwise_count(words).sum(axis=1))
    bins = np.empty(offsets[-1], np.uint16)
    _read_bins(words, bins)
    return offsets, frozen(bins)


@compiled
def _read_bins(words: Array, bins: Array) -> None:
    entry = 0
    for row in range(len(words)):
        first = entry
        for k in range(words.shape[1]):
            word = words[row, k]
            while word:
                bins[entry] = 64 * k + np.int64(simd.trailing_zeros(word)) - (entry - first)
                word &= word - np.uint64(1)
                entry += 1
