"""Superposing complexes: a hit between two chains gives a motion, and the motion shows which other chains meet.

So an assignment is never searched for among permutations, and equal chains are told apart by where they lie.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from alphabetkit.arrays import Array, batches, offsets_of, rows_of
from alphabetkit.chains import Chains
from alphabetkit.complexes.grouping import joined
from alphabetkit.compute.jit import compiled
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.refinement import Trials, closest_paths, leaders
from alphabetkit.storage.database import Database

_ROUGH, _FINE = 16, 8  # one residue in so many is looked at, to choose among motions and to assign chains
_NEAR = 8.0  # Å from a residue of the target to the query's nearest
_LEAST_OVERLAP = 0.05  # of the shorter chain, for two chains to be assigned
_STARTS = 2  # the most motions that are tried for one target
_RIVAL = 0.9  # the least share of the best one's overlap that another must have
_ROUNDS = 4
_SETTLED = 0.015  # the gain in TM-score under which a round is the last
_BATCH_POINTS = 1 << 17


class Assigner:
    """One complex against some others, whose chains are in runs of ``sizes``."""

    def __init__(self, query: Chains, targets: Chains, sizes: Array) -> None:
        self.query, self.targets, self.firsts = query, targets, offsets_of(sizes)
        self.wholes = joined(query, [len(query)]), joined(targets, sizes)
        self.tree, self.chain_of = KDTree(query.ca), np.arange(len(query)).repeat(query.lengths)

    def best(self, hits: Alignments) -> Trials:
        """From hits between their chains, the best alignment with each target, as positions in the ``wholes``."""
        trials = self._aligned(*self._starts(hits))
        shorter = np.minimum(self.query.residues, self.wholes[1].lengths)
        best = moving = trials.best(1)
        for _ in range(_ROUNDS - 1):
            gains = (moving.sums - moving.alignments.scores) / shorter[moving.groups]
            moving = self._aligned(moving.groups[gains > _SETTLED], moving.motions[gains > _SETTLED])
            best = best.joined(moving).best(1)
        return best

    def _starts(self, hits: Alignments) -> tuple[Array, Array]:
        """The targets and motions of those hits under which most of the complexes overlap."""
        owners = self.firsts.searchsorted(hits.targets, "right") - 1
        motions = Trials.of(owners, Measures(hits, Database(self.query), Database(self.targets)), 1).motions
        rows, ours, theirs, overlaps = self._assigned(owners, motions, _ROUGH)
        totals = np.bincount(rows, overlaps, len(hits)) + 1
        # Hits that lead to the same assignment get the same mark, and only the best of them goes on.
        pairs = (theirs - self.firsts[owners[rows]]) * len(self.query) + ours
        marks = np.column_stack([owners, np.bincount(rows, np.sqrt(pairs + np.pi), len(hits))])
        rows = leaders(np.unique(marks, axis=0, return_inverse=True)[1].ravel(), totals, 1)
        rows = rows[leaders(owners[rows], totals[rows], _STARTS)]
        rows = rows[totals[rows] >= _RIVAL * totals[rows[owners[rows].searchsorted(owners[rows])]]]
        return owners[rows], motions[rows]

    def _aligned(self, owners: Array, motions: Array) -> Trials:
        """Assign chains under each motion, align each pair of them, and superpose all the pairs together."""
        rows, ours, theirs, _ = self._assigned(owners, motions, _FINE)
        entries = np.column_stack([np.zeros(len(rows), np.int64), owners[rows]])
        starts = np.column_stack(
            [self.query.offsets[ours], self.targets.offsets[theirs] - self.wholes[1].offsets[owners[rows]]]
        )
        ends = starts + np.column_stack([self.query.lengths[ours], self.targets.lengths[theirs]])
        paths = closest_paths(self.wholes, entries, starts, ends, motions[rows])
        sums = np.bincount(rows, paths.scores, len(owners))
        counts = np.bincount(rows, np.diff(paths.spans)[:, 0], len(owners))
        offsets, found = offsets_of(counts), np.flatnonzero(counts)
        spans = np.column_stack([offsets[found], offsets[found + 1]])
        alignments = replace(paths, queries=0 * found, targets=owners[found], scores=sums[found], spans=spans)
        return Trials.of(owners[found], Measures(alignments, *self.wholes))

    def _assigned(self, owners: Array, motions: Array, step: int) -> tuple[Array, Array, Array, Array]:
        """For each pair of assigned chains: its motion's row, the two chains, and their overlap in residues.

        They come by row, and then by the query's chain.
        """
        lengths, count = self.targets.lengths, len(self.query)
        samples = offsets_of(-(-lengths // step))
        chains = np.arange(len(lengths)).repeat(np.diff(samples))
        weights = (lengths / np.diff(samples))[chains]
        places = self.targets.offsets[chains] + (np.arange(len(chains)) - samples[chains] + 0.5) * weights
        points, offsets = self.targets.ca[places.astype(np.int64)], samples[self.firsts]
        sizes = np.diff(offsets)[owners]
        codes: list[Array] = [np.empty(0, np.int64)]
        overlaps: list[Array] = [np.empty(0)]
        for own in batches(sizes, _BATCH_POINTS):
            chosen, rows = rows_of(offsets, owners[own]), np.r_[own].repeat(sizes[own])
            moved = np.einsum("kij,kj->ki", motions[rows, :, :3], points[chosen]) + motions[rows, :, 3]
            distances, nearest = self.tree.query(moved, distance_upper_bound=_NEAR)
            near = np.flatnonzero(distances < _NEAR)
            pairs = (rows[near] * count + self.chain_of[nearest[near]]) * len(lengths) + chains[chosen[near]]
            distinct, which = np.unique(pairs, return_inverse=True)
            codes.append(distinct)
            overlaps.append(np.bincount(which, weights[chosen[near]] * (1 - distances[near] / _NEAR)))
        overlap = np.concatenate(overlaps)
        shape = max(len(owners), 1), count, len(lengths)
        rows, ours, theirs = np.unravel_index(np.concatenate(codes), shape)
        kept = overlap >= _LEAST_OVERLAP * np.minimum(self.query.lengths[ours], lengths[theirs])
        taken = np.full(count + len(lengths), -1)  # the query's chains, and then the targets'
        _keep_greedily(np.lexsort((-overlap, rows)), rows.copy(), ours.copy(), theirs + count, taken, kept)
        return rows[kept], ours[kept], theirs[kept], overlap[kept]


@compiled
def _keep_greedily(order: Array, rows: Array, ours: Array, theirs: Array, taken: Array, kept: Array) -> None:
    """In this order, keep a pair unless one of its chains is in another of the same row."""
    for k in order:
        kept[k] &= taken[ours[k]] != rows[k] and taken[theirs[k]] != rows[k]
        if kept[k]:
            taken[ours[k]] = taken[theirs[k]] = rows[k]
