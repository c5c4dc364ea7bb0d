"""Running one of our own methods on a dataset."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array
from alphabetkit.benchmarking.scores import Ranking, found_before_false, sensitivities
from alphabetkit.compute.cluster import Scheduler
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.errors import InputError
from alphabetkit.methods.method import Method
from alphabetkit.progress import progress
from alphabetkit.searching.defaults import EVALUE, MAX_HITS
from alphabetkit.searching.running import ranked_hits


def method_rankings(
    method: Method,
    dataset: Dataset,
    queries: Array,
    threads: int | None,
    candidates: int | None = None,
    scheduler: Scheduler = None,
) -> Iterator[Ranking]:
    """Each query against the whole dataset.

    A method with a prefilter runs as ``search`` runs it by default, because the limits on hits decide what it
    aligns. Any other ranks every target.
    """
    most, evalue = (MAX_HITS, EVALUE) if method.prefilter else (None, np.inf)
    database = dataset.database
    with progress(f"Benchmarking {method.name}", len(queries)) as advance:
        for query, targets, keys in ranked_hits(
            method,
            database,
            database,
            chosen=queries,
            max_hits=most,
            evalue=evalue,
            candidates=candidates if method.prefilter else None,
            threads=threads,
            scheduler=scheduler,
        ):
            others = targets != query
            yield Ranking(query, targets[others], keys[others])
            advance(1)


def query_sensitivity(
    method: Method,
    dataset: Dataset,
    queries: ArrayLike,
    *,
    corrected: bool = False,
    candidates: int | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Array:
    """``(queries, 3)``: the family, superfamily and fold sensitivity of some of ``dataset.queries()``.

    ``candidates`` fixes how many a prefilter passes on.
    """
    queries, groups = np.asarray(queries, np.int64), dataset.groups
    if not (len(queries) and groups.is_query[queries].all()):
        raise InputError(f"{dataset.name}: expected queries that have a relative at each of the three levels")
    found = [
        found_before_false(groups.kinship(query, targets))
        for query, targets, _ in method_rankings(method, dataset, queries, threads, candidates, scheduler)
    ]
    return sensitivities(np.array(found), groups, queries, corrected=corrected)
