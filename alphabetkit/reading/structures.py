"""Reading many structure files into one batch of chains."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing

import numpy as np

from alphabetkit.arrays import offsets_of
from alphabetkit.chains import ATOMS, Chains
from alphabetkit.progress import progress
from alphabetkit.reading.archives import find_sources
from alphabetkit.reading.backbone import with_backbone
from alphabetkit.reading.entries import RESIDUE, FileEntries
from alphabetkit.reading.listing import find_files
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.outcomes import Tally, refuse_clashes
from alphabetkit.reading.precision import rounded
from alphabetkit.reading.workers import read_all

PathLike = str | os.PathLike[str]


def read_chains(
    sources: PathLike | Iterable[PathLike], *, options: ReadOptions | None = None, threads: int | None = None
) -> Chains:
    """Every protein chain in these files, folders and archives, named as Foldseek names them.

    A bad file among good ones is logged and skipped, unless ``options.strict``. A chain of Cα alone gets its
    backbone rebuilt. Coordinates are rounded to 0.001 Å.
    """
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    options = options or ReadOptions()
    tally, good = Tally(), []
    with (
        progress("Reading files", None) as advance,
        closing(read_all(find_sources(find_files(paths)), options, threads)) as files,
    ):
        for file in files:
            if tally.accepts(file, options.strict):
                good.append(file)
            advance(1)
    good = without_twins(good, tally)
    tally.report(paths)
    refuse_clashes((name, file.origin) for file in good for name in file.names)
    return chains_of(good)


def without_twins(files: Sequence[FileEntries], tally: Tally) -> list[FileEntries]:
    dropped = tally.redundant([(f.origin, f.outcome) for f in files], lambda place: _joined([files[place]]))
    return [file for place, file in enumerate(files) if place not in dropped]


def chains_of(files: Sequence[FileEntries]) -> Chains:
    """The entries of good files, complete and as a database would hold them."""
    return rounded(with_backbone(_joined(files)))


def _joined(files: Sequence[FileEntries]) -> Chains:
    offsets = offsets_of([length for file in files for length in file.lengths])
    names = [name for file in files for name in file.names]
    xyz = np.empty((len(ATOMS), offsets[-1], 3), np.float32)
    codes, letters = np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.uint8)
    plddt = np.empty(offsets[-1], np.float32)
    start = 0
    for first in range(0, len(files), 32):  # a few at a time, which stay in the cache
        residues = np.frombuffer(b"".join(file.residues for file in files[first : first + 32]), RESIDUE)
        rows = slice(start, start + len(residues))
        xyz.view("V12")[:, rows] = residues["xyz"].view("V12").swapaxes(0, 1)
        codes[rows], letters[rows], plddt[rows] = residues["code"], residues["letter"], residues["plddt"]
        start = rows.stop
    return Chains(names, offsets, letters, dict(zip(ATOMS, xyz, strict=True)), codes >> 8, codes & 255, plddt)
