"""A benchmark's figures as plain tables."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from alphabetkit.benchmarking.disorder import EVALUE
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
ACCURACY = "Aligned residue pairs against those of the references, and the lDDT of the alignments"


def tables(result: "Benchmark") -> dict[str, Cells]:
    """The tables that the terminal and the report show, by their captions."""
    rows = result.summary.to_pylist()
    titles = {row["method"]: row["method"] + " *" * bool(row["fitted_on"]) for row in rows}
    published = [["method", *LEVELS, "seconds"]]
    for row in rows:
        intervals = (_interval(result.interval(row["method"], level)) for level in LEVELS)
        published.append([titles[row["method"]], *intervals, _number(row["seconds"], ".1f")])

    def cells(table: pa.Table, columns: Mapping[str, str]) -> Cells:
        return [["method", *columns]] + [
            [titles[row["method"]], *(_number(row[column]) for column in columns.values())]
            for row in table.to_pylist()
        ]

    columns = {level: f"{level}_corrected" for level in LEVELS}
    columns |= {f"EPQ {rate:g}": f"epq_{rate:g}" for rate in ERROR_RATES}
    shown = {PUBLISHED: published, CORRECTED: cells(result.summary, columns)}
    if len(rows) > 1:
        best = max(rows, key=lambda row: row["superfamily"])["method"]
        shown[f"Paired differences from {best}, the best by superfamily"] = [["method", *LEVELS]] + [
            [title, *(_interval(result.difference(name, best, level), "+.3f") for level in LEVELS)]
            for name, title in titles.items()
            if name != best
        ]
    columns = {name: name.lower() for name in ("references", "precision", "recall", "F1", "lDDT")}
    shown[ACCURACY] = cells(result.accuracy, columns)
    chains = "random coils" if result.disordered is None else f"{len(result.disordered):,} disordered chains"
    columns = {"share of pairs that pass at EPQ 1": "share", f"hits a query at E ≤ {EVALUE}": "hits"}
    shown[f"False hits among {chains}"] = cells(result.disorder, columns)
    return {caption: table for caption, table in shown.items() if len(table) > 1}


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


def _number(value: float | str, spec: str = ".3f") -> str:
    return value if isinstance(value, str) else "-" if math.isnan(value) else format(value, spec)


def _interval(interval: Interval, spec: str = ".3f") -> str:
    return _number(interval.mean, spec) if math.isnan(interval.low) else format(interval, spec)
