"""The structure files inside what is on disk: archives are streamed, whole or a stretch at a time."""

import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, pairwise, takewhile
from pathlib import Path
from typing import IO, NamedTuple

from alphabetkit.arrays import grouped
from alphabetkit.errors import InputError
from alphabetkit.reading import formats
from alphabetkit.reading.listing import Source, Span, format_at, is_hidden
from alphabetkit.reading.text import blaming, decompressing, read_limited, refuse_past_limit

_ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz|zst))?)$", re.IGNORECASE)
_HELD_BYTES = 2**25
_NEARBY = 4096  # entries of a Foldcomp database, among which threads may have mixed the pieces of a file


class _Place(NamedTuple):
    """A member of an archive. ``start`` is as in ``Span``; ``offset`` is a Foldcomp entry's first byte."""

    start: int
    size: int
    name: str
    offset: int = 0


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
    with suppress(OSError, ValueError, IndexError, InputError, tarfile.TarError):
        if file.size > size and (found := _plain_format(file.path)) in (formats.TAR, formats.FOLDCOMP):
            places = _tar_places(file.path) if found == formats.TAR else _foldcomp_places(file)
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
    if formats.has_structure_suffix(path):  # looking inside would cost an open
        yield Source(path, size, True)
        return
    indexed, expected = _is_indexed(path), named or bool(_ARCHIVE.search(path))
    try:
        with blaming(path):
            found = format_at(path) if indexed or expected else None
            if found in _MEMBERS and (indexed or found != formats.FOLDCOMP):
                members = partial(_MEMBERS[found], span)
                yield from members() if named or span.start or span.stop else _all_or_none(members)
            elif indexed and named:
                raise InputError(
                    f"{path}: a Foldseek or MMseqs2 database, or a part of one; name the whole database, without "
                    "_ss, _ca or _h, to a command or to open_database"
                )
            else:
                yield Source(path, size, expected)
    except InputError as error:
        if named:  # an archive that breaks off has lost an unknown number of entries
            raise
        yield Source(path, 0, True, error=str(error))


def _all_or_none(members: Callable[[], Iterator[Source]]) -> Iterable[Source]:
    """An archive that may be skipped is read to its end before any member is handed on; a large one twice."""
    groups = grouped(members(), lambda source: source.size + tarfile.BLOCKSIZE, _HELD_BYTES)
    first = next(groups, [])
    return members() if sum(1 for _ in groups) else first


def _member(archive: str, name: str, size: int, contents: IO[bytes] | int) -> Iterator[Source]:
    """``contents`` may be the offset at which they stand, for whoever parses them to read."""
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if any(is_hidden(part) and part != ".." for part in parts):
        return
    origin = "/".join([archive, *parts])
    expected = formats.has_structure_suffix(name) or bool(_ARCHIVE.search(name))
    try:
        refuse_past_limit(size, origin)
        data = (archive, [(contents, size)]) if isinstance(contents, int) else read_limited(contents, origin)
    except InputError as error:
        yield Source(origin, 0, expected, error=str(error))
    else:
        yield Source(origin, size, expected, data)


class _StrictMember(tarfile.TarInfo):
    """tarfile passes over a cut or damaged header."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> _StrictMember:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError, tarfile.EmptyHeaderError:  # type: ignore[attr-defined]  # zeros, or no more
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(error) from error


# Zeros end an archive, but another may follow.
_open_tar = partial(tarfile.open, tarinfo=_StrictMember, ignore_zeros=True)


def _headers(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    end = None
    while member := archive.next():
        end = archive.offset
        yield member
        archive.members.clear()  # type: ignore[attr-defined]  # it would keep them all
    if archive.offset == end:
        raise tarfile.ReadError("no zeros follow the last member")


def _tar_places(path: str) -> Iterator[_Place]:
    with _open_tar(path, "r:") as archive:
        yield from (_Place(m.offset, archive.offset - m.offset, m.name) for m in _headers(archive))


def _tar_members(span: Span) -> Iterator[Source]:
    path = span.path
    # What lies before this offset can be read in place.
    end = Path(path).stat().st_size if _plain_format(path) == formats.TAR else 0
    with decompressing(path) as stream:
        if span.start:
            stream.seek(span.start)
        with _open_tar(fileobj=stream, mode="r:" if end else "r|", bufsize=2**16) as archive:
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


def _zip_members(span: Span) -> Iterator[Source]:
    with zipfile.ZipFile(span.path) as archive:
        if min((member.header_offset for member in archive.infolist()), default=0):
            raise InputError(
                f"{span.path}: zip archives end to end, of which only the last shows; give each alone"
            )
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as contents:
                    yield from _member(span.path, member.filename, member.file_size, contents)


def _foldcomp_places(span: Span) -> Iterator[_Place]:
    """A Foldcomp database: entries end to end, an index of their places, and a lookup of their names."""
    path, names = span.path, {}
    with (
        Path(f"{path}.index").open() as index,
        Path(f"{path}.lookup").open(encoding="utf-8") as later,
        Path(f"{path}.lookup").open(encoding="utf-8") as earlier,
    ):
        # The lookup is usually in the index's order, and then no name waits in memory.
        lookup = (line.rstrip("\n").split("\t") for line in chain(islice(later, span.start, None), earlier))
        for start, (key, offset, size) in enumerate(map(str.split, islice(index, span.start, span.stop))):
            while key not in names:
                if (line := next(lookup, None)) is None:
                    raise InputError(f"{path}.lookup: cut off; it has no name for the entry {key}")
                names[line[0]] = line[1]
            yield _Place(span.start + start, int(size), names.pop(key), int(offset))


def _foldcomp_members(span: Span) -> Iterator[Source]:
    """The entries of one name are the chains, and the pieces of chains, of one file."""
    for places in grouped(_foldcomp_places(span), lambda _: 1, _NEARBY, lambda place: place.name):
        files: dict[str, list[tuple[int, int]]] = {}
        for place in places:
            files.setdefault(place.name, []).append((place.offset, place.size))
        for name, pieces in files.items():
            yield Source(f"{span.path}/{name}", sum(size for _, size in pieces), True, (span.path, pieces))


_MEMBERS = {formats.TAR: _tar_members, formats.ZIP: _zip_members, formats.FOLDCOMP: _foldcomp_members}
