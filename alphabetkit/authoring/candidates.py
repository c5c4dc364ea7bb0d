"""From whatever names an alphabet to a fitted scorer for it."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from alphabetkit.components.catalog import get_ranker
from alphabetkit.components.interfaces import Alphabet, Scorer
from alphabetkit.components.tracks import why_constant
from alphabetkit.components.vectors import EMBEDDING, from_model
from alphabetkit.datasets.alignments import alignment_table
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.references import pairs_in_folds
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.scoring import Scoring
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import find_component, get_scorer
from alphabetkit.methods.method import Channel, Method
from alphabetkit.output.columns import cigar, layout
from alphabetkit.storage.lookup import ImportedAlphabet
from alphabetkit.training.train import train

type Candidate = str | os.PathLike[str] | Alphabet | Scorer
_log = logging.getLogger(__name__)


def find_candidate(candidate: Candidate, data: Dataset) -> Alphabet | Scorer:
    if isinstance(candidate, Alphabet | Scorer):
        return candidate
    return find_component(candidate, "scorer", "alphabet", imported=data.database.imported_alphabets())


def fitted_scorer(
    found: Alphabet | Scorer,
    data: Dataset,
    *,
    letters: int | None,
    parts: int,
    seed: int,
    threads: int | None,
) -> Scorer:
    """Whatever has no parameters yet gets them from the training split."""
    settings: dict[str, Any] = {} if letters is None else {"letters": letters}
    if parts > 1:
        settings["parts"] = parts
    if settings and isinstance(found, Scorer):
        found = found.alphabet
    if settings or not _is_ready(found):
        model = train(found, data, seed=seed, threads=threads, **settings)
        if isinstance(found, Alphabet) and EMBEDDING in model.settings:
            found = from_model(model, found)
        else:
            found = found.using(model)
    scorer = get_scorer(found)
    track = data.database.track(scorer.alphabet, threads=threads)
    if cause := why_constant(scorer.alphabet, data.chains, track):
        raise InputError(f"{cause}. So it can add nothing on {data.name}")
    return scorer


def _is_ready(found: Alphabet | Scorer) -> bool:
    if isinstance(found, Scorer):
        return found.has_model or not found.can_fit
    return found.has_model and "matrix" in found.model.arrays


def with_alignments(
    data: Dataset, candidate: Alphabet | Scorer, others: Sequence[Scorer], threads: int | None
) -> Dataset:
    """The dataset, with alignments to count a matrix on even if it has no references and no coordinates.

    Its training relatives are then aligned by these scorers, and by the likeness of the candidate's imported letters.
    """
    if data.has_alignments or data.database.has_coordinates:
        return data
    scorers = [*others, candidate.identity_scorer()] if isinstance(candidate, ImportedAlphabet) else others
    return replace(data, load_alignments=lambda: _aligned_by(scorers, data, threads))


def _aligned_by(scorers: Sequence[Scorer], data: Dataset, threads: int | None) -> pa.Table:
    chosen = data.indexes("train")
    if not (scorers and len(chosen)):
        raise InputError(f"{data.name}: expected a training split, and letters or amino acids to align it by")
    _log.info(
        "%s has no reference alignments, so its training relatives are aligned by their letters", data.name
    )
    pairs = chosen[pairs_in_folds(np.unique(data.superfamilies[chosen], return_inverse=True)[1], 0)]
    pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
    channels = tuple(Channel(scorer, 1 / len(scorers)) for scorer in scorers)
    scoring = Scoring(Method("letters", channels, 8, 0.5, get_ranker("score")))
    found = Aligner(scoring, data.database, data.database, threads).align(*pairs.T.copy())
    rows = []
    for k in np.flatnonzero(found.scores).tolist():
        path, names = found.path(k), [data.chains.names[index] for index in pairs[k]]
        before, after = (f"{i}I{j}D" for i, j in (path[0], data.chains.lengths[pairs[k]] - path[-1] - 1))
        rows.append((*names, 1, 1, 0, before + cigar(layout(path)) + after))
    return alignment_table(rows)
