"""Scoring pairs by the seeds that they share, for an alphabet with many parts.

A seed is three letters from different parts, at one residue or a few. The queries' seeds and their likeliest
substitutes go into an index, and the targets stream past it, so a database needs no index of its own. A pair scores
the seeds in its best stretch of diagonals.
"""

from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, frozen, offsets_of
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled
from alphabetkit.compute.scratch import scratch
from alphabetkit.engine.letters import ADDRESS, STRIDE, Letters, letter_at

# Each letter of each pattern: its residue, and its part, where part 0 is the one whose scores vary most.
PATTERNS = np.array(
    [
        [(0, 0), (0, 2), (0, 4)],
        [(0, 1), (0, 3), (0, 5)],
        [(0, 0), (1, 1), (2, 3)],
        [(2, 0), (0, 1), (1, 2)],
    ]
)
PARTS, REACH, LETTER_BITS = 6, 2, 5
SUBSTITUTES = 4  # tried for each letter
LEAST, DISCOUNT = 17, 14  # half-bits: what a seed must score, and what is taken off its score
BAND_BITS = 4
MOST_QUERIES = 128
_CODES = 1 << 3 * LETTER_BITS
_LANES = 16
_WAITING = 4096  # entries that are gathered before they are counted

# An entry of the index, and with a target's residue added a hit: a diagonal, then a query, then a weight.
_FIELD_BITS = 7
_FIELD, _DIAGONAL_SHIFT = (1 << _FIELD_BITS) - 1, 2 * _FIELD_BITS


def can_seed(matrices: Array) -> bool:
    """Whether an alphabet's ``(parts, size, size)`` matrices are like those that the constants were chosen for.

    With weaker letters, or with one part, relatives share too few seeds and the sketch keeps many more of them.
    """
    parts, size, _ = matrices.shape
    equal_letters = 3 * matrices.diagonal(axis1=1, axis2=2).mean()
    return bool(parts >= PARTS and size <= 1 << LETTER_BITS and LEAST + 2 <= equal_letters <= LEAST + 8)


class _Index(NamedTuple):
    """The entries of code ``c`` are ``entries[firsts[c]:firsts[c + 1]]``; ``used`` says briefly if it has any."""

    used: Array
    firsts: Array
    entries: Array
    width: int  # queries, rounded up to whole vectors
    longest: int


class Seeds:
    """The seeds of up to MOST_QUERIES queries, whose ``letters`` lie end to end.

    Args:
        matrices: By their column in ``letters``, those of an alphabet that ``can_seed``.
    """

    ceiling = 2**31 - 1

    def __init__(self, matrices: dict[int, Array], letters: Array, row_offsets: Array) -> None:
        parts = np.array(sorted(matrices, key=lambda column: -matrices[column].std(dtype=np.float64)))
        self._places, self._columns = PATTERNS[:, :, 0], parts[PATTERNS[:, :, 1]]
        stacked = np.array([matrices[column] for column in parts])
        choices = np.argsort(-stacked, axis=2, kind="stable")[:, :, :SUBSTITUTES]
        substitutes = frozen(choices), np.take_along_axis(stacked, choices, axis=2).astype(np.float32)
        seeds = *substitutes, frozen(letters[:, parts], np.uint16), frozen(row_offsets)
        counts = np.zeros(len(PATTERNS) * _CODES, np.int64)
        _enter(*seeds, counts, np.empty(0, np.uint32))
        firsts, lengths = offsets_of(counts), np.diff(row_offsets)
        entries = np.zeros(firsts[-1] + _LANES, np.uint32)
        _enter(*seeds, firsts[:-1].copy(), entries)
        self._queries, width = len(lengths), len(lengths) + -len(lengths) % _LANES
        self._index = _Index(
            (counts > 0).view(np.uint8), firsts.astype(np.uint32), entries, width, int(lengths.max())
        )

    def scores(self, targets: Letters, starts: Array, lengths: Array) -> Array:
        """``(queries, targets)`` int32."""
        index, places, longest = self._index, targets.places[self._columns], int(lengths.max())
        places[:, :, ADDRESS] += self._places * places[:, :, STRIDE]
        bands = scratch("bands", (((index.longest + longest) >> BAND_BITS) + 3) * index.width, np.int32)
        bands[:] = 0
        found, hits = np.empty(len(PATTERNS) * longest, np.int64), np.empty(_WAITING + _LANES, np.uint32)
        scores = np.empty((len(starts), index.width), np.int32)
        _score(index, places, np.argsort(starts), starts, lengths, found, hits, bands, scores)
        return scores[:, : self._queries].T


@compiled
def _enter(
    choices: Array, scores: Array, letters: Array, row_offsets: Array, places: Array, entries: Array
) -> None:
    """Put each substitute that scores at least LEAST at its code's place in ``entries``, and move that place on.

    ``choices[part, letter]`` are a letter's substitutes, best first, with their ``scores``. With no room for entries,
    they are only counted.
    """
    count = choices.shape[2]
    for pattern in range(len(PATTERNS)):
        p, q, r = PATTERNS[pattern, 0, 1], PATTERNS[pattern, 1, 1], PATTERNS[pattern, 2, 1]
        for query in range(len(row_offsets) - 1):
            for row in range(row_offsets[query], row_offsets[query + 1] - REACH):
                x, y = letters[row + PATTERNS[pattern, 0, 0], p], letters[row + PATTERNS[pattern, 1, 0], q]
                z = letters[row + PATTERNS[pattern, 2, 0], r]
                entry = (row_offsets[query + 1] - row) << _DIAGONAL_SHIFT | query << _FIELD_BITS
                for i in range(count):
                    for j in range(count):
                        start = pattern * _CODES + (
                            choices[p, x, i] << 2 * LETTER_BITS | choices[q, y, j] << LETTER_BITS
                        )
                        for k in range(count):
                            score = scores[p, x, i] + (scores[q, y, j] + scores[r, z, k])
                            if score < LEAST:
                                break
                            code = np.uint64(start + choices[r, z, k])
                            if len(entries):
                                entries[places[code]] = entry | min(
                                    np.int64(np.rint(score - DISCOUNT)), _FIELD
                                )
                            places[code] += 1


@compiled
def _score(
    index: _Index,
    places: Array,
    order: Array,
    starts: Array,
    lengths: Array,
    found: Array,
    hits: Array,
    bands: Array,
    scores: Array,
) -> None:
    """Lists of entries are short and uneven, so loops over them would be mispredicted. Instead each step fills an
    array with few branches, and the next goes through that. ``bands`` is zero, and is left so."""
    firsts, width, zero = index.firsts, index.width, simd.splat(bands, 0)
    for target in order:
        waiting = 0
        for k in range(_find(index.used, places, starts[target], lengths[target] - REACH, found)):
            code, residue = found[k] >> 32, simd.splat(hits, (found[k] & 0xFFFFFFFF) << _DIAGONAL_SHIFT)
            first, end = np.int64(firsts[np.uint64(code)]), np.int64(firsts[np.uint64(code + 1)])
            while first < end:
                simd.store(hits, waiting, simd.wrapping_sum(simd.load(index.entries, first), residue))
                waiting, first = waiting + np.minimum(end - first, _LANES), first + _LANES
                if waiting >= _WAITING:
                    _count(hits, waiting, bands, width)
                    waiting = 0
        _count(hits, waiting, bands, width)
        for lane in range(0, width, _LANES):
            top = band_before = pair_before = zero
            for band in range(((index.longest + lengths[target]) >> BAND_BITS) + 3):
                own = simd.load(bands, band * width + lane)
                simd.store(bands, band * width + lane, zero)
                pair = simd.wrapping_sum(band_before, own)
                stretch = simd.wrapping_sum(pair_before, pair)  # three bands, the middle one twice
                top, band_before, pair_before = simd.maximum(top, stretch), own, pair
            simd.store(scores, target * width + lane, top)


@compiled
def _find(used: Array, places: Array, start: int, count: int, found: Array) -> int:
    """List a target's seeds that have entries, each as its code above its residue. Returns their number."""
    listed = 0
    for pattern in range(len(places)):
        stride, base = places[pattern, 0, STRIDE], pattern * _CODES
        x, y, z = places[pattern, 0, ADDRESS], places[pattern, 1, ADDRESS], places[pattern, 2, ADDRESS]
        for residue in range(count):
            at = (start + residue) * stride
            code = letter_at(x + at, 1) << LETTER_BITS | letter_at(y + at, 1)
            code = base + (code << LETTER_BITS | letter_at(z + at, 1))
            found[np.uint64(listed)] = code << 32 | residue
            listed += used[np.uint64(code)]
    return listed


@compiled
def _count(hits: Array, count: int, bands: Array, width: int) -> None:
    for k in range(count):
        hit = np.int64(hits[np.uint64(k)])
        band, query = hit >> _DIAGONAL_SHIFT + BAND_BITS, hit >> _FIELD_BITS & _FIELD
        bands[np.uint64(band * width + query)] += hit & _FIELD
