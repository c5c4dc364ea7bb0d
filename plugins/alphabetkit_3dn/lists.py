"""Lists of bins as rows of bytes: the length of the list in each page of 256 bins, then the places in the pages."""

import numpy as np

from alphabetkit.arrays import Array, frozen, offsets_of
from alphabetkit.compute import compiled
from alphabetkit.geometry import Grid, Neighbourhoods, packed_count


def _pages(grid: Grid) -> int:
    return -(-grid.size // 256)


def pack_lists(found: Neighbourhoods) -> Array:
    """``(residues, width)`` uint8, with room for 12 more neighbours than fill the sphere, and a quarter again."""
    pages = _pages(found.grid)
    track = np.zeros(
        (len(found.offsets) - 1, pages + packed_count(found.grid.radius) * 5 // 4 + 12), np.uint8
    )
    _pack(found.offsets, found.bins, pages, track)
    return track


def unpack_lists(track: Array, grid: Grid) -> tuple[Array, Array]:
    """The offsets of the lists, and their bins."""
    pages = _pages(grid)
    counts = track[:, :pages].astype(np.int64)
    lengths = counts.sum(axis=1)
    places = track[:, pages:][np.arange(track.shape[1] - pages) < lengths[:, None]]
    starts = np.tile(np.arange(pages, dtype=np.uint16) * 256, len(track))
    return offsets_of(lengths), frozen(np.repeat(starts, counts.ravel()) + places)


@compiled
def _pack(offsets: Array, bins: Array, pages: int, track: Array) -> None:
    for i in range(len(track)):
        slot = pages
        for page in range(pages):
            for entry in range(offsets[i], offsets[i + 1]):
                if bins[entry] >> 8 == page and slot < track.shape[1] and track[i, page] < 255:
                    track[i, slot] = bins[entry] & 255
                    track[i, page] += 1
                    slot += 1
