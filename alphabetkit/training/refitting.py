"""``train``: fitting any alphabet, scorer or ranker on a dataset's training folds."""

import inspect
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from alphabetkit.atomic import refuse_overwriting
from alphabetkit.components import catalog
from alphabetkit.components.interfaces import Alphabet, Component, MatrixScorer, Ranker, Scorer
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.loading import DatasetSource, load_dataset
from alphabetkit.errors import InputError
from alphabetkit.fitting.components import fit_alphabet, fit_scorer
from alphabetkit.fitting.embeddings import fit_embedding
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.models import Model
from alphabetkit.storage.imported import import_track
from alphabetkit.storage.opening import named_letters
from alphabetkit.training.rankers import fit_ranker


def train(
    name: str | os.PathLike[str] | Alphabet | Scorer | Ranker,
    dataset: DatasetSource = None,
    *,
    output: str | os.PathLike[str] | None = None,
    seed: int = 0,
    method: MethodSource | None = None,
    threads: int | None = None,
    **settings: Any,
) -> Model:
    """Fit a component. A method names the result by the path of its file.

    An alphabet of letters gets a substitution matrix, after its own ``fit`` if it has one. An alphabet of vectors
    is clustered if the setting ``letters`` is given, and otherwise scored by their cosine.

    Args:
        name: A component or its name, or ``NAME=FILE`` for letters computed elsewhere.
        dataset: As ``load_dataset`` takes it; by default the built-in set.
        output: Where to save the model.
        seed: The same seed, data and settings give the same model.
        method: For a ranker, the method whose hits it is to rank. By default ``default``.
        settings: Those of the component's ``fit``, such as ``radius=12``.
    """
    letters = named_letters(name) if "=" in str(name) else None  # a bare .npz is a model
    if seed < 0:
        raise InputError(f"seed: expected 0 or more, got {seed}")
    if output is not None:
        refuse_overwriting(output, [name, method, *(letters or ())])
        _check_output(Path(output))
    data = load_dataset(dataset, threads=threads)
    component = import_track(*letters) if letters else _component(name, data)
    if method is not None and not isinstance(component, Ranker):
        raise InputError(
            f"only a ranker is fitted for a method, and '{component.name}' is of kind {component.kind}"
        )
    model = _fit(component, data, method, seed=seed, threads=threads, **settings)
    model = replace(model, record={"dataset": data.name, **model.record})
    if output is not None:
        model.save(output)
    return model


def _fit(
    component: Alphabet | Scorer | Ranker, data: Dataset, method: MethodSource | None, **options: Any
) -> Model:
    if isinstance(component, Ranker):
        ranked = load_method(method or "default", training=data.training_set, databases=[data.database])
        return fit_ranker(component, ranked, data, **options)
    if isinstance(component, Scorer):
        return fit_scorer(component, data.training_set(), **options).model
    # Statically, because a size that depends on the model cannot be read before there is one.
    gives_vectors = inspect.getattr_static(component, "size") is None
    pairs = data.training_set(min_tm=component.min_tm, homologs_only=component.homologs_only)
    return (fit_embedding if gives_vectors else fit_alphabet)(component, pairs, **options).model


def _component(found: Any, data: Dataset) -> Alphabet | Scorer | Ranker:
    if not isinstance(found, Component):
        found = catalog.find(
            found, "scorer", "alphabet", "ranker", imported=data.database.imported_alphabets()
        )
    return found.alphabet if isinstance(found, MatrixScorer) and not found.can_fit else found


def _check_output(path: Path) -> None:
    """Before the long work. The suffix also keeps a model from replacing one of the dataset's files."""
    if path.suffix.lower() != ".npz" or path.is_dir():
        raise InputError(f"{path}: expected the name of a model file, which ends in .npz")
