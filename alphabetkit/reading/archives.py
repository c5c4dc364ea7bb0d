"""The structure files inside what is on disk: archives are streamed, whole or a stretch at a time."""

import re
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise, takewhile
from pathlib import Path
from typing import IO, NamedTuple

from alphabetkit.errors import InputError
from alphabetkit.reading import formats
from alphabetkit.reading.grouping import grouped
from alphabetkit.reading.listing import Span, is_hidden
from alphabetkit.reading.sources import Source, format_at
from alphabetkit.reading.text import blaming, decompressing, read_limited, refuse_past_limit

_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz|zst))?)$", re.IGNORECASE)


class _Place(NamedTuple):
    """A member of an archive. ``start`` is as in ``Span``."""

    start: int
    size: int
    name: str


def find_sources(spans: Iterable[Span]) -> Iterator[Source]:
    """Each file, or an archive's members in its own order."""
    for span in spans:
        if span.named and not span.size and (path := Path(span.path)).exists() and not path.is_file():
            with path.open("rb") as pipe:
                data = read_limited(pipe, path)
            yield Source(span.path, len(data), True, data)
        else:
            yield from _file(span)


def split(file: Span, size: int) -> list[Span]:
    """A plain tar archive or a Foldcomp database in stretches of about ``size`` bytes; any other file whole."""
    # Whoever reads a damaged file says what is wrong with it.
    with suppress(OSError, ValueError, tarfile.TarError):
        if file.size > size and (found := _plain_format(file.path)) in (formats.TAR, formats.FOLDCOMP):
            places = _tar_places(file.path) if found == formats.TAR else _foldcomp_places(file.path)
            groups = grouped(
                places, lambda place: place.size, size, lambda place: formats.twin_key(place.name)
            )
            spans = [file._replace(size=sum(p.size for p in group), start=group[0].start) for group in groups]
            return [span._replace(stop=after.start) for span, after in pairwise(spans)] + spans[-1:]
    return [file]


def companions(path: str) -> list[str]:
    """The files that are read with this one: a Foldcomp database's index and lookup."""
    return [f"{path}.index", f"{path}.lookup"] if _is_indexed(path) else []


def _is_indexed(path: str) -> bool:
    return not formats.has_structure_suffix(path) and Path(f"{path}.dbtype").exists()


def _plain_format(path: str) -> str | None:
    with Path(path).open("rb") as stream:
        return formats.format_of(stream.read(formats.HEAD_BYTES))


def _file(span: Span) -> Iterator[Source]:
    path, named, size, *_ = span
    if formats.has_structure_suffix(
        path
    ):  # looking inside costs an open, which the workers would only repeat
        yield Source(path, size, True)
        return
    indexed, expected = _is_indexed(path), named or bool(_ARCHIVE.search(path))
    try:
        with blaming(path):
            found = format_at(path) if indexed or expected else None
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
                yield Source(path, size, expected)
    except InputError as error:
        if named:  # an archive that breaks off has lost an unknown number of entries
            raise
        yield Source(path, 0, True, error=str(error))


def _member(archive: str, name: str, size: int, contents: IO[bytes] | int) -> Iterator[Source]:
    """``contents`` may be the offset at which they stand, for whoever parses them to read."""
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if any(is_hidden(part) and part != ".." for part in parts):
        return
    origin = "/".join([archive, *parts])
    expected = formats.has_structure_suffix(name) or bool(_ARCHIVE.search(name))
    try:
        refuse_past_limit(size, origin)
        data = (archive, contents) if isinstance(contents, int) else read_limited(contents, origin)
    except InputError as error:
        yield Source(origin, 0, expected, error=str(error))
    else:
        yield Source(origin, size, expected, data)


class _StrictMember(tarfile.TarInfo):
    """tarfile takes a cut or damaged header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> "_StrictMember":
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]  # a block of zeros: the true end
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(error) from error


def _headers(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    while member := archive.next():
        yield member
        archive.members.clear()  # type: ignore[attr-defined]  # it would keep them all


def _tar_places(path: str) -> Iterator[_Place]:
    with tarfile.open(path, "r:", tarinfo=_StrictMember) as archive:
        yield from (_Place(m.offset, archive.offset - m.offset, m.name) for m in _headers(archive))


def _tar_members(span: Span) -> Iterator[Source]:
    path = span.path
    # What lies before this offset can be read in place.
    end = Path(path).stat().st_size if _plain_format(path) == formats.TAR else 0
    with decompressing(path) as stream:
        if span.start:
            stream.seek(span.start)
        with tarfile.open(
            fileobj=stream, mode="r:" if end else "r|", bufsize=2**16, tarinfo=_StrictMember
        ) as archive:
            for member in takewhile(lambda member: member.offset != span.stop, _headers(archive)):
                if member.isfile() and not member.issparse() and member.offset_data + member.size <= end:
                    yield from _member(path, member.name, member.size, member.offset_data)
                elif member.isfile() and (contents := archive.extractfile(member)):
                    yield from _member(path, member.name, member.size, contents)
                elif (member.issym() or member.islnk()) and formats.has_structure_suffix(member.name):
                    origin = f"{path}/{member.name}"
                    yield Source(
                        origin, 0, True, error=f"{origin}: a link; archive it with tar --dereference"
                    )
        if not end:
            read_limited(stream, path)  # the compression's checksum comes last


def _zip_members(path: str) -> Iterator[Source]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as contents:
                    yield from _member(path, member.filename, member.file_size, contents)


def _foldcomp_places(path: str) -> Iterator[_Place]:
    with Path(f"{path}.index").open() as index:
        yield from (_Place(line, int(size), key) for line, (key, _, size) in enumerate(map(str.split, index)))


def _foldcomp_entries(span: Span) -> Iterator[Source]:
    """A Foldcomp database: entries end to end, an index of their places, and a lookup of their names."""
    path, names = span.path, {}
    with (
        Path(f"{path}.index").open() as index,
        Path(f"{path}.lookup").open(encoding="utf-8") as later,
        Path(f"{path}.lookup").open(encoding="utf-8") as earlier,
    ):
        # The lookup is usually in the index's order, and then no name waits in memory.
        lookup = (line.rstrip("\n").split("\t") for line in chain(islice(later, span.start, None), earlier))
        for key, offset, size in map(str.split, islice(index, span.start, span.stop)):
            while key not in names:
                if (line := next(lookup, None)) is None:
                    raise InputError(f"{path}.lookup: cut off; it has no name for the entry {key}")
                names[line[0]] = line[1]
            yield Source(f"{path}/{names.pop(key)}", int(size), True, (path, int(offset)))
