"""From a name, a TOML file or a mapping to a Method."""

import logging
import os
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from alphabetkit.components import catalog
from alphabetkit.components.behaviour import is_as_fitted, require_as_fitted
from alphabetkit.components.interfaces import Alphabet, MatrixScorer, Scorer
from alphabetkit.components.scripts import split_script
from alphabetkit.errors import AlphabetkitError, MethodError, suggest
from alphabetkit.methods.calibration import Calibration
from alphabetkit.methods.fits import check_fits
from alphabetkit.methods.method import Channel, Method
from alphabetkit.methods.schema import ChannelTable, validate
from alphabetkit.models import Model
from alphabetkit.reading.text import read_text
from alphabetkit.storage.database import Database
from alphabetkit.storage.imported import import_track
from alphabetkit.storage.lookup import ImportedAlphabet, imported_alphabets
from alphabetkit.storage.opening import named_letters
from alphabetkit.training_set import TrainingSet

type MethodSource = str | os.PathLike[str] | Mapping[str, Any] | Method
type Training = Callable[..., TrainingSet] | None  # as Dataset.training_set

FITTED_FOLDER = Path(__file__).with_name("fitted")  # the model files that the registry names
letter_files: WeakKeyDictionary[Alphabet, Path] = WeakKeyDictionary()  # where ``NAME=FILE`` found each
_checked: WeakSet[Method] = WeakSet()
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

    Names joined by ``+``, in any order, are the registry's method of those channels, or else their plain mean,
    ranked by score. A script, a model file or ``NAME=FILE`` may stand for a name.

    Args:
        training: A dataset's ``training_set``, for a channel that is not fitted yet. By default the built-in set's.
        databases: Those whose imported tracks the method may name.

    >>> [channel.weight for channel in load_method("aa+3di").channels]
    [2.1, 1.4]
    """
    method = source if isinstance(source, Method) else _load(source, training, databases)
    if method not in _checked:
        check_fits(method)
        _checked.add(method)
    return method


def find_component(reference: str | os.PathLike[str], *kinds: str, imported: Sequence[Alphabet] = ()) -> Any:
    """As ``catalog.find``, and for ``NAME=FILE`` the letters or vectors in that file."""
    if not is_named_letters(reference):
        return catalog.find(reference, *kinds, imported=imported)
    name, path = named_letters(reference) or ("", "")
    alphabet = import_track(name, path)
    letter_files[alphabet] = Path(path).resolve()
    return alphabet


def is_named_letters(reference: object) -> bool:
    return "=" in str(reference) and named_letters(reference) not in (
        None,
        (Path(str(reference)).stem, str(reference)),
    )


def _load(
    source: str | os.PathLike[str] | Mapping[str, Any], training: Training, databases: Iterable[Database]
) -> Method:
    imported = imported_alphabets(part for database in databases for part in database.parts)
    if isinstance(source, Mapping):
        return build_method(source, "method", Path(), training, imported)
    name = str(source)
    scorers = [name] if Path(name).is_file() and catalog.is_model_path(source) else name.split("+")
    if not all(map(_is_scorer, scorers)):
        return build_method(_read_table(Path(source)), name, Path(source).parent, training, imported)
    for listed in registry():
        if sorted(listed.split("+")) == sorted(name.lower().split("+")):
            return _named_method(listed, name.lower())
    known = catalog.names("scorer", "alphabet", "plugin").union(alphabet.name for alphabet in imported)
    if not all(scorer in known or catalog.is_model_path(scorer) or "=" in scorer for scorer in scorers):
        raise MethodError(f"no method is named '{name}'. {suggest(name, known.union(registry()))}")
    channels = [{"scorer": scorer, "weight": 1 / len(scorers)} for scorer in scorers]
    return build_method(
        {"gap_open": 10, "gap_extend": 1, "channel": channels}, name, Path(), training, imported
    )


def _is_scorer(part: str) -> bool:
    """Or else it is part of a method file's path."""
    is_model = part.lower().endswith(".npz")
    return not catalog.is_model_path(part) or is_model or bool(split_script(part)) or is_named_letters(part)


def build_method(
    table: Mapping[str, Any],
    name: str,
    folder: Path,
    training: Training = None,
    imported: Sequence[Alphabet] = (),
) -> Method:
    """Check a table and find its components. The paths in it are relative to ``folder``."""
    table, parameters = dict(table), dict[str, dict[str, Any]]()
    _import_tracks(table.pop("tracks", {}), name, folder, imported)
    for key in ("ranker", "combiner"):
        if isinstance(table.get(key), Mapping):
            parameters[key] = dict(table[key])
            if "name" not in parameters[key]:
                raise MethodError(f"{name}: {key}.name: this key is required")
            table[key] = parameters[key].pop("name")
    checked = validate(table, name)

    def found[Found](key: str, find: Callable[[Any], Found], reference: str) -> Found:
        try:
            result: Any = find(_beside(folder, reference))
            return result.with_parameters(**parameters[key]) if parameters.get(key) else result
        except AlphabetkitError as error:
            raise MethodError(f"{name}: {key}: {error}") from error

    def scorer(reference: str | Path) -> Scorer:
        return get_scorer(
            find_component(reference, "scorer", "alphabet", imported=imported), training=training
        )

    def channels(key: str, tables: Sequence[ChannelTable] | None) -> tuple[Channel, ...]:
        return tuple(
            Channel(
                found(f"{key}[{k}].scorer", scorer, channel.scorer),
                channel.weight,
                None if catalog.is_model_path(channel.scorer) else channel.scorer,
            )
            for k, channel in enumerate(tables or (), 1)
        )

    def alphabet(reference: str | Path) -> Alphabet:
        return find_component(reference, "alphabet", imported=imported)

    calibration = checked.calibration
    return Method(
        name,
        channels("channel", checked.channel),
        checked.gap_open,
        checked.gap_extend,
        found("ranker", catalog.get_ranker, checked.ranker),
        found("combiner", catalog.get_combiner, checked.combiner),
        checked.grid,
        checked.prefilter,
        checked.realign,
        found("calibration", _load_calibration, calibration) if calibration else None,
        checked.description,
        channels("prefilter.channel", checked.prefilter.channel if checked.prefilter else ()),
        found("gap_factor", alphabet, checked.gap_factor) if checked.gap_factor else None,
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
    require_as_fitted(found)
    if isinstance(found, Scorer):
        return found
    if found.has_model and "matrix" in found.model.arrays:
        return MatrixScorer(found, found.model["matrix"])
    if isinstance(found, ImportedAlphabet) and training is None:  # the built-in set has no such letters
        _log.info("'%s' is not fitted, so only likeness is scored; 'alphabetkit train' fits it", found.name)
        return found.identity_scorer()
    scorer = _fitted(found, found.fingerprint, training)
    if not (
        is_as_fitted(scorer) and is_as_fitted(scorer.alphabet)
    ):  # a value that its code reads has changed
        _fitted.cache_clear()
    return _fitted(found, found.fingerprint, training)


@cache
def _named_method(listed: str, name: str) -> Method:
    """The tests check these fits, so that no search has to."""
    method = (
        build_method(registry()[name], name, FITTED_FOLDER)
        if name == listed
        else replace(_named_method(listed, listed), name=name)
    )
    _checked.add(method)
    return method


def _beside(folder: Path, reference: str) -> str | Path:
    """A reference, with the paths in it taken from ``folder``."""
    if script := split_script(reference):
        return f"{folder / script[0]}:{_beside(folder, script[1])}" if script[1] else folder / script[0]
    if is_named_letters(reference):
        name, path = named_letters(reference) or ("", "")
        return f"{name}={folder / path}"
    return folder / reference if catalog.is_model_path(reference) else reference


def _import_tracks(tracks: object, name: str, folder: Path, imported: Sequence[Alphabet]) -> None:
    """The letters that the databases bring, or that this process has imported from elsewhere, go first."""
    if not (isinstance(tracks, Mapping) and all(isinstance(path, str) for path in tracks.values())):
        raise MethodError(f"{name}: tracks: expected a table of names and files, got {tracks!r}")
    for track, path in tracks.items():
        known = catalog.get_alphabet(track) if track in catalog.names("alphabet") else None
        is_given = known is not None and letter_files.get(known) != (folder / path).resolve()
        if not is_given and all(track != alphabet.name for alphabet in imported):
            find_component(f"{track}={folder / path}")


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
    named = ("tracks", "ranker", "combiner")  # the keys inside these are the user's own names
    lowered = {
        key.lower(): item if key.lower() in named else _lower_keys(item) for key, item in value.items()
    }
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
