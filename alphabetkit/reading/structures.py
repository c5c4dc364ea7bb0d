"""Reading many structure files into one batch of chains."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing

from alphabetkit.chains import Chains
from alphabetkit.progress import progress
from alphabetkit.reading.archives import find_sources
from alphabetkit.reading.backbone import with_backbone
from alphabetkit.reading.entries import FileEntries, joined
from alphabetkit.reading.listing import find_files
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.outcomes import Tally, folder_prefixes, refuse_clashes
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
    tally = Tally()
    with (
        progress("Reading files", None) as advance,
        closing(read_all(find_sources(find_files(paths)), options, threads)) as read,
    ):
        good = tally.accepted(_counted(read, advance), options.strict)
    tally.report(paths)
    prefixes = folder_prefixes((file.origin for file in good), paths)
    for place, file in enumerate(good):
        if prefix := prefixes.get(file.origin):
            names, files = (tuple(prefix + name for name in each) for each in (file.names, file.files))
            good[place] = file._replace(names=names, files=files)
    refuse_clashes((name, file.origin) for file in good for name in file.names)
    return chains_of(good)


def chains_of(files: Sequence[FileEntries]) -> Chains:
    """The entries of good files, complete and as a database would hold them."""
    return rounded(with_backbone(joined(files)))


def _counted(files: Iterable[FileEntries], advance: Callable[[float], None]) -> Iterator[FileEntries]:
    for file in files:
        yield file
        advance(1)
