"""The 3Dn paper's neural alternative to landmarks (doi 10.1101/2025.04.21.649886). Only fitting it needs JAX."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import alphabetkit as ak
from alphabetkit import compute, geometry
from alphabetkit.arrays import Array
from alphabetkit.geometry import PAPER_GRID, Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CHUNK = 256  # residues whose hidden layer is held at a time
_WEIGHT_STEPS = 31  # on each side of 0, for the first layer: a million weights then take 0.6 MB


class VqVae(ak.Alphabet):
    """20 codes of a vector-quantised network that predicts the neighbourhood of the aligned residue."""

    name = "vqvae"
    parallel = True
    shipped = Path(__file__).with_name("vqvae.npz")

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return len(self.model["codes"])

    @cached_property
    def grid(self) -> Grid:
        return Grid(**self.model.settings["grid"])

    @cached_property
    def _first_layer(self) -> "geometry.BinTable":
        return geometry.BinTable(self.model["weights0"].astype(np.int16), self.model["bias0"])

    def encode(self, chains: ak.Chains) -> Array:
        found, points = geometry.bin_neighbours(chains, self.grid), []
        for start in range(0, chains.residues, _CHUNK):
            sums = self._first_layer.sums(found.offsets[start : start + _CHUNK + 1], found.bins)
            hidden = np.maximum(sums[:, : self._first_layer.width], 0)
            points.append(compute.dense_layer(hidden, self.model["weights1"], self.model["bias1"]))
        return compute.nearest_centre(np.concatenate(points), self.model["codes"])

    def fit(
        self,
        data: ak.TrainingSet,
        *,
        seed: int = 0,
        letters: int = 20,
        grid: Grid = PAPER_GRID,
        hidden: int = 1000,
        epochs: int = 6,
        columns: int = 100_000,
        revive: bool = True,
    ) -> ak.Model:
        """Each epoch is a fresh sample of up to ``columns`` aligned columns, in either direction.

        With ``revive``, the codes start among the data, and one that falls out of use is moved back there.
        """
        counts = {"letters": letters, "hidden": hidden, "epochs": epochs, "columns": columns}
        for name, value in counts.items():
            if value < 1:
                raise ak.InputError(f"{name}: expected 1 or more, got {value}")
        from alphabetkit_vqvae.network import fit_encoder

        arrays = fit_encoder(data, grid, letters, hidden, epochs, columns, revive, seed)
        # ReLU commutes with a positive scale, so each hidden unit's step moves into the second layer.
        steps = np.maximum(
            np.abs(arrays["weights0"]).max(axis=0) / _WEIGHT_STEPS, np.abs(arrays["bias0"]) / 2**14
        )
        arrays["weights0"] = np.rint(arrays["weights0"] / steps).astype(np.int8)
        arrays["bias0"] = np.rint(arrays["bias0"] / steps).astype(np.int16)
        arrays["weights1"] = arrays["weights1"] * steps[:, None]
        return ak.Model(arrays, {"grid": asdict(grid)})

    def picture(self) -> "Figure":
        """The mean neighbourhood of each letter's residues in the built-in set."""
        chains = ak.load_dataset().chains[::4]
        return geometry.draw_letters(
            chains, ak.encode_track(self, chains), self.size, title="The letters of vqvae"
        )


@ak.hookimpl
def register_alphabets() -> list[ak.Alphabet]:
    return [VqVae()]
