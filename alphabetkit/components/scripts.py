"""Running a Python file for the components that it registers."""

import os
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType

from alphabetkit.errors import AlphabetkitError, InputError, PluginError

_REFERENCE = re.compile(r"(.+?\.py)(?::(.+))?", re.DOTALL)


def split_script(reference: object) -> tuple[str, str] | None:
    """The two parts of ``FILE.py``, ``FILE.py:NAME`` or ``FILE.py:MODEL``; None for anything else."""
    found = isinstance(reference, str | os.PathLike) and _REFERENCE.fullmatch(str(reference))
    return (found[1], found[2] or "") if found else None


def read_script(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: no such script")
    return path.read_bytes()


def execute(source: bytes, path: Path) -> None:
    """As an import would."""
    folder = str(path.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)  # for the modules beside it
    module = ModuleType(f"_script_{path.stem}")  # a script named like a library must not hide it
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, str(path), "exec"), vars(module))
    except AlphabetkitError:
        raise
    except Exception as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise PluginError(f"{place}: {type(error).__name__}: {error}") from error
