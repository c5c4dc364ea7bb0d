"""Finding the files in what a user names: folders are walked, and archives streamed."""

import os
import re
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from alphabetkit.errors import InputError
from alphabetkit.reading import formats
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


def find_sources(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Source]:
    """Files in the order given, folders in the order of their names, and archives in their own."""
    paths = [Path(path) for path in paths]
    for path in paths:
        if not os.path.lexists(path):
            raise InputError(f"{path}: no such file or folder")
    for path in map(Path, paths):
        if path.is_dir():
            for file in files_in(path):
                yield from _file(file, named=False)
        elif path.is_file() or not path.exists():
            yield from _file(str(path), named=True)
        else:
            with path.open("rb") as pipe:
                data = read_limited(pipe, path)
            yield Source(str(path), len(data), True, data)


def files_in(folder: str | os.PathLike[str], above: tuple[str, ...] = ()) -> Iterator[str]:
    """The paths of the files in a folder and those below it, except hidden ones. Links are followed."""
    if (real := os.path.realpath(folder)) in above:
        return
    with blaming(folder), os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if _is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from files_in(entry.path, (*above, real))
        elif entry.is_file() or entry.is_symlink():
            yield entry.path


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _file(path: str, *, named: bool) -> Iterator[Source]:
    suffixed = formats.has_structure_suffix(path)
    indexed = not suffixed and Path(f"{path}.dbtype").exists()
    try:
        with blaming(path):
            size = os.stat(path).st_size  # noqa: PTH116 (Path costs more than the call)
            # Looking inside costs an open, which the workers would only repeat for each of thousands of files.
            found = format_at(path) if indexed or _ARCHIVE.search(path) or (named and not suffixed) else None
            if found == formats.TAR:
                yield from _tar_members(path)
            elif found == formats.ZIP:
                yield from _zip_members(path)
            elif found == formats.FOLDCOMP and indexed:
                yield from _foldcomp_entries(path)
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
    if any(_is_hidden(part) and part != ".." for part in member.parts):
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


def _tar_members(path: str) -> Iterator[Source]:
    with decompressing(path) as stream:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16, tarinfo=_StrictMember) as archive:
            for member in archive:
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


def _foldcomp_entries(path: str) -> Iterator[Source]:
    """A Foldcomp database: entries end to end, an index of their places, and a lookup of their names."""
    lookup = Path(f"{path}.lookup").read_text("utf-8").splitlines()
    names = {key: name for key, name, *_ in (line.split("\t") for line in lookup)}
    with Path(path).open("rb") as entries, Path(f"{path}.index").open() as index:
        for key, offset, size in map(str.split, index):
            entries.seek(int(offset))
            yield Source(f"{path}/{names[key]}", int(size), True, entries.read(int(size)))
