"""Time createdb beside Foldseek's, on the same files and threads, and give its memory and bytes per residue.

usage: python benchmarks/createdb.py INPUT... [--threads N] [--method NAME]
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import alphabetkit as ak
from alphabetkit.compute.threads import thread_count


def measure(command: list[object]) -> tuple[float, int]:
    """Its seconds, and the most bytes that its processes held together, not counting mapped files."""
    start, peak = time.perf_counter(), 0
    running = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        with suppress(psutil.NoSuchProcess):
            held = [process.memory_info() for process in (running, *running.children(recursive=True))]
            peak = max(peak, sum(each.rss - each.shared for each in held))
        with suppress(psutil.TimeoutExpired):
            if running.wait(0.05):
                raise SystemExit(f"{command[0]} failed")
            return time.perf_counter() - start, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("structures", nargs="+")
    parser.add_argument("--threads", type=int, default=thread_count())
    parser.add_argument("--method", default="default")
    parser.add_argument("--repeats", type=int, default=3, help="the best counts, so compiling does not")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ours = Path(folder, "ours")
        outputs = {"alphabetkit": ["-o", ours, "--method", given.method]}
        if shutil.which("foldseek"):
            outputs["foldseek"] = [Path(folder, "theirs")]
        runs = {tool: [] for tool in outputs}
        for _ in range(given.repeats):
            for tool, output in outputs.items():
                runs[tool].append(
                    measure([tool, "createdb", *given.structures, *output, "--threads", given.threads])
                )
        database = ak.open_database(ours)
        print(database)
        files = {"alphabetkit": [ours, *ours.glob("*")], "foldseek": list(Path(folder).glob("theirs*"))}
        for tool in outputs:
            seconds, memory = min(runs[tool])
            size = sum(path.stat().st_size for path in files[tool] if path.is_file())
            print(
                f"{tool}: {seconds:.2f} s, {memory / 1e6:.0f} MB, {size / database.residues:.1f} bytes a residue"
            )
    if "foldseek" in runs:
        print(f"ratio: {min(runs['alphabetkit'])[0] / min(runs['foldseek'])[0]:.2f}")


if __name__ == "__main__":
    main()
