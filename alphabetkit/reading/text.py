"""A file's bytes, decompressed, and its text."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, BytesIO, FileIO, StringIO, TextIOWrapper
from itertools import chain
from typing import IO

from alphabetkit.errors import AlphabetkitError, InputError

MAX_FILE_BYTES = 2**30
_CHUNK, _STRETCH = 2**16, 2**19
_LONGEST_LINE = 2**24
_DAMAGED = "damaged or cut off"
# Zstandard may start with a skippable frame.
_COMPRESSION = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh)|(?P<xz>\xfd7zXZ)|(?P<zst>\(\xb5/\xfd|[P-_]\*M\x18)"
)


@contextmanager
def blaming(origin: object, what: str = _DAMAGED) -> Iterator[None]:
    """Name ``origin`` in whatever a decoding library raises: each has its own kinds of error."""
    try:
        yield
    except AlphabetkitError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"{origin}: {reason_of(error, what)}") from error


def reason_of(error: Exception, what: str = _DAMAGED) -> str:
    return str(error.strerror) if isinstance(error, OSError) and error.errno else f"{what} ({error})"


@contextmanager
def decompressing(source: str | os.PathLike[str] | bytes) -> Iterator[IO[bytes]]:
    """The contents of a file, or of bytes, whether plain or gzip, bzip2, xz or Zstandard."""
    with BufferedReader(BytesIO(source) if isinstance(source, bytes) else FileIO(source), _CHUNK) as file:
        compression = _COMPRESSION.match(file.peek(8))
        if compression is None:  # importing xopen takes longer than reading a query
            yield file
            return
        from xopen import xopen

        with xopen(file, "rb", threads=0, format=compression.lastgroup) as stream:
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


def stretches(data: bytes, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    """Whole lines, about as many as fit the cache, so that no text makes a parser's arrays large."""
    stop = len(data) if stop is None else stop
    while start < stop:
        end = stop
        if stop - start > 2 * _STRETCH:
            end = data.rfind(b"\n", start, start + _STRETCH) + 1 or start + _STRETCH
        yield data[start:end]
        start = end


def decoded(data: bytes, errors: str = "strict") -> str:
    """UTF-8, or UTF-16 as spreadsheets and PowerShell write it, without its byte-order mark."""
    return data.decode(json.detect_encoding(data), errors)


def read_text(path: str | os.PathLike[str], without: str = "") -> str:
    """The text of a file that may be compressed. Every line ends in ``\\n``, however it was saved.

    Args:
        without: A pattern within lines, whose matches are dropped as they come.
    """
    pieces, size = [], 0
    for piece in _pieces(path):
        pieces.append(re.sub(without, "", piece) if without else piece)
        refuse_past_limit(size := size + len(piece), path)
    return "".join(pieces)


def lines_of(path: str | os.PathLike[str]) -> Iterator[str]:
    """The same line by line, for a file of any size."""
    return chain.from_iterable(map(StringIO, _pieces(path)))


def _pieces(path: str | os.PathLike[str]) -> Iterator[str]:
    """Some whole lines at a time."""
    with blaming(path), decompressing(path) as stream:
        buffered, count = BufferedReader(stream), 0  # type: ignore[type-var]
        if (head := buffered.peek(4)).startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise InputError(
                f"{path}: expected text, found a workbook or an archive; save it as CSV or plain text"
            )
        with TextIOWrapper(buffered, json.detect_encoding(head), "surrogateescape") as text:
            while piece := text.read(_CHUNK):
                piece += (rest := text.readline(_LONGEST_LINE))
                if len(rest) == _LONGEST_LINE:
                    raise InputError(f"{path}: a line is past the limit of {_LONGEST_LINE >> 20} MiB")
                if not piece.isascii() and (stray := re.search("[\udc80-\udcff]", piece)):
                    line = count + piece.count("\n", 0, stray.start()) + 1
                    raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8")
                count += piece.count("\n")
                yield piece
