"""The hits that matter for learning to rank: a query's relatives, and the false hits that score best."""

from dataclasses import replace

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.components.catalog import get_ranker
from alphabetkit.errors import InputError
from alphabetkit.methods.method import Method
from alphabetkit.searching.running import ranked_hits
from alphabetkit.storage.database import Database

_QUERIES_PER_FOLD = 40
_DEPTH = 300


def hard_pairs(
    method: Method, database: Database, folds: Array, false_places: Array, seed: int, threads: int | None
) -> tuple[Array, Array]:
    """Queries and targets, grouped by query: of its best hits by score, all in its fold, and the others at these
    places, from 1."""
    sizes = np.bincount(folds)[folds]
    chosen = (sizes > 1) & (np.random.default_rng(seed).random(len(folds)) * sizes < _QUERIES_PER_FOLD)
    by_score = replace(method, ranker=get_ranker("score"), realign=None, calibration=None)
    pairs = [np.empty((0, 2), np.int64)]
    for query, targets, _ in ranked_hits(
        by_score,
        database,
        database,
        chosen=np.flatnonzero(chosen),
        max_hits=_DEPTH,
        candidates=_DEPTH,
        threads=threads,
    ):
        targets = targets[targets != query]
        false = folds[targets] != folds[query]
        targets = targets[~false | np.isin(np.cumsum(false), false_places)]
        pairs.append(np.column_stack([np.full(len(targets), query), targets]))
    queries, targets = np.concatenate(pairs).T.copy()
    if len(np.unique(folds[queries] == folds[targets])) < 2:
        raise InputError("fitting on hits needs training folds that give both true and false hits")
    return queries, targets
