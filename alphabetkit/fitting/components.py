"""Fitting an alphabet or a scorer: its own ``fit``, then what every model gets."""

import inspect
import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from alphabetkit.components.behaviour import BEHAVIOUR, observe_track, packed_behaviour
from alphabetkit.components.interfaces import Alphabet, Combiner, Ranker, Scorer
from alphabetkit.components.tracks import encode_track, why_constant
from alphabetkit.errors import AlphabetkitError, PluginError
from alphabetkit.fitting.matrices import describe_matrix, substitution_matrix
from alphabetkit.fitting.sampling import aligned_only, require_alignments
from alphabetkit.fitting.seen import SEEN, packed_seen
from alphabetkit.fitting.settings import checked_settings
from alphabetkit.models import Model
from alphabetkit.training_set import TrainingSet

_MATRIX_KEYS = ("matrix", "background")
_log = logging.getLogger(__name__)


def fit_alphabet(
    alphabet: Alphabet, data: TrainingSet, *, seed: int = 0, threads: int | None = None, **settings: Any
) -> Alphabet:
    """The alphabet, using a model fitted on ``data``.

    The model is what the alphabet's own ``fit`` returns, or without one the parameters that it has already. For
    letters it gains ``matrix``, ``(parts, size, size)`` in half-bits, and ``background``, ``(parts, size)``,
    unless ``fit`` gave a matrix itself.
    """
    model = run_fit(alphabet, data, seed, threads, settings)
    if not alphabet.can_fit and alphabet.has_model:
        kept = {key: array for key, array in alphabet.model.arrays.items() if key not in _MATRIX_KEYS}
        model = replace(model, arrays=kept, settings=alphabet.model.settings)
    fitted = alphabet.using(model)
    if fitted.size is None or "matrix" in model.arrays:
        return with_evidence(fitted, data)
    aligned = aligned_only(data)
    track = encode_track(fitted, aligned.chains, threads=threads).reshape(-1, fitted.parts)
    if cause := why_constant(fitted, aligned.chains, track):
        _log.warning("%s", cause)
    matrices, backgrounds, described = [], [], []
    for letters in track.T:
        matrix, background = substitution_matrix(letters, aligned, fitted.size, seed=seed)
        matrices.append(matrix)
        backgrounds.append(background)
        described.append(describe_matrix(letters[aligned.columns], matrix, background))
    arrays = {**model.arrays, "matrix": np.stack(matrices), "background": np.stack(backgrounds)}
    model = replace(model, arrays=arrays, record={**model.record, "matrices": described})
    return with_evidence(alphabet.using(model), data)


def fit_scorer(
    scorer: Scorer, data: TrainingSet, *, seed: int = 0, threads: int | None = None, **settings: Any
) -> Scorer:
    """The scorer, using the model that its ``fit`` makes from ``data``."""
    return with_evidence(scorer.using(run_fit(scorer, data, seed, threads, settings)), data)


def with_evidence[Fitted: Alphabet | Scorer](fitted: Fitted, data: TrainingSet) -> Fitted:
    """With a model that remembers the chains that it saw, and the letters or scores that it gave."""
    evidence = {SEEN: packed_seen(data.chains)}
    if observed := observe_track(fitted, data.chains):
        evidence[BEHAVIOUR] = packed_behaviour({fitted.kind: observed}, fitted.model)
    return fitted.using(replace(fitted.model, evidence=evidence))  # type: ignore[return-value]


def run_fit(
    component: Alphabet | Scorer, data: TrainingSet, seed: int, threads: int | None, given: Mapping[str, Any]
) -> Model:
    settings = checked_settings(component, given)
    require_alignments(data)
    model = call_fit(component, [data], settings, seed=seed, threads=threads)
    return replace(model, record={**model.record, **describe_fit(data, seed, given)})


def call_fit(
    component: Alphabet | Scorer | Combiner | Ranker,
    inputs: Sequence[Any],
    settings: Mapping[str, Any],
    **offered: Any,
) -> Model:
    """The model from a component's ``fit``, which gets those of the ``offered`` arguments that it declares."""
    subject = f"the fit of the {component.kind} '{component.name}'"
    parameters = inspect.signature(component.fit).parameters
    declared = set(parameters)
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        declared.add("seed")
    fit: Callable[..., Any] = component.fit
    try:
        model = fit(*inputs, **settings, **{key: offered[key] for key in declared & set(offered)})
    except AlphabetkitError, MemoryError:
        raise
    except Exception as error:
        raise PluginError(f"{subject} failed: {type(error).__name__}: {error}") from error
    if not isinstance(model, Model):
        raise PluginError(f"{subject}: expected a Model, got {type(model).__name__}")
    return replace(model, kind=component.kind, name=component.name)


def describe_fit(data: TrainingSet, seed: int, settings: Mapping[str, Any]) -> dict[str, Any]:
    """What a model records of its making."""
    contents = {"sequence": data.chains.sequence, "columns": data.columns.astype(np.int64)}
    return {
        "chains": len(data.chains),
        "pairs": len(data.pairs),
        "columns": len(data.columns),
        "data_fingerprint": Model(contents).fingerprint,
        "seed": seed,
        "settings": json.loads(json.dumps(settings, default=str)),
    }
