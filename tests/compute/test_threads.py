"""Ctrl-C and forks, while threads are at work."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import CancelledError
from functools import cached_property
from queue import SimpleQueue

import numpy as np
import pytest

from alphabetkit.compute import compiled, ordered_map
from alphabetkit.compute.threads import thread_count
from alphabetkit.errors import AlphabetkitError


@compiled
def spin(turns, stop):
    """Counts until it is stopped. The arrays could be one, so LLVM must read the flag at every turn."""
    while not stop[0] and turns[0] < 10**11:
        turns[0] += 1


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_leaves_a_kernel_that_is_still_running(threads):
    (turns, stop), returned, ends = np.zeros((2, 16), np.int64), threading.Event(), SimpleQueue()
    spin(*np.ones((2, 1), np.int64))  # a quick call, of another size

    def task(_):
        spin(turns, stop)
        try:
            spin(turns, stop)
        except CancelledError:
            ends.put("stopped at its next kernel")

    def press():
        while not turns[0]:
            returned.wait(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        returned.wait(30)
        stop[0] = 1

    threading.Thread(target=press).start()
    with pytest.raises(KeyboardInterrupt):
        list(ordered_map(task, [0], threads))
    assert not stop[0]
    returned.set()
    assert threads == 1 or ends.get(timeout=30)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_inherits_no_lock_from_an_unfinished_stream():
    lock, holding = threading.Lock(), threading.Event()

    class Slow:
        @cached_property
        def value(self):
            with lock:
                holding.set()
                return threading.Event().wait(0.02)

    def child():
        assert Slow().value is False
        with pytest.raises(AlphabetkitError, match="forked process"):
            list(stream)

    stream = ordered_map(lambda k: k and Slow().value, range(12), 2)
    next(stream)
    holding.wait()
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(30)
    process.kill()
    assert process.exitcode == 0 and len(list(stream)) == 11


def test_an_error_in_a_task_reaches_the_reader_in_its_turn():
    stream = ordered_map(lambda k: 6 // k, [3, 2, 0, 1], 2)
    assert (next(stream), next(stream)) == (2, 3)
    with pytest.raises(ZeroDivisionError):
        next(stream)


def test_the_default_count_keeps_within_a_quota(monkeypatch, tmp_path):
    quota, exists, opened = "/sys/fs/cgroup/cpu.max", os.path.exists, open
    (tmp_path / "cpu.max").write_text("100000 100000\n")
    monkeypatch.setattr("os.path.exists", lambda path: path == quota or exists(path))
    monkeypatch.setattr(
        "builtins.open",
        lambda path, *a, **k: opened(tmp_path / "cpu.max" if path == quota else path, *a, **k),
    )
    assert (thread_count(), thread_count(5)) == (1, 5)
