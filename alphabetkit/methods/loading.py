"""From a name, a TOML file or a mapping to a Method."""

import logging
import os
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from alphabetkit.components import catalog
from alphabetkit.components.interfaces import Alphabet, MatrixScorer, Scorer
from alphabetkit.errors import AlphabetkitError, MethodError, suggest
from alphabetkit.methods.calibration import Calibration
from alphabetkit.methods.method import Channel, Method
from alphabetkit.methods.schema import validate
from alphabetkit.models import Model
from alphabetkit.reading.text import read_text
from alphabetkit.storage.database import Database
from alphabetkit.storage.lookup import ImportedAlphabet, imported_alphabets
from alphabetkit.training_set import TrainingSet

MethodSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | Method
Training: TypeAlias = Callable[..., TrainingSet] | None  # as Dataset.training_set
Found = TypeVar("Found")

FITTED_FOLDER = Path(__file__).with_name("fitted")  # the model files that the registry names
_log = logging.getLogger(__name__)


@cache
def registry() -> dict[str, dict[str, Any]]:
    """The named methods' tables. The wheel holds the file beside this one, a checkout at its root."""
    packed = Path(__file__).with_name("registry.toml")
    return tomllib.loads(read_text(packed if packed.exists() else Path(__file__).parents[2] / packed.name))


def load_method(
    source: MethodSource = "default", *, training: Training = None, databases: Iterable[Database] = ()
) -> Method:
    """A method from its name, from a TOML file, or from a mapping with that file's keys.

    Scorers' names joined by ``+`` that are not in the registry give their plain mean, ranked by score.

    Args:
        training: A dataset's ``training_set``, for a channel that is not fitted yet. By default the built-in set's.
        databases: Those whose imported tracks the method may name.
    """
    if isinstance(source, Method):
        return source
    imported = imported_alphabets(part for database in databases for part in database.parts)
    if isinstance(source, Mapping):
        return build_method(source, "method", Path(), training, imported)
    if catalog.is_model_path(source):
        return build_method(_read_table(Path(source)), str(source), Path(source).parent, training, imported)
    name = str(source)
    if name.lower() in registry():
        return _named_method(name.lower())
    scorers, known = name.split("+"), catalog.names("scorer", "alphabet", "plugin")
    known.update(alphabet.name for alphabet in imported)
    if not known.issuperset(scorers):
        raise MethodError(f"no method is named '{name}'. {suggest(name, known.union(registry()))}")
    channels = [{"scorer": scorer, "weight": 1 / len(scorers)} for scorer in scorers]
    return build_method(
        {"gap_open": 10, "gap_extend": 1, "channel": channels}, name, Path(), training, imported
    )


def build_method(
    table: Mapping[str, Any],
    name: str,
    folder: Path,
    training: Training = None,
    imported: Sequence[Alphabet] = (),
) -> Method:
    """Check a table and find its components. The paths in it are relative to ``folder``."""
    checked = validate(table, name)

    def found(key: str, find: Callable[[Any], Found], reference: str) -> Found:
        try:
            return find(folder / reference if catalog.is_model_path(reference) else reference)
        except AlphabetkitError as error:
            raise MethodError(f"{name}: {key}: {error}") from error

    def scorer(reference: str | Path) -> Scorer:
        return get_scorer(catalog.find(reference, "scorer", "alphabet", imported=imported), training=training)

    channels = tuple(
        Channel(
            found(f"channel[{k}].scorer", scorer, channel.scorer),
            channel.weight,
            None if catalog.is_model_path(channel.scorer) else channel.scorer,
        )
        for k, channel in enumerate(checked.channel, 1)
    )
    calibration = checked.calibration
    return Method(
        name,
        channels,
        checked.gap_open,
        checked.gap_extend,
        found("ranker", catalog.get_ranker, checked.ranker),
        found("combiner", catalog.get_combiner, checked.combiner),
        checked.grid,
        checked.prefilter,
        checked.realign,
        found("calibration", _load_calibration, calibration) if calibration else None,
        checked.description,
    )


def get_scorer(
    reference: str | os.PathLike[str] | Model | Alphabet | Scorer, *, training: Training = None
) -> Scorer:
    """A scorer from its name or model, or the substitution matrix of an alphabet, fitted here if it has none."""
    found = (
        reference
        if isinstance(reference, Alphabet | Scorer)
        else catalog.find(reference, "scorer", "alphabet")
    )
    if isinstance(found, Scorer):
        return found
    if found.has_model and "matrix" in found.model.arrays:
        return MatrixScorer(found, found.model["matrix"])
    if isinstance(found, ImportedAlphabet) and training is None:  # the built-in set has no such letters
        _log.info("'%s' is not fitted, so only likeness is scored; 'alphabetkit train' fits it", found.name)
        return found.identity_scorer()
    return _fitted(found, found.fingerprint, training)


@cache
def _named_method(name: str) -> Method:
    return build_method(registry()[name], name, FITTED_FOLDER)


@lru_cache(maxsize=4)
def _fitted(alphabet: Alphabet, fingerprint: str, training: Training) -> Scorer:
    """``fingerprint`` only keys the cache: a notebook's function can change under the same object."""
    from alphabetkit.datasets.loading import load_dataset
    from alphabetkit.fitting.components import fit_alphabet
    from alphabetkit.fitting.embeddings import fit_embedding

    if training is None:
        _log.info(
            "fitting '%s' on the small built-in set; 'alphabetkit train' takes a larger one", alphabet.name
        )
    fit = fit_embedding if alphabet.size is None else fit_alphabet
    pairs = (training or load_dataset().training_set)(
        min_tm=alphabet.min_tm, homologs_only=alphabet.homologs_only
    )
    return get_scorer(fit(alphabet, pairs))


def _read_table(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise MethodError(f"{path}: no such method file")
    try:
        return _lower_keys(tomllib.loads(read_text(path)))
    except ValueError as error:
        raise MethodError(f"{path}: not valid TOML: {error}") from None


def _lower_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_lower_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    lowered = {key.lower(): _lower_keys(item) for key, item in value.items()}
    if len(lowered) < len(value):
        raise ValueError(f"two of the keys {', '.join(value)} differ only in letter case")
    return lowered


def _load_calibration(path: Path) -> Calibration:
    model = Model.load(path)
    if model.kind != "calibration":
        raise MethodError(
            f"{path}: expected a model made by 'alphabetkit calibrate', got one of kind {model.kind}"
        )
    return Calibration(model)
