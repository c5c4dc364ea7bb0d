"""The folder that a build works in, and putting its result in place. The old database is whole until then."""

import fcntl
import logging
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np

from alphabetkit.atomic import replacing
from alphabetkit.building.shards import weight_of
from alphabetkit.errors import InputError
from alphabetkit.reading import formats
from alphabetkit.reading.listing import format_at
from alphabetkit.storage.files import Packed, read_shard
from alphabetkit.storage.folders import (
    LOCK,
    MANIFEST,
    SHARD_NAME,
    UNFINISHED,
    Listed,
    is_database_folder,
    write_manifest,
)
from alphabetkit.storage.foldseek.names import is_foldseek
from alphabetkit.storage.taxonomy import Taxonomy

_log = logging.getLogger(__name__)
_PREVIOUS = "previous"  # a database of one file, for the moment in which a folder takes its place
_FILLING = "shards.partial"  # marks shards that never had a manifest, unlike those that have lost theirs


def refuse_replacing(output: Path) -> None:
    """Stop unless ``output`` is free, empty or a database."""
    if formats.has_structure_suffix(str(output)):  # as `createdb -o *.pdb` gives
        raise InputError(f"{output}: that is a structure file's name; choose another for the database")
    if is_foldseek(output) and not is_database(output):
        raise InputError(f"{output}: that is a Foldseek database's name; choose another")
    if is_vacant(output) or is_database(output):
        return
    if any(output.glob("*.shard")):
        raise InputError(
            f"{output}: it holds a database's shards, but not its {MANIFEST}; restore that file, or make a "
            f"database of them with: alphabetkit createdb {shlex.quote(str(output))}/*.shard -o NEW"
        )
    raise InputError(f"{output}: it exists and is not a database; choose another name, or remove it")


def is_vacant(output: Path) -> bool:
    """Whether there is nothing, or an empty file, or a folder with at most what a killed build left in it."""
    if output.is_dir():
        is_filling = (output / _FILLING).exists()
        return all(
            path.suffix == ".partial" or (is_filling and SHARD_NAME.fullmatch(path.name))
            for path in output.iterdir()
        )
    return not output.exists() or (output.is_file() and not output.stat().st_size)


def is_database(path: Path) -> bool:
    """Whether ``createdb`` wrote it, as a file or as a folder."""
    if format_at(path) != formats.ARROW:
        return is_database_folder(path)
    with path.open("rb") as stream:
        return b"alphabetkit." in stream.read(formats.HEAD_BYTES)


@contextmanager
def working_folder(output: Path) -> Iterator[Path]:
    """The folder beside ``output``, for one build at a time. After a failure it stays, if there is work to resume."""
    folder = Path(f"{output}{UNFINISHED}")
    with locked(folder):
        if (folder / _PREVIOUS).exists() and not output.exists():
            (folder / _PREVIOUS).rename(output)
        try:
            yield folder
        except BaseException:
            worth_keeping = len(list(folder.glob("*.shard"))) > 1 or (folder / _PREVIOUS).exists()
            if worth_keeping:
                _log.info("%s holds the work so far; the same command resumes it", folder)
            else:
                clear(folder)
            raise
        clear(folder)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    while True:  # the build before this one may remove the folder and its lock at any time
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            found = [path.name for path in folder.iterdir() if not path.name.startswith(".nfs")]
            if found and LOCK not in found:
                raise InputError(f"{folder}: alphabetkit works in a folder of that name; rename this one")
            lock = (folder / LOCK).open("a")
            if _acquire(lock, folder / LOCK):
                break
            lock.close()
    try:
        with lock:
            yield
    finally:
        with suppress(OSError):  # it is not empty if there is work to resume, or the next build has begun
            folder.rmdir()


def _acquire(lock: IO[str], path: Path) -> bool:
    """Wait for the lock, and say whether it is still the file at ``path``."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        _log.info("waiting for the other createdb or download that works in %s", path.parent)
        fcntl.flock(lock, fcntl.LOCK_EX)
    except OSError:
        _log.warning("%s: this file system has no locks, so run one createdb for it at a time", path.parent)
    with suppress(OSError):
        return os.path.samestat(os.fstat(lock.fileno()), path.stat())
    return False


def clear(folder: Path) -> None:
    """The lock goes last, since the next build may start as soon as it has."""
    for path in sorted(folder.iterdir(), key=lambda path: path.name == LOCK):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            with suppress(OSError):  # NFS keeps a file that is still mapped
                path.unlink()


def put_in_place(
    shards: Sequence[Path], output: Path, work: Path, shard_residues: int, taxonomy: Taxonomy
) -> None:
    """Make these shards the database at ``output``: one file if they fit one, unless it is a folder already."""
    listed = [Listed.of(read_shard(path)) for path in shards]
    weight = weight_of(sum(each.residues for each in listed), sum(path.stat().st_size for path in shards))
    is_folder = output.is_dir() or (len(shards) > 1 and weight > shard_residues)
    if (taxonomy := _needed(taxonomy, shards)) and is_folder:
        Packed.read(shards[-1]).write(work / "last", taxonomy)
        shards, listed[-1] = [*shards[:-1], work / "last"], Listed.of(read_shard(work / "last"))
    if output.is_dir():
        _fill(output, shards, listed)
    elif is_folder:
        _fill(work / "folder", shards, listed)
        if output.exists():
            output.rename(work / _PREVIOUS)
        (work / "folder").rename(output)
    else:
        single = work / "single"
        if len(shards) > 1 or taxonomy:
            Packed.concatenate(list(map(Packed.read, shards))).write(single, taxonomy)
        else:
            _link(shards[0], single)
        if output.exists():
            shutil.copymode(output, single)
        single.replace(output)


def _needed(taxonomy: Taxonomy, shards: Sequence[Path]) -> Taxonomy:
    """The part of it that these entries are in."""
    if not taxonomy:
        return taxonomy
    taxa = np.array(
        sorted({taxon for path in shards for taxon in read_shard(path).chains.taxa.tolist()} - {0})
    )
    if not len(taxa):
        _log.warning("no entry has a taxon, so no taxonomy is stored")
    elif unknown := taxa[~taxonomy.knows(taxa)].tolist():
        _log.warning(
            "the taxonomy lacks %d of the entries' taxa, such as %d; createdb --taxonomy adds to it",
            *(len(unknown), unknown[0]),
        )
    return taxonomy.only(taxa)


def _fill(folder: Path, shards: Sequence[Path], listed: Sequence[Listed]) -> None:
    folder.mkdir(exist_ok=True)
    if not is_database_folder(folder):
        (folder / _FILLING).touch()
    names = [each.file_name(index) for index, each in enumerate(listed)]
    for shard, name in zip(shards, names, strict=True):
        if shard != folder / name:
            _link(shard, folder / name)
    write_manifest(folder, listed, read_shard(shards[0]))
    (folder / _FILLING).unlink(missing_ok=True)
    for name in {path.name for path in folder.iterdir() if SHARD_NAME.fullmatch(path.name)}.difference(names):
        (folder / name).unlink()


def _link(source: Path, target: Path) -> None:
    """The source stays, so that a kill just now loses no work."""
    try:
        target.hardlink_to(source)
    except OSError:  # there are no links here, or the target exists and may be damaged
        with source.open("rb") as old, replacing(target) as new:
            shutil.copyfileobj(old, new)
