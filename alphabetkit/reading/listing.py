"""Finding the files in what a user names."""

import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from alphabetkit.errors import InputError
from alphabetkit.reading.text import blaming


class Span(NamedTuple):
    """A file on disk, or a stretch of the members of an archive, in values that can be sent to another machine.

    Attributes:
        named: Whether the user named the file itself, and not a folder above it.
        size: In bytes.
        start, stop: Bytes of a plain tar archive, or lines of a Foldcomp database's index.
    """

    path: str
    named: bool
    size: int
    start: int = 0
    stop: int | None = None


def find_files(paths: Iterable[str | os.PathLike[str]], excluded: Container[str] = ()) -> Iterator[Span]:
    """Files in the order given, and folders in the order of their names."""
    names = [os.fspath(path) for path in paths]
    for name in names:
        if not os.path.lexists(name):
            raise InputError(f"{name}: no such file or folder")
    for name in map(str, map(Path, names)):
        if os.path.isdir(name):  # noqa: PTH112 (Path costs more than the call)
            yield from (Span(file, False, _size(file)) for file in files_in(name, excluded))
        else:
            yield Span(name, True, _size(name))


def files_in(
    folder: str | os.PathLike[str], excluded: Container[str] = (), above: tuple[str, ...] = ()
) -> Iterator[str]:
    """The paths of the files in a folder and those below it, except hidden ones. Links are followed.

    Args:
        excluded: The resolved paths of files and folders to leave out.
    """
    if (real := os.path.realpath(folder)) in above or real in excluded:
        return
    with blaming(folder), os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if is_hidden(entry.name) or f"{real}/{entry.name}" in excluded:
            continue
        if entry.is_dir():
            yield from files_in(entry.path, excluded, (*above, real))
        elif entry.is_file() or entry.is_symlink():
            yield entry.path


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size  # noqa: PTH116 (Path costs more than the call)
    except OSError:  # whoever reads it says why
        return 0
