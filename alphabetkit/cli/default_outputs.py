"""Names for outputs that the user did not name."""

from itertools import count
from pathlib import Path


def stem_of(component: str) -> str:
    """What to name outputs after, for a name, a file or ``NAME=FILE``."""
    return Path(component.partition("=")[0].rpartition(".py:")[2]).stem


def unused_name(stem: str, suffix: str = "") -> Path:
    """``stem``, or else ``stem-2`` and so on, so that an earlier result is never replaced unasked."""
    paths = (Path(f"{stem}{f'-{number}' if number > 1 else ''}{suffix}") for number in count(1))
    return next(path for path in paths if not path.exists())
