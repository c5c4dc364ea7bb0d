"""Running tasks on a Dask cluster whose machines share a file system."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from alphabetkit.errors import AlphabetkitError, InputError, import_extra

if TYPE_CHECKING:
    from distributed import Client

Scheduler: TypeAlias = "str | Client | Cluster | None"
Result = TypeVar("Result")

_log = logging.getLogger(__name__)


class Cluster:
    """A connection to a scheduler, for the length of one command."""

    def __init__(self, client: Any, cleanup: ExitStack) -> None:
        self._client, self._cleanup = client, cleanup
        self._call = _caller(metadata.version("alphabetkit"))

    @property
    def threads(self) -> int:
        """The tasks that its workers can run at once, just now."""
        return max(1, sum(self._client.nthreads().values()))

    @cached_property
    def folder(self) -> Path:
        """For files that workers must read. It is in the working folder, since each machine has its own /tmp."""
        return Path(self._cleanup.enter_context(TemporaryDirectory(prefix=".alphabetkit-", dir=Path.cwd())))

    def map(self, function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Result]:
        """``function(*task)`` for each task, in order, running only a few ahead of the reader.

        The function stands at a module's top level and uses one thread. If a worker dies its tasks run again, so
        running one twice must do no harm.
        """
        name, ahead = f"{function.__module__}:{function.__name__}", 4 * self.threads
        pending: deque[Any] = deque()
        try:
            for count, task in enumerate(tasks, 1):
                pending.append(self._client.submit(self._call, name, task, pure=False))
                if count % ahead == 0:  # workers come and go
                    ahead = 4 * self.threads
                while len(pending) >= ahead:
                    yield _result(pending.popleft())
            while pending:
                yield _result(pending.popleft())
        finally:
            self._client.cancel(list(pending))


@contextmanager
def connected(scheduler: Scheduler) -> Iterator[Cluster | None]:
    """The cluster at an address or behind a Dask client; None for None. Nothing here listens on any port."""
    if scheduler is None or isinstance(scheduler, Cluster):
        yield scheduler
        return
    distributed = import_extra("distributed", "cluster")
    with ExitStack() as cleanup:
        client: Any = scheduler
        if isinstance(scheduler, str):
            try:
                client = distributed.Client(scheduler, set_as_default=False)
            except (OSError, ValueError) as error:
                raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
            cleanup.callback(client.close)
        elif not isinstance(scheduler, distributed.Client):
            raise InputError(f"scheduler: expected an address or a Dask client, got {scheduler!r}")
        if not client.nthreads():
            _log.info("the cluster has no workers yet; waiting for one")
        yield Cluster(client, cleanup)


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        result, failure = future.result()
    except KilledWorker as error:
        raise AlphabetkitError(
            f"one task killed several workers; have they too little memory? {error}"
        ) from error
    if failure:
        raise AlphabetkitError(failure)
    return result


def _caller(version: str) -> Callable[[str, tuple[Any, ...]], tuple[Any, str]]:
    """A nested function travels as code, and so runs even on a worker that lacks alphabetkit."""

    def alphabetkit(name: str, task: tuple[Any, ...]) -> tuple[Any, str]:
        import pkgutil
        from importlib import metadata

        from distributed import get_worker

        worker = f"the worker {get_worker().address}"
        installed = [each.version for each in metadata.distributions(name="alphabetkit")]
        if installed[:1] != [version]:
            return None, f"{worker}: expected alphabetkit {version}, found {', '.join(installed) or 'none'}"
        try:
            return pkgutil.resolve_name(name)(*task), ""
        except (pkgutil.resolve_name("alphabetkit.errors:AlphabetkitError"), OSError) as error:
            return None, f"{worker}: {error}"

    return alphabetkit
