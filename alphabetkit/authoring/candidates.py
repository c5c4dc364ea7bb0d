"""From whatever names an alphabet to a fitted scorer for it."""

import os
from typing import Any

from alphabetkit.components.interfaces import Alphabet, Scorer
from alphabetkit.components.variety import why_constant
from alphabetkit.components.vectors import EMBEDDING, from_model
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import find_component, get_scorer
from alphabetkit.training.refitting import train

type Candidate = str | os.PathLike[str] | Alphabet | Scorer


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
