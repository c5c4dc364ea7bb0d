"""Figures of alphabets: their matrices, and how the letters of two go together."""

import math
import os
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.special import entr

from alphabetkit.arrays import Array
from alphabetkit.components.catalog import get_alphabet
from alphabetkit.components.interfaces import Alphabet, MatrixScorer, Scorer
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.loading import DatasetSource, load_dataset
from alphabetkit.errors import InputError
from alphabetkit.fitting import mutual_information
from alphabetkit.methods.loading import get_scorer
from alphabetkit.reports.style import WIDTH, label, line_style, panels
from alphabetkit.storage.stored import symbols_of

_MOST_IN_MATRIX, _MOST_IN_COOCCURRENCE, _MOST_TICKS = 256, 64, 32
_MARGIN = -0.012  # where the letters stand, in widths of their panel


def substitution_matrix(scorer: str | os.PathLike[str] | Alphabet | Scorer) -> Figure:
    """An alphabet's matrix, or one for each of its parts. A large alphabet shows its first 256 letters."""
    found = get_scorer(scorer)
    if not isinstance(found, MatrixScorer):
        raise InputError(f"the scorer '{found.name}' has no substitution matrix")
    parts, size, _ = found.matrices.shape
    matrices = found.matrices[:, :_MOST_IN_MATRIX, :_MOST_IN_MATRIX]
    columns = min(parts, 3)
    rows = math.ceil(parts / columns)
    figure = Figure(
        (WIDTH / 2, 4.3) if parts == 1 else (WIDTH, 8.7 / columns * rows + 0.4), layout="constrained"
    )
    limit = float(np.percentile(np.abs(matrices), 99)) or 1
    letters = np.arange(matrices.shape[1])
    for part, matrix in enumerate(matrices):
        axes = figure.add_subplot(rows, columns, part + 1)
        image = axes.imshow(matrix, cmap="RdBu_r", vmin=-limit, vmax=limit, interpolation="nearest")
        _letter_ticks(axes, (found.alphabet, letters), (found.alphabet, letters), 8 if parts == 1 else 6)
        if parts > 1:
            axes.set_title(f"Part {part + 1}", fontsize="medium")
    figure.colorbar(image, ax=figure.axes, label="Score, half-bits", shrink=0.8, extend="both", aspect=25)
    figure.suptitle(
        label(found.name) + (f", the first {len(letters)} of {size:,} letters" if size > len(letters) else "")
    )
    return figure


def letter_usage(alphabet: str | Alphabet, dataset: DatasetSource = None) -> Figure:
    """The share of residues that get each letter, the commonest first, and how many letters are in effect used."""
    found, data = get_alphabet(alphabet), load_dataset(dataset)
    if found.size is None:
        raise InputError(f"the alphabet '{found.name}' has no letters")
    track = data.database.track(found).reshape(-1, found.parts)
    shares = np.array([np.bincount(letters, minlength=found.size) for letters in track.T]) / len(track)
    figure, (axes,) = panels(1, 1, 2.8)
    figure.set_figwidth(WIDTH / 2)
    if found.parts == 1 and found.size <= _MOST_TICKS:
        order, symbols = np.argsort(-shares[0], kind="stable"), symbols_of(found) or ""
        axes.bar(range(found.size), shares[0, order], color=line_style(0)["color"])
        axes.set_xticks(range(found.size), [label(symbols[letter]) for letter in order], fontsize=8)
    else:
        for part, own in enumerate(shares):
            axes.plot(np.arange(found.size) + 1, np.sort(own)[::-1], **line_style(part))
        axes.set_xlabel("Letters, the commonest first" + "; a line for each part" * (found.parts > 1))
    axes.set(ylabel="Share of residues", ylim=(0, None))
    axes.xaxis.grid(False)
    used, effective = np.count_nonzero(shares, axis=1).mean(), np.exp(entr(shares).sum(axis=1)).mean()
    axes.set_title(
        f"{label(found.name)}\n{used:,.0f} of {found.size:,} letters occur; in effect {effective:,.1f}",
        fontsize=10,
    )
    return figure


def cooccurrence(
    first: str | Alphabet,
    second: str | Alphabet,
    dataset: DatasetSource = None,
    *,
    parts: tuple[int, int] = (0, 0),
) -> Figure:
    """How often a residue has each pair of letters: ln(observed / expected), and P(first | second).

    Rows and columns are ordered by average linkage. A large alphabet shows its 64 commonest letters, and
    ``parts`` chooses among a residue's several letters.
    """
    alphabets, data = (get_alphabet(first), get_alphabet(second)), load_dataset(dataset)
    rows, row_of = _common_letters(alphabets[0], data, parts[0])
    columns, column_of = _common_letters(alphabets[1], data, parts[1])
    # The last row and column hold the letters that are not shown, so that the margins are right.
    counts = np.zeros((len(rows) + 1, len(columns) + 1))
    np.add.at(counts, (row_of, column_of), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0))[:-1, :-1] / counts.sum()
    odds = np.log((counts[:-1, :-1] + 0.5) / (expected + 0.5))
    given = counts[:-1, :-1] / counts.sum(axis=0)[:-1]
    down, across = _clustered(odds), _clustered(odds.T)
    names = [
        label(a.name) + (f" part {p + 1}" if a.parts > 1 else "")
        for a, p in zip(alphabets, parts, strict=True)
    ]

    figure = Figure((WIDTH, 4.3), layout="constrained")
    limit = float(np.percentile(np.abs(odds), 98)) or 1
    views: tuple[tuple[Array, str, dict[str, Any]], ...] = (
        (odds, "ln(observed / expected)", {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}),
        (given, "P(row | column)", {"cmap": "cividis", "vmin": 0}),
    )
    for axes, (values, title, colours) in zip(figure.subplots(1, 2), views, strict=True):
        image = axes.imshow(values[np.ix_(down, across)], aspect="auto", interpolation="nearest", **colours)
        _letter_ticks(axes, (alphabets[0], rows[down]), (alphabets[1], columns[across]), 8)
        axes.set(ylabel=names[0], xlabel=names[1])
        figure.colorbar(image, label=title, aspect=25)
    whole = not (counts[-1].any() or counts[:, -1].any())
    detail = (
        f"{mutual_information(counts):.2f} bits of mutual information" if whole else "the commonest letters"
    )
    figure.suptitle(f"{names[0]} and {names[1]}: {detail}")
    return figure


def _common_letters(alphabet: Alphabet, dataset: Dataset, part: int) -> tuple[Array, Array]:
    """The letters to show, and each residue's place among them: one past the end if its letter is not shown."""
    if alphabet.size is None or not 0 <= part < alphabet.parts:
        raise InputError(f"the alphabet '{alphabet.name}' has no letters in part {part}")
    track = dataset.database.track(alphabet).reshape(-1, alphabet.parts)[:, part]
    counts = np.bincount(track)
    shown = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_IN_COOCCURRENCE)]
    places = np.full(len(counts), len(shown))
    places[shown] = np.arange(len(shown))
    return shown, places[track]


def _clustered(rows: Array) -> Array:
    return leaves_list(linkage(rows, "average", optimal_ordering=True)) if len(rows) > 1 else np.zeros(1, int)


def _letter_ticks(
    axes: Axes, down: tuple[Alphabet, Array], across: tuple[Alphabet, Array], size: int
) -> None:
    """As plain text, which is several times as quick as ticks. One hidden tick keeps room for it."""
    for axis, (alphabet, letters) in ((axes.yaxis, down), (axes.xaxis, across)):
        symbols = symbols_of(alphabet)
        places = range(0, len(letters), math.ceil(len(letters) / _MOST_TICKS))
        names = [label(symbols[letters[place]]) if symbols else str(letters[place]) for place in places]
        style: dict[str, Any] = {"fontsize": size, "rotation": 0 if symbols or axis is axes.yaxis else 90}
        axis.set_ticks([len(letters) // 2], [max(names, key=len)], alpha=0, **style)
        if axis is axes.yaxis:
            style |= {"ha": "right", "va": "center", "transform": axes.get_yaxis_transform()}
        else:
            style |= {"ha": "center", "va": "top", "transform": axes.get_xaxis_transform()}
        for place, name in zip(places, names, strict=True):
            x, y = (_MARGIN, place) if axis is axes.yaxis else (place, _MARGIN)
            axes.text(x, y, name, in_layout=False, **style)
    axes.tick_params(length=0)
