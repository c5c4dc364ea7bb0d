"""Reading files in batches. Many go to other processes, since parsing holds the GIL, and a decoder may crash."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, nullcontext
from itertools import chain, islice
from threading import Semaphore
from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import grouped
from alphabetkit.compute.processes import WorkerError, Workers
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.errors import AlphabetkitError
from alphabetkit.reading import formats
from alphabetkit.reading.atoms import BadFile
from alphabetkit.reading.entries import (
    NEEDS_ISOLATION,
    NOT_A_STRUCTURE,
    FileEntries,
    entries_of,
    entries_of_plain,
)
from alphabetkit.reading.listing import Source
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.plain_pdb import PlainChain, plain_chains
from alphabetkit.reading.text import reason_of

_BATCH_BYTES, _BATCH_FILES = 2**21, 64
_BATCHES_WORTH_A_PROCESS = 6
_LARGE_BYTES = 2**24  # a parser could take seconds over such a file, and would not hear Ctrl-C
_BYTES_TOGETHER = 2**19
# Once glibc has freed a block this large it keeps as much, and so does not map and fault each file's arrays anew.
np.empty(2**23, np.uint8)


class _Open(NamedTuple):
    """A file that is loaded, and not yet parsed."""

    origin: str
    format: str | None
    contents: bytes


def read_all(
    sources: Iterable[Source], options: ReadOptions, threads: int | None, turns: Semaphore | None = None
) -> Generator[FileEntries]:
    """The entries of every source, in order. A small job is done in this process.

    Args:
        turns: Held while a batch is parsed, by a caller that has other work for the same cores.
    """
    batches = grouped(sources, lambda source: max(source.size, _BATCH_BYTES // _BATCH_FILES), _BATCH_BYTES)
    first = list(islice(batches, _BATCHES_WORTH_A_PROCESS))
    parallel = len(first) == _BATCHES_WORTH_A_PROCESS and thread_count(threads) > 1
    workers = Workers(read_entries)

    def read_here(batch: list[Source]) -> list[FileEntries]:
        if all(source.size < _LARGE_BYTES for source in batch):
            files = read_entries(batch, options, isolated=False)
            if all(file.outcome != NEEDS_ISOLATION for file in files):
                return files
        return _read_in(workers, batch, options)

    def read_elsewhere(batch: list[Source]) -> list[FileEntries]:
        with turns or nullcontext():
            return _read_in(workers, batch, options)

    remaining = chain(first, batches)
    with closing(workers):
        for files in (
            ordered_map(read_elsewhere, remaining, threads) if parallel else map(read_here, remaining)
        ):
            yield from files


def _read_in(
    workers: Workers[list[FileEntries]], batch: list[Source], options: ReadOptions
) -> list[FileEntries]:
    try:
        return workers(batch, options, True)
    except WorkerError:
        if len(batch) > 1:  # find the file that did it
            return [file for source in batch for file in _read_in(workers, [source], options)]
        origin = batch[0].origin
        return [
            FileEntries(origin, error=f"{origin}: damaged, or too large for the memory: reading it crashed")
        ]


def read_entries(sources: Sequence[Source], options: ReadOptions, isolated: bool) -> list[FileEntries]:
    """Never raises for a bad file. Foldcomp's decoder can crash on one, so it runs only in an ``isolated`` process."""

    def load(source: Source) -> FileEntries | _Open:
        if source.error:
            return FileEntries(source.origin, error=source.error)
        found, data = source.contents()
        if found not in formats.PARSERS and not source.expected:
            return FileEntries(source.origin, NOT_A_STRUCTURE)
        if found == formats.FOLDCOMP and not isolated:
            return FileEntries(source.origin, NEEDS_ISOLATION)
        return _Open(source.origin, found, data)

    def parse(file: _Open, plain: PlainChain | None) -> FileEntries:
        stem = formats.file_stem(file.origin)
        if plain:
            return entries_of_plain(file.origin, stem, plain, options)
        return entries_of(
            file.origin, stem, str(file.format), formats.parse(file.contents, file.format), options
        )

    files, loaded = [], (_attempt(load, source) for source in sources)
    for group in grouped(loaded, lambda file: len(getattr(file, "contents", b"")), _BYTES_TOGETHER):
        texts = [file.contents if isinstance(file, _Open) and file.format == "PDB" else b"" for file in group]
        plain = dict(plain_chains(texts)) if options.models == "first" else {}
        files += [_attempt(parse, file, plain.get(place)) for place, file in enumerate(group)]
    return files


def _attempt(step: Callable[..., Any], file: Source | _Open | FileEntries, *args: Any) -> Any:
    """What the step makes of a file that is not yet done with. A failure ends it."""
    try:
        return file if isinstance(file, FileEntries) else step(file, *args)
    except MemoryError:
        raise
    except Exception as error:
        message = str(error) if isinstance(error, BadFile | AlphabetkitError) else reason_of(error)
        is_named = message.startswith(file.origin) and not isinstance(error, BadFile)
        return FileEntries(file.origin, error=message if is_named else f"{file.origin}: {message}")
