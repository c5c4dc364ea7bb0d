"""Which targets survive a screen: for each query, those that score best for their length."""

from collections.abc import Iterator

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.jit import compiled

_SHORTEST_TARGET = 32  # a shorter one always survives: it has too few letters to tell, and costs little


def floors_of(scores: Array, lengths: Array, shares: Array) -> Array:
    """From ``(queries, targets)`` scores of a sample, the floor that each query's share of the targets reach."""
    ratios = np.sort(scores.astype(np.float32) / _chance(lengths))
    return ratios[np.arange(len(ratios)), -np.ceil(shares * ratios.shape[1]).astype(int)]


def survivors(scores: Array, lengths: Array, floors: Array, ceiling: int) -> Iterator[Array]:
    """For each query, the targets that reach its floor, or the ``ceiling`` of what the screen can score."""
    passes, chance = np.empty(scores.shape, bool), _chance(lengths) * (lengths >= _SHORTEST_TARGET)
    _compare(np.ascontiguousarray(scores.T, np.int32), floors, chance, ceiling, passes)
    return map(np.flatnonzero, passes)


def _chance(lengths: Array) -> Array:
    """How the scores of unrelated targets grow with their length. Without it, long ones would crowd out the rest."""
    return np.sqrt(np.sqrt(lengths.astype(np.float32)))  # roots round alike on every processor


@compiled
def _compare(scores: Array, floors: Array, chance: Array, ceiling: int, passes: Array) -> None:
    for target in range(len(chance)):
        for query in range(len(floors)):
            score = scores[target, query]
            passes[query, target] = (np.float32(score) >= floors[query] * chance[target]) | (score >= ceiling)
