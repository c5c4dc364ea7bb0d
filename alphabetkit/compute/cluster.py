"""Running tasks on a Dask cluster whose machines share a file system."""

import logging
import pkgutil
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from alphabetkit.atomic import scratch_folder
from alphabetkit.errors import AlphabetkitError, InputError, import_extra

if TYPE_CHECKING:
    from distributed import Client

type Scheduler = "str | Client | Cluster | None"

_log = logging.getLogger(__name__)
# A task travels as text: code would not load on another Python, nor a function's name on a scheduler that lacks it.
_TASK = f"__import__('pkgutil').resolve_name('{__name__}:_run')(*arguments)"


class Cluster:
    """A connection to a scheduler, for the length of one command."""

    def __init__(self, client: Any, cleanup: ExitStack) -> None:
        self._client, self._cleanup = client, cleanup

    @property
    def threads(self) -> int:
        """The tasks that its workers can run at once, just now."""
        with self._explaining():
            return max(1, sum(self._client.nthreads().values()))

    @cached_property
    def folder(self) -> Path:
        """For files that workers must read. It is in the working folder, since each machine has its own /tmp."""
        return self._cleanup.enter_context(scratch_folder(Path.cwd()))

    def map[Result](
        self, function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]
    ) -> Iterator[Result]:
        """``function(*task)`` for each task, in order, running only a few ahead of the reader.

        The function stands at a module's top level and uses one thread. If a worker dies its tasks run again, so
        running one twice must do no harm.
        """
        name, ahead = f"{function.__module__}:{function.__name__}", 4 * self.threads
        pending: deque[Any] = deque()
        try:
            for count, task in enumerate(tasks, 1):
                with self._explaining():
                    arguments = {"arguments": (_versions(), name, task)}
                    pending.append(self._client.submit(eval, _TASK, arguments, key=f"alphabetkit-{uuid4()}"))
                if count % ahead == 0:  # workers come and go
                    ahead = 4 * self.threads
                while len(pending) >= ahead:
                    yield self._result(pending.popleft())
            while pending:
                yield self._result(pending.popleft())
        finally:
            for future in pending:
                future.release()

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            with self._explaining():
                result, failure = future.result()
        except KilledWorker as error:
            raise AlphabetkitError(
                f"one task killed several workers; have they too little memory? {error}"
            ) from error
        if failure:
            raise AlphabetkitError(failure)
        return result

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._client.status != "running" or isinstance(error, CancelledError | OSError):
                raise AlphabetkitError("the connection to the Dask scheduler was lost") from error
            if isinstance(error, ImportError):
                raise AlphabetkitError(f"a worker: expected {_versions()}, but there: {error}") from error
            raise


@contextmanager
def connected(scheduler: Scheduler) -> Iterator[Cluster | None]:
    """The cluster at an address or behind a Dask client; None for None. Nothing here listens on any port."""
    if scheduler is None or isinstance(scheduler, Cluster):
        yield scheduler
        return
    distributed = import_extra("distributed", "cluster")
    with ExitStack() as cleanup:
        # It would tell of a lost scheduler by a traceback, at any time until the client has closed.
        stream = logging.getLogger("distributed.batched")
        cleanup.callback(stream.setLevel, stream.level)
        stream.setLevel(logging.WARNING)
        client: Any = scheduler
        if isinstance(scheduler, str):
            try:
                client = distributed.Client(scheduler, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
            cleanup.callback(_close, client)
        elif not isinstance(scheduler, distributed.Client):
            raise InputError(f"scheduler: expected an address or a Dask client, got {scheduler!r}")
        if not client.nthreads():
            _log.info("the cluster has no workers yet; waiting for one")
        yield Cluster(client, cleanup)


def _close(client: Any) -> None:
    """A client that has lost its scheduler would log the traceback of its attempt to reconnect."""
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        client.close()
    finally:
        log.disabled = was_disabled


@cache
def _versions() -> str:
    return (
        f"alphabetkit {metadata.version('alphabetkit')} on Python {sys.version_info[0]}.{sys.version_info[1]}"
    )


def _run(versions: str, name: str, task: tuple[Any, ...]) -> tuple[Any, str]:
    """On a worker: the task's result, or why there is none."""
    from distributed import get_worker

    worker = f"the worker {get_worker().address}"
    if versions != _versions():
        return None, f"{worker}: expected {versions}, found {_versions()}"
    try:
        return pkgutil.resolve_name(name)(*task), ""
    except (AlphabetkitError, OSError) as error:
        return None, f"{worker}: {error}"
