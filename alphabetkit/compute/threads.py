"""Threads for kernels that release the GIL.

A pool lives for one call, so re-entry is safe. Ctrl-C cannot break into a kernel, so it is the waiting that it ends:
a task that nobody waits for stops at its next kernel, and does not keep the program alive.
"""

import atexit
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import closing
from queue import SimpleQueue
from typing import Any

from alphabetkit.errors import AlphabetkitError, InputError

_CLOSING_SECONDS, _FORKING_SECONDS = 0.3, 60  # how long each waits for tasks to end
_unfinished: set[Future[Any]] = set()
_open_pools: set["_Pool"] = set()


def thread_count(threads: int | None = None) -> int:
    """``threads``, or by default the cores that this process may use, within a container's CPU quota."""
    if threads is None:
        import loky

        return loky.cpu_count()
    if threads < 1:
        raise InputError(f"threads: expected 1 or more, got {threads}")
    return threads


def ordered_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """``map`` on threads, in order. It runs only a few items ahead of its reader, so results stream."""
    workers = thread_count(threads)
    if workers == 1:
        yield from map(function, items)
        return
    with closing(_Pool(workers)) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def interruptibly[Result](function: Callable[..., Result], *args: Any) -> Result:
    """``function(*args)`` on another thread, which leaves this one free to take Ctrl-C."""
    with closing(_Pool(1)) as pool:
        return pool.submit(function, *args).result()


def stop_if_abandoned() -> None:
    """Raise if this thread works for a pool that has closed, or for a task of one."""
    pool = _thread.pool
    while pool:
        if pool.closed:
            raise CancelledError
        pool = pool.parent


class _Thread(threading.local):
    pool: "_Pool | None" = None


_thread = _Thread()


class _Pool:
    """Unlike those of ``ThreadPoolExecutor``, its threads are daemons."""

    def __init__(self, size: int) -> None:
        self.parent, self.closed = _thread.pool, False
        self._size, self._process = size, os.getpid()
        self._tasks: SimpleQueue[Any] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        _open_pools.add(self)

    def submit[Result](self, function: Callable[..., Result], *args: Any) -> Future[Result]:
        if os.getpid() != self._process:
            raise AlphabetkitError("a stream cannot be read on in a forked process; start a new one there")
        future: Future[Result] = Future()
        if len(self._threads) < self._size:
            thread = threading.Thread(target=self._work, daemon=True)
            thread.start()
            self._threads.append(thread)
        _unfinished.add(future)
        future.add_done_callback(_unfinished.discard)
        self._tasks.put((future, function, args))
        return future

    def close(self) -> None:
        self.closed, deadline = True, time.monotonic() + _CLOSING_SECONDS
        _open_pools.discard(self)
        for _ in self._threads:
            self._tasks.put(None)
        for thread in self._threads:
            thread.join(deadline - time.monotonic())

    def _work(self) -> None:
        _thread.pool = self
        for future, function, args in iter(self._tasks.get, None):
            try:
                stop_if_abandoned()
                future.set_result(function(*args))
            except BaseException as error:
                future.set_exception(error)


@atexit.register
def _close_pools() -> None:
    """Those of streams that were never read to their end."""
    for pool in _open_pools.copy():
        pool.close()


def _finish_tasks() -> None:
    """A forked child inherits each lock that a task holds, and nothing there would release it.

    The wait has an end because a task could itself be waiting for the new process.
    """
    if not _thread.pool:
        wait(_unfinished.copy(), _FORKING_SECONDS)


os.register_at_fork(before=_finish_tasks, after_in_child=_unfinished.clear)
