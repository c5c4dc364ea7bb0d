"""Errors whose message is meant for the user. The command line prints them without a traceback."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class AlphabetkitError(Exception):
    """The base of every error that names its own cause."""


class InputError(AlphabetkitError):
    """A file, a database, a model or an option cannot be used."""


class MethodError(AlphabetkitError):
    """A method is declared wrongly, or its parts do not fit together."""


class PluginError(AlphabetkitError):
    """A component is unknown, broken, registered twice, or breaks its contract."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, then all of them."""
    names = sorted(valid)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.4)
    listing = f"Expected one of: {', '.join(names)}."
    return f"Did you mean '{nearest[0]}'? {listing}" if nearest else listing


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say which extra of alphabetkit installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise AlphabetkitError(
            f"this needs the library {module}, which comes with alphabetkit's '{extra}' extra: "
            f'run pip install ".[{extra}]" in a clone of the project'
        ) from error
