"""``benchmark``: methods and other tools' hits, scored on one split of a dataset."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array
from alphabetkit.benchmarking.disorder import disordered_chains
from alphabetkit.benchmarking.hit_tables import HitTable, table_rankings
from alphabetkit.benchmarking.methods import method_rankings
from alphabetkit.benchmarking.results import Benchmark
from alphabetkit.benchmarking.scores import score_rankings
from alphabetkit.compute.cluster import Scheduler, connected
from alphabetkit.datasets.curated import read_curated
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.loading import DatasetSource, load_dataset
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.methods.method import Method
from alphabetkit.storage.opening import Inputs

type Hits = str | os.PathLike[str] | pa.Table | HitTable

DEFAULT_METHODS = ("aa", "3dn", "3di", "3di+aa", "3di+3dn+aa", "default")
_log = logging.getLogger(__name__)


def benchmark(
    dataset: DatasetSource = None,
    methods: MethodSource | Iterable[MethodSource] | Mapping[str, MethodSource] | None = None,
    split: str = "test",
    *,
    hits: Hits | Iterable[Hits] | Mapping[str, Hits] = (),
    queries: ArrayLike | None = None,
    references: str | os.PathLike[str] | None = None,
    disordered: Inputs | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Benchmark:
    """Search one split's structures against the whole dataset, and measure what is found.

    Args:
        dataset: As ``load_dataset`` takes it; by default the built-in set.
        methods: One, several, or a mapping from the rows' names to them. An alphabet with no matrix is fitted
            on the dataset's training split. By default ``DEFAULT_METHODS``, or none if there are ``hits``.
        split: A split's name, or ``all``.
        hits: Other tools' results, likewise one, several or named.
        queries: The chains to search, as indexes or a mask, in place of the whole split.
        references: Curated alignments to measure accuracy against: a folder of aligned FASTA files, each beside
            its members' structures, or a table of a family's folder, a member and its row.
        disordered: Unrelated structures with no fold, to count false hits on. By default random coils.
        scheduler: The address of a Dask scheduler, or a client, to search on its cluster.

    >>> result = benchmark(methods=["aa", "3di"])
    >>> result.difference("3di", "aa").low > 0
    True
    """
    data = load_dataset(dataset, threads=threads)
    searched = _searched(data, split, queries)
    training = cache(data.training_set)
    tables = [(name, each if isinstance(each, HitTable) else HitTable(each)) for name, each in _listed(hits)]
    if methods is None:
        methods = () if tables else DEFAULT_METHODS
    loaded = [
        (name, load_method(each, training=training, databases=[data.database]))
        for name, each in _listed(methods)
    ]
    own, others = _by_name(loaded), _by_name(tables)
    names = [name for name, _ in (*own, *others)]
    if not names:
        raise InputError("expected a method or a table of hits to benchmark, got none")
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(
                f"{count} rows of the benchmark would be named '{name}'; give each once, or rename them"
            )

    curated = {} if references is None else read_curated(references, threads)
    unfolded = disordered_chains(disordered, threads)
    scores, notes = {}, list(data.notes)
    for name, table in others:  # first, since they may be refused
        rankings, unmatched = table_rankings(table, data, searched)
        scores[name] = score_rankings(rankings, data.groups, searched)
        notes += unmatched
        for note in unmatched:
            _log.warning("%s", note)
    with connected(scheduler) as cluster:
        for name, method in own:
            found = method_rankings(method, data, searched, threads, scheduler=cluster)
            scores[name] = score_rankings(found, data.groups, searched)
    in_order = {name: scores[name] for name in names}
    result = Benchmark(data, split, searched, in_order, dict(own), (), threads, curated, unfolded)
    notes += [
        f"* {name} was fitted on the folds of {count:,} of these queries, so its figures lean high."
        for name, _ in own
        if (count := result.fitted_on(name).sum())
    ]
    return replace(result, notes=tuple(notes))


def _searched(data: Dataset, split: str, queries: ArrayLike | None) -> Array:
    searched = data.indexes(split)
    if queries is not None:
        queries = np.flatnonzero(queries) if np.asarray(queries).dtype == bool else queries
        if not np.isin(queries, searched).all():
            raise InputError(f"queries: expected indexes of chains in the split '{split}'")
        searched = np.unique(np.asarray(queries, np.int64))
    if not data.groups.is_query[searched].any():
        others = [name for name in np.unique(data.splits).tolist() if len(data.queries(name))]
        raise InputError(
            f"{data.name}: none of the {len(searched):,} structures of the split '{split}' can be a query, which "
            "needs a relative in its family, one in another family of its superfamily, and one in another "
            "superfamily of its fold. "
            + (f"There are queries in: {', '.join(others)}." if others else "No split has one.")
        )
    return searched


def _listed(given: Any) -> list[tuple[str | None, Any]]:
    if isinstance(given, Mapping):
        return [(None, given)] if "channel" in given else list(given.items())
    several = isinstance(given, Iterable) and not isinstance(given, str | pa.Table)
    return [(None, each) for each in (given if several else [given])]


def _by_name[Named: (Method, HitTable)](items: list[tuple[str | None, Named]]) -> list[tuple[str, Named]]:
    return [(item.name if name is None else name, item) for name, item in items]
