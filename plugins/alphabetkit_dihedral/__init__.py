"""An alphabet of the backbone's torsions, from the 3Dn paper (doi 10.1101/2025.04.21.649886)."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import alphabetkit as ak
from alphabetkit import fitting, geometry
from alphabetkit.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Dihedral(ak.Alphabet):
    """20 letters for φ and ψ: 18 regions of the Ramachandran plot, undefined angles, and rare ones.

    The model's ``regions`` holds the letter of each cell of the plot, by φ and then ψ, from -π.
    """

    name = "dihedral"
    parallel = True
    shipped = Path(__file__).with_name("dihedral.npz")

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return self.model.settings["letters"]

    def encode(self, chains: ak.Chains) -> Array:
        regions = self.model["regions"]
        return np.append(regions, self.size - 2)[_cells(chains, len(regions))]

    def fit(self, data: ak.TrainingSet, *, seed: int = 0, letters: int = 20, divisions: int = 30) -> ak.Model:
        """``divisions`` is the number of cells along each side of the plot."""
        if not 2 <= divisions <= 90:
            raise ak.InputError(f"divisions: expected 2 to 90, got {divisions}")
        cells, undefined = _cells(data.chains, divisions), divisions**2
        common = np.zeros(undefined, bool)
        for chosen in (cells, *(cells[data.chains.sequence == ord(residue)] for residue in "GP")):
            counts = np.bincount(chosen, minlength=undefined + 1)[:-1]
            common |= counts * undefined > counts.sum()
        kept = np.flatnonzero(common)
        if not 3 <= letters <= len(kept) + 2:
            raise ak.InputError(f"letters: expected 3 to {len(kept) + 2} with these cells, got {letters}")
        states = np.full(undefined + 1, -1)
        states[[*kept, undefined]] = np.arange(len(kept) + 1)
        aligned = states[cells[data.columns]]
        counts = fitting.count_pairs(aligned[(aligned >= 0).all(axis=1)], len(kept) + 1)
        adjacency = np.pad(_share_an_edge(kept, divisions), (0, 1))
        regions = np.full(undefined, letters - 1, np.uint16)
        merged = fitting.merge_letters(counts, letters - 1, adjacency=adjacency, apart=[len(kept)])
        regions[kept] = merged[:-1]
        return ak.Model({"regions": regions.reshape(divisions, divisions)}, {"letters": letters})

    def picture(self, letter: int | None = None) -> "Figure":
        """The letters on the Ramachandran plot, their matrix, and the scores of one (by default the commonest)."""
        from alphabetkit_dihedral.pictures import draw_letters

        return draw_letters(self, letter)


def _cells(chains: ak.Chains, divisions: int) -> Array:
    """Each residue's cell, or the number after the last where an angle is undefined."""
    turns = geometry.torsions(chains) / (2 * np.pi) + 0.5
    phi, psi = np.clip(np.floor(turns * divisions), 0, divisions - 1).T
    return np.nan_to_num(phi * divisions + psi, nan=divisions**2).astype(np.intp)


def _share_an_edge(cells: Array, divisions: int) -> Array:
    """On the torus, where -π meets π."""
    apart = [np.abs(place[:, None] - place) for place in np.divmod(cells, divisions)]
    return np.add(*(np.minimum(steps, divisions - steps) for steps in apart)) == 1


@ak.hookimpl
def register_alphabets() -> list[ak.Alphabet]:
    return [Dihedral()]
