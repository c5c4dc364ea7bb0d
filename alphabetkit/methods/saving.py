"""Writing a method as TOML, with its models beside it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomli_w

from alphabetkit.atomic import replacing
from alphabetkit.components import catalog
from alphabetkit.components.interfaces import Component, MatrixScorer, Scorer
from alphabetkit.components.vectors import EMBEDDING
from alphabetkit.methods.fits import models_of
from alphabetkit.methods.loading import letter_files
from alphabetkit.methods.method import Channel, Method
from alphabetkit.methods.schema import DEFAULT_GRID
from alphabetkit.models import Model
from alphabetkit.storage.stored import LookedUp


def save_method(method: Method, path: str | os.PathLike[str]) -> None:
    """Write a file that ``load_method`` reads back as the same method.

    A model that is not its plugin's own is written first, under a name that holds its fingerprint, so an older
    method file never comes to name a different model.
    """
    path = Path(path)

    def saved(model: Model) -> str:
        name = f"{path.stem}.{model.name}.{model.fingerprint[:8]}.npz"
        model.save(path.with_name(name))
        return name

    def relative(file: Path) -> str:
        return os.path.relpath(file, path.resolve().parent)

    def reference(component: Component) -> Any:
        found = saved(component.model) if _has_own_model(component) else component.name
        if script := catalog.script_of(component):
            found = f"{relative(script)}:{found}"
        return {"name": found, **component.parameters} if component.parameters else found

    def listed(channels: Sequence[Channel]) -> list[dict[str, Any]]:
        return [{"scorer": reference(_owner(c.scorer)), "weight": c.weight} for c in channels]

    table: dict[str, Any] = {"description": method.description} if method.description else {}
    table |= {"gap_open": method.gap_open, "gap_extend": method.gap_extend}
    if method.gap_factor:
        table["gap_factor"] = reference(method.gap_factor)
    if method.grid != DEFAULT_GRID:
        table["grid"] = method.grid
    table |= {"combiner": reference(method.combiner), "ranker": reference(method.ranker)}
    if method.calibration:
        table["calibration"] = saved(method.calibration.model)
    table["channel"] = listed(method.channels)
    if method.prefilter:
        table["prefilter"] = method.prefilter.model_dump(exclude_none=True)
    if method.prefilter_channels:
        table["prefilter"]["channel"] = listed(method.prefilter_channels)
    if method.realign:
        table["realign"] = method.realign.model_dump(exclude_none=True)
    sources = {model.settings.get(EMBEDDING) for model in models_of(method)} | {
        a.name for a in method.alphabets
    }
    known = (catalog.get_alphabet(name) for name in sorted(catalog.names("alphabet").intersection(sources)))
    if tracks := {each.name: relative(letter_files[each]) for each in known if each in letter_files}:
        table["tracks"] = tracks
    with replacing(path) as stream:
        tomli_w.dump(table, stream)


def _has_own_model(component: Component) -> bool:
    """Whether its name alone would not find it again."""
    if not component.has_model:
        return False
    if EMBEDDING in component.model.settings or isinstance(component, LookedUp):  # no plugin has it
        return True
    own = catalog.find(component.name, component.kind)
    return not own.has_model or own.model.fingerprint != component.model.fingerprint


def _owner(scorer: Scorer) -> Component:
    """A fitted matrix is part of its alphabet's model."""
    fitted = (
        isinstance(scorer, MatrixScorer) and scorer.alphabet.has_model and scorer.name == scorer.alphabet.name
    )
    return scorer.alphabet if fitted and "matrix" in scorer.alphabet.model.arrays else scorer
