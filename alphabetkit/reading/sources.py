"""One file that may hold a structure, on disk or in an archive."""

import os
from pathlib import Path
from typing import NamedTuple

from alphabetkit.errors import InputError
from alphabetkit.reading import formats
from alphabetkit.reading.text import blaming, decompressing, read_limited

_FAR = 2**20  # how many bytes of any file in a folder are searched for atoms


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
            if (found := formats.format_of(data)) in (None, "empty"):  # any text may come before the atoms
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
