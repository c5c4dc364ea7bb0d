"""The structure files inside what is on disk: archives are streamed, whole or a stretch at a time."""

import os
import re
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from alphabetkit.errors import InputError
from alphabetkit.reading import formats
from alphabetkit.reading.grouping import grouped
from alphabetkit.reading.listing import Span, is_hidden
from alphabetkit.reading.text import blaming, decompressing, read_limited

_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz|zst))?)$", re.IGNORECASE)


class Source(NamedTuple):
    """One file that may hold a structure.

    Attributes:
        origin: Its path, or its archive's path and its own.
        size: Its bytes before decompression.
        expected: Whether it must be a structure, being named by the user or having a structure's suffix.
        data: Its bytes, unless they can be read from ``origin``.
        error: Why it cannot be read, if that is known already.
    """

    origin: str
    size: int
    expected: bool
    data: bytes | None = None
    error: str | None = None


def format_at(path: str | os.PathLike[str]) -> str | None:
    """The format of a regular file, or None for anything else: a pipe can be read only once."""
    if not Path(path).is_file():
        return None
    try:
        with blaming(path), decompressing(path) as stream:
            return formats.format_of(stream.read(formats.HEAD_BYTES))
    except InputError:
        return None


def find_sources(spans: Iterable[Span]) -> Iterator[Source]:
    """Each file, or an archive's members in its own order."""
    for span in spans:
        if span.named and (path := Path(span.path)).exists() and not path.is_file():
            with path.open("rb") as pipe:
                data = read_limited(pipe, path)
            yield Source(span.path, len(data), True, data)
        else:
            yield from _file(span)


def split(file: Span, size: int) -> list[Span]:
    """A plain tar archive or a Foldcomp database in stretches of about ``size`` bytes; any other file whole."""
    if file.size <= size:
        return [file]
    # Whoever reads a damaged file says what is wrong with it.
    with suppress(OSError, ValueError, tarfile.TarError), Path(file.path).open("rb") as stream:
        found = formats.format_of(stream.read(formats.HEAD_BYTES))
        stream.seek(0)
        if found in (formats.TAR, formats.FOLDCOMP):
            members = _tar_places(stream) if found == formats.TAR else _foldcomp_places(file.path)
            cuts = [
                (group[0][0], sum(m[1] for m in group)) for group in grouped(members, lambda m: m[1], size)
            ]
            stops = [*(start for start, _ in cuts[1:]), None]
            return [
                file._replace(size=n, start=start, stop=stop)
                for (start, n), stop in zip(cuts, stops, strict=True)
            ]
    return [file]


def _file(span: Span) -> Iterator[Source]:
    path, named, size, *_ = span
    suffixed = formats.has_structure_suffix(path)
    indexed = not suffixed and Path(f"{path}.dbtype").exists()
    try:
        with blaming(path):
            # Looking inside costs an open, which the workers would only repeat for each of thousands of files.
            found = format_at(path) if indexed or _ARCHIVE.search(path) or (named and not suffixed) else None
            if found == formats.TAR:
                yield from _tar_members(span)
            elif found == formats.ZIP:
                yield from _zip_members(path)
            elif found == formats.FOLDCOMP and indexed:
                yield from _foldcomp_entries(span)
            elif indexed and named:
                raise InputError(
                    f"{path}: a Foldseek or MMseqs2 database cannot be read; give the structures that it was "
                    "made from, or those that 'foldseek convert2pdb' writes"
                )
            else:
                yield Source(path, size, named or suffixed or bool(_ARCHIVE.search(path)))
    except InputError as error:
        if named:  # an archive that breaks off has lost an unknown number of entries
            raise
        yield Source(path, 0, True, error=str(error))


def _member(archive: str, name: str, stream: IO[bytes]) -> Iterator[Source]:
    member = PurePosixPath(name)
    if any(is_hidden(part) and part != ".." for part in member.parts):
        return
    origin, expected = (
        f"{archive}/{member}",
        formats.has_structure_suffix(name) or bool(_ARCHIVE.search(name)),
    )
    try:
        data = read_limited(stream, origin)
    except InputError as error:
        yield Source(origin, 0, expected, error=str(error))
    else:
        yield Source(origin, len(data), expected, data)


class _StrictMember(tarfile.TarInfo):
    """tarfile takes a cut or damaged header for the end of the archive."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> "_StrictMember":
        try:
            return super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if buf == bytes(tarfile.BLOCKSIZE):
                raise
            raise tarfile.ReadError(error) from error


def _headers(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    while member := archive.next():
        yield member
        archive.members.clear()  # type: ignore[attr-defined] # it would keep them all


def _tar_places(stream: IO[bytes]) -> Iterator[tuple[int, int]]:
    """Each member's first byte and its size."""
    with tarfile.open(fileobj=stream, mode="r:", tarinfo=_StrictMember) as archive:
        yield from ((member.offset, archive.offset - member.offset) for member in _headers(archive))


def _tar_members(span: Span) -> Iterator[Source]:
    path = span.path
    with decompressing(path) as stream:
        if span.start:
            stream.seek(span.start)
        with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16, tarinfo=_StrictMember) as archive:
            for member in _headers(archive):
                if span.start + member.offset == span.stop:
                    return
                if member.isfile() and (contents := archive.extractfile(member)):
                    yield from _member(path, member.name, contents)
                elif (member.issym() or member.islnk()) and formats.has_structure_suffix(member.name):
                    origin = f"{path}/{member.name}"
                    yield Source(
                        origin, 0, True, error=f"{origin}: a link; archive it with tar --dereference"
                    )
        read_limited(stream, path)  # the compression's checksum comes last


def _zip_members(path: str) -> Iterator[Source]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as contents:
                    yield from _member(path, member.filename, contents)


def _foldcomp_places(path: str) -> Iterator[tuple[int, int]]:
    """Each entry's line in the index and its size."""
    with Path(f"{path}.index").open() as index:
        yield from ((line, int(size)) for line, (_, _, size) in enumerate(map(str.split, index)))


def _foldcomp_entries(span: Span) -> Iterator[Source]:
    """A Foldcomp database: entries end to end, an index of their places, and a lookup of their names."""
    path, names = span.path, {}
    with (
        Path(path).open("rb") as entries,
        Path(f"{path}.index").open() as index,
        Path(f"{path}.lookup").open(encoding="utf-8") as later,
        Path(f"{path}.lookup").open(encoding="utf-8") as earlier,
    ):
        # The lookup is usually in the index's order, and then no name waits in memory.
        lookup = (line.rstrip("\n").split("\t") for line in chain(islice(later, span.start, None), earlier))
        for key, offset, size in map(str.split, islice(index, span.start, span.stop)):
            while key not in names:
                known, name, *_ = next(lookup, (key, key))
                names[known] = name
            entries.seek(int(offset))
            yield Source(f"{path}/{names.pop(key)}", int(size), True, entries.read(int(size)))
