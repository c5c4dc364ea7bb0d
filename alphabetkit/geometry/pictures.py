"""Neighbourhoods drawn as in the 3Dn paper, and with them the letters of any alphabet.

A disc looks down the residue's z axis, with x to the right. A half-disc looks from the side, with z, which
points to the Cβ, at the top. Rings are shells, drawn evenly spaced.
"""

import string
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from alphabetkit.arrays import Array, batches
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError
from alphabetkit.geometry.binning import bin_neighbours
from alphabetkit.geometry.grid import CLASSES, PAPER_GRID, Grid

MAX_DRAWN = 1024
_MOST_BY_CLASS = 40
_GREY = "#1a1a1a"
_COLOURS = ("#0072b2", "#009e73", "#c8321e", "#d9a400")  # of CLASSES
# In radii of a disc.
_PAIR_WIDTH, _PANEL_HEIGHT, _GUTTER, _HEADER = 3.5, 3.7, 0.8, 2.6


def letter_names(size: int, symbols: str | None = None) -> list[str]:
    """As ``encode`` writes them: the alphabet's symbols, or A-Z then a-z, or numbers if those are too few."""
    symbols = symbols or string.ascii_uppercase + string.ascii_lowercase
    return list(symbols[:size]) if size <= len(symbols) else [str(letter) for letter in range(size)]


def letter_neighbourhoods(chains: Chains, track: Array, size: int, grid: Grid = PAPER_GRID) -> Array:
    """``(parts * size, bins)``: the mean n-hot vector of each letter's residues, in a track of these chains."""
    if len(track) != chains.residues or track.dtype.kind not in "iu" or track.max() >= size:
        raise InputError(f"expected a letter below {size} for each of {chains.residues} residues")
    letters = track.reshape(len(track), -1).astype(np.int64)
    count = letters.shape[1] * size
    letters += np.arange(0, count, size)
    sums = np.zeros(count * grid.size)
    for batch in batches(chains.lengths, 50_000):
        found = bin_neighbours(chains.take(batch), grid)
        for part in letters[chains.offsets[batch.start] : chains.offsets[batch.stop]].T:
            np.add.at(sums, part[found.owners] * grid.size + found.bins, 1.0)
    return sums.reshape(count, -1) / np.maximum(np.bincount(letters.ravel(), minlength=count), 1)[:, None]


def draw_letters(
    chains: Chains, track: Array, size: int, *, symbols: str | None = None, title: str = ""
) -> Figure:
    """Any alphabet's letters, as the mean neighbourhood of their residues. With parts, ``2.F`` is part 2's letter F."""
    parts = track.size // len(track)
    _check_count(parts * size)
    names = letter_names(size, symbols)
    labels = [f"{part}.{name}" if parts > 1 else name for part in range(parts) for name in names]
    return draw_neighbourhoods(letter_neighbourhoods(chains, track, size), labels=labels, title=title)


def draw_neighbourhoods(
    vectors: Array,
    grid: Grid = PAPER_GRID,
    *,
    labels: Sequence[str] | None = None,
    title: str = "",
    by_class: bool | None = None,
) -> Figure:
    """A panel for each of ``(k, bins)`` n-hot, blurry or mean vectors, all on one scale.

    It holds a grey disc and half-disc for all neighbours, their number, and a bar of the classes' shares.

    Args:
        by_class: Add a coloured pair for each class. By default, only for up to 40 vectors.
    """
    if vectors.ndim != 2 or vectors.shape[1] != grid.size:
        raise InputError(f"expected vectors of {grid.size} bins, got the shape {vectors.shape}")
    _check_count(len(vectors))
    by_class = len(vectors) <= _MOST_BY_CLASS if by_class is None else by_class
    cells = vectors.reshape(-1, *grid.shape)
    totals = cells.sum(axis=(2, 3, 4))
    cells = np.concatenate([cells.sum(axis=1, keepdims=True), cells], axis=1)[:, : 5 if by_class else 1]
    means = np.concatenate([cells.mean(axis=axis).reshape(*cells.shape[:2], -1) for axis in (4, 3)], axis=2)
    darkest = float(np.quantile(means[:, 0], 0.995)) or 1.0
    ink = np.array([to_rgb(colour) for colour in (_GREY, *_COLOURS)])[: cells.shape[1], None]
    colours = 1 - np.clip(means / darkest, 0, 1)[..., None] * (1 - ink)

    columns = 1 + (len(vectors) > 4) if by_class else 8 * (1 + (len(vectors) > 256))
    drawn, inches = cells.shape[1] * _PAIR_WIDTH, 0.4 if columns == 1 else 0.25
    rows, places = np.divmod(np.arange(len(vectors)), columns)
    corners = np.column_stack([_GUTTER + places * (drawn + _GUTTER), -_HEADER - rows * _PANEL_HEIGHT])
    width, height = _GUTTER + columns * (drawn + _GUTTER), _HEADER + (rows[-1] + 1) * _PANEL_HEIGHT + 2.2
    figure = Figure((width * inches, height * inches))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(-height, 0))
    axes.set_axis_off()
    centres = corners[:, None] + [(1 + k * _PAIR_WIDTH, -1.85) for k in range(cells.shape[1])]
    wedges = centres[:, :, None, None] + _pair_of_discs(grid.shells, grid.azimuths, grid.polars)
    filled = colours.reshape(-1, 3)
    axes.add_collection(
        PolyCollection(wedges.reshape(len(filled), -1, 2), facecolors=filled, edgecolors=filled, lw=0.2)
    )
    outlines = centres[:, :, None, None] + _pair_of_discs(1, 1, 1, points=40)[:, :40]
    axes.add_collection(
        PolyCollection(outlines.reshape(-1, 40, 2), facecolors="none", edgecolors="0.6", lw=0.4)
    )
    bars = []
    for label, (x, y), classes in zip(labels or letter_names(len(vectors)), corners, totals, strict=True):
        caption = f"{label} ({classes.sum():.0f}{' neighbours' if by_class else ''})"
        axes.text(x, y - 0.65, caption, fontsize=8.5, parse_math=False)
        edges = x + (drawn - 0.3) * np.cumsum([0, *classes]) / max(classes.sum(), 1e-9)
        bars += [[(a, y - 3), (b, y - 3), (b, y - 3.2), (a, y - 3.2)] for a, b in pairwise(edges)]
    axes.add_collection(PolyCollection(bars, facecolors=_COLOURS, lw=0))
    axes.text(_GUTTER, -1, title, fontsize=12, weight="bold", parse_math=False)
    _add_keys(figure, _GUTTER / width, height, darkest)
    return figure


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_DRAWN:
        raise InputError(f"expected 1 to {MAX_DRAWN} neighbourhoods to draw, got {count}")


def _pair_of_discs(shells: int, azimuths: int, polars: int, points: int = 0) -> Array:
    """``(wedges, 2 * points, 2)`` outlines, outer arc first: the disc's by shell and azimuth, then the half-disc's."""
    wedges, points = [], points or 2 + 40 // min(azimuths, 2 * polars)
    for shift, start, sweep, sectors in ((0, 0, 2 * np.pi, azimuths), (1.15, np.pi / 2, -np.pi, polars)):
        for shell, sector in np.ndindex(shells, sectors):
            angles = start + sweep * np.linspace(sector, sector + 1, points) / sectors
            arc = np.column_stack([np.cos(angles), np.sin(angles)]) / shells
            wedges.append(np.concatenate([(shell + 1) * arc, shell * arc[::-1]]) + np.array([shift, 0]))
    return np.array(wedges)


def _add_keys(figure: Figure, left: float, height: float, darkest: float) -> None:
    patches = [Patch(color=colour, label=name) for name, colour in zip(CLASSES, _COLOURS, strict=True)]
    place: dict[str, Any] = {
        "loc": "upper left",
        "bbox_to_anchor": (left, 1 - 1.5 / height),
        "borderaxespad": 0,
        "borderpad": 0,
    }
    figure.legend(handles=patches, ncols=4, frameon=False, fontsize=8.5, **place)
    shades = ScalarMappable(Normalize(0, darkest), LinearSegmentedColormap.from_list("", ["white", _GREY]))
    strip = figure.add_axes((left, 1.5 / height, 0.25, 0.3 / height))
    figure.colorbar(shades, strip, orientation="horizontal").ax.tick_params(labelsize=8)
    figure.text(
        left + 0.27, 1.5 / height, "mean neighbours in a cell; their total is in brackets", fontsize=8.5
    )
