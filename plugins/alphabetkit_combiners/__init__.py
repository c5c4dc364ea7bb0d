"""The combiners that come with alphabetkit."""

from collections.abc import Sequence

import numpy as np

from alphabetkit import Combiner, WeightedSum, hookimpl
from alphabetkit.arrays import Array


class GeometricMean(Combiner):
    """The weighted geometric mean where every channel is positive, and the channels' losses elsewhere.

    With W the sum of the weights, a cell scores W·∏ s^(w/W) if every s > 0, and Σ w·min(s, 0) if not. So one
    channel's dissent cancels the others' gains, the result is continuous and never falls as a channel rises, and
    channels that agree give their weighted sum.
    """

    name = "geometric-mean"

    def combine(self, scores: Sequence[Array], weights: Sequence[float]) -> Array:
        total = sum(weights)
        logarithm, losses = np.zeros(scores[0].shape, np.float32), np.zeros(scores[0].shape, np.float32)
        agreed = np.ones(scores[0].shape, bool)
        for matrix, weight in zip(scores, weights, strict=True):
            agreed &= matrix > 0
            logarithm += np.float32(weight / total) * np.log(np.maximum(matrix, np.float32(1e-30)))
            losses += np.float32(weight) * np.minimum(matrix, 0)
        return np.float32(total) * np.exp(logarithm) * agreed + losses


@hookimpl
def register_combiners() -> list[Combiner]:
    return [WeightedSum(), GeometricMean()]
