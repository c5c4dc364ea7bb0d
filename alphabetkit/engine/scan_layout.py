"""Laying out scores for the kernels that scan, which hold one target in each lane of a vector.

The kernels move along the targets a strip of four columns at a time. The strip's *profile* holds, for each letter
that a query row can have, the four vectors of its scores against the lanes' letters. It is small enough for the
first-level cache, and is built from the targets' letters as they are stored. Where one instruction can look up a
whole vector of letters, it does; elsewhere, rows of the score table are transposed.
"""

from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.compute.scratch import scratch
from alphabetkit.engine.letters import ADDRESS, BYTES, END, STRIDE, letter_at
from alphabetkit.engine.shuffles import TILE_BYTES, can_permute, load_widened, permuted, transpose_tile

type Strip = tuple[Any, Any, Any, Any]

STRIP = 4
_UNROLLED = 8  # channels; the compiler writes out a loop of a fixed length
SPARE_VECTORS = 8 * TILE_BYTES


class Lookup(NamedTuple):
    """The scores of some query rows against any target, on the method's grid.

    Attributes:
        table: Flat. First a row of very low scores, for lanes past their target's end. Then for each channel
            a row for each target letter, with a column for each query letter.
        by_query: The same scores as a vector for each letter of the profile, with a lane for each target letter.
            Empty if an alphabet has more letters than a vector has lanes.
        channels: ``(channels, 3)``: where its rows start, their width, and its first letter in the profile.
        rows: ``(query rows, channels)`` uint32: where each row's letters start in the profile.
        places: Those of the targets' ``Letters``, a row for each channel.
        gap_open, gap_extend: In steps of the grid.
        stride: How many residues of a target lie from one column to the next.
    """

    table: Array
    by_query: Array
    channels: Array
    rows: Array
    places: Array
    gap_open: int
    gap_extend: int
    stride: int


class Spare(NamedTuple):
    """Scratch for ``fill_profile``."""

    sources: Array
    letters: Array
    needed: Array  # for each vector of ``by_query``, whether any query at hand has that letter


def strip_memory(lookup: Lookup) -> tuple[Spare, Array, Array]:
    """The ``spare``, ``profile`` and ``edge`` that the kernels take."""
    width, lanes = lookup.table.dtype, simd.lane_count(lookup.table.dtype)
    letters = lookup.channels[-1, 1:].sum()
    turned = scratch("letters", SPARE_VECTORS * simd.BYTES, np.uint8)
    return (
        Spare(np.empty(simd.BYTES, np.int64), turned, np.empty(letters, bool)),
        scratch("profile", letters * STRIP * lanes, width),
        scratch("edge", (2 * len(lookup.rows) + STRIP * lookup.stride) * lanes, width),
    )


@compiled
def mark_needed(rows: Array, profile: Array, needed: Array) -> None:
    for letter in range(len(needed)):
        needed[letter] = False
    for row in range(len(rows)):
        for channel in range(rows.shape[1]):
            needed[rows[row, channel] // (STRIP * simd.lanes(profile))] = True


@compiled
def fill_profile(
    lookup: Lookup, starts: Array, lengths: Array, strip: int, spare: Spare, profile: Array
) -> None:
    """Build the profile of the strip that starts at the residue ``strip``, for one block of targets."""
    is_small = can_permute(profile) and len(lookup.by_query) > 0
    if not (is_small and _fill_by_permuting(lookup, starts, lengths, strip, spare, profile)):
        _fill_by_transposing(lookup, starts, lengths, strip, spare.sources, profile)


@inlined
def _fill_by_permuting(
    lookup: Lookup, starts: Array, lengths: Array, strip: int, spare: Spare, profile: Array
) -> bool:
    """The bytes of a few residues of a track are turned into vectors together, and serve each channel that lies in
    them. Returns False, with the profile unfinished, if they are too many or would pass the end of the track."""
    channels, places, lanes = lookup.channels, lookup.places, simd.lanes(profile)
    last = (channels[-1, 2] + channels[-1, 1] - 1) * STRIP * lanes
    simd.store(profile, last, simd.splat(profile, 0))
    for lane in range(len(starts)):
        profile[np.uint64(last + lane)] = max(min(lengths[lane] - strip, STRIP * lookup.stride), 0)
    left, padding = simd.load(profile, last), simd.splat(profile, lookup.table[0])
    has_a, has_b = left > simd.splat(profile, 0), left > simd.splat(profile, lookup.stride)
    has_c, has_d = (
        left > simd.splat(profile, 2 * lookup.stride),
        left > simd.splat(profile, 3 * lookup.stride),
    )
    (sources, turning, needed), by_query, turned, size, end = spare, lookup.by_query, 0, 0, 0
    for channel in range(len(channels)):
        address, stride = places[channel, ADDRESS], places[channel, STRIDE]
        step = stride * lookup.stride
        reach = (STRIP - 1) * step
        if places[channel, END] != end or not turned <= address < turned + size - reach:
            turned, size, end = address, -(-(reach + stride) // TILE_BYTES) * TILE_BYTES, places[channel, END]
            if size > SPARE_VECTORS or not _turn(
                starts, lengths, strip, address, stride, size, end, sources, turning
            ):
                return False
        at, apart = (address - turned) * simd.BYTES, step * simd.BYTES
        a, b = load_widened(turning, at, profile), load_widened(turning, at + apart, profile)
        c, d = load_widened(turning, at + 2 * apart, profile), load_widened(turning, at + 3 * apart, profile)
        for letter in range(channels[channel, 2], channels[channel, 2] + channels[channel, 1]):
            if needed[np.uint64(letter)]:
                scores, place = simd.load(by_query, letter * lanes), letter * STRIP * lanes
                simd.store(profile, place, simd.select(has_a, permuted(scores, a), padding))
                simd.store(profile, place + lanes, simd.select(has_b, permuted(scores, b), padding))
                simd.store(profile, place + 2 * lanes, simd.select(has_c, permuted(scores, c), padding))
                simd.store(profile, place + 3 * lanes, simd.select(has_d, permuted(scores, d), padding))
    return True


@inlined
def _turn(
    starts: Array,
    lengths: Array,
    strip: int,
    address: int,
    stride: int,
    size: int,
    end: int,
    sources: Array,
    letters: Array,
) -> bool:
    """Make vector k of ``letters`` the k-th byte from each lane's residue, unless one is past ``end``."""
    offset, furthest = address - np.int64(letters.ctypes.data), 0
    for lane in range(simd.BYTES):
        sources[lane] = offset
    for lane in range(len(starts)):
        ahead = (starts[lane] + strip) * stride if strip < lengths[lane] else 0
        sources[lane], furthest = offset + ahead, max(furthest, ahead)
    if address + furthest + size > end:
        return False
    for first in range(0, size, TILE_BYTES):
        transpose_tile(letters, sources, first, letters, first * simd.BYTES, simd.BYTES)
    return True


@inlined
def _fill_by_transposing(
    lookup: Lookup, starts: Array, lengths: Array, strip: int, sources: Array, profile: Array
) -> None:
    table, channels, places = lookup.table, lookup.channels, lookup.places
    lanes = simd.lanes(table)
    for channel in range(len(channels)):
        start, width, first_letter = channels[channel, 0], channels[channel, 1], channels[channel, 2]
        address, stride, size = places[channel, ADDRESS], places[channel, STRIDE], places[channel, BYTES]
        for k in range(STRIP):
            column = strip + k * lookup.stride
            for lane in range(len(starts)):
                source = 0
                if column < lengths[lane]:
                    source = start + width * letter_at(address + (starts[lane] + column) * stride, size)
                sources[lane] = source
            for lane in range(len(starts), lanes):
                sources[lane] = 0
            for first in range(0, width, TILE_BYTES // table.itemsize):
                place = ((first_letter + first) * STRIP + k) * lanes
                transpose_tile(table, sources, first, profile, place, STRIP * lanes)


@inlined
def _added(sums: Strip, profile: Array, place: int) -> Strip:
    lanes = simd.lanes(profile)
    return (
        simd.wrapping_sum(sums[0], simd.load(profile, place)),
        simd.wrapping_sum(sums[1], simd.load(profile, place + lanes)),
        simd.wrapping_sum(sums[2], simd.load(profile, place + 2 * lanes)),
        simd.wrapping_sum(sums[3], simd.load(profile, place + 3 * lanes)),
    )


@inlined
def strip_scores(profile: Array, rows: Array, row: int) -> Strip:
    """One query row's scores in the strip's four columns, summed over the channels. No such sum can overflow."""
    zero, own = simd.splat(profile, 0), np.uint64(row)
    sums = _added((zero, zero, zero, zero), profile, rows[own, 0])
    for channel in range(1, _UNROLLED):
        if channel >= rows.shape[1]:
            return sums
        sums = _added(sums, profile, rows[own, channel])
    for channel in range(_UNROLLED, rows.shape[1]):
        sums = _added(sums, profile, rows[own, channel])
    return sums
