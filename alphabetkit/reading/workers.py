"""Reading files in other processes, since parsing holds the GIL.

The workers are plain subprocesses. Unlike ``multiprocessing`` they neither fork a program that has threads nor
import the user's script again, and a daemonic process may start them.
"""

import marshal
import os
import subprocess
import sys
from collections.abc import Generator, Iterable
from contextlib import nullcontext, suppress
from dataclasses import astuple
from itertools import chain, islice
from queue import Empty, SimpleQueue
from threading import Semaphore

from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.errors import AlphabetkitError
from alphabetkit.reading.entries import NEEDS_ISOLATION, FileEntries, read_entries
from alphabetkit.reading.grouping import grouped
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.sources import Source

_BATCH_BYTES, _BATCH_FILES = 2**21, 64
_BATCHES_WORTH_A_PROCESS = 6


def read_all(
    sources: Iterable[Source], options: ReadOptions, threads: int | None, turns: Semaphore | None = None
) -> Generator[FileEntries, None, None]:
    """The entries of every source, in order. A small job is done in this process.

    Args:
        turns: Held while a batch is parsed, by a caller that has other work for the same cores.
    """
    batches = grouped(sources, lambda source: max(source.size, _BATCH_BYTES // _BATCH_FILES), _BATCH_BYTES)
    first = list(islice(batches, _BATCHES_WORTH_A_PROCESS))
    parallel = len(first) == _BATCHES_WORTH_A_PROCESS and thread_count(threads) > 1
    pool = _Pool(options)

    def read_here(batch: list[Source]) -> list[FileEntries]:
        files = [read_entries(source, options, isolated=False) for source in batch]
        return pool.read(batch) if any(file.outcome == NEEDS_ISOLATION for file in files) else files

    def read_elsewhere(batch: list[Source]) -> list[FileEntries]:
        with turns or nullcontext():
            return pool.read(batch)

    remaining = chain(first, batches)
    try:
        for files in (
            ordered_map(read_elsewhere, remaining, threads) if parallel else map(read_here, remaining)
        ):
            yield from files
    finally:
        pool.close()


class _Pool:
    """Processes that start when first needed, one for each thread that calls ``read`` at once."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = astuple(options)
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._started: list[subprocess.Popen[bytes]] = []
        self._closed = False

    def read(self, batch: list[Source]) -> list[FileEntries]:
        if self._closed:
            return []
        try:
            worker = self._idle.get_nowait()
        except Empty:
            worker = self._start()
        assert worker.stdin and worker.stdout
        try:
            marshal.dump((self._options, [tuple(source) for source in batch]), worker.stdin)
            worker.stdin.flush()
            files = [FileEntries(*file) for file in marshal.loads(marshal.load(worker.stdout))]
        except (EOFError, BrokenPipeError):
            _stop(worker)
            if len(batch) > 1:  # find the file that did it
                return [file for source in batch for file in self.read([source])]
            origin = batch[0].origin
            message = f"{origin}: damaged, or too large for the memory: reading it crashed"
            return [FileEntries(origin, error=message)]
        self._idle.put(worker)
        return files

    def _start(self) -> "subprocess.Popen[bytes]":
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        worker = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent; a worker ends when its input closes
        )
        self._started.append(worker)
        if not (worker.stdout and worker.stdout.readline()):
            raise AlphabetkitError(f"could not start {sys.executable} to read files in; use one thread")
        return worker

    def close(self) -> None:
        self._closed = True
        for worker in self._started:
            _stop(worker)


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    worker.kill()
    with suppress(BrokenPipeError), worker:  # closes its pipes and waits
        pass


def serve() -> None:
    """A worker's life: batches in, entries out."""
    replies = os.fdopen(os.dup(1), "wb")
    for descriptor in (1, 2):  # libraries print
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    replies.write(b"ready\n")
    with suppress(EOFError):
        while True:
            replies.flush()
            settings, batch = marshal.load(sys.stdin.buffer)
            options = ReadOptions(*settings)
            files = [tuple(read_entries(Source(*source), options, isolated=True)) for source in batch]
            marshal.dump(marshal.dumps(files), replies)  # as one value, which is read in one call
