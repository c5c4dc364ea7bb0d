"""``train``: fitting any kind of component on a dataset's training folds."""

import inspect
import os
from collections.abc import Callable, Container
from dataclasses import replace
from pathlib import Path
from typing import Any

from alphabetkit.atomic import MODEL
from alphabetkit.components.interfaces import Alphabet, Combiner, Component, MatrixScorer, Ranker, Scorer
from alphabetkit.components.scripts import split_script
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.loading import DatasetSource, load_dataset
from alphabetkit.errors import InputError
from alphabetkit.fitting.components import fit_alphabet, fit_scorer
from alphabetkit.fitting.embeddings import fit_embedding, fit_merged
from alphabetkit.methods.loading import MethodSource, find_component, load_method
from alphabetkit.models import Model
from alphabetkit.storage.guard import check_output
from alphabetkit.training.combiners import fit_combiner
from alphabetkit.training.evidence import marked
from alphabetkit.training.rankers import fit_ranker


def train(
    name: str | os.PathLike[str] | Alphabet | Scorer | Combiner | Ranker,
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
    is clustered if the setting ``letters`` is given, and otherwise scored by their cosine. For an alphabet of letters,
    ``letters`` merges them into so many, unless its own ``fit`` has a setting of that name.

    Args:
        name: A component, its name or its script, or ``NAME=FILE`` for letters computed elsewhere.
        dataset: As ``load_dataset`` takes it; by default the built-in set.
        output: Where to save the model.
        seed: The same seed, data and settings give the same model.
        method: For a ranker or a combiner, the method that it is to serve. By default ``default``.
        settings: Those of the component's ``fit``, such as ``radius=12``.

    >>> model = train("3di")  # its matrix, counted again on the built-in set
    >>> model["matrix"].shape
    (1, 20, 20)
    """
    if seed < 0:
        raise InputError(f"seed: expected 0 or more, got {seed}")
    if output is not None:
        check_output(output, [name, method, dataset, *(split_script(name) or ())], MODEL)
        # The suffix also keeps a model from replacing one of the dataset's files.
        if Path(output).suffix.lower() != ".npz" or Path(output).is_dir():
            raise InputError(f"{output}: expected the name of a model file, which ends in .npz")
    data = load_dataset(dataset, threads=threads)
    component = _component(name, data)
    if method is not None and not isinstance(component, Ranker | Combiner):
        raise InputError(
            f"only a ranker or a combiner is fitted for a method, and '{component.name}' is of kind {component.kind}"
        )
    model = _fit(component, data, method, seed=seed, threads=threads, **settings)
    model = replace(model, record={"dataset": data.name, **model.record})
    if output is not None:
        model.save(output)
    return model


def _fit(
    component: Alphabet | Scorer | Combiner | Ranker,
    data: Dataset,
    method: MethodSource | None,
    **options: Any,
) -> Model:
    ranked = None
    if isinstance(component, Alphabet):
        pairs = data.training_set(min_tm=component.min_tm, homologs_only=component.homologs_only)
        model = _fit_for(component, options)(component, pairs, **options).model
    elif not component.can_fit:
        raise InputError(f"the {component.kind} '{component.name}' has no fit, so there is nothing to train")
    elif isinstance(component, Scorer):
        model = fit_scorer(component, data.training_set(), **options).model
    else:
        served = load_method(method or "default", training=data.training_set, databases=[data.database])
        if isinstance(component, Combiner):
            model = fit_combiner(component, served, data, **options)
        else:
            model = fit_ranker(component, served, data, **options)
            ranked = replace(served, ranker=component.using(model), calibration=None)
    return marked(model, data.fitting_subset("train"), ranked)


def _fit_for(alphabet: Alphabet, settings: Container[str]) -> Callable[..., Alphabet | Scorer]:
    # Statically, because a size that depends on the model cannot be read before there is one.
    if inspect.getattr_static(alphabet, "size") is None:
        return fit_embedding
    if "letters" in settings and "letters" not in inspect.signature(alphabet.fit).parameters:
        return fit_merged
    return fit_alphabet


def _component(found: Any, data: Dataset) -> Alphabet | Scorer | Combiner | Ranker:
    if not isinstance(found, Component):
        kinds = "scorer", "alphabet", "ranker", "combiner"
        found = find_component(found, *kinds, imported=data.database.imported_alphabets())
    return found.alphabet if isinstance(found, MatrixScorer) and not found.can_fit else found
