"""A file's bytes, decompressed, and its text."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, BytesIO, TextIOWrapper
from typing import IO, Any

from alphabetkit.errors import AlphabetkitError, InputError

MAX_FILE_BYTES = 2**30
_CHUNK = 2**16
_COMPRESSIONS = {b"\x1f\x8b": "gz", b"BZh": "bz2", b"\xfd7zXZ": "xz", b"(\xb5/\xfd": "zst"}


@contextmanager
def blaming(origin: object, what: str = "damaged or cut off") -> Iterator[None]:
    """Name ``origin`` in whatever a decoding library raises: each has its own kinds of error."""
    try:
        yield
    except (AlphabetkitError, MemoryError):
        raise
    except Exception as error:
        reason = error.strerror if isinstance(error, OSError) and error.errno else f"{what} ({error})"
        raise InputError(f"{origin}: {reason}") from error


@contextmanager
def decompressing(source: str | os.PathLike[str] | bytes) -> Iterator[IO[bytes]]:
    """The contents of a file, or of bytes, whether plain or gzip, bzip2, xz or Zstandard."""
    with BufferedReader(BytesIO(source)) if isinstance(source, bytes) else open(source, "rb") as file:  # noqa: PTH123
        head = file.peek(8)
        compression = next((name for magic, name in _COMPRESSIONS.items() if head.startswith(magic)), None)
        if compression is None:  # importing xopen takes longer than reading a query
            yield file
            return
        from xopen import xopen

        with xopen(file, "rb", threads=0, format=compression) as stream:
            yield stream


def read_limited(stream: IO[bytes], origin: object, head: bytes = b"") -> bytes:
    """``head`` and the rest of a stream, refused once past the limit."""
    chunks, size = [head], len(head)
    while chunk := stream.read(_CHUNK):
        chunks.append(chunk)
        size += len(chunk)
        refuse_past_limit(size, origin)
    return b"".join(chunks)


def refuse_past_limit(size: int, origin: object) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{origin}: past the limit of {MAX_FILE_BYTES >> 20} MiB for one decompressed file")


def decoded(data: bytes, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 as spreadsheets and PowerShell write it, without its byte-order mark."""
    return data.decode(json.detect_encoding(data), errors)


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file that may be compressed. Every line ends in ``\\n``, however it was saved."""
    with blaming(path), decompressing(path) as stream:
        return "".join(_lines(BytesIO(read_limited(stream, path)), path))


def lines_of(path: str | os.PathLike[str]) -> Iterator[str]:
    """The same line by line, for a file of any size."""
    with blaming(path), decompressing(path) as stream:
        yield from _lines(stream, path)


def _lines(stream: Any, origin: object) -> Iterator[str]:
    buffered = BufferedReader(stream)
    head = buffered.peek(4)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(
            f"{origin}: expected text, found a workbook or an archive; save it as CSV or plain text"
        )
    count = 0
    try:
        with TextIOWrapper(buffered, json.detect_encoding(head)) as text:
            while line := text.readline(MAX_FILE_BYTES):
                if len(line) == MAX_FILE_BYTES:
                    raise InputError(f"{origin}: a line is past the limit of {MAX_FILE_BYTES >> 20} MiB")
                count += 1
                yield line
    except UnicodeDecodeError as error:
        count += error.object.count(b"\n", 0, error.start)
        raise InputError(f"{origin}, line {count + 1}: not UTF-8 text; save the file as UTF-8") from error
