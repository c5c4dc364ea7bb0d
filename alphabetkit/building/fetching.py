"""Fetching a large file so that it is whole or absent, and unpacking it into one folder and nowhere else."""

import os
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path, PurePosixPath
from urllib.error import URLError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from isal.igzip import BadGzipFile, IGzipFile
from isal.isal_zlib import IsalError

from alphabetkit.atomic import naming
from alphabetkit.errors import InputError
from alphabetkit.progress import progress

_CHUNK = 2**20
_PATIENCE = 120  # seconds of silence from a server


def file_name(address: str) -> str:
    parts = urlsplit(address)
    name = PurePosixPath(parts.path).name
    if parts.scheme not in ("http", "https") or name[:1] in ("", "."):
        raise InputError(f"expected a file's address that starts with http:// or https://, got '{address}'")
    return name


def size_of(address: str) -> int:
    """In bytes; 0 if the server does not say."""
    with _asked(address, {}) as response:  # not every server answers HEAD
        return response.length or 0


def fetch(address: str, folder: Path) -> Path:
    """A transfer that broke off goes on where it stopped, if the server has the same version of the file."""
    path = folder / file_name(address)
    if path.exists():
        return path
    partial, version = Path(f"{path}.partial"), Path(f"{path}.version")
    # The last byte is asked for again, so that there is always one to give.
    held = partial.stat().st_size - 1 if partial.exists() and version.exists() else 0
    resuming = {"Range": f"bytes={held}-", "If-Range": version.read_text()} if held > 0 else {}
    with _asked(address, resuming) as response, naming(partial), partial.open("ab") as file:
        start, length = held * (response.status == HTTPStatus.PARTIAL_CONTENT), response.length
        if length is None and not (response.chunked or path.suffix == ".gz"):
            raise InputError(
                f"{address}: the server gives no size, so a whole file could not be told from a part"
            )
        file.truncate(start)
        version.unlink(missing_ok=True)
        if tag := response.headers["ETag"] or response.headers["Last-Modified"]:
            version.write_text(tag)
        with progress(f"Fetching {path.name}", length and start + length) as advance:
            advance(start)
            while chunk := response.read(_CHUNK):
                advance(file.write(chunk))
        if response.length:  # what is still to come
            raise InputError(f"{address}: the download was cut off, {response.length:,} bytes before its end")
        file.flush()
        os.fsync(file.fileno())
    return partial.replace(path)


@contextmanager
def _asked(address: str, headers: dict[str, str]) -> Iterator[HTTPResponse]:
    file_name(address)
    try:
        with urlopen(
            Request(address, None, {"User-Agent": "alphabetkit", **headers}), None, _PATIENCE
        ) as response:
            yield response
    except (URLError, HTTPException, ConnectionError, TimeoutError) as error:
        raise InputError(f"{address}: the download failed ({error})") from error


def unpack(path: Path, folder: Path, origin: str) -> None:
    """Every file of a ``.tar.gz`` goes straight into ``folder``, and a link can only name a neighbour.

    An archive that is damaged or refused is removed, to be fetched again.
    """
    try:
        with (
            path.open("rb") as packed,
            IGzipFile(fileobj=packed, mode="rb") as stream,
            tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as archive,
            progress(f"Unpacking {path.name}", None),
        ):
            for member in archive:
                _extract(archive, member, folder, origin)
            while stream.read(_CHUNK):  # the checksum comes last
                pass
    except InputError:
        path.unlink()
        raise
    except (tarfile.TarError, EOFError, BadGzipFile, IsalError) as error:  # type: ignore[misc]  # isal's stubs
        path.unlink()
        raise InputError(f"{origin}: the archive is damaged or cut off ({error}); try again") from error


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, folder: Path, origin: str) -> None:
    place, linked = PurePosixPath(member.name), PurePosixPath(member.linkname).name
    if place.is_absolute() or ".." in place.parts:
        raise InputError(f"{origin}: refused, since its member '{member.name}' lies outside its folder")
    if member.isdir() or not place.name:
        return
    target = folder / place.name
    target.unlink(missing_ok=True)  # so that nothing is written through a link
    if member.issym() or member.islnk():
        if linked not in ("", "..", place.name):
            target.symlink_to(linked)
    elif contents := archive.extractfile(member):
        with naming(target), target.open("xb") as file:
            shutil.copyfileobj(contents, file, _CHUNK)
