"""Another tool's hits, as rankings."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array
from alphabetkit.benchmarking.hit_files import Column, is_significance, read_hits
from alphabetkit.benchmarking.scores import Ranking
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.names import MISSING, counted, some
from alphabetkit.errors import InputError

_FEWEST_SORTED = 6  # fewer rows may be in the order of their names by chance


@dataclass(frozen=True)
class HitTable:
    """Another tool's hits, for ``benchmark`` to score.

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
        """The file, or ``hits`` for an Arrow table: what the benchmark calls its row."""
        return "hits" if isinstance(self.source, pa.Table) else os.fspath(self.source)


def table_rankings(hits: HitTable, dataset: Dataset, searched: Array) -> tuple[Iterator[Ranking], list[str]]:
    """A ranking for each of the ``searched`` chains, and notes on the names that did not match."""
    batches, heading = read_hits(hits.source, hits.column, hits.name, dataset.name_index)
    queries, targets, keys, notes = _wanted_rows(batches, hits.name, dataset, searched)
    keyed, others = hits.column is not None, queries != targets
    queries, targets, keys = queries[others], targets[others], keys[others]
    if keyed and (is_significance(heading) if hits.ascending is None else hits.ascending):
        keys = _reversed(keys)
    # Where a pair comes again, as for a second local alignment, its best row stands, or with no keys its first.
    order = np.lexsort((-keys, queries))
    pairs = queries[order] * np.int64(len(dataset)) + targets[order]
    rows = order[np.sort(np.unique(pairs, return_index=True)[1])]
    queries, targets, keys = queries[rows], targets[rows], keys[rows]
    kinship = dataset.groups.kinship(queries, targets)
    if keyed and hits.ascending is None:
        _refuse_backwards(hits, keys, kinship)
    order = np.lexsort((kinship, -keys, queries)) if keyed else np.arange(len(queries))
    if keyed:
        notes += _tie_notes(hits, dataset, queries[order], keys[order], kinship[order])
    else:
        notes += _order_notes(hits, dataset, queries, targets)
    edges = np.searchsorted(queries[order], [searched, searched + 1])
    rankings = (
        Ranking(query, targets[order[start:stop]], keys[order[start:stop]] if keyed else None)
        for query, start, stop in zip(searched, *edges, strict=True)
    )
    return rankings, notes


def _wanted_rows(
    batches: Iterator[pa.Table], name: str, dataset: Dataset, searched: Array
) -> tuple[Array, Array, Array, list[str]]:
    """The queries, targets and keys (0 with none) of the hits of ``searched``, and notes on what is missing."""
    find, unknown, left_out, kept = dataset.name_index.find, set[str](), 0, []

    def indexes(names: pa.ChunkedArray) -> Array:
        encoded = names.dictionary_encode().combine_chunks()
        distinct = encoded.dictionary.to_pylist()
        found = np.array([find(each) for each in distinct], np.int32)
        unknown.update(distinct[place] for place in np.flatnonzero(found == MISSING))
        return found[encoded.indices.to_numpy()]

    for batch in filter(len, batches):
        queries, targets = indexes(batch["query"]), indexes(batch["target"])
        keys = batch["key"].to_numpy() if "key" in batch.column_names else np.zeros(len(batch))
        known = (queries != MISSING) & (targets != MISSING)
        left_out += int(np.count_nonzero(~known))
        if (wanted := known & np.isin(queries, searched)).any():
            kept.append((queries[wanted], targets[wanted], keys[wanted]))
    strangers = some(sorted(unknown))
    if not kept:
        hint = f"it names {strangers}, and the dataset {some(dataset.chains.names)}"
        raise InputError(
            f"{name}: no hit is from a query of this split to a structure of the dataset; "
            + (hint if unknown else "try the split 'all'")
        )
    queries, targets, keys = map(np.concatenate, zip(*kept, strict=True))
    notes = []
    if unknown:
        notes.append(
            f"{name}: hits are left out whose query or target is not in the dataset: {left_out:,} ({strangers})."
        )
    if silent := [dataset.chains.names[query] for query in np.setdiff1d(searched, queries)]:
        notes.append(f"{name}: structures with no hit count as finding nothing: {counted(silent)}.")
    return queries, targets, keys, notes


def _tie_notes(hits: HitTable, dataset: Dataset, queries: Array, keys: Array, kinship: Array) -> list[str]:
    """Of equal hits the false go first, so that the order of the rows decides nothing."""
    first_false = np.full(len(dataset), np.nan)
    found, rows = np.unique(queries[kinship == 0], return_index=True)
    first_false[found] = keys[kinship == 0][rows]
    tied = np.unique(queries[(kinship > 0) & (keys == first_false[queries])])
    names = [dataset.chains.names[query] for query in tied[dataset.groups.is_query[tied]]]
    note = f"{hits.name}: queries with a relative that ties with their first false hit, and so is not counted"
    return [f"{note}: {counted(names)}."] if names else []


def _order_notes(hits: HitTable, dataset: Dataset, queries: Array, targets: Array) -> list[str]:
    """Rows that were sorted by name cannot be best first, and a tool's own order hardly ever looks so."""
    places = np.argsort(np.argsort(dataset.chains.names))[targets]
    caseless = np.argsort(np.argsort([name.casefold() for name in dataset.chains.names]))[targets]
    neighbours = queries[1:] == queries[:-1]
    rising = max((np.diff(each)[neighbours] > 0).sum() for each in (places, caseless, targets))
    if rising < max(_FEWEST_SORTED, 0.95 * neighbours.sum()):
        return []
    return [
        f"{hits.name}: each query's hits are in the order of their names, so they are probably not best first; "
        "name the score with --column."
    ]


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
