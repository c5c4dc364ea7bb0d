"""What ``benchmark`` returns: its figures, as Arrow tables."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array
from alphabetkit.atomic import replacing
from alphabetkit.benchmarking.intervals import Interval, fold_interval, mean_over_folds, paired_interval
from alphabetkit.benchmarking.pairs import pair_quality
from alphabetkit.benchmarking.scores import CURVE_RATES, Scores
from alphabetkit.benchmarking.sensitivity import sensitivities
from alphabetkit.benchmarking.text import summary_text
from alphabetkit.benchmarking.thresholds import ERROR_RATES
from alphabetkit.datasets.groups import LEVELS
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.errors import InputError, suggest
from alphabetkit.methods.method import Method

METRICS = (*LEVELS, *(f"{level}_corrected" for level in LEVELS))
TABLES = ("summary", "per_query", "differences", "sensitivity_curves", "precision_recall", "errors_per_query")


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark:
    """Methods and other tools, scored on the same queries. ``print`` gives a table of them.

    Attributes:
        searched: The chains that were searched, as indexes into the dataset.
        scores: For each row, by its name.
        methods: Those rows that are our own methods.
        notes: What a reader of the figures has to know.
    """

    dataset: Dataset
    split: str
    searched: Array
    scores: Mapping[str, Scores]
    methods: Mapping[str, Method] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    threads: int | None = None

    @cached_property
    def queries(self) -> Array:
        """The indexes of those searched chains that count for sensitivity."""
        return self.searched[self.dataset.groups.is_query[self.searched]]

    @cached_property
    def folds(self) -> Array:
        """``(queries,)`` integers: the fold of each."""
        return self.dataset.folds[self.queries]

    def sensitivity(self, method: str, metric: str = "superfamily") -> Array:
        """``(queries,)`` shares from 0 to 1. The metric is ``family``, ``superfamily`` or ``fold``, or one of
        those and ``_corrected``."""
        for name, valid in ((method, self.scores), (metric, METRICS)):
            if name not in valid:
                raise InputError(f"the benchmark has no '{name}'. {suggest(name, valid)}")
        level, _, corrected = metric.partition("_")
        found, groups = self.scores[method].found, self.dataset.groups
        return sensitivities(found, groups, self.queries, corrected=bool(corrected))[:, LEVELS.index(level)]

    def interval(self, method: str, metric: str = "superfamily") -> Interval:
        """The mean of ``sensitivity``, with its 95% interval over folds."""
        return fold_interval(self.sensitivity(method, metric), self.folds)

    def difference(self, method: str, baseline: str, metric: str = "superfamily") -> Interval:
        """How far one method is above another, query by query."""
        return paired_interval(
            self.sensitivity(method, metric), self.sensitivity(baseline, metric), self.folds
        )

    @cached_property
    def summary(self) -> pa.Table:
        """A row for each method: each metric with ``_low``, ``_high`` and ``_fold_mean``; ``epq_0.1``,
        ``epq_1``, ``epq_10``; ``seconds``."""
        rows = []
        for name, scores in self.scores.items():
            row: dict[str, object] = {"method": name, "queries": len(self.queries)}
            for metric in METRICS:
                row[metric], row[f"{metric}_low"], row[f"{metric}_high"] = self.interval(name, metric)
                row[f"{metric}_fold_mean"] = mean_over_folds(self.sensitivity(name, metric), self.folds)
            for rate in ERROR_RATES:
                at = np.searchsorted(CURVE_RATES, rate)
                row[f"epq_{rate:g}"] = np.nan if scores.by_errors is None else scores.by_errors[at]
            rows.append(row | {"seconds": scores.seconds if name in self.methods else np.nan})
        return pa.Table.from_pylist(rows)

    @cached_property
    def per_query(self) -> pa.Table:
        """``method``, ``query``, ``label``, ``class``, ``length`` and each metric."""
        dataset, queries = self.dataset, self.queries
        about = {
            "query": [dataset.chains.names[query] for query in queries],
            "label": dataset.labels[queries],
            "class": dataset.classes[queries],
            "length": dataset.chains.lengths[queries],
        }
        return pa.concat_tables(
            _rows({"method": name}, about | {metric: self.sensitivity(name, metric) for metric in METRICS})
            for name in self.scores
        )

    @cached_property
    def differences(self) -> pa.Table:
        """``method``, ``baseline``, ``metric``, ``difference``, ``low``, ``high``: each against those before it."""
        schema = dict.fromkeys(("method", "baseline", "metric"), pa.string())
        schema |= dict.fromkeys(("difference", "low", "high"), pa.float64())
        rows = [
            dict(
                zip(
                    schema,
                    (method, baseline, metric, *self.difference(method, baseline, metric)),
                    strict=True,
                )
            )
            for baseline, method in combinations(self.scores, 2)
            for metric in METRICS
        ]
        return pa.Table.from_pylist(rows, pa.schema(schema))

    @cached_property
    def sensitivity_curves(self) -> pa.Table:
        """``method``, ``metric``, ``sensitivity``, and the ``share`` of queries that exceed it."""
        steps = np.arange(101) / 100
        return pa.concat_tables(
            _rows(
                {"method": name, "metric": metric},
                {
                    "sensitivity": steps,
                    "share": (self.sensitivity(name, metric) > steps[:, None]).mean(axis=1),
                },
            )
            for name in self.scores
            for metric in METRICS
        )

    @cached_property
    def precision_recall(self) -> pa.Table:
        """``method``, ``level``, ``recall``, ``precision``."""
        nothing = [(np.empty(0), np.empty(0))] * len(LEVELS)
        return pa.concat_tables(
            _rows({"method": name, "level": level}, {"recall": recall, "precision": precision})
            for name, scores in self.scores.items()
            for level, (recall, precision) in zip(LEVELS, scores.precision_recall or nothing, strict=True)
        )

    @cached_property
    def errors_per_query(self) -> pa.Table:
        """``method``, ``errors`` per query, and the ``sensitivity`` to pairs of one superfamily."""
        curves = {
            name: np.empty(0) if s.by_errors is None else s.by_errors for name, s in self.scores.items()
        }
        return pa.concat_tables(
            _rows({"method": name}, {"errors": CURVE_RATES[: len(curve)], "sensitivity": curve})
            for name, curve in curves.items()
        )

    @cached_property
    def pairs(self) -> pa.Table:
        """The lDDT of each method's alignment of the split's reference pairs, which are aligned on first use:
        ``method``, ``query``, ``target``, ``class``, ``length_ratio``, ``lddt``."""
        return pair_quality(self.methods, self.dataset, self.split, self.threads)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write each table but ``pairs`` as a Parquet file."""
        for name in TABLES:
            write_table(getattr(self, name), Path(folder, f"{name}.parquet"))

    @property
    def headline(self) -> str:
        """The dataset, the split and their sizes, in a sentence."""
        return (
            f"{self.dataset.name}, {self.split} split: {len(self.queries):,} queries from "
            f"{len(np.unique(self.folds)):,} folds, against {len(self.dataset):,} structures."
        )

    def __str__(self) -> str:
        return summary_text(self)

    def __repr__(self) -> str:
        return f"<Benchmark of {', '.join(self.scores)} on {self.dataset.name}>"


def write_table(table: pa.Table, path: Path) -> None:
    import pyarrow.parquet as pq

    with replacing(path) as stream:
        pq.write_table(table, stream)


def _rows(constants: Mapping[str, str], columns: Mapping[str, object]) -> pa.Table:
    table = pa.table(dict(columns))
    for position, (name, value) in enumerate(constants.items()):
        table = table.add_column(position, name, pa.repeat(value, len(table)))
    return table
