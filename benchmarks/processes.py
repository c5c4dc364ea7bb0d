"""Timing whole commands."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress


def timed(*command: object) -> tuple[float, float]:
    """A command's seconds, and the peak memory of its largest process in MB."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        if status:
            log.seek(0)
            sys.exit(f"{command[0]} failed:\n{log.read()[-2000:]}")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def watched(*command: object) -> tuple[float, float]:
    """A long command's seconds, and the most MB that its processes held together, not counting mapped files."""
    import psutil

    start, peak = time.perf_counter(), 0
    running = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        with suppress(psutil.NoSuchProcess):
            held = [process.memory_info() for process in (running, *running.children(recursive=True))]
            peak = max(peak, sum(each.rss - each.shared for each in held))
        with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
            if running.wait(0.1):
                sys.exit(f"{command[0]} failed")
            return time.perf_counter() - start, peak / 1e6
