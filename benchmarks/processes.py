"""Timing whole commands."""

import os
import subprocess
import sys
import tempfile
import time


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
