"""Figures of how much each method finds."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from alphabetkit.benchmarking.results import Benchmark
from alphabetkit.datasets.groups import LEVELS
from alphabetkit.reports.style import add_legend, fill_style, label, line_style, panels

_UNIT = (-0.02, 1.02)


def sensitivity_bars(result: Benchmark, *, corrected: bool = False) -> Figure:
    """Mean sensitivity up to the first false positive at each level, with its 95% interval."""
    names = list(result.scores)
    figure, axes = panels(1, 3, 1.0 + 0.34 * len(names), sharey=True)
    for each, level in zip(axes, LEVELS, strict=True):
        for row, name in enumerate(names):
            mean, low, high = result.interval(name, _metric(level, corrected))
            each.barh(row, mean, 0.66, linewidth=0.5, **fill_style(row))
            each.plot([low, high], [row, row], color="black", marker="|", linewidth=1)
            each.text(1.03, row, f"{mean:.3f}", va="center", fontsize=9)
        each.set(title=level.capitalize(), xlim=(0, 1.22), xticks=np.linspace(0, 1, 6))
        each.yaxis.grid(False)
    axes[0].set_yticks(range(len(names)), [label(name) for name in names])
    axes[0].invert_yaxis()
    figure.supxlabel(sensitivity_label(corrected), fontsize="medium")
    return figure


def sensitivity_curves(result: Benchmark, *, corrected: bool = False) -> Figure:
    """The share of queries whose sensitivity exceeds each value."""
    figure, axes = panels(1, 3, 3.4, sharey=True)
    table = result.sensitivity_curves
    for each, level in zip(axes, LEVELS, strict=True):
        rows = table.filter(pc.field("metric") == _metric(level, corrected))
        _draw(each, result, rows, "sensitivity", "share")
        each.set(title=level.capitalize(), xlim=_UNIT, ylim=_UNIT, xlabel=sensitivity_label(corrected))
    axes[0].set_ylabel("Share of queries above it")
    return _with_legend(figure, result, table)


def precision_recall(result: Benchmark) -> Figure:
    """Precision against recall, averaged over queries, as one threshold moves."""
    figure, axes = panels(1, 3, 3.4, sharey=True)
    table = result.precision_recall
    for each, level in zip(axes, LEVELS, strict=True):
        _draw(each, result, table.filter(pc.field("level") == level), "recall", "precision")
        each.set(title=level.capitalize(), xlim=_UNIT, ylim=_UNIT, xlabel="Recall")
    axes[0].set_ylabel("Precision")
    return _with_legend(figure, result, table)


def errors_per_query(result: Benchmark) -> Figure:
    """The share of same-superfamily pairs found, against false hits per query, under one threshold."""
    figure, (axes,) = panels(1, 1, 3.6)
    _draw(axes, result, result.errors_per_query, "errors", "sensitivity")
    axes.set(xscale="log", xlim=(0.01, 10), ylim=_UNIT)
    axes.set_xticks([0.01, 0.1, 1, 10], ["0.01", "0.1", "1", "10"])
    axes.set(xlabel="Hits from other folds, per query", ylabel="Share of superfamily pairs found")
    return _with_legend(figure, result, result.errors_per_query)


def sensitivity_label(corrected: bool) -> str:
    return f"Sensitivity, {'corrected' if corrected else 'published'} form"


def _metric(level: str, corrected: bool) -> str:
    return f"{level}_corrected" if corrected else level


def _draw(axes: Axes, result: Benchmark, table: pa.Table, x: str, y: str) -> None:
    for series, name in enumerate(result.scores):
        rows = table.filter(pc.field("method") == name)
        axes.plot(rows[x].to_numpy(), rows[y].to_numpy(), **line_style(series))


def _with_legend(figure: Figure, result: Benchmark, table: pa.Table) -> Figure:
    drawn = set(table["method"].to_pylist())
    lines = {name: Line2D([], [], **line_style(k)) for k, name in enumerate(result.scores) if name in drawn}
    add_legend(figure, list(lines.values()), list(lines))
    return figure
