"""Another tool's hits, as rankings."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array
from alphabetkit.benchmarking.hit_files import Column, is_significance, read_hits
from alphabetkit.benchmarking.sensitivity import Ranking
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.names import MISSING, counted, some
from alphabetkit.errors import InputError


@dataclass(frozen=True)
class HitTable:
    """Hits to score.

    Attributes:
        source: A text or Parquet file, or an Arrow table. The query and the target are in the columns of those
            names, or else in the first two.
        column: What to sort by: a column's name, or its number from 1. With none, each query's hits are taken
            best first as they stand, and there are no figures under one threshold.
        ascending: Whether smaller is better. By default it is for a column named as an E-value or a P-value.
    """

    source: str | os.PathLike[str] | pa.Table
    column: Column | None = None
    ascending: bool | None = None

    @property
    def name(self) -> str:
        return "hits" if isinstance(self.source, pa.Table) else os.fspath(self.source)


def table_rankings(hits: HitTable, dataset: Dataset, searched: Array) -> tuple[Iterator[Ranking], list[str]]:
    """A ranking for each of the ``searched`` chains, and notes on the names that did not match."""
    table, heading = read_hits(hits.source, hits.column, hits.name, dataset.name_index)
    (queries, unknown_queries), (targets, unknown_targets) = (
        _indexes(table[side], dataset) for side in ("query", "target")
    )
    known = (queries != MISSING) & (targets != MISSING)
    wanted = known & np.isin(queries, searched)
    unknown = sorted({*unknown_queries, *unknown_targets})
    if not wanted.any():
        found = (
            f"it names {some(unknown)}, and the dataset {some(dataset.chains.names)}"
            if unknown
            else "try the split 'all'"
        )
        raise InputError(
            f"{hits.name}: no hit is from a query of this split to a structure of the dataset; {found}"
        )
    notes = []
    if unknown:
        notes.append(
            f"{hits.name}: hits are left out whose query or target is not in the dataset: "
            f"{np.count_nonzero(~known):,} ({some(unknown)})."
        )
    if silent := [dataset.chains.names[query] for query in np.setdiff1d(searched, queries[wanted])]:
        notes.append(f"{hits.name}: structures with no hit count as finding nothing: {counted(silent)}.")

    rows = np.flatnonzero(wanted & (queries != targets))
    # Where a pair comes again, as for a second local alignment, its first row stands.
    rows = np.sort(rows[np.unique(queries[rows] * len(dataset) + targets[rows], return_index=True)[1]])
    queries, targets, keys = queries[rows], targets[rows], None
    if hits.column is not None:
        keys = table["key"].to_numpy()[rows]
        if hits.ascending or (hits.ascending is None and is_significance(heading)):
            keys = _reversed(keys)
        if hits.ascending is None:
            _refuse_backwards(hits, keys, dataset.groups.kinship(queries, targets))
    order = np.argsort(queries, kind="stable") if keys is None else np.lexsort((-keys, queries))
    edges = np.searchsorted(queries[order], [searched, searched + 1])
    rankings = (
        Ranking(query, targets[order[start:stop]], None if keys is None else keys[order[start:stop]])
        for query, start, stop in zip(searched, *edges, strict=True)
    )
    return rankings, notes


def _indexes(names: pa.ChunkedArray, dataset: Dataset) -> tuple[Array, list[str]]:
    """Each row's structure, and the names that match none."""
    encoded = names.dictionary_encode().combine_chunks()
    distinct = encoded.dictionary.to_pylist()
    found = np.array([dataset.name_index.find(name) for name in distinct], np.int64)
    return found[encoded.indices.to_numpy()], [distinct[k] for k in np.flatnonzero(found == MISSING)]


def _reversed(values: Array) -> Array:
    """Keys for values of which smaller is better. E-values span more than the thresholds do, hence the logarithm."""
    if (values < 0).any():
        return -values
    with np.errstate(divide="ignore"):
        return -np.log(values)


def _refuse_backwards(hits: HitTable, keys: Array, kinship: Array) -> None:
    family, false = keys[kinship == 3], keys[kinship == 0]
    if len(family) and len(false) and np.median(family) < np.median(false):
        raise InputError(
            f"{hits.name}: by column {hits.column}, hits from other folds rank above those of the query's family. "
            "Say which way it runs: --ascending if smaller is better, or else --descending"
        )
