"""What a rank key means: its P-value, its bits, and the chance that the hit is a homolog."""

from dataclasses import dataclass

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.models import Model


@dataclass(frozen=True)
class Calibration:
    """``model["bits"]`` is −log₂ P at each of the rising ``model["keys"]``.

    Between them it is linear. Above the last it keeps rising at ``model["slope"]``; below the first it decays
    towards 0. So it rises strictly with the key, and an E-value never contradicts the order of hits.
    """

    model: Model

    def bits(self, keys: Array) -> Array:
        knots, bits = self.model["keys"], self.model["bits"]
        below = 1 + np.maximum(knots[0] - keys, 0) / (knots[-1] - knots[0])
        return np.interp(keys, knots, bits) / below + self.model["slope"] * np.maximum(keys - knots[-1], 0)

    def pvalues(self, keys: Array) -> Array:
        """The share of pairs from different folds that reach each key."""
        return np.exp2(-self.bits(keys))

    def evalues(self, keys: Array, residues: int) -> Array:
        """P × the database's size, counted in chains of the calibration set's mean length: a long chain is
        several chances of a false hit."""
        return self.pvalues(keys) * (residues / self.model["length"])

    def probabilities(self, keys: Array) -> Array:
        """The share of hits with each key that were in the query's superfamily, in the calibration set."""
        intercept, slope = self.model["homology"]
        return 1 / (1 + np.exp(-np.clip(intercept + slope * self.bits(keys), -50, 50)))
