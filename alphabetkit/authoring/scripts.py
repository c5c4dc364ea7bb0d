"""Letting a command take a script in place of a component's name."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

from alphabetkit.components.catalog import THIS_PROCESS, plugins
from alphabetkit.components.interfaces import Component
from alphabetkit.errors import AlphabetkitError, InputError, PluginError

_origins: dict[tuple[str, str], tuple[Component, str]] = {}


def is_script(reference: object) -> bool:
    return isinstance(reference, str | Path) and str(reference).endswith(".py")


def run_script(path: Path) -> list[Component]:
    """Run a Python file, as an import would, and return the components that it registered."""
    if not path.is_file():
        raise InputError(f"{path}: no such script")
    before = _registered()
    folder = str(path.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)  # for the modules beside it
    module = ModuleType(f"_script_{path.stem}")  # a script named like a library must not hide it
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except AlphabetkitError:
        raise
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise PluginError(f"{place}: {type(error).__name__}: {error}") from error
    added = [component for component in _registered() if component not in before]
    if not added:
        raise PluginError(
            f"{path}: expected a use of @alphabetkit.alphabet or alphabetkit.register, found none"
        )
    _origins.update({(c.kind, c.name): (c, str(path.resolve())) for c in added})
    return added


def script_of(component: Component) -> str | None:
    """The script that made what is now registered under this component's name, if one did."""
    made, path = _origins.get((component.kind, component.name), (None, None))
    return path if made in _registered() else None


def _registered() -> list[Component]:
    return [entry.component for entry in plugins() if entry.component and entry.package == THIS_PROCESS]
