"""What the figures share. They are made without pyplot, so they need no display and leave no state."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH = 10  # inches
# Okabe and Ito's colours, which stay apart for the colour-blind. Dashes and hatches repeat the distinction.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_DASHES = ("solid", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)))
_HATCHES = ("", "////", "....", "xxxx")
_LONGEST_NAME = 32


def line_style(series: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[series % len(_COLOURS)],
        "linestyle": _DASHES[series % len(_DASHES)],
        "linewidth": 1.8,
    }


def fill_style(series: int) -> dict[str, Any]:
    colour = line_style(series)["color"].replace("#000000", "#888888")
    return {
        "facecolor": colour,
        "edgecolor": "#222222",
        "hatch": _HATCHES[series // len(_COLOURS) % len(_HATCHES)],
    }


def label(name: str) -> str:
    """A user's name as matplotlib must be given it: never read as mathematics, and short enough to fit."""
    half = _LONGEST_NAME // 2
    return (name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}").replace("$", r"\$")


def panels(rows: int, columns: int, height: float, **sharing: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH, height), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.grid(color="#e4e4e4")
        each.set_axisbelow(True)
    return figure, axes


def add_legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str]) -> None:
    """A legend below the panels, for which the figure grows."""
    if not names:
        return
    labels = [label(name) for name in names]
    columns = min(len(labels), 100 // (max(map(len, labels)) + 8))
    figure.set_figheight(figure.get_figheight() + 0.22 * math.ceil(len(labels) / columns))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False, handlelength=2.6)
