"""Fitting a combiner on the scores that a method's channels give to aligned and to unrelated residues."""

from dataclasses import replace
from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.components.behaviour import BEHAVIOUR, observe_combiner, packed_behaviour
from alphabetkit.components.interfaces import Combiner, Scorer
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.fitting.components import call_fit, describe_fit
from alphabetkit.fitting.sampling import sample_indexes
from alphabetkit.fitting.settings import checked_settings
from alphabetkit.methods.method import Method
from alphabetkit.models import Model

_COLUMNS, _BLOCK = 50_000, 64


def fit_combiner(
    combiner: Combiner,
    method: Method,
    dataset: Dataset,
    *,
    seed: int = 0,
    threads: int | None = None,
    **settings: Any,
) -> Model:
    checked, data = checked_settings(combiner, settings), dataset.training_set()
    database, random = dataset.fitting_subset("train").database, np.random.default_rng(seed)
    true = data.columns[sample_indexes(len(data.columns), _COLUMNS, random)]
    pairs = np.concatenate([true, np.column_stack([true[:, 0], random.permutation(true[:, 1])])])
    scores = [
        _scores(channel.scorer, database.track(channel.scorer.alphabet, threads=threads), pairs)
        for channel in method.channels
    ]
    inputs = scores, [channel.weight for channel in method.channels], np.arange(len(pairs)) < len(true)
    model = call_fit(combiner, inputs, checked, seed=seed, threads=threads)
    observed = observe_combiner(combiner.using(model), len(scores))
    return replace(
        model,
        record={**model.record, **describe_fit(data, seed, settings), "channels": len(scores)},
        evidence={BEHAVIOUR: packed_behaviour({"combiner": observed}, model)},
    )


def _scores(scorer: Scorer, track: Array, pairs: Array) -> Array:
    blocks = np.array_split(pairs, -(-len(pairs) // _BLOCK))
    return np.concatenate(
        [scorer.score(*(scorer.prepare(track[side]) for side in block.T)).diagonal() for block in blocks]
    )
