"""The alphabets whose letter is the landmark most similar to a residue's blurry vector."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

import alphabetkit as ak
from alphabetkit import compute, fitting, geometry
from alphabetkit.arrays import Array
from alphabetkit.geometry import PAPER_GRID, Grid
from alphabetkit_3dn.blurring import Blur, fit_blur

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Clustering:
    """The settings of ``fitting.find_landmarks``."""

    sample: int = 20_000
    neighbours: int = 20
    floor: float = 0.0
    algorithm: Literal["leiden", "louvain"] = "leiden"


_CLUSTERING = Clustering()


class ThreeDn(ak.Alphabet):
    """3Dn: 20 letters for where a residue's neighbours lie, and what secondary structure they have."""

    name = "3dn"
    parallel = True
    shipped = Path(__file__).with_name("3dn.npz")
    default_letters = 20

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return len(self.model["landmarks"])

    @cached_property
    def blur(self) -> Blur:
        return Blur(self.model)

    @cached_property
    def landmarks(self) -> Array:
        """``(size, bins)`` blurry vectors, in the order of their number of neighbours."""
        return self.model["landmarks"].astype(np.float32)

    @cached_property
    def _packed_landmarks(self) -> Array:
        return compute.pack_vectors(self.landmarks, self.blur.top)

    def encode(self, chains: ak.Chains) -> Array:
        found = geometry.bin_neighbours(chains, self.blur.grid)
        chunks = self.blur.packed(found.offsets, found.bins)
        return np.concatenate(
            [compute.jaccard(self._packed_landmarks, chunk).argmax(axis=0) for chunk in chunks]
        )

    def fit(
        self,
        data: ak.TrainingSet,
        *,
        seed: int = 0,
        threads: int | None = None,
        letters: int | None = None,
        grid: Grid = PAPER_GRID,
        clustering: Clustering = _CLUSTERING,
    ) -> ak.Model:
        found = geometry.bin_neighbours(data.chains, grid)
        model = fit_blur(found, data, seed)
        vectors = Blur(model).vectors(
            found, fitting.sample_indexes(data.chains.residues, clustering.sample, seed)
        )
        count = self.default_letters if letters is None else letters
        landmarks = fitting.find_landmarks(vectors, count, **asdict(clustering), seed=seed, threads=threads)
        return _with_landmarks(model, landmarks)

    def picture(self) -> "Figure":
        """Each letter's landmark, by class of neighbour if there are few letters."""
        return geometry.draw_neighbourhoods(
            self.landmarks, self.blur.grid, title=f"The letters of {self.name}"
        )

    def blurring_picture(self, chain: ak.Chain, residue: int) -> "Figure":
        """The n-hot vector of the residue at this index, beside its blurry vector."""
        if not 0 <= residue < len(chain):
            raise ak.InputError(f"residue: expected 0 to {len(chain) - 1}, got {residue}")
        found = geometry.bin_neighbours(ak.Chains.of([chain]), self.blur.grid).take(np.array([residue]))
        vectors = np.concatenate([found.n_hot(), self.blur.vectors(found)])
        title = f"Residue {residue} of {chain.name}"
        return geometry.draw_neighbourhoods(vectors, self.blur.grid, labels=["n-hot", "blurry"], title=title)


class LargeThreeDn(ThreeDn):
    """3Dn with 256 letters."""

    name = "3dn-256"
    shipped = Path(__file__).with_name("3dn-256.npz")
    default_letters = 256


class OptimisedThreeDn(ThreeDn):
    """3Dn with its landmarks moved to raise the mutual information of aligned letters."""

    name = "3dn-mi"
    shipped = Path(__file__).with_name("3dn-mi.npz")

    def fit(
        self,
        data: ak.TrainingSet,
        *,
        seed: int = 0,
        threads: int | None = None,
        letters: int | None = None,
        grid: Grid = PAPER_GRID,
        clustering: Clustering = _CLUSTERING,
        steps: int = 500,
    ) -> ak.Model:
        from alphabetkit_3dn.optimising import optimise_landmarks

        if steps < 0:
            raise ak.InputError(f"steps: expected 0 or more, got {steps}")
        start = self.using(
            super().fit(data, seed=seed, threads=threads, letters=letters, grid=grid, clustering=clustering)
        )
        return _with_landmarks(
            start.model, optimise_landmarks(start.landmarks, start.blur, data, steps, seed, threads)
        )


def _with_landmarks(model: ak.Model, landmarks: Array) -> ak.Model:
    ordered = landmarks[np.argsort(landmarks.sum(axis=1), kind="stable")]
    return ak.Model({**model.arrays, "landmarks": ordered.astype(np.float16)}, model.settings)
