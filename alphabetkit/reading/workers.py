"""Reading files in other processes, since parsing holds the GIL, and a decoder may crash."""

from collections.abc import Generator, Iterable
from contextlib import closing, nullcontext
from itertools import chain, islice
from threading import Semaphore

from alphabetkit.compute.processes import WorkerError, Workers
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.reading.entries import NEEDS_ISOLATION, FileEntries, read_entries
from alphabetkit.reading.grouping import grouped
from alphabetkit.reading.listing import Source
from alphabetkit.reading.options import ReadOptions

_BATCH_BYTES, _BATCH_FILES = 2**21, 64
_BATCHES_WORTH_A_PROCESS = 6
_LARGE_BYTES = 2**24  # a parser could take seconds over such a file, and would not hear Ctrl-C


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
    workers = Workers(_read_isolated)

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
        return workers(batch, options)
    except WorkerError:
        if len(batch) > 1:  # find the file that did it
            return [file for source in batch for file in _read_in(workers, [source], options)]
        origin = batch[0].origin
        return [
            FileEntries(origin, error=f"{origin}: damaged, or too large for the memory: reading it crashed")
        ]


def _read_isolated(batch: list[Source], options: ReadOptions) -> list[FileEntries]:
    return read_entries(batch, options, isolated=True)
