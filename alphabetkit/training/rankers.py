"""Fitting a ranker on the hits that matter: a query's relatives in the training folds, and its best false hits."""

from dataclasses import replace
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, runs
from alphabetkit.components.catalog import get_ranker
from alphabetkit.components.interfaces import Ranker
from alphabetkit.compute.threads import ordered_map
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.measures import check_measures
from alphabetkit.engine.scoring import Scoring
from alphabetkit.errors import InputError
from alphabetkit.fitting.components import call_fit
from alphabetkit.fitting.settings import checked_settings
from alphabetkit.methods.method import FITTED_FOR, Method
from alphabetkit.models import Model
from alphabetkit.progress import progress
from alphabetkit.searching.ranking import measured, prepare
from alphabetkit.searching.running import ranked_hits
from alphabetkit.storage.database import Database

# Mostly the best false hits, but enough of the weaker ones that a ranker has met all that it will be shown.
_FALSE_PLACES = np.r_[1:41, 45:300:9]
_LEVEL_WEIGHTS = np.array([1, 1, 1, 0.3])  # a query's family is mostly found anyway
_QUERIES_PER_FOLD = 40
_DEPTH = 300


def fit_ranker(
    ranker: Ranker,
    method: Method,
    dataset: Dataset,
    *,
    seed: int = 0,
    threads: int | None = None,
    **settings: Any,
) -> Model:
    """The model that the ranker's ``fit`` makes, marked with the method's channels, gaps and realignment."""
    checked = checked_settings(ranker, settings)
    if not len(dataset.indexes("train")):
        raise InputError(f"{dataset.name} has no training split")
    data = dataset.fitting_subset("train")
    database = data.database
    prepare(method, database, database, threads)
    aligner = Aligner(Scoring(method), database, database, threads)
    check_measures(ranker.measures, f"the ranker '{ranker.name}'", method, database)
    queries, targets = hard_pairs(method, database, data.folds, _FALSE_PLACES, seed, threads)

    def measure(own: slice) -> dict[str, Array]:
        return measured(aligner, queries[own], targets[own]).pick(ranker.measures)

    parts, tasks = [], runs(queries // 8)
    with progress("Measuring hits", len(tasks)) as advance:
        for part in ordered_map(measure, tasks, threads):
            parts.append(part)
            advance(1)
    measures = {name: np.concatenate([part[name] for part in parts]) for name in ranker.measures}
    if "identities" in measures and not any("sequence" in alphabet.needs for alphabet in method.alphabets):
        measures["identities"] *= 0  # a method that is blind to amino acids must stay so
    levels = np.concatenate(
        [data.groups.kinship(int(queries[own.start]), targets[own]) for own in runs(queries)]
    )
    inputs = measures, levels, _weights(data, queries, levels)
    model = call_fit(ranker, inputs, checked, seed=seed, threads=threads, queries=queries)
    record = {
        "chains": len(data),
        "queries": len(runs(queries)),
        "hits": len(queries),
        "seed": seed,
        "settings": settings,
    }
    fitted_for = {**model.settings, FITTED_FOR: method.alignment_settings()}
    return replace(model, settings=fitted_for, record={**model.record, **record})


def _weights(data: Dataset, queries: Array, levels: Array) -> Array:
    """Near the metric's own weights, with large folds held back. The true hits' sum to 1, and so do the false."""
    family, superfamily, fold = data.groups.sizes[queries].T
    peers = np.choose(levels, [1, fold - superfamily + 1, superfamily - family + 1, family - 1])
    queries_in_fold = np.bincount(data.folds[np.unique(queries)])[data.folds[queries]]
    weights = _LEVEL_WEIGHTS[levels] * peers**-0.7 * queries_in_fold**-0.8
    true = (levels > 0).astype(int)
    return weights / np.bincount(true, weights)[true]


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
