"""Checking a user's settings against the signature of a ``fit``."""

import dataclasses
import inspect
import types
import typing
from collections.abc import Mapping
from typing import Any

from alphabetkit.components.interfaces import Alphabet, Combiner, Ranker, Scorer
from alphabetkit.errors import InputError, suggest

_SUPPLIED = ("seed", "threads", "queries")


def checked_settings(
    component: Alphabet | Scorer | Combiner | Ranker, given: Mapping[str, Any]
) -> dict[str, Any]:
    """The keyword arguments for the component's ``fit``, converted to the types that it declares.

    A parameter whose default is a dataclass is set field by field, so ``radius=12`` reaches ``grid=Grid()``.
    """
    subject = f"the {component.kind} '{component.name}'"
    inputs = 3 if isinstance(component, Ranker | Combiner) else 1
    parameters = list(inspect.signature(component.fit).parameters.values())[inputs:]
    parameters = [p for p in parameters if p.name not in _SUPPLIED]
    named = {p.name: p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    groups = {name: p.default for name, p in named.items() if dataclasses.is_dataclass(p.default)}
    fields = {
        field.name: (name, field.type)
        for name, group in groups.items()
        for field in dataclasses.fields(group)
    }
    settings: dict[str, Any] = {}
    changes: dict[str, dict[str, Any]] = {}
    for key, value in given.items():
        if key in named and (key not in groups or isinstance(value, type(groups[key]))):
            settings[key] = _converted(value, named[key].annotation, key, subject)
        elif key in fields:
            changes.setdefault(fields[key][0], {})[key] = _converted(value, fields[key][1], key, subject)
        elif any(p.kind is p.VAR_KEYWORD for p in parameters):
            settings[key] = value
        else:
            valid = {*named, *fields} - set(groups)
            raise InputError(
                f"{subject} has no setting '{key}'. {suggest(key, valid) if valid else 'It has none.'}"
            )
    for name, changed in changes.items():
        settings[name] = dataclasses.replace(settings.get(name, groups[name]), **changed)
    return settings


def _converted(value: Any, kind: Any, key: str, subject: str) -> Any:
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    is_choice = typing.get_origin(kind) in (typing.Literal, types.UnionType, typing.Union)
    if kind not in (bool, int, float, str) and not is_choice:
        return value
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False, coerce_numbers_to_str=True)
    try:
        return TypeAdapter(kind, config=config).validate_python(value)
    except ValidationError as error:
        expected = error.errors()[0]["msg"].replace("Input should be", "expected").partition(", unable")[0]
        raise InputError(f"{subject}, setting '{key}': {expected}, got {value!r}") from None
