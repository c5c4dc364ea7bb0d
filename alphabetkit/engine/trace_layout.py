"""Laying out one query for the kernel that finds paths, and scoring it against one residue of a target.

The query is cut into as many stripes as a vector has lanes, and vector k holds the k-th residue of each (Farrar, 2007).
So the residues in one vector are far apart, and hardly depend on each other.
"""

from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.engine.letters import ADDRESS, BYTES, STRIDE, letter_at
from alphabetkit.engine.points import LANES, load_points
from alphabetkit.engine.shuffles import TILE_BYTES, load_widened, transpose_tile
from alphabetkit.engine.tables import MAX_CELL, Cells

GROUP = 4  # channels that are summed in one pass
_FAR = 1e9  # Å


class Closeness(NamedTuple):
    """A cell at distance d scores ``gain / (1 + d²/scale²) − offset`` steps of the grid, rounded.

    Each pair has a ``(3, 4)`` motion of its target, and a scale. With no motions, geometry is not scored.
    """

    query_ca: Array
    target_ca: Array
    motions: Array
    scales: Array
    gain: float
    offset: int


_NO_CA = frozen(np.empty((0, 3), np.float32))
NO_CLOSENESS = Closeness(_NO_CA, _NO_CA, np.empty((0, 3, 4)), np.empty(0), 0.0, 0)


class Stripes(NamedTuple):
    """Scratch for a query. A seat is a place in its vectors, laid end to end."""

    seats: Array  # of each residue
    sources: Array  # where each seat's scores start among the cells
    profile: Array  # a row of zeros, and then for each letter of each channel its score at each seat
    openings: Array  # the cost of a gap that opens after each seat
    points: Array  # (3, seats): Cα
    letters: (
        Array  # for each residue of the target, and its channels in whole groups: their rows of the profile
    )
    moved: Array  # (target residues, 3): Cα
    sums: Array  # (2, seats): the scores against one residue of the target, and zeros


@inlined
def _letter(places: Array, channel: int, residue: int) -> int:
    """With no places, each residue is its own letter."""
    if len(places) == 0:
        return residue
    return letter_at(places[channel, ADDRESS] + residue * places[channel, STRIDE], places[channel, BYTES])


@inlined
def _pitch(stripes: Stripes, length: int) -> int:
    return length + -length % max(simd.lanes(stripes.profile), simd.lanes(stripes.sums))


@compiled
def lay_out_query(
    cells: Cells, places: Array, start: int, length: int, gap_factors: Array, ca: Array, stripes: Stripes
) -> None:
    """Seats past the query's end score less than 0 against anything."""
    seats, sources, profile, openings, points, _, _, sums = stripes
    lanes, pitch, first_letter = simd.lanes(sums), _pitch(stripes, length), 1
    vectors = -(-length // lanes)
    for seat in range(pitch):
        sources[seat], profile[seat], sums[1, seat], openings[seat] = 0, 0, 0, cells.gap_open
        points[0, seat] = points[1, seat] = points[2, seat] = _FAR
    for row in range(length):
        seat = seats[row] = row % vectors * lanes + row // vectors
        if len(gap_factors):
            cost = np.rint(cells.gap_open * np.float64(gap_factors[start + row]))
            openings[seat] = min(max(cost, cells.gap_extend, 1), max(cells.gap_open, MAX_CELL))
        for axis in range(3 if len(ca) else 0):
            points[axis, seat] = ca[start + row, axis]
    for channel in range(len(cells.layout)):
        first_cell, size = cells.layout[channel, 0], cells.layout[channel, 1]
        for row in range(length):
            sources[seats[row]] = first_cell + size * _letter(places, channel, start + row)
        for letter in range(0, size, TILE_BYTES // profile.itemsize):
            for seat in range(0, pitch, simd.lanes(profile)):
                place = (first_letter + letter) * pitch + seat
                transpose_tile(cells.values, sources[seat:], letter, profile, place, pitch)
        first_letter += size


@compiled
def lay_out_target(
    cells: Cells,
    places: Array,
    start: int,
    length: int,
    query_length: int,
    closeness: Closeness,
    pair: int,
    stripes: Stripes,
) -> None:
    letters, moved, ca, motions = stripes.letters, stripes.moved, closeness.target_ca, closeness.motions
    pitch, first_letter, channels = _pitch(stripes, query_length), 1, len(letters) // len(moved)
    for channel in range(len(cells.layout)):
        for column in range(length):
            row = first_letter + _letter(places, channel, start + column)
            letters[np.uint64(column * channels + channel)] = row * pitch
        first_letter += cells.layout[channel, 1]
    for axis in range(3 if len(motions) else 0):
        x, y, z, shift = motions[pair, axis]
        for column in range(length):
            own = np.uint64(start + column)
            moved[column, axis] = x * ca[own, 0] + y * ca[own, 1] + z * ca[own, 2] + shift


@inlined
def add_scores(profile: Array, letters: Array, place: int, sums: Array, so_far: int, seats: int) -> None:
    """Write to the first row of ``sums`` what starts at ``so_far``, plus the group of letters at this flat place."""
    first = np.uint64(place)
    a, b, c, d = (
        letters[first],
        letters[first + np.uint64(1)],
        letters[first + np.uint64(2)],
        letters[first + np.uint64(3)],
    )
    for seat in range(0, seats, simd.lanes(sums)):
        low = simd.wrapping_sum(load_widened(profile, a + seat, sums), load_widened(profile, b + seat, sums))
        high = simd.wrapping_sum(load_widened(profile, c + seat, sums), load_widened(profile, d + seat, sums))
        simd.store(
            sums, seat, simd.wrapping_sum(simd.wrapping_sum(low, high), simd.load(sums, so_far + seat))
        )


@inlined
def score_closeness(
    points: Array, moved: Array, column: int, shape: tuple[Any, Any, Any], sums: Array, seats: int
) -> None:
    """Write it to the first row of ``sums``. The ``shape`` is scale², that times the gain, and the offset."""
    row, (square, top, offset) = np.uint64(column), shape
    x, y = simd.splat(points, moved[row, 0]), simd.splat(points, moved[row, 1])
    z = simd.splat(points, moved[row, 2])
    for seat in range(0, seats, LANES):
        dx, dy, dz = load_points(points, 0, seat)
        dx, dy, dz = dx - x, dy - y, dz - z
        spread = simd.multiply_add(dx, dx, simd.multiply_add(dy, dy, simd.multiply_add(dz, dz, square)))
        simd.store_rounded(sums, seat, top / spread - offset)
