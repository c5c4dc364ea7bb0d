"""From whatever names an alphabet to a fitted scorer for it."""

import os
from pathlib import Path
from typing import TypeAlias

from alphabetkit.authoring.scripts import is_script, run_script
from alphabetkit.components.catalog import find
from alphabetkit.components.interfaces import Alphabet, Scorer
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.errors import InputError
from alphabetkit.fitting import fit_alphabet, fit_embedding, fit_scorer
from alphabetkit.methods.loading import get_scorer
from alphabetkit.storage.imported import import_track
from alphabetkit.storage.opening import named_letters

Candidate: TypeAlias = str | os.PathLike[str] | Alphabet | Scorer


def find_candidate(candidate: Candidate) -> Alphabet | Scorer:
    if isinstance(candidate, Alphabet | Scorer):
        return candidate
    if "=" in str(candidate) and (named := named_letters(candidate)):  # a bare .npz is a model
        return import_track(*named)
    if not is_script(candidate):
        return find(candidate, "scorer", "alphabet")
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
    if letters is not None or parts != 1 or (isinstance(found, Alphabet) and found.size is None):
        embedding = found.alphabet if isinstance(found, Scorer) else found
        found = fit_embedding(
            embedding, data.training_set(), letters=letters, parts=parts, seed=seed, threads=threads
        )
    elif isinstance(found, Scorer):
        if found.can_fit and not found.has_model:
            found = fit_scorer(found, data.training_set(), seed=seed, threads=threads)
    elif not (found.has_model and "matrix" in found.model.arrays):
        found = fit_alphabet(found, data.training_set(), seed=seed, threads=threads)
    return get_scorer(found)
