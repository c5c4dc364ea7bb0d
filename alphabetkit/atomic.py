"""Writing a file so that it is whole or untouched and nothing is lost, and folders for files that do not last."""

import errno
import logging
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from alphabetkit.errors import InputError

type Output = str | os.PathLike[str] | BinaryIO

_OF_WRITING = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF)
_MOST_LINKS = 40

# The kinds of file that only another of the same kind may replace. Tables, pages and other text have no kind.
STRUCTURE, ARCHIVE, DATABASE, DATASET = "a structure file", "an archive", "a database", "part of a dataset"
MODEL, METHOD, ARRAYS = "a model", "a method file", "a file of arrays"
_HEAD_BYTES = 2**18
_SIGNATURES = (  # the first that matches the start of a file gives its kind
    (ARCHIVE, rb".{257}ustar[\0 ]"),
    (MODEL, rb"PK\x03\x04.{26}model\.json"),
    (ARRAYS, rb"\x93NUMPY|PK\x03\x04.{26}[^\0]*?\.npy"),
    (ARCHIVE, rb"PK(\x03\x04|\x05\x06)"),
    (DATABASE, rb'ARROW1|\{"format_version": \d+, "digest"'),
    (None, rb"\W*<"),  # a page may hold structures
    (STRUCTURE, rb'FCMP|[\x80-\x8f\xde].*?(dataBlocks|mmtfVersion)|\W*"data_'),
    (
        STRUCTURE,
        rb"(.*?[\r\n])?(\xef\xbb\xbf)?(ATOM [ \d]|HETATM[ \d]|HEADER  |REMARK [ \d]{3} |_\w+\.id |loop_\s+_)",
    ),
    (METHOD, rb"(.*?\n)?(\[\[channel\]\]|channel = \[)"),
)
_STRUCTURE_NAME = re.compile(r"(?i).+\.(pdb\d*|ent|cif|mmcif|pdbx|bcif|mmjson|fcz|mmtf)(\.(gz|bz2|xz|zst))?")
_DATASET_NAME = re.compile(
    r"(?i)(labels|splits|alignments)\.(tsv|csv|txt)(\.gz)?|dataset\.json|dir\.cla\..*|cath-domain-list.*"
)
_DATABASE_ENDING = re.compile(r"(\.(index|dbtype|lookup|source|\d+)|_mapping|_taxonomy)$")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that takes the place of ``path`` only once the block has ended and the disk has it all.

    It never takes the place of a structure, a database or the like, unless it is of that kind itself.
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
            if kind_of(path):
                refuse_other_kind(path, _kind_of_contents(partial))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def writing_to(output: Output) -> Iterator[BinaryIO]:
    """A stream as it is, or ``replacing`` a path, through gzip if its name ends in ``.gz``."""
    if not isinstance(output, str | os.PathLike):
        yield output
        return
    with ExitStack() as stack:
        stream: Any = stack.enter_context(replacing(output))
        if Path(output).suffix.lower() == ".gz":
            from isal.igzip import IGzipFile

            stream = stack.enter_context(IGzipFile("", "wb", fileobj=stream, mtime=0))
        yield stream


def suffix_of(output: object) -> str:
    """What decides an output's form: its suffix in small letters, before any ``.gz``. A stream has none."""
    is_path = isinstance(output, str | os.PathLike)
    return Path(str(output).lower().removesuffix(".gz")).suffix if is_path else ""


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


def refuse_other_kind(output: str | os.PathLike[str], kind: str | None) -> None:
    """Stop if writing a file of this kind here would destroy one of another."""
    if (found := kind_of(Path(output))) not in (None, kind):
        raise InputError(
            f"{output}: it is {found}, which the output would overwrite; choose another name, or remove it"
        )


def kind_of(path: Path) -> str | None:
    """By its contents, or else by its name and its neighbours. None for an empty file, or anything but a file."""
    if not path.is_file() or not path.stat().st_size or _descriptor(path) is not None:
        return None
    path = path.resolve()
    if Path(f"{_DATABASE_ENDING.sub('', str(path))}.dbtype").exists() or Path(f"{path}.dbtype").exists():
        return "part of a Foldseek or Foldcomp database"
    if _DATASET_NAME.fullmatch(path.name) and _is_dataset(path.parent):
        return DATASET
    return _kind_of_contents(path) or (STRUCTURE if _STRUCTURE_NAME.fullmatch(path.name) else None)


def _is_dataset(folder: Path) -> bool:
    names = [name.lower().removesuffix(".gz") for name in os.listdir(folder)]  # noqa: PTH208
    has_labels = any(name.startswith(("labels.", "dir.cla.", "cath-domain-list")) for name in names)
    return has_labels and not {"structures.db", "structures", "pdb", "pdb.tar"}.isdisjoint(names)


def _kind_of_contents(path: Path) -> str | None:
    from xopen import xopen

    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        file.seek(0)
        with suppress(Exception), xopen(file, "rb", threads=0) as stream:  # each library has its own errors
            head = stream.read(_HEAD_BYTES)
    return next((kind for kind, signature in _SIGNATURES if re.match(signature, head, re.DOTALL)), None)
