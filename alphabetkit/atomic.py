"""Writing a file so that it is either whole or untouched, and folders for files that do not last."""

import errno
import logging
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from alphabetkit.errors import InputError

_OF_WRITING = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF)
_MOST_LINKS = 40


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of ``path`` only once the block has ended and the disk has it all.

    A pipe, a device, or a name for an open file such as ``/dev/stdout``, is written to as it stands.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path}: expected a file to write, found a folder")
    with naming(path):
        descriptor = _descriptor(path)
        if descriptor is not None or (path.exists() and not path.is_file()):
            with path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as stream:
                yield stream
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")
        try:
            with partial.open("xb") as stream:
                if path.exists():
                    partial.chmod(path.stat().st_mode)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the path into the error of a failed write, as on a full disk, which by itself names none."""
    try:
        yield
    except OSError as error:
        if error.errno in _OF_WRITING and error.filename is None:
            error.filename = os.fspath(path)
        raise


def _descriptor(path: Path) -> int | None:
    """The number of this process's open file that the path stands for, if it does."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new hidden folder, by default among the system's temporary files, that is removed if it can be.

    On NFS it often cannot, while a file in it is open anywhere. That must not fail the work that was done.
    """
    folder, owner = Path(tempfile.mkdtemp(prefix=".alphabetkit-", dir=parent)).resolve(), os.getpid()
    try:
        yield folder
    finally:
        if os.getpid() == owner:  # a forked child leaves it to its parent
            shutil.rmtree(folder, ignore_errors=True)
            if folder.exists():
                logging.getLogger(__name__).warning("could not remove %s; delete it when convenient", folder)


def refuse_overwriting(output: str | os.PathLike[str] | None, inputs: Iterable[object]) -> None:
    """Stop if ``output`` is one of the inputs that are paths, under any name."""
    if output is None or not (Path(output).is_file() or Path(output).is_dir()):
        return
    for source in inputs:
        if isinstance(source, str | os.PathLike) and Path(source).exists() and Path(source).samefile(output):
            raise InputError(f"{output}: the output would overwrite the input {source}; choose another name")
