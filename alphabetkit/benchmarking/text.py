"""A benchmark's figures as plain tables."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from alphabetkit.benchmarking.intervals import Interval
from alphabetkit.benchmarking.thresholds import ERROR_RATES
from alphabetkit.datasets.groups import LEVELS

if TYPE_CHECKING:
    from alphabetkit.benchmarking.results import Benchmark

Cells = list[list[str]]  # the first row is the header

PUBLISHED = "Sensitivity up to the first false positive, published form, with 95% intervals over folds"
CORRECTED = (
    "Corrected form, in which a perfect ranking scores 1; and superfamily pairs found by errors per query"
)


def tables(result: "Benchmark") -> dict[str, Cells]:
    """The tables that the terminal and the report show, by their captions."""
    rows = result.summary.to_pylist()
    published = [["method", *LEVELS, "seconds"]] + [
        [
            row["method"],
            *(_interval(result.interval(row["method"], level)) for level in LEVELS),
            _number(row["seconds"], ".1f"),
        ]
        for row in rows
    ]
    columns = {level: f"{level}_corrected" for level in LEVELS} | {
        f"EPQ {r:g}": f"epq_{r:g}" for r in ERROR_RATES
    }
    corrected = [["method", *columns]] + [
        [row["method"], *(_number(row[column]) for column in columns.values())] for row in rows
    ]
    shown = {PUBLISHED: published, CORRECTED: corrected}
    if len(rows) > 1:
        best = max(rows, key=lambda row: row["superfamily"])["method"]
        shown[f"Paired differences from {best}, the best by superfamily"] = [["method", *LEVELS]] + [
            [name, *(_interval(result.difference(name, best, level), "+.3f") for level in LEVELS)]
            for name in result.scores
            if name != best
        ]
    return shown


def summary_text(result: "Benchmark") -> str:
    parts = [f"{caption}:\n{aligned(cells)}" for caption, cells in tables(result).items()]
    return "\n\n".join(["\n".join([result.headline, *result.notes]), *parts])


def aligned(cells: Sequence[Sequence[str]]) -> str:
    """Columns of text, the first flush left and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=False)])
        for row in cells
    )


def _number(value: float, spec: str = ".3f") -> str:
    return "-" if math.isnan(value) else format(value, spec)


def _interval(interval: Interval, spec: str = ".3f") -> str:
    return format(interval.mean if math.isnan(interval.low) else interval, spec)
