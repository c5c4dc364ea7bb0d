"""Reading many structure files into one batch of chains."""

import logging
import os
from collections.abc import Iterable
from contextlib import closing

import numpy as np

from alphabetkit.arrays import offsets_of
from alphabetkit.chains import ATOMS, Chains
from alphabetkit.errors import InputError
from alphabetkit.progress import progress
from alphabetkit.reading.backbone import with_backbone
from alphabetkit.reading.entries import NOT_A_STRUCTURE, NOT_CHOSEN, RESIDUE, FileEntries
from alphabetkit.reading.formats import stem_of
from alphabetkit.reading.options import ReadOptions as ReadOptions
from alphabetkit.reading.sources import find_sources
from alphabetkit.reading.workers import read_all

_log = logging.getLogger(__name__)
# Of one structure's files in several formats, the earliest of these is read.
_PREFERENCE = ("mmCIF", "BinaryCIF", "mmJSON", "PDB", "Foldcomp")

PathLike = str | os.PathLike[str]


def read_chains(
    sources: PathLike | Iterable[PathLike], *, options: ReadOptions | None = None, threads: int | None = None
) -> Chains:
    """Every protein chain in these files, folders and archives, named as Foldseek names them.

    A bad file among good ones is logged and skipped, unless ``options.strict``. A chain of Cα alone gets its
    backbone rebuilt.
    """
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    options = options or ReadOptions()
    good: list[FileEntries] = []
    bad: list[FileEntries] = []
    others: list[FileEntries] = []
    unchosen: list[FileEntries] = []
    with (
        progress("Reading files", None) as advance,
        closing(read_all(find_sources(paths), options, threads)) as files,
    ):
        for file in files:
            {"": bad, NOT_A_STRUCTURE: others, NOT_CHOSEN: unchosen}.get(file.outcome, good).append(file)
            if bad and options.strict:
                raise InputError(file.error)
            advance(1)
    if not good and len(bad + unchosen) == 1:
        raise InputError((bad + unchosen)[0].error)
    for file in bad:
        _log.warning("skipped %s", file.error)
    if not good:
        listed = ", ".join(map(str, paths[:3])) or "no input"
        if bad + unchosen:
            raise InputError(
                f"none of the {len(bad + unchosen)} files gave a chain; {(bad + unchosen)[0].error}"
            )
        raise InputError(f"{listed}: no structure files found")
    if bad:
        _log.warning("skipped %d of %d files as unreadable", len(bad), len(bad + good + unchosen))
    _note(others, "that are not structures")
    _note(unchosen, "without the chains or models asked for")
    good = _without_twins(good)
    refuse_clashes((name, file.origin) for file in good for name in file.names)
    return with_backbone(_joined(good))


def refuse_clashes(entries: Iterable[tuple[str, str]]) -> None:
    """Stop if two of these ``(name, origin)`` have one name."""
    origins: dict[str, str] = {}
    for name, origin in entries:
        if name in origins:
            raise InputError(
                f"two entries are named '{name}', from {origins[name]} and from {origin}; rename one"
            )
        origins[name] = origin


def _note(files: list[FileEntries], reason: str) -> None:
    if files:
        _log.info("passed over files %s: %d, such as %s", reason, len(files), files[0].origin)


def _without_twins(files: list[FileEntries]) -> list[FileEntries]:
    """Twins are in one folder, with one name and a chain's sequence in common, but in different formats."""
    kept: dict[object, FileEntries] = {}
    twins = []
    for place, file in enumerate(files):
        folder, _, name = file.origin.rpartition("/")
        other = kept.setdefault((folder, stem_of(name)), file)
        if other.origin == file.origin and other.residues == file.residues:  # itself, or named twice
            continue
        if other.outcome != file.outcome and _sequences(other) & _sequences(file):
            kept[folder, stem_of(name)], twin = sorted(
                (other, file), key=lambda f: _PREFERENCE.index(f.outcome)
            )
            twins.append(twin)
        else:
            kept[place] = file
    _note(twins, "whose twin in another format was read")
    return list(kept.values())


def _sequences(file: FileEntries) -> set[bytes]:
    letters = np.frombuffer(file.residues, RESIDUE)["letter"]
    return {part.tobytes() for part in np.split(letters, offsets_of(file.lengths)[1:-1])}


def _joined(files: list[FileEntries]) -> Chains:
    offsets = offsets_of([length for file in files for length in file.lengths])
    names = [name for file in files for name in file.names]
    xyz = np.empty((len(ATOMS), offsets[-1], 3), np.float32)
    codes, letters = np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.uint8)
    start = 0
    for first in range(0, len(files), 32):  # a few at a time, which stay in the cache
        residues = np.frombuffer(b"".join(file.residues for file in files[first : first + 32]), RESIDUE)
        rows = slice(start, start + len(residues))
        xyz.view("V12")[:, rows] = residues["xyz"].view("V12").swapaxes(0, 1)
        codes[rows], letters[rows] = residues["code"], residues["letter"]
        start = rows.stop
    return Chains(names, offsets, letters, dict(zip(ATOMS, xyz, strict=True)), codes >> 8, codes & 255)
