"""A file's bytes, decompressed, and its text."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import IO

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
    with BufferedReader(BytesIO(source)) if isinstance(source, bytes) else Path(source).open("rb") as file:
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
        if size > MAX_FILE_BYTES:
            raise InputError(
                f"{origin}: past the limit of {MAX_FILE_BYTES >> 20} MiB for one decompressed file"
            )
    return b"".join(chunks)


def decoded(data: bytes, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 as spreadsheets and PowerShell write it, without its byte-order mark."""
    return data.decode(json.detect_encoding(data), errors)


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file that may be compressed. Every line ends in ``\\n``, however it was saved."""
    with blaming(path), decompressing(path) as stream:
        return text_of(read_limited(stream, path), path)


def text_of(data: bytes, origin: object) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(
            f"{origin}: expected text, found a workbook or an archive; save it as CSV or plain text"
        )
    try:
        text = decoded(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{origin}, line {line}: not UTF-8 text; save the file as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
