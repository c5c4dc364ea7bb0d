"""3Dx, the successor to 3Dn: several small neighbourhood alphabets that together keep what one clustering loses."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import alphabetkit as ak
from alphabetkit import compute, geometry
from alphabetkit.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ThreeDx(ak.Alphabet):
    """Six 32-letter alphabets of a residue's neighbourhood and backbone, fitted to find remote homologs."""

    name = "3dx"
    shipped = Path(__file__).with_name("3dx.npz")
    parallel = True
    min_tm = 0.5
    homologs_only = True
    default_parts = 6

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return int(self.model["centres"].shape[1])

    @cached_property
    def parts(self) -> int:  # type: ignore[override]
        return len(self.model["centres"])

    def encode(self, chains: ak.Chains) -> Array:
        from alphabetkit_3dx.features import embed, residue_features

        features = residue_features(chains, self.model["probes"], self.model.settings["radius"])
        letters = compute.nearest_centre(embed(self.model.arrays, features), self.model["centres"])
        return letters if self.parts > 1 else letters[:, 0]

    def fit(
        self,
        data: ak.TrainingSet,
        *,
        seed: int = 0,
        threads: int | None = None,
        parts: int = 0,
        letters: int = 32,
        radius: float = 15.0,
        steps: int = 4000,
        sharpen: bool = True,
    ) -> ak.Model:
        """Needs the ``neural`` extra. ``parts`` is by default the shipped model's number."""
        from alphabetkit_3dx.fitting import fit_letters

        model = fit_letters(data, parts or self.default_parts, letters, radius, steps, seed, threads)
        if not sharpen:
            return model
        scorer = ak.MatrixScorer(self.using(model), model["matrix"])
        matrix = ak.sharpen_matrices(
            scorer, data, weight=0.2, gap_open=5, gap_extend=0.3, seed=seed, threads=threads
        )
        return ak.Model({**model.arrays, "matrix": matrix}, model.settings)

    def picture(self) -> "Figure":
        """Each letter as the mean neighbourhood of its residues in the built-in set."""
        chains = ak.load_dataset().chains
        return geometry.draw_letters(
            chains, ak.encode_track(self, chains), self.size, title=f"The letters of {self.name}"
        )


class FineThreeDx(ThreeDx):
    """3Dx in twelve alphabets: more sensitive, at half the speed."""

    name = "3dx-fine"
    shipped = Path(__file__).with_name("3dx-fine.npz")
    default_parts = 12


@ak.hookimpl
def register_alphabets() -> list[ak.Alphabet]:
    return [ThreeDx(), FineThreeDx()]
