"""Progress bars on standard error. The library is silent until ``show_progress`` is called."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_wanted = ContextVar("progress", default=False)


def show_progress(wanted: bool = True) -> None:
    """Turn progress bars on or off. They go to standard error, and only if that is a terminal."""
    _wanted.set(wanted)


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """A function that advances a bar by so many steps. Only the outermost of nested bars is drawn."""
    if not (_wanted.get() and sys.stderr and sys.stderr.isatty()):
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    _wanted.set(False)
    try:
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(description), total=total)
            yield lambda steps: bar.advance(task, steps)
    finally:
        _wanted.set(True)
