"""What a fit keeps beside its parameters: the folds that it saw, and how the components behaved."""

from dataclasses import replace

import numpy as np

from alphabetkit.components.behaviour import (
    BEHAVIOUR,
    Observed,
    observe_combiner,
    observe_ranker,
    observe_track,
    packed_behaviour,
)
from alphabetkit.components.interfaces import Alphabet, Scorer
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.scoring import Scoring
from alphabetkit.fitting.sampling import sample_indexes
from alphabetkit.fitting.seen import SEEN, packed_seen
from alphabetkit.methods.fits import roles_of
from alphabetkit.methods.method import Method
from alphabetkit.models import Model
from alphabetkit.searching.ranking import measured

_QUERIES = 24


def marked(model: Model, data: Dataset, method: Method | None = None) -> Model:
    """The model, marked as fitted on all of ``data``; and a ranker or a calibration, for this method as it is today."""
    evidence = {**model.evidence, SEEN: packed_seen(data.chains, data.scope_folds.tolist())}
    if method:
        evidence[BEHAVIOUR] = packed_behaviour(observe_method(method, data), model)
    return replace(model, evidence=evidence)


def observe_method(method: Method, data: Dataset) -> dict[str, Observed]:
    """By their roles. The ranker gets real hits: of some chains with themselves, with relatives and with others."""
    random, pairs = np.random.default_rng(0), []
    queries = sample_indexes(len(data), _QUERIES, random)
    for query in queries:
        kin = [random.choice(np.flatnonzero(ids == ids[query])) for ids in (data.families, data.folds)]
        pairs += [(query, target) for target in (query, *kin, *random.choice(queries, 2))]
    chosen, places = np.unique(pairs, return_inverse=True)
    some = data.database.take(chosen)
    hits = measured(Aligner(Scoring(method), some, some, 1), *places.reshape(-1, 2).T.copy())
    tracks = {role: each for role, each in roles_of(method).items() if isinstance(each, Alphabet | Scorer)}
    return {
        **{role: observe_track(each, data.chains) for role, each in tracks.items()},
        "combiner": observe_combiner(method.combiner, len(method.channels)),
        "ranker": observe_ranker(method.ranker, hits.pick(method.ranker.measures)),
    }
