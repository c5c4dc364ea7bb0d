"""Aligning hits again for the best TM-score, as TM-align defines it.

A motion gives an alignment, by ``closest_paths``, and an alignment gives a motion, by ``superpose``. The two take
turns, from many starts at first and then from the best few.
"""

from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, batches
from alphabetkit.compute.jit import compiled
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.letters import Encoded, Letters
from alphabetkit.engine.measures import QUERY, TARGET, Measures
from alphabetkit.engine.points import Paired
from alphabetkit.engine.superposition import tm_scale
from alphabetkit.engine.tables import GridScores
from alphabetkit.engine.trace_layout import Closeness
from alphabetkit.engine.tracing import trace_paths

_GAIN = 64  # steps of the grid for a pair of residues that coincide
_GEOMETRY_ALONE = GridScores(1 / _GAIN, gap_open=6, gap_extend=0, largest=_GAIN)
_LEAST_SCALE = 2.0  # Å
_FRAGMENT, _FRAGMENTS_ALONG = 64, 16
_FROM_HIT, _FROM_FRAGMENTS = 4, 27  # starts for a hit
_LATER_ROUNDS = (12, 6, 3, 1)  # how many of its alignments go on
_SURE = 0.7  # a TM-score past which no start from fragments does better
_STEPS = 6
_BATCH_RESIDUES, _SHORTEST = 1 << 15, 128  # a shorter hit counts as so long, since it has as many fragments


class Trials(NamedTuple):
    """Alignments that compete within their ``groups``, with their motions and their unnormalised TM-scores."""

    groups: Array
    alignments: Alignments
    motions: Array
    sums: Array

    @classmethod
    def of(cls, groups: Array, measures: Measures, depth: int = 0, steps: int = _STEPS) -> "Trials":
        """Superposed for the TM-score by the shorter chain."""
        sums, motions = measures.superpose(tm_scale(_shorter(measures)), depth, steps)
        return cls(groups, measures.alignments, measures.in_place(motions), sums[:, 0])

    def take(self, rows: Array) -> "Trials":
        return Trials(self.groups[rows], self.alignments.take(rows), self.motions[rows], self.sums[rows])

    def best(self, count: int) -> "Trials":
        return self.take(leaders(self.groups, self.sums, count))

    def joined(self, other: "Trials") -> "Trials":
        return Trials(
            np.append(self.groups, other.groups),
            Alignments.concatenate([self.alignments, other.alignments]),
            np.concatenate([self.motions, other.motions]),
            np.append(self.sums, other.sums),
        )


def leaders(groups: Array, scores: Array, count: int) -> Array:
    """In order, the rows of each group's best few. Those that score alike count once, and 0 does not count."""
    rows = np.lexsort((-scores, groups))
    is_new = (np.diff(groups[rows], prepend=-1) > 0) | (np.diff(scores[rows], prepend=0) < -0.01)
    rows = rows[is_new & (scores[rows] > 0)]
    return rows[np.arange(len(rows)) - groups[rows].searchsorted(groups[rows]) < count]


def refined(measures: Measures) -> Alignments:
    """The same hits in the same order, each aligned for the best TM-score by the shorter chain.

    A hit keeps its ``scores``, and its place: the new alignment overlaps the old in both chains. Several hits of one
    pair keep out of each other, so they should come here together.
    """
    alignments, aligned = measures.alignments, np.flatnonzero(measures["aligned"])
    refinement = _Refinement(Measures(alignments.take(aligned), *measures.databases))
    sizes = np.maximum(refinement.shorter, _SHORTEST)
    parts = [refinement.of(np.r_[own]) for own in batches(sizes, _BATCH_RESIDUES)]
    rows = np.arange(len(alignments))
    rows[aligned] = len(alignments) + np.arange(len(aligned))
    return replace(Alignments.concatenate([alignments, *parts]).take(rows), scores=alignments.scores)


def closest_paths(
    databases: tuple[Encoded, Encoded], entries: Array, starts: Array, ends: Array, motions: Array
) -> Alignments:
    """Under each motion, the alignment of two stretches that has the best TM-score; unnormalised, that is its score.

    ``entries``, ``starts`` and ``ends`` have a column for each side. The paths lie end to end.
    """
    if not len(entries):
        return Alignments.none()
    ours, theirs = (database.chains for database in databases)
    origins = np.stack([ours.offsets[entries[:, QUERY]], theirs.offsets[entries[:, TARGET]]])
    shorter = np.minimum(ours.lengths[entries[:, QUERY]], theirs.lengths[entries[:, TARGET]])
    firsts, lengths, scales = origins.T + starts, ends - starts, tm_scale(shorter)
    _, spans, pairs = trace_paths(
        _GEOMETRY_ALONE,
        (Letters([]), firsts[:, QUERY], lengths[:, QUERY]),
        (Letters([]), firsts[:, TARGET], lengths[:, TARGET]),
        Closeness(ours.ca, theirs.ca, motions, np.maximum(scales, _LEAST_SCALE), float(_GAIN), 0),
    )
    found = Alignments(entries[:, QUERY], entries[:, TARGET], np.zeros(len(entries)), spans, pairs)
    paired = Paired(ours.ca, theirs.ca, origins[QUERY], origins[TARGET], found.spans, found.pairs)
    _keep_close(paired, np.ascontiguousarray(starts), motions, scales, farthest(shorter), found.scores)
    return replace(found, pairs=pairs[: spans[-1, 1]])


def farthest(lengths: Array) -> Array:
    """The distance in Å past which TM-align leaves a pair out, for the shorter chain's length."""
    return 1.5 * lengths**0.3 + 3.5


@compiled
def _keep_close(
    paired: Paired, starts: Array, motions: Array, scales: Array, limits: Array, sums: Array
) -> None:
    """Add ``starts`` to the paths' positions, drop the pairs past the ``limits``, and score the rest."""
    spans, pairs, kept = paired.spans, paired.pairs, 0
    for k in range(len(spans)):
        first, spans[k, 0] = spans[k, 0], kept
        for row in range(first, spans[k, 1]):
            i, j, squared = pairs[row, 0] + starts[k, 0], pairs[row, 1] + starts[k, 1], 0.0
            for axis in range(3):
                gap = motions[k, axis, 3] - paired.query_ca[paired.query_starts[k] + i, axis]
                for other in range(3):
                    gap += motions[k, axis, other] * paired.target_ca[paired.target_starts[k] + j, other]
                squared += gap * gap
            if squared <= limits[k] ** 2:
                pairs[kept, 0], pairs[kept, 1] = i, j
                sums[k] += 1 / (1 + squared / scales[k] ** 2)
                kept += 1
        spans[k, 1] = kept


class _Refinement:
    def __init__(self, measures: Measures) -> None:
        self.databases, self.given, self.shorter = measures.databases, measures.alignments, _shorter(measures)
        self.entries = np.column_stack(measures.indexes)
        self.starts, self.ends = _windows(
            self.given, np.column_stack([measures["query_length"], measures["target_length"]])
        )

    def of(self, hits: Array) -> Alignments:
        given = Trials.of(hits, Measures(self.given.take(hits), *self.databases), depth=2)
        unsure = hits[given.sums < _SURE * self.shorter[hits]]
        trials = given.joined(self._pieces(unsure).best(_FROM_HIT)).joined(
            self._fragments(unsure).best(_FROM_FRAGMENTS)
        )
        for count in _LATER_ROUNDS:
            trials = self._realigned(trials).best(count)
        return given.joined(self._realigned(trials)).best(1).alignments

    def _pieces(self, hits: Array) -> Trials:
        """The halves and the quarters of each hit's alignment."""
        shares = np.array([(0, 2), (2, 4), (0, 1), (1, 2), (2, 3), (3, 4)]) / 4
        first, end = self.given.spans[hits].T[:, :, None, None]
        spans = (first + shares * (end - first)).astype(np.int64).reshape(-1, 2)
        return self._trials(hits.repeat(len(shares)), spans, self.given.pairs)

    def _fragments(self, hits: Array) -> Trials:
        """Gapless stretches from all over each hit's window, for where the hit is out of register."""
        room = self.ends[hits] - self.starts[hits]
        sizes = np.minimum(room.min(axis=1) // 2 + 1, _FRAGMENT)
        grid = np.indices((_FRAGMENTS_ALONG,) * 2).reshape(2, -1).T / (_FRAGMENTS_ALONG - 1)
        firsts = self.starts[hits, None] + grid * (room - sizes[:, None])[:, None]
        pairs = firsts.astype(np.int32).reshape(-1, 1, 2) + np.arange(_FRAGMENT, dtype=np.int32)[:, None]
        places = np.arange(len(pairs)) * _FRAGMENT
        spans = np.column_stack([places, places + sizes.repeat(len(grid))])
        return self._trials(hits.repeat(len(grid)), spans, pairs.reshape(-1, 2), steps=2)

    def _realigned(self, trials: Trials) -> Trials:
        """Those that stay where their hits are."""
        hits = trials.groups
        found = closest_paths(
            self.databases, self.entries[hits], self.starts[hits], self.ends[hits], trials.motions
        )
        rows = np.flatnonzero(found.scores)
        firsts, lasts = found.pairs[found.spans[rows, 0]], found.pairs[found.spans[rows, 1] - 1]
        old_firsts, old_lasts = (ends[hits[rows]] for ends in self.given.bounds)
        rows = rows[((firsts <= old_lasts) & (old_firsts <= lasts)).all(axis=1)]
        return self._trials(hits[rows], found.spans[rows], found.pairs)

    def _trials(self, hits: Array, spans: Array, pairs: Array, steps: int = _STEPS) -> Trials:
        alignments = Alignments(
            self.given.queries[hits], self.given.targets[hits], self.given.scores[hits], spans, pairs
        )
        return Trials.of(hits, Measures(alignments, *self.databases), steps=steps)


def _shorter(measures: Measures) -> Array:
    return np.minimum(measures["query_length"], measures["target_length"])


def _windows(alignments: Alignments, lengths: Array) -> tuple[Array, Array]:
    """``(hits, 2)`` starts and ends: the shorter chain's length around each hit, but no part of another of its pair."""
    (firsts, lasts), margins = alignments.bounds, lengths.min(axis=1, keepdims=True)
    starts, ends = np.maximum(firsts - margins, 0), np.minimum(lasts + margins + 1, lengths)
    pairs = alignments.queries * (alignments.targets.max(initial=0) + 1) + alignments.targets
    order = pairs.argsort()
    for ahead in range(1, np.unique(pairs, return_counts=True)[1].max(initial=0)):
        same = pairs[order[:-ahead]] == pairs[order[ahead:]]
        for a, b in permutations((order[:-ahead][same], order[ahead:][same])):
            # Only on the side where they are further apart: a repeat's hits share all of the other chain.
            gaps = firsts[b] - lasts[a]
            rows, sides = np.nonzero(
                (gaps > 0) & (gaps >= np.maximum(gaps, firsts[a] - lasts[b]).max(axis=1)[:, None])
            )
            a, b = a[rows], b[rows]
            ends[a, sides] = np.minimum(ends[a, sides], firsts[b, sides])
            starts[b, sides] = np.maximum(starts[b, sides], lasts[a, sides] + 1)
    return starts, ends
