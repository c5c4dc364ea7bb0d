"""Reading many structure files into one batch of chains."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any

from alphabetkit.chains import Chains, rounded
from alphabetkit.errors import InputError
from alphabetkit.progress import progress
from alphabetkit.reading.archives import find_sources
from alphabetkit.reading.backbone import with_backbone
from alphabetkit.reading.batches import read_all
from alphabetkit.reading.entries import FileEntries, joined
from alphabetkit.reading.listing import find_files
from alphabetkit.reading.objects import IN_MEMORY, InMemory, Structure, named_structures
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.outcomes import Tally, folder_prefixes, refuse_clashes

PathLike = str | os.PathLike[str]


def read_chains(
    sources: PathLike | Iterable[PathLike] | InMemory,
    *,
    options: ReadOptions | None = None,
    threads: int | None = None,
) -> Chains:
    """Every protein chain in these files, folders and archives, named as Foldseek names them.

    It also takes the structures of biotite, gemmi and Biopython, arrays of coordinates, and a mapping of names to
    those. A bad file among good ones is logged and skipped, unless ``options.strict``. A chain of Cα alone gets its
    backbone rebuilt. Coordinates are rounded to 0.001 Å.

    >>> import numpy as np
    >>> trace = np.array([[2.3, 0, 0], [-0.4, 2.3, 1.5], [-2.2, -0.8, 3], [1.2, -2, 4.5]])
    >>> chains = read_chains({"turn": trace})
    >>> chains.names, chains[0].sequence, chains.n.shape
    (['turn'], 'XXXX', (4, 3))
    """
    items = [sources] if isinstance(sources, str | os.PathLike) else named_structures(sources)
    paths = [item for item in items if not isinstance(item, Structure)]
    if others := [item for item in paths if not isinstance(item, str | os.PathLike)]:
        raise InputError(f"expected a path or a structure, got {type(others[0]).__name__}")
    options, tally = options or ReadOptions(), Tally()
    with progress("Reading files", None) as advance, closing(_read(items, options, threads)) as read:
        good = tally.accepted(_counted(read, advance), options.strict)
    tally.report(paths)
    prefixes = folder_prefixes((file.origin for file in good if file.outcome != IN_MEMORY), paths)
    for place, file in enumerate(good):
        if prefix := prefixes.get(file.origin):
            names, files = (tuple(prefix + name for name in each) for each in (file.names, file.files))
            good[place] = file._replace(names=names, files=files)
    refuse_clashes((name, file.origin) for file in good for name in file.names)
    return chains_of(good)


def chains_of(files: Sequence[FileEntries]) -> Chains:
    """The entries of good files, complete and as a database would hold them."""
    return rounded(with_backbone(joined(files)))


def _read(items: list[Any], options: ReadOptions, threads: int | None) -> Generator[FileEntries]:
    for in_memory, group in groupby(items, lambda item: isinstance(item, Structure)):
        if in_memory:
            yield from (structure.entries(options) for structure in group)
        else:
            yield from read_all(find_sources(find_files(group)), options, threads)


def _counted(files: Iterable[FileEntries], advance: Callable[[float], None]) -> Iterator[FileEntries]:
    for file in files:
        yield file
        advance(1)
