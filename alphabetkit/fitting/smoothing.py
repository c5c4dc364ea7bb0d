"""Pseudocounts for alphabets with more pairs of letters than the data can count.

The odds of a pair are a mixture of estimates from coarse to fine: chance; identity; the odds between groups of
letters that substitute alike, at several sizes of group; and the counts themselves. The mixture's weights are
those that best predict held-out folds, so letters that mean nothing get odds of 1.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from alphabetkit.arrays import Array
from alphabetkit.fitting.clustering import assign_clusters, kmeans

_HELD_OUT_PARTS = 3
_GROUPS = (4, 8, 16, 32, 64, 128, 256, 512)
_DIRECTIONS = 16
_LEAST_CHANCE = 1 / 256  # so that no score is under -16 half-bits
_MOST_TESTED = 100_000


def smoothed_odds(aligned: Array, size: int, groups: Array, seed: int) -> Iterator[Array]:
    """The ``(size, size)`` odds, some rows at a time, of ``(columns, 2)`` letters held out by ``groups``."""
    part, tested = _deal(groups), []
    for held in range(_HELD_OUT_PARTS):
        known, unknown = aligned[part != held], aligned[part == held]
        if len(known) and len(unknown):
            first, second = unknown[:: len(unknown) // _MOST_TESTED + 1].T
            tested.append(_Estimates(known, size, seed).at(first, second))
    estimates = _Estimates(aligned, size, seed)
    weights = _mixture_weights(np.concatenate(tested, axis=1)) if tested else np.eye(len(estimates))[0]
    weights *= 1 - _LEAST_CHANCE
    weights[0] += _LEAST_CHANCE
    for rows in np.array_split(np.arange(size), size // 256 + 1):
        yield estimates.mixed(rows, weights)


def group_letters(aligned: Array, size: int, count: int, seed: int) -> Array:
    """``(size,)``: for each letter, one of up to ``count`` groups of letters that align with the same others."""
    places = _place_letters(_counts(aligned, size), seed)
    return np.unique(_grouped(places, count, seed), return_inverse=True)[1]


def _counts(aligned: Array, size: int) -> sparse.csr_array:
    both = np.concatenate([aligned, aligned[:, ::-1]])
    return sparse.csr_array((np.ones(len(both)), both.T), (size, size))


def _grouped(places: Array, count: int, seed: int) -> Array:
    return assign_clusters(places, kmeans(places, count, seed=seed, iterations=10, threads=1))


class _Estimates:
    """Odds by chance, by identity, by counts and by each size of group, in that order."""

    def __init__(self, aligned: Array, size: int, seed: int) -> None:
        counts = _counts(aligned, size)
        seen = counts.sum(axis=1)
        self.identity = (2 * len(aligned) + size) / (seen + 1)
        self.unseen = seen == 0
        self.counted = _odds(counts)
        places = _place_letters(counts, seed)
        self.grouped = []
        for count in (count for count in _GROUPS if 2 * count <= size):
            group = _grouped(places, count, seed)
            members = sparse.csr_array((np.ones(size), (group, np.arange(size))), (count, size))
            self.grouped.append((group, _odds(members @ counts @ members.T).toarray()))

    def __len__(self) -> int:
        return 3 + len(self.grouped)

    def at(self, first: Array, second: Array) -> Array:
        """``(estimates, pairs)`` odds of these pairs of letters."""
        fitted = [self.counted[first, second], *(odds[g[first], g[second]] for g, odds in self.grouped)]
        known = np.where(self.unseen[first] | self.unseen[second], 1, fitted)
        return np.vstack([np.ones(len(first)), (first == second) * self.identity[first], known])

    def mixed(self, rows: Array, weights: Array) -> Array:
        """``(rows, size)`` odds of the mixture."""
        odds = weights[2] * self.counted[rows].toarray()
        for weight, (group, table) in zip(weights[3:], self.grouped, strict=True):
            odds += (weight * table)[group[rows]].take(group, axis=1)
        odds[self.unseen[rows]] = odds[:, self.unseen] = weights[2:].sum()
        odds[np.arange(len(rows)), rows] += weights[1] * self.identity[rows]
        return odds + weights[0]


def _odds(counts: sparse.csr_array) -> sparse.csr_array:
    scale = sparse.diags_array(np.sqrt(counts.sum()) / np.maximum(counts.sum(axis=1), 1))
    return sparse.csr_array(scale @ counts @ scale)


def _place_letters(counts: sparse.csr_array, seed: int) -> Array:
    """Unit vectors, close for letters that align with the same others: a spectral embedding."""
    seen = counts.sum(axis=1)
    # Without the added mean, the leading directions would each pick out a few rare letters.
    scale = sparse.diags_array(1 / np.sqrt(seen + seen.mean()))
    walk = scale @ counts @ scale
    basis = np.random.default_rng(seed).normal(size=(len(seen), min(_DIRECTIONS, len(seen))))
    for _ in range(20):
        basis = np.linalg.qr(walk @ basis)[0]
    places = walk @ basis
    return places / np.maximum(np.linalg.norm(places, axis=1, keepdims=True), 1e-12)


def _deal(groups: Array) -> Array:
    """Each column's held-out part: groups are dealt round in order of size, to make the parts alike."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return (np.argsort(np.argsort(-sizes, kind="stable")) % _HELD_OUT_PARTS)[group]


def _mixture_weights(odds: Array) -> Array:
    """Expectation-maximisation of the likelihood of held-out pairs, from ``(estimates, pairs)`` odds."""
    odds = odds.astype(np.float32)
    weights = np.full(len(odds), 0.5 / len(odds), np.float32)
    weights[0] += 0.5
    for _ in range(200):
        weights *= np.einsum("ep,p->e", odds, 1 / np.einsum("e,ep->p", weights, odds)) / odds.shape[1]
    return weights.astype(np.float64)
