"""What ``benchmark`` returns: its figures, as Arrow tables."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array
from alphabetkit.atomic import replacing
from alphabetkit.benchmarking.accuracy import FIGURES, REFERENCE, accuracy_of, compared_pairs, dataset_pairs
from alphabetkit.benchmarking.disorder import coils, false_hits
from alphabetkit.benchmarking.intervals import Interval, fold_interval, mean_over_folds, paired_interval
from alphabetkit.benchmarking.scores import CURVE_RATES, Scores, sensitivities
from alphabetkit.benchmarking.text import summary_text
from alphabetkit.benchmarking.thresholds import ERROR_RATES
from alphabetkit.datasets.groups import LEVELS
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.errors import AlphabetkitError, InputError, suggest
from alphabetkit.methods.fits import models_of
from alphabetkit.methods.method import Method
from alphabetkit.storage.database import Database
from alphabetkit.training_set import TrainingSet

METRICS = (*LEVELS, *(f"{level}_corrected" for level in LEVELS))
TABLES = (
    *("summary", "per_query", "differences", "accuracy", "disorder"),
    *("sensitivity_curves", "precision_recall", "errors_per_query"),
)
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark:
    """Methods and other tools, scored on the same queries. ``print`` gives a table of them.

    Attributes:
        searched: The chains that were searched, as indexes into the dataset.
        scores: For each row, by its name.
        methods: Those rows that are our own methods.
        notes: What a reader of the figures has to know.
        curated: Further reference alignments for ``accuracy``, by the name of their collection.
        disordered: The chains for ``disorder``, in the place of random coils.
    """

    dataset: Dataset
    split: str
    searched: Array
    scores: Mapping[str, Scores]
    methods: Mapping[str, Method] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    threads: int | None = None
    curated: Mapping[str, TrainingSet] = field(default_factory=dict)
    disordered: Database | None = None

    @cached_property
    def queries(self) -> Array:
        """The indexes of those searched chains that count for sensitivity."""
        return self.searched[self.dataset.groups.is_query[self.searched]]

    @cached_property
    def folds(self) -> Array:
        """``(queries,)`` integers: the fold of each."""
        return self.dataset.folds[self.queries]

    def fitted_on(self, method: str) -> Array:
        """``(queries,)`` booleans: whether one of the method's models was fitted on the query's fold."""
        return self._seen.get(method, np.zeros(len(self.dataset), bool))[self.queries]

    @cached_property
    def _seen(self) -> dict[str, Array]:
        return {  # with no prefilter, a calibration takes no part in a benchmark
            name: self.dataset.seen_by(models_of(each if each.prefilter else replace(each, calibration=None)))
            for name, each in self.methods.items()
        }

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
        ``epq_1``, ``epq_10``; ``seconds``; and ``fitted_on``, the number of queries whose fold it was fitted on."""
        rows = []
        for name, scores in self.scores.items():
            row: dict[str, object] = {"method": name, "queries": len(self.queries)}
            for metric in METRICS:
                row[metric], row[f"{metric}_low"], row[f"{metric}_high"] = self.interval(name, metric)
                row[f"{metric}_fold_mean"] = mean_over_folds(self.sensitivity(name, metric), self.folds)
            for rate in ERROR_RATES:
                at = np.searchsorted(CURVE_RATES, rate)
                row[f"epq_{rate:g}"] = np.nan if scores.by_errors is None else scores.by_errors[at]
            row["seconds"] = scores.seconds if name in self.methods else np.nan
            rows.append(row | {"fitted_on": int(self.fitted_on(name).sum())})
        return pa.Table.from_pylist(rows)

    @cached_property
    def per_query(self) -> pa.Table:
        """``method``, ``query``, ``label``, ``class``, ``length``, each metric, and ``fitted_on``."""
        dataset, queries = self.dataset, self.queries
        about = {
            "query": [dataset.chains.names[query] for query in queries],
            "label": dataset.labels[queries],
            "class": dataset.classes[queries],
            "length": dataset.chains.lengths[queries],
        }
        parts = []
        for name in self.scores:
            figures = {metric: self.sensitivity(name, metric) for metric in METRICS}
            parts.append(_rows({"method": name}, {**about, **figures, "fitted_on": self.fitted_on(name)}))
        return pa.concat_tables(parts)

    @cached_property
    def differences(self) -> pa.Table:
        """``method``, ``baseline``, ``metric``, ``difference``, ``low``, ``high``: each against those before it."""
        rows = [
            (method, baseline, metric, *self.difference(method, baseline, metric))
            for baseline, method in combinations(self.scores, 2)
            for metric in METRICS
        ]
        return _table(rows, ("method", "baseline", "metric"), ("difference", "low", "high"))

    @cached_property
    def sensitivity_curves(self) -> pa.Table:
        """``method``, ``metric``, ``sensitivity``, and the ``share`` of queries that exceed it."""
        steps, parts = np.arange(101) / 100, []
        for name, metric in product(self.scores, METRICS):
            shares = (self.sensitivity(name, metric) > steps[:, None]).mean(axis=1)
            parts.append(_rows({"method": name, "metric": metric}, {"sensitivity": steps, "share": shares}))
        return pa.concat_tables(parts)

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
        parts = []
        for name, scores in self.scores.items():
            curve = np.empty(0) if scores.by_errors is None else scores.by_errors
            parts.append(_rows({"method": name}, {"errors": CURVE_RATES[: len(curve)], "sensitivity": curve}))
        return pa.concat_tables(parts)

    @cached_property
    def pairs(self) -> pa.Table:
        """Each method's alignments of the split's reference pairs, which are aligned on first use: ``method``,
        ``query``, ``target``, ``class``, ``length_ratio``; the residue pairs that are in the ``reference``, that are
        ``aligned``, and that are in both (``correct``); the fold as ``group``; and ``lddt``."""
        return dataset_pairs(self.methods, self.dataset, self.split, self.threads)

    @cached_property
    def accuracy(self) -> pa.Table:
        """``method``, ``references``, the ``precision``, ``recall`` and ``f1`` of its aligned residue pairs, and
        their ``lddt``: against the dataset's own references, and against each curated collection."""
        rows = []
        if self.methods and self.dataset.has_alignments:
            with _passing_over("the accuracy of alignments"):
                for name in self.methods:
                    own = self.pairs.filter(np.array(self.pairs["method"]) == name)
                    rows.append((name, REFERENCE, *accuracy_of(own)))
        for collection, references in self.curated.items():
            database = Database(references.chains, origin=collection)
            for name, method in self.methods.items():
                with _passing_over(f"the accuracy of {name} on {collection}"):
                    compared = compared_pairs(method, references, database, self.threads)
                    rows.append((name, collection, *accuracy_of(compared)))
        return _table(rows, ("method", "references"), FIGURES)

    @cached_property
    def disorder(self) -> pa.Table:
        """False hits among chains with no fold: ``method``; the ``share`` of their pairs that pass the threshold
        of one error per query; and their ``hits`` a query at E ≤ 0.01, for a calibrated method with a prefilter."""
        rows = []
        for name, method in self.methods.items():
            # Letters from a file do not exist for random coils.
            if self.disordered is not None or all(alphabet.needs for alphabet in method.alphabets):
                with _passing_over(f"the false hits of {name} on disorder"):
                    chains = coils() if self.disordered is None else self.disordered
                    rows.append(
                        (name, *false_hits(method, chains, self.scores[name].threshold, self.threads))
                    )
        return _table(rows, ("method",), ("share", "hits"))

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


@contextmanager
def _passing_over(subject: str) -> Iterator[None]:
    """An alphabet that cannot encode some further chains must not cost the figures that are already known."""
    try:
        yield
    except AlphabetkitError as error:
        _log.warning("%s cannot be measured: %s", subject, error)


def _table(rows: Sequence[Sequence[object]], texts: Sequence[str], numbers: Sequence[str]) -> pa.Table:
    schema = dict.fromkeys(texts, pa.string()) | dict.fromkeys(numbers, pa.float64())
    return pa.Table.from_pylist([dict(zip(schema, row, strict=True)) for row in rows], pa.schema(schema))


def _rows(constants: Mapping[str, str], columns: Mapping[str, object]) -> pa.Table:
    table = pa.table(dict(columns))
    for position, (name, value) in enumerate(constants.items()):
        table = table.add_column(position, name, pa.repeat(value, len(table)))
    return table
