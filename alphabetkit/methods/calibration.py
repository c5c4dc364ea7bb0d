"""What a rank key means: its P-value, its E-value, and the chance that the hit is a homolog."""

from dataclasses import dataclass

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.models import Model


@dataclass(frozen=True)
class Calibration:
    """Turns keys into bits, which are −log₂ P.

    A key is first set against its query's baseline, the keys that the query reaches by chance, and for a method with
    a prefilter also against its target's. ``model["bits"]`` is then the value at each of the rising
    ``model["knots"]``, and linear between them. Above the last it keeps rising at ``model["slope"]``; below the first
    it decays towards 0.
    """

    model: Model

    @property
    def uses_baselines(self) -> bool:
        return bool(self.model["baseline_weight"] > 0)

    @property
    def is_for_whole_proteins(self) -> bool:
        """False for one of format 1, which was fitted for single domains and keeps the P-values that it had."""
        return "ceiling" in self.model.arrays

    @property
    def is_by_stretch(self) -> bool:
        """Whether both sides' baselines are those of the aligned stretches. If not, only the whole query's counts."""
        return "landmarks" in self.model.arrays

    def scaled(self, keys: Array) -> Array:
        """Keys that are amounts, like scores, compare as ratios; for the others ``unit`` is 0."""
        unit = self.model["unit"]
        return np.arcsinh(keys / unit) if unit > 0 else keys

    def adjusted(self, keys: Array, baselines: Array, target_baselines: Array | float = 0) -> Array:
        ours = self.scaled(np.clip(baselines, *self.model["baseline_range"]))
        return self.scaled(keys) - self.model["baseline_weight"] * ours - target_baselines

    def bits(self, keys: Array, baselines: Array, target_baselines: Array | float = 0) -> Array:
        values, knots = self.adjusted(keys, baselines, target_baselines), self.model["knots"]
        below = 1 + np.maximum(knots[0] - values, 0) / (knots[-1] - knots[0])
        above = self.model["slope"] * np.maximum(values - knots[-1], 0)
        return np.interp(values, knots, self.model["bits"]) / below + above

    def ceiling(self, contacts: Array, aligned: Array) -> Array:
        """The most bits that shape alone can give an alignment, for the tertiary contacts that it conserves.

        Two stretches that merely cross or run side by side conserve up to about one for each aligned residue.
        """
        least, gain, idle = self.model["ceiling"]
        return least + gain * np.maximum(contacts - idle * aligned, 0)

    def sequence_bits(self, evidence: Array, lengths: Array) -> Array:
        """Bits from the amino acids' evidence, which a query of these lengths had many places to find by chance."""
        return np.maximum(evidence - np.log2(lengths * self.model["length"] * self.model["places"]), 0)

    def evalues(self, bits: Array, entries: int, residues: int) -> Array:
        return np.exp2(-bits) * self.size(entries, residues)

    def size(self, entries: int, residues: int) -> float:
        """Of a database. Each entry is a chance of a false hit, and a long one is several: as many as it holds chains
        of the calibration set's mean length."""
        return max(entries, residues / float(self.model["length"]))

    def probabilities(self, bits: Array) -> Array:
        """The share of such hits that were in the query's superfamily, in the calibration set."""
        intercept, slope = self.model["homology"]
        return 1 / (1 + np.exp(-np.clip(intercept + slope * bits, -50, 50)))
