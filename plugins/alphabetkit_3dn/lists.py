"""Lists of bins as rows of bytes: a 16-bit count for each page of 256 bins, then the places in the pages."""

import numpy as np

from alphabetkit.arrays import Array, frozen, offsets_of
from alphabetkit.compute import compiled
from alphabetkit.geometry import Grid, Neighbourhoods, packed_count


def pack_lists(found: Neighbourhoods) -> Array:
    """``(residues, width)`` uint8, with room for a good quarter more neighbours than a protein can pack."""
    header = _header_bytes(found.grid)
    track = np.zeros(
        (len(found.offsets) - 1, header + packed_count(found.grid.radius) * 5 // 4 + 12), np.uint8
    )
    _pack(found.offsets, found.bins, header, track)
    return track


def unpack_lists(track: Array, grid: Grid) -> tuple[Array, Array]:
    """The offsets of the lists, and their bins."""
    header = _header_bytes(grid)
    counts = track[:, :header].copy().view("<u2").astype(np.int64)
    lengths = counts.sum(axis=1)
    places = track[:, header:][np.arange(track.shape[1] - header) < lengths[:, None]]
    starts = np.tile(np.arange(header // 2, dtype=np.uint16) * 256, len(track))
    return offsets_of(lengths), frozen(np.repeat(starts, counts.ravel()) + places)


def _header_bytes(grid: Grid) -> int:
    return 2 * -(-grid.size // 256)


@compiled
def _pack(offsets: Array, bins: Array, header: int, track: Array) -> None:
    for i in range(len(track)):
        slot = header
        for page in range(header // 2):
            first = slot
            for entry in range(offsets[i], offsets[i + 1]):
                if slot < track.shape[1]:
                    track[i, slot] = bins[entry] & 255
                    slot += bins[entry] >> 8 == page
            track[i, 2 * page], track[i, 2 * page + 1] = (slot - first) & 255, (slot - first) >> 8
        track[i, slot:] = 0
