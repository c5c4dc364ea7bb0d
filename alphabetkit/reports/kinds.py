"""Figures by kind of protein."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from alphabetkit.arrays import Array
from alphabetkit.benchmarking.results import Benchmark
from alphabetkit.datasets.groups import LEVELS
from alphabetkit.reports.curves import sensitivity_label
from alphabetkit.reports.style import add_legend, fill_style, label, panels

_RATIO_EDGES = (0.6, 0.7, 0.8, 0.9)
_RATIO_NAMES = np.array(["< 0.6", "0.6–0.7", "0.7–0.8", "0.8–0.9", "0.9–1"])
_MOST_KINDS = 8


def sensitivity_by_class(result: Benchmark) -> Figure:
    """Box plots of each query's sensitivity, by its class."""
    figure, axes = panels(3, 1, 6.4, sharex=True)
    table = result.per_query
    classes = np.array(table["class"])
    for each, level in zip(axes, LEVELS, strict=True):
        _boxes(each, result, table, level, classes, _commonest(classes))
        each.set_ylabel(level.capitalize())
    figure.supylabel(sensitivity_label(corrected=False), fontsize="medium")
    axes[-1].set_xlabel("Class (queries)")
    return _with_legend(figure, result, table)


def lddt_by_class(result: Benchmark) -> Figure:
    """Box plots of the lDDT of each method's alignment of the reference pairs, by their class."""
    classes = np.array(result.pairs["class"])
    return _pair_boxes(result, classes, _commonest(classes), "Class (pairs)")


def lddt_by_length_ratio(result: Benchmark) -> Figure:
    """Box plots of the pairs' lDDT, by the length of a pair's shorter chain over that of the longer."""
    ranges = _RATIO_NAMES[np.digitize(result.pairs["length_ratio"].to_numpy(), _RATIO_EDGES)]
    present = _RATIO_NAMES[np.isin(_RATIO_NAMES, ranges)].tolist()
    return _pair_boxes(result, ranges, present, "Shorter length over longer (pairs)")


def _commonest(kinds: Array) -> list[str]:
    return sorted(kind for kind, _ in Counter(kinds.tolist()).most_common(_MOST_KINDS))


def _pair_boxes(result: Benchmark, kinds: Array, shown: Sequence[str], title: str) -> Figure:
    figure, (axes,) = panels(1, 1, 3.4)
    _boxes(axes, result, result.pairs, "lddt", kinds, shown)
    axes.set(xlabel=title, ylabel="lDDT of the alignment")
    return _with_legend(figure, result, result.pairs)


def _series(result: Benchmark, table: pa.Table) -> dict[str, int]:
    """The table's methods, each with the number that gives it one colour in all figures."""
    names = list(result.scores)
    return {
        name: names.index(name) if name in names else len(names)
        for name in table["method"].unique().to_pylist()
    }


def _boxes(
    axes: Axes, result: Benchmark, table: pa.Table, column: str, kinds: Array, shown: Sequence[str]
) -> None:
    methods, values, series = np.array(table["method"]), table[column].to_numpy(), _series(result, table)
    width = 0.8 / len(series)
    for place, (name, number) in enumerate(series.items()):
        groups = [values[(methods == name) & (kinds == kind)] for kind in shown]
        axes.boxplot(
            groups,
            positions=np.arange(len(shown)) - 0.4 + (place + 0.5) * width,
            widths=0.8 * width,
            whis=(5, 95),
            patch_artist=True,
            manage_ticks=False,
            showfliers=False,
            showcaps=False,
            showmeans=True,
            boxprops=fill_style(number) | {"linewidth": 0.6},
            whiskerprops={"linewidth": 0.8},
            medianprops={"color": "black", "linewidth": 1.4},
            meanprops={
                "marker": "o",
                "markersize": 5,
                "markerfacecolor": fill_style(number)["facecolor"],
                "markeredgecolor": "black",
            },
        )
    ticks = [f"{label(kind)} ({len(group):,})" for kind, group in zip(shown, groups, strict=True)]
    axes.set_xticks(range(len(shown)), ticks)
    axes.set(xlim=(-0.5, len(shown) - 0.5), ylim=(-0.04, 1.04))
    axes.xaxis.grid(False)


def _with_legend(figure: Figure, result: Benchmark, table: pa.Table) -> Figure:
    series = _series(result, table)
    add_legend(figure, [Patch(**fill_style(number)) for number in series.values()], list(series))
    return figure
