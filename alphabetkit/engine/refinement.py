"""Aligning hits again for the best TM-score, as TM-align defines it.

A motion gives an alignment, by ``trace_paths`` on closeness alone, and an alignment gives a motion, by ``superpose``.
The two take turns, from many starts at first and then from the best few.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, batches, offsets_of, runs
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.closeness import Closeness
from alphabetkit.engine.lanes import trace_paths
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.measures import QUERY, TARGET, Measures
from alphabetkit.engine.superposition import tm_scale
from alphabetkit.engine.tables import MatrixScores

_GAIN = 64  # steps of the grid for a pair of residues that coincide
_GAP_OPEN = 0.15  # in such pairs; a longer gap costs no more
_SCALE_STEP = 1.2  # d₀ is rounded to a power of this, so that a query's hits can share vectors
_WINDOW_STEP = 64  # and so are the ends of windows, to a multiple of this
_FRAGMENT, _FRAGMENTS_ALONG = 32, 12
_FROM_HIT, _FROM_FRAGMENTS = (7, 2, 1, 1), (24, 6, 3, 2, 1)  # how many alignments go into each round
_SURE = 0.75  # a TM-score past which no other start does better
_STEPS = 6
_BATCH_RESIDUES = 1 << 15


class _Trials(NamedTuple):
    """Alignments that each stand for one of the ``hits``, with their motions and their unnormalised TM-scores."""

    hits: Array
    alignments: Alignments
    motions: Array
    sums: Array

    def best(self, count: int) -> "_Trials":
        """In order, the best few of each hit. Those that score alike have met, and count once."""
        rows = np.lexsort((-self.sums, self.hits))
        rows = rows[
            (np.diff(self.hits[rows], prepend=-1) > 0) | (np.diff(self.sums[rows], prepend=0) < -0.01)
        ]
        rows = rows[np.arange(len(rows)) - self.hits[rows].searchsorted(self.hits[rows]) < count]
        return _Trials(self.hits[rows], self.alignments.take(rows), self.motions[rows], self.sums[rows])

    def joined(self, other: "_Trials") -> "_Trials":
        return _Trials(
            np.append(self.hits, other.hits),
            Alignments.concatenate([self.alignments, other.alignments]),
            np.concatenate([self.motions, other.motions]),
            np.append(self.sums, other.sums),
        )


def refined(measures: Measures) -> Alignments:
    """The same hits in the same order, each aligned for the best TM-score by the shorter chain.

    A hit keeps its ``scores``, and its place: the new alignment overlaps the old in both chains. Several hits of one
    pair divide the chains among them, so they should come here together.
    """
    alignments, aligned = measures.alignments, np.flatnonzero(measures["aligned"])
    if not len(aligned):
        return alignments
    refinement = _Refinement(Measures(alignments.take(aligned), *measures.databases))
    parts = [
        refinement.of(np.arange(own.start, own.stop)) for own in batches(refinement.shorter, _BATCH_RESIDUES)
    ]
    rows = np.arange(len(alignments))
    rows[aligned] = len(alignments) + np.arange(len(aligned))
    return Alignments.concatenate([alignments, *parts]).take(rows)


class _Refinement:
    def __init__(self, measures: Measures) -> None:
        self.measures, self.given = measures, measures.alignments
        lengths = np.column_stack([measures["query_length"], measures["target_length"]])
        self.shorter = lengths.min(axis=1)
        self.scales = tm_scale(self.shorter)
        self.starts, self.ends = _windows(self.given, lengths)
        self.scores = MatrixScores([(0, np.zeros((1, 1)))], _GAP_OPEN, 0, 1 / _GAIN, other=1)
        self.no_letters = Letters([np.zeros(measures.chains[TARGET].residues, np.uint8)])

    def of(self, hits: Array) -> Alignments:
        best = self._climbed(self._pieces(hits), _FROM_HIT)
        unsure = np.setdiff1d(hits, best.hits[best.sums >= _SURE * self.shorter[best.hits]])
        if len(unsure):
            best = best.joined(self._climbed(self._fragments(unsure), _FROM_FRAGMENTS)).best(1)
        finalists = Alignments.concatenate([self.given.take(hits), self._close_pairs(best)])
        return self._superposed(np.append(hits, best.hits), finalists, depth=3).best(1).alignments

    def _pieces(self, hits: Array) -> _Trials:
        """Each hit's whole alignment, its halves and its quarters."""
        shares = np.array([(0, 4), (0, 2), (2, 4), (0, 1), (1, 2), (2, 3), (3, 4)]) / 4
        first, end = self.given.spans[hits].T[:, :, None, None]
        spans = (first + np.ceil(shares * (end - first))).astype(np.int64).reshape(-1, 2)
        hits = hits.repeat(len(shares))
        return self._superposed(hits, self._alignments(hits, spans, self.given.pairs))

    def _fragments(self, hits: Array) -> _Trials:
        """Gapless stretches from all over each hit's window, for where the hit is out of register."""
        room = self.ends[hits] - self.starts[hits]
        sizes = np.minimum(room.min(axis=1) // 2 + 1, _FRAGMENT)
        grid = np.indices((_FRAGMENTS_ALONG,) * 2).reshape(2, -1).T / (_FRAGMENTS_ALONG - 1)
        firsts = self.starts[hits, None] + grid * (room - sizes[:, None])[:, None]
        pairs = firsts.astype(np.int32).reshape(-1, 1, 2) + np.arange(_FRAGMENT, dtype=np.int32)[:, None]
        hits, places = hits.repeat(len(grid)), np.arange(len(pairs)) * _FRAGMENT
        spans = np.column_stack([places, places + sizes.repeat(len(grid))])
        return self._superposed(hits, self._alignments(hits, spans, pairs.reshape(-1, 2)), steps=2)

    def _climbed(self, trials: _Trials, counts: tuple[int, ...]) -> _Trials:
        for count in counts:
            trials = trials.best(count)
            trials = self._superposed(trials.hits, self._traced(trials))
        firsts, lasts = trials.alignments.bounds
        old_firsts, old_lasts = (ends[trials.hits] for ends in self.given.bounds)
        stays = ((firsts <= old_lasts) & (old_firsts <= lasts)).all(axis=1)
        return trials._replace(sums=trials.sums * stays).best(1)

    def _superposed(
        self, hits: Array, alignments: Alignments, depth: int = 0, steps: int = _STEPS
    ) -> _Trials:
        if not len(rows := np.flatnonzero(np.diff(alignments.spans))) == len(hits):
            hits, alignments = hits[rows], alignments.take(rows)
        measures = Measures(alignments, *self.measures.databases)
        sums, motions = measures.superpose(self.scales[hits], depth, steps)
        return _Trials(hits, alignments, measures.in_place(motions), sums[:, 0])

    def _traced(self, trials: _Trials) -> Alignments:
        """The best alignment inside its hit's window, under each motion."""
        (ours, theirs), hits = self.measures.chains, trials.hits
        starts, lengths = self.starts[hits], self.ends[hits] - self.starts[hits]
        firsts = starts + np.column_stack([self.measures.starts(side)[hits] for side in (QUERY, TARGET)])
        powers = np.rint(np.log(np.maximum(self.scales[hits], 2)) / np.log(_SCALE_STEP))
        keys = np.stack([powers, lengths[:, QUERY], firsts[:, QUERY]])
        order, parts = np.lexsort(keys), []
        for own in (order[run] for run in runs(np.diff(keys[:, order], prepend=-1).any(axis=0).cumsum())):
            ca = ours.ca[firsts[own[0], QUERY] :][: lengths[own[0], QUERY]]
            _, spans, pairs = trace_paths(
                self.scores,
                np.zeros((len(ca), 1), np.uint16),
                self.no_letters,
                firsts[own, TARGET],
                lengths[own, TARGET],
                Closeness(ca, theirs.ca, trials.motions[own], float(_GAIN), _SCALE_STEP ** powers[own[0]], 0),
            )
            parts.append(self._alignments(hits[own], spans, pairs))
        traced = Alignments.concatenate(parts or [Alignments.none()]).take(order.argsort())
        traced.pairs[:] += starts.astype(np.int32).repeat(np.diff(traced.spans)[:, 0], axis=0)
        return traced

    def _close_pairs(self, trials: _Trials) -> Alignments:
        """Without the pairs that TM-align would leave out as too far apart. The paths must lie end to end."""
        alignments, measures = trials.alignments, self.measures
        owners = np.arange(len(alignments)).repeat(np.diff(alignments.spans)[:, 0])
        hits, motions = trials.hits[owners], trials.motions[owners]
        ours, theirs = (
            measures.chains[side].ca[measures.starts(side)[hits] + alignments.pairs[:, side]]
            for side in (QUERY, TARGET)
        )
        moved = np.einsum("kij,kj->ki", motions[:, :, :3], theirs) + motions[:, :, 3]
        is_close = np.linalg.norm(moved - ours, axis=1) <= (1.5 * self.shorter**0.3 + 3.5)[hits]
        return replace(
            alignments, spans=offsets_of(is_close)[alignments.spans], pairs=alignments.pairs[is_close]
        )

    def _alignments(self, hits: Array, spans: Array, pairs: Array) -> Alignments:
        return Alignments(
            self.given.queries[hits], self.given.targets[hits], self.given.scores[hits], spans, pairs
        )


def _windows(alignments: Alignments, lengths: Array) -> tuple[Array, Array]:
    """``(hits, 2)`` starts and ends: the shorter chain's length around each hit, and half the way to another."""
    (firsts, lasts), margins = alignments.bounds, lengths.min(axis=1, keepdims=True)
    starts = np.maximum((firsts - margins) // _WINDOW_STEP * _WINDOW_STEP, 0)
    ends = np.minimum(((lasts + margins) // _WINDOW_STEP + 1) * _WINDOW_STEP, lengths)
    for side in (QUERY, TARGET):
        order = np.lexsort((firsts[:, side], alignments.targets, alignments.queries))
        for ahead in range(1, len(order)):
            a, b = order[:-ahead], order[ahead:]
            same = (alignments.queries[a] == alignments.queries[b]) & (
                alignments.targets[a] == alignments.targets[b]
            )
            if not same.any():
                break
            a, b = (rows[same & (lasts[a, side] < firsts[b, side])] for rows in (a, b))
            middles = (lasts[a, side] + firsts[b, side] + 1) // 2
            ends[a, side], starts[b, side] = (
                np.minimum(ends[a, side], middles),
                np.maximum(starts[b, side], middles),
            )
    return starts, ends
