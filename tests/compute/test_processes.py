import os
import pkgutil
from contextlib import closing
from operator import call

import pytest

from alphabetkit.compute.processes import WorkerError, Workers
from alphabetkit.errors import AlphabetkitError


def test_a_worker_outlives_an_exception_and_is_replaced_after_a_crash():
    with closing(Workers(call, COLOUR="red")) as workers:
        first = workers(os.getpid)
        assert first != os.getpid() and workers(os.getenv, "COLOUR") == "red"
        assert workers(os.write, 1, b"noise") == 5
        with pytest.raises(WorkerError, match="ModuleNotFoundError"):
            workers(pkgutil.resolve_name, "no_such_module")
        assert workers(os.getpid) == first
        with pytest.raises(WorkerError, match="crashed"):
            workers(os._exit, 1)
        second = workers(os.getpid)
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)


def test_a_worker_that_cannot_start_is_not_taken_for_a_crash():
    with closing(Workers(lambda: None)) as workers, pytest.raises(AlphabetkitError, match="could not start"):
        workers()
