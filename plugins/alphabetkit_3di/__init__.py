"""3Di, the alphabet of Foldseek (van Kempen et al., Nature Biotechnology 42, 2024). See NOTICE for its numbers."""

from pathlib import Path

import numpy as np

import alphabetkit as ak
from alphabetkit import compute
from alphabetkit.arrays import Array

_SYMBOLS = "ACDEFGHIKLMNPQRSTVWY"
_UNDEFINED = _SYMBOLS.index("D")


class ThreeDi(ak.Alphabet):
    """Foldseek's 3Di: 20 letters for how a residue meets its nearest neighbour."""

    name = "3di"
    size = len(_SYMBOLS)
    symbols = _SYMBOLS
    parallel = True
    shipped = Path(__file__).with_name("3di.npz")

    def encode(self, chains: ak.Chains) -> Array:
        from alphabetkit_3di.features import contact_features  # numba is slow to import

        values, defined = contact_features(chains)
        for layer in range(3):
            weights, bias = self.model[f"weights{layer}"], self.model[f"bias{layer}"]
            values = compute.dense_layer(values, weights, bias, relu=layer < 2)
        return np.where(defined, compute.nearest_centre(values, self.model["centroids"]), _UNDEFINED)


@ak.hookimpl
def register_alphabets() -> list[ak.Alphabet]:
    return [ThreeDi()]
