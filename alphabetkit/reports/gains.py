"""Figures of what one method gains over another."""

from itertools import permutations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from alphabetkit.benchmarking.results import Benchmark
from alphabetkit.datasets.groups import LEVELS, fold_labels
from alphabetkit.errors import InputError
from alphabetkit.reports.curves import sensitivity_label
from alphabetkit.reports.style import add_legend, fill_style, label, line_style, panels

_MARKERS = "oD^sv"
_MOST_NAMED_FOLDS = 60


def additions(result: Benchmark) -> list[tuple[str, str, str]]:
    """Each method that has another's channels and one more: its name, the other's, and that channel's."""
    channels = {name: {c.scorer.name for c in method.channels} for name, method in result.methods.items()}
    return [
        (name, baseline, added.pop())
        for baseline, name in permutations(channels, 2)
        if channels[baseline] < channels[name] and len(added := channels[name] - channels[baseline]) == 1
    ]


def paired_gains(result: Benchmark, method: str, baseline: str, metric: str = "superfamily") -> Figure:
    """How far a method is above a baseline: a dot for each query, and a bar for the mean of each fold."""
    gains = result.sensitivity(method, metric) - result.sensitivity(baseline, metric)
    names, folds = np.unique(fold_labels(result.dataset.labels[result.queries]), return_inverse=True)
    sizes = np.bincount(folds)
    means = np.bincount(folds, gains) / sizes
    order = np.argsort(means, kind="stable")
    figure, (axes,) = panels(1, 1, 3.8)
    axes.bar(range(len(names)), means[order], linewidth=0.5, **fill_style(4))
    spread = np.random.default_rng(0).uniform(-0.3, 0.3, len(gains))
    axes.scatter(np.argsort(order)[folds] + spread, gains, 7, "black", alpha=0.5, linewidths=0, zorder=3)
    overall = result.difference(method, baseline, metric)
    axes.axhspan(
        *np.nan_to_num(overall[1:], nan=overall.mean), color="#E69F00", alpha=0.3, linewidth=0, zorder=0
    )
    axes.axhline(overall.mean, color="#E69F00")
    named = order[: len(order) * (len(order) <= _MOST_NAMED_FOLDS)]
    axes.set_xticks(
        range(len(named)), [f"{label(names[k])} ({sizes[k]})" for k in named], rotation=90, fontsize=8
    )
    axes.set(xlabel="Fold (queries)", ylabel=f"Gain in {metric.partition('_')[0]} sensitivity")
    axes.set_title(f"{label(method)} over {label(baseline)}: {overall:+.3f}")
    axes.xaxis.grid(False)
    return figure


def channel_gains(result: Benchmark) -> Figure:
    """A bar for each method's mean sensitivity, and on it a mark for the same channels with one more."""
    if not (added := additions(result)):
        raise InputError(
            "expected a benchmark in which one method adds a channel to another, as 3di+aa does to 3di"
        )
    _, baselines, channels = (list(dict.fromkeys(names)) for names in zip(*added, strict=True))
    styles = {
        channel: {"marker": _MARKERS[k % len(_MARKERS)], "color": line_style(k)["color"], "linestyle": "none"}
        for k, channel in enumerate(channels)
    }
    figure, axes = panels(1, 3, 1.1 + 0.4 * len(baselines), sharey=True)
    for each, level in zip(axes, LEVELS, strict=True):
        means = [result.interval(name, level).mean for name in baselines]
        each.barh(range(len(baselines)), means, 0.6, color="#cccccc")
        for name, baseline, channel in added:
            each.plot(result.interval(name, level).mean, baselines.index(baseline), **styles[channel])
        each.set(title=level.capitalize(), xlim=(0, 1.02))
        each.yaxis.grid(False)
    axes[0].set_yticks(range(len(baselines)), [label(name) for name in baselines])
    axes[0].invert_yaxis()
    axes[1].set_xlabel(sensitivity_label(corrected=False))
    marks = [Line2D([], [], **style) for style in styles.values()]
    add_legend(figure, marks, [f"with {channel}" for channel in channels])
    return figure
