"""One file that may hold a structure, on disk or in an archive."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, NamedTuple

from alphabetkit.errors import InputError
from alphabetkit.reading import formats
from alphabetkit.reading.text import blaming, decompressing


class Source(NamedTuple):
    """In values that can be sent between processes.

    Attributes:
        origin: Its path, or its archive's path and its own.
        size: Its bytes before decompression.
        expected: Whether it must be a structure, being named by the user or having a structure's suffix.
        data: Its bytes, or the path and the offset at which they stand; None if ``origin`` is its path.
        error: Why it cannot be read, if that is known already.
    """

    origin: str
    size: int
    expected: bool
    data: bytes | tuple[str, int] | None = None
    error: str | None = None

    def opened(self) -> AbstractContextManager[IO[bytes]]:
        """Its contents, decompressed."""
        if not isinstance(self.data, tuple):
            return decompressing(self.origin if self.data is None else self.data)
        path, offset = self.data
        with open(path, "rb") as archive:  # noqa: PTH123 (Path costs more than the call)
            archive.seek(offset)
            return decompressing(archive.read(self.size))


def format_at(path: str | os.PathLike[str]) -> str | None:
    """The format of a regular file, or None for anything else: a pipe can be read only once."""
    if not Path(path).is_file():
        return None
    try:
        with blaming(path), decompressing(path) as stream:
            return formats.format_of(stream.read(formats.HEAD_BYTES))
    except InputError:
        return None
