"""Calling a function in other processes: one that holds the GIL, or that may crash.

The workers are plain subprocesses. Unlike ``multiprocessing`` they neither fork a program that has threads nor
import the user's script again, and a daemonic process may start them.
"""

import os
import pickle
import pkgutil
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from alphabetkit.errors import AlphabetkitError


class WorkerError(AlphabetkitError):
    """The function raised an exception, or its process ended."""


class Workers[Result]:
    """Processes that run a module's top-level function. One starts for each thread that calls at once."""

    def __init__(self, function: Callable[..., Result], **environment: str) -> None:
        self._command = [sys.executable, "-P", "-m", __name__, f"{function.__module__}:{function.__name__}"]
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._environment = {
            **os.environ,
            "PYTHONPATH": search_path,
            "OPENBLAS_NUM_THREADS": "1",
            **environment,
        }
        self._started: list[subprocess.Popen[bytes]] = []
        self._idle: list[subprocess.Popen[bytes]] = []
        self._closed = False

    def __call__(self, *args: Any) -> Result:
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = self._start()
        assert worker.stdin and worker.stdout
        try:
            pickle.dump(args, worker.stdin)
            worker.stdin.flush()
            result, failure = pickle.load(worker.stdout)
        except EOFError, BrokenPipeError, pickle.UnpicklingError, ValueError:  # the last for a closed pipe
            _stop(worker)
            raise WorkerError("the other process crashed") from None
        self._idle.append(worker)
        if failure:
            raise WorkerError(failure)
        return result

    def close(self) -> None:
        """End them all at once, whatever they are doing."""
        self._closed = True
        for worker in self._started:
            _stop(worker)

    def _start(self) -> "subprocess.Popen[bytes]":
        # In a session of its own, so that Ctrl-C is for the parent. A worker also ends when its input closes.
        worker = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self._environment,
            start_new_session=True,
        )
        self._started.append(worker)
        if self._closed or not (worker.stdout and worker.stdout.readline()):
            _stop(worker)
            raise AlphabetkitError(f"could not start {sys.executable} as a worker process")
        return worker


def outcome(function: Callable[..., Any], *args: Any) -> tuple[Any, str]:
    """The result and no text, or else the exception as text, which unlike the exception can always be sent."""
    try:
        return function(*args), ""
    except Exception as error:
        return None, "".join(traceback.format_exception_only(error)).strip()


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    worker.kill()
    with suppress(BrokenPipeError), worker:  # closes its pipes and waits
        pass


def _serve(name: str) -> None:
    function, silence = pkgutil.resolve_name(name), os.open(os.devnull, os.O_WRONLY)
    replies = os.fdopen(os.dup(1), "wb")
    for descriptor in (1, 2):  # libraries print
        os.dup2(silence, descriptor)
    replies.write(b"ready\n")
    with suppress(EOFError):
        while True:
            replies.flush()
            pickle.dump(outcome(function, *pickle.load(sys.stdin.buffer)), replies)


if __name__ == "__main__":
    _serve(sys.argv[1])
