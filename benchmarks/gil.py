"""The share of a batch search's CPU time that holds the GIL, which limits how many cores it can use.

    python benchmarks/gil.py DATABASE [--every N]

Every Nth entry is searched against the database on one thread, while py-spy samples the process: once counting all
that runs, and once only what holds the GIL. Starting and compiling are left out.
"""

import argparse
import io
import os
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import alphabetkit as ak

RATE = 200


def samples(queries: ak.Database, targets: ak.Database, *flags: str) -> Counter[str]:
    """By the innermost function of ours."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "samples"
        command = [
            "py-spy",
            "record",
            "-p",
            os.getpid(),
            "-r",
            RATE,
            "-f",
            "raw",
            "-F",
            "--full-filenames",
            "-o",
            output,
            *flags,
        ]
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as spy:
            time.sleep(1)
            ak.search(queries, targets, output=io.BytesIO(), threads=1)
            spy.send_signal(signal.SIGINT)
        counts = Counter[str]()
        for stack, _, count in (line.rpartition(" ") for line in output.read_text().splitlines()):
            ours = [frame for frame in stack.split(";") if "alphabetkit" in frame]
            counts[ours[-1] if ours else "others"] += int(count)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("database")
    parser.add_argument("--every", type=int, default=16)
    options = parser.parse_args()
    targets = ak.open_database(options.database)
    queries = targets.take(slice(0, None, options.every))
    ak.search(queries.take(slice(0, None, 4)), targets)
    total, held = samples(queries, targets).total(), samples(queries, targets, "--gil")
    print(f"{held.total() / total:.1%} of {total} samples hold the GIL")
    for function, count in held.most_common(25):
        print(f"  {count / total:.2%}  {function}")


if __name__ == "__main__":
    main()
