"""Writing a file so that it is either whole or untouched."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from alphabetkit.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of ``path`` only once the block has ended and the disk has it all."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path}: expected a file to write, found a folder")
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as stream:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def refuse_overwriting(output: str | os.PathLike[str] | None, inputs: Iterable[object]) -> None:
    """Stop if ``output`` is one of the inputs that are paths, under any name."""
    if output is None or not (Path(output).is_file() or Path(output).is_dir()):
        return
    for source in inputs:
        if isinstance(source, str | os.PathLike) and Path(source).exists() and Path(source).samefile(output):
            raise InputError(f"{output}: the output would overwrite the input {source}; choose another name")
