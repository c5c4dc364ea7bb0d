"""From whatever names an alphabet to a fitted scorer for it."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from alphabetkit.components.catalog import get_ranker
from alphabetkit.components.interfaces import Alphabet, Scorer
from alphabetkit.components.tracks import why_constant
from alphabetkit.components.vectors import EMBEDDING, from_model
from alphabetkit.datasets.alignments import SCHEMA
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
    settings: dict[str, Any] = ({} if letters is None else {"letters": letters}) | (
        {"parts": parts} if parts > 1 else {}
    )
    if settings:
        found = found.alphabet if isinstance(found, Scorer) else found
    if settings or not _is_ready(found):
        model = train(found, data, seed=seed, threads=threads, **settings)
        found = (
            from_model(model, found)
            if isinstance(found, Alphabet) and EMBEDDING in model.settings
            else found.using(model)
        )
    scorer = get_scorer(found)
    if cause := why_constant(
        scorer.alphabet, data.chains, data.database.track(scorer.alphabet, threads=threads)
    ):
        raise InputError(f"{cause}. So it can add nothing on {data.name}")
    return scorer


def _is_ready(found: Alphabet | Scorer) -> bool:
    if isinstance(found, Scorer):
        return found.has_model or not found.can_fit
    return found.has_model and "matrix" in found.model.arrays


def aligned_by_letters(
    data: Dataset, candidate: Alphabet | Scorer, others: Sequence[Scorer], threads: int | None
) -> Dataset:
    """The dataset with the relatives of its training split aligned by these scorers, and by the likeness of the
    candidate's letters if those are imported."""
    scorers = [*others, candidate.identity_scorer()] if isinstance(candidate, ImportedAlphabet) else others

    @cache
    def alignments() -> pa.Table:
        chosen = data.indexes("train")
        if not (scorers and len(chosen)):
            raise InputError(
                f"{data.name}: expected a training split, and letters or amino acids to align it by"
            )
        _log.info(
            "%s has no reference alignments, so its training relatives are aligned by their letters",
            data.name,
        )
        pairs = chosen[pairs_in_folds(np.unique(data.superfamilies[chosen], return_inverse=True)[1], 0)]
        channels = tuple(Channel(scorer, 1 / len(scorers)) for scorer in scorers)
        scoring = Scoring(Method("letters", channels, 8, 0.5, get_ranker("score")))
        pairs, rows = pairs[np.argsort(pairs[:, 0], kind="stable")], []
        found = Aligner(scoring, data.database, data.database, threads).align(*pairs.T.copy())
        for k in np.flatnonzero(found.scores).tolist():
            path, names = found.path(k), [data.chains.names[index] for index in pairs[k]]
            ends = (f"{i}I{j}D" for i, j in (path[0], data.chains.lengths[pairs[k]] - path[-1] - 1))
            rows.append(
                dict(zip(SCHEMA.names, (*names, 1, 1, 0, cigar(layout(path)).join(ends)), strict=True))
            )
        return pa.Table.from_pylist(rows, SCHEMA)

    return replace(data, load_alignments=alignments)
