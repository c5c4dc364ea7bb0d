"""The dihedral letters on the Ramachandran plot."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import alphabetkit as ak
from alphabetkit.arrays import Array
from alphabetkit.geometry import letter_names

_EXTENT = (-180, 180, -180, 180)


def draw_letters(alphabet: ak.Alphabet, letter: int | None) -> Figure:
    """The regions, the matrix, and the scores of one letter against each region."""
    regions, matrix = alphabet.model["regions"], alphabet.model["matrix"][0]
    size, names = len(matrix), letter_names(len(matrix))
    letter = int(alphabet.model["background"][0].argmax()) if letter is None else letter
    if not 0 <= letter < size:
        raise ak.InputError(f"letter: expected 0 to {size - 1}, got {letter}")
    figure = Figure((12, 4.1), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    limit = np.abs(matrix).max()
    scale = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
    # Outlines and numbers tell the regions apart; the colours only help the eye.
    painted = np.ma.masked_equal(regions, size - 1) % 20
    left.imshow(painted.T, origin="lower", extent=_EXTENT, cmap="tab20", vmin=-0.5, vmax=19.5, alpha=0.55)
    left.set_title(f"Letters (white: {names[-1]}; undefined: {names[-2]})")
    middle.imshow(matrix, **scale)
    ticks = slice(None, None, 1 + size // 27)
    middle.set(title="Substitution matrix", xticks=range(size)[ticks], yticks=range(size)[ticks])
    middle.set(xticklabels=names[ticks], yticklabels=names[ticks])
    middle.tick_params(labelsize=7)
    image = right.imshow(matrix[letter][regions].T, origin="lower", extent=_EXTENT, **scale)
    right.set_title(f"Scores against the letter {names[letter]}")
    figure.colorbar(image, ax=right, label="half-bits", shrink=0.8)
    for axes in (left, right):
        _outline(axes, regions, names[:-2])
    return figure


def _outline(axes: Axes, regions: Array, names: list[str]) -> None:
    edges = np.linspace(-180, 180, len(regions) + 1)
    phi, psi = np.nonzero(np.diff(regions, axis=0))
    axes.vlines(edges[phi + 1], edges[psi], edges[psi + 1], color="0.25", linewidth=0.6)
    phi, psi = np.nonzero(np.diff(regions, axis=1))
    axes.hlines(edges[psi + 1], edges[phi], edges[phi + 1], color="0.25", linewidth=0.6)
    for letter, name in enumerate(names):
        cells = np.argwhere(regions == letter)
        middle = cells[np.abs(cells[:, None] - cells).sum(axis=(1, 2)).argmin()]
        x, y = np.clip(edges[middle] + 180 / len(regions), -171, 171)
        axes.text(x, y, name, ha="center", va="center", fontsize=8, weight="bold")
    axes.set(xlabel="φ (°)", ylabel="ψ (°)", xticks=range(-180, 181, 90), yticks=range(-180, 181, 90))
