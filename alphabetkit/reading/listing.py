"""Finding the files in what a user names, and reading one that is on disk or in an archive."""

import os
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from alphabetkit.errors import InputError
from alphabetkit.reading import formats
from alphabetkit.reading.text import blaming, decompressing, read_limited, refuse_past_limit

_FAR = 2**20  # how many bytes of any file in a folder are searched for atoms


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


class Source(NamedTuple):
    """In values that can be sent between processes.

    Attributes:
        origin: Its path, or its archive's path and its own.
        size: Its bytes before decompression.
        expected: Whether it must be a structure, being named by the user or having a structure's suffix.
        data: Its bytes, or a path and the offset and size of each piece; None if ``origin`` is its path.
        error: Why it cannot be read, if that is known already.
    """

    origin: str
    size: int
    expected: bool
    data: bytes | tuple[str, list[tuple[int, int]]] | None = None
    error: str | None = None

    def contents(self) -> tuple[str | None, bytes]:
        """Its format, and its bytes, decompressed: all of a structure, and the first of anything else."""
        data = self.data
        if isinstance(data, tuple):
            with open(data[0], "rb") as archive:  # noqa: PTH123 (Path costs more than the call)
                data = b"".join(os.pread(archive.fileno(), size, offset) for offset, size in data[1])
        with decompressing(self.origin if data is None else data) as stream:
            data = stream.read(formats.HEAD_BYTES)
            if (found := formats.format_of(data)) in formats.PARSERS:
                refuse_past_limit(self.size, self.origin)  # without reading that much first
            if found in (None, "empty"):  # any text may come before the atoms
                data = read_limited(stream, self.origin, data) if self.expected else data + stream.read(_FAR)
                found = formats.format_of(data)
            return found, read_limited(stream, self.origin, data) if found in formats.PARSERS else data


def format_at(path: str | os.PathLike[str]) -> str | None:
    """The format of a regular file, or None for anything else: a pipe can be read only once."""
    if not Path(path).is_file():
        return None
    try:
        with blaming(path), decompressing(path) as stream:
            return formats.format_of(stream.read(formats.HEAD_BYTES))
    except InputError:
        return None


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
