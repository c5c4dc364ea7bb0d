"""Scoring residues by the Jaccard similarity of their blurry vectors, with no letters in between."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import numpy as np

import alphabetkit as ak
from alphabetkit import compute, fitting, geometry
from alphabetkit.arrays import Array
from alphabetkit.geometry import PAPER_GRID, Grid
from alphabetkit_3dn.blurring import Blur, fit_blur


class NeighbourLists(ak.Alphabet):
    """The bins of a residue's neighbours, packed in bytes: what a database keeps in place of blurry vectors."""

    name = "bv-bins"
    parallel = True

    def __init__(self, grid: Grid) -> None:
        self._model = ak.Model(settings={"grid": asdict(grid)}, kind=self.kind, name=self.name)

    def encode(self, chains: ak.Chains) -> Array:
        from alphabetkit_3dn.lists import pack_lists

        return pack_lists(geometry.bin_neighbours(chains, Grid(**self.model.settings["grid"])))


class BlurryVectors(ak.Scorer):
    """The log-odds of the Jaccard similarity of two residues' blurry vectors."""

    name = "bv"
    shipped = Path(__file__).with_name("bv.npz")

    @cached_property
    def alphabet(self) -> NeighbourLists:  # type: ignore[override]
        return NeighbourLists(Grid(**self.model.settings["grid"]))

    @cached_property
    def blur(self) -> Blur:
        return Blur(self.model)

    def prepare(self, track: Array) -> Array:
        from alphabetkit_3dn.lists import unpack_lists

        return np.concatenate(list(self.blur.packed(*unpack_lists(track))))

    def score(self, first: Array, second: Array) -> Array:
        return fitting.look_up(self.model["scores"], compute.jaccard(first, second))

    def fit(
        self,
        data: ak.TrainingSet,
        *,
        seed: int = 0,
        threads: int | None = None,
        grid: Grid = PAPER_GRID,
        pairs: int = 4000,
    ) -> ak.Model:
        found = geometry.bin_neighbours(data.chains, grid)
        model = fit_blur(found, data, seed)
        blur = Blur(model)

        def packed(rows: slice) -> Array:
            return np.concatenate(list(blur.packed(found.offsets[rows.start : rows.stop + 1], found.bins)))

        half_bits = fitting.log_odds_table(
            lambda first, second: compute.jaccard(packed(first), packed(second)),
            data,
            pairs=pairs,
            seed=seed,
            threads=threads,
        )
        # The paper's scores, which its gap costs are tuned for, are in half-nats.
        scores = np.round(half_bits * np.log(2), 1).astype(np.float32)
        return ak.Model({**model.arrays, "scores": scores}, model.settings)
