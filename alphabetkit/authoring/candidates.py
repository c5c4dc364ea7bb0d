"""From whatever names an alphabet to a fitted scorer for it."""

import os
from pathlib import Path
from typing import Any, TypeAlias

from alphabetkit.authoring.scripts import is_script, run_script
from alphabetkit.components.catalog import find
from alphabetkit.components.interfaces import Alphabet, Scorer
from alphabetkit.components.vectors import EMBEDDING, from_model
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import get_scorer
from alphabetkit.storage.imported import import_track
from alphabetkit.storage.opening import named_letters
from alphabetkit.training.refitting import train

Candidate: TypeAlias = str | os.PathLike[str] | Alphabet | Scorer


def find_candidate(candidate: Candidate, data: Dataset) -> Alphabet | Scorer:
    if isinstance(candidate, Alphabet | Scorer):
        return candidate
    if "=" in str(candidate) and (named := named_letters(candidate)):  # a bare .npz is a model
        return import_track(*named)
    if not is_script(candidate):
        return find(candidate, "scorer", "alphabet", imported=data.database.imported_alphabets())
    made = run_script(Path(candidate))
    scorers = [c for c in made if isinstance(c, Scorer)]
    usable: list[Alphabet | Scorer] = [
        *scorers,
        *(c for c in made if isinstance(c, Alphabet) and all(s.alphabet is not c for s in scorers)),
    ]
    if len(usable) != 1:
        listed = ", ".join(component.name for component in usable) or "none"
        raise InputError(
            f"{candidate}: expected a script that registers one alphabet or scorer, got {listed}"
        )
    return usable[0]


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
    clustering: dict[str, Any] = (
        {} if letters is None and parts == 1 else {"letters": letters, "parts": parts}
    )
    if clustering:
        found = found.alphabet if isinstance(found, Scorer) else found
        if found.size is not None:
            raise InputError(f"the alphabet '{found.name}' gives letters already; only vectors are clustered")
    elif _is_ready(found):
        return get_scorer(found)
    model = train(found, data, seed=seed, threads=threads, **clustering)
    if isinstance(found, Alphabet) and EMBEDDING in model.settings:
        return get_scorer(from_model(model, found))
    return get_scorer(found.using(model))


def _is_ready(found: Alphabet | Scorer) -> bool:
    if isinstance(found, Scorer):
        return found.has_model or not found.can_fit
    return found.has_model and "matrix" in found.model.arrays
