"""Time createdb beside Foldseek's, on the same files and threads.

usage: python benchmarks/createdb.py FOLDER [--threads N] [--method NAME]
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from alphabetkit.compute.threads import thread_count


def seconds(command: list[object]) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("structures")
    parser.add_argument("--threads", type=int, default=thread_count())
    parser.add_argument("--method", default="default")
    parser.add_argument("--repeats", type=int, default=3, help="the best counts, so compiling does not")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outputs = {"alphabetkit": ["-o", Path(folder, "ours"), "--method", given.method]}
        if shutil.which("foldseek"):
            outputs["foldseek"] = [Path(folder, "theirs")]
        best = dict.fromkeys(outputs, float("inf"))
        for _ in range(given.repeats):
            for tool, output in outputs.items():
                command = [tool, "createdb", given.structures, *output, "--threads", given.threads]
                best[tool] = min(best[tool], seconds(command))
        print(*(f"{tool}: {time:.2f} s" for tool, time in best.items()), sep="\n")
        print(f"size: {Path(folder, 'ours').stat().st_size / 1e6:.0f} MB")
    if "foldseek" in best:
        print(f"ratio: {best['alphabetkit'] / best['foldseek']:.2f}")


if __name__ == "__main__":
    main()
