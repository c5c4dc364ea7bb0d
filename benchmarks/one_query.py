"""One query against a stored database, as a whole process and inside Python, beside Foldseek with no stored index.

    python benchmarks/one_query.py STRUCTURES [--threads N]

Times are medians over a few queries spread through the folder.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from processes import timed

import alphabetkit as ak


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("structures", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    files, threads = sorted(options.structures.iterdir()), ["--threads", options.threads]
    times: dict[str, list[float]] = {"process": [], "in Python": []}
    with tempfile.TemporaryDirectory() as name:
        ours, theirs, hits = (Path(name, part) for part in ("ours", "theirs", "hits"))
        timed("alphabetkit", "createdb", options.structures, "-o", ours)
        if shutil.which("foldseek"):
            timed("foldseek", "createdb", options.structures, theirs)
            times["Foldseek"] = []
        database = ak.open_database(ours)
        ak.search(files[0], database)
        for query in files[:: max(len(files) // 9, 1)][1:]:
            times["process"].append(timed("alphabetkit", "search", query, ours, "-o", hits, *threads)[0])
            start = time.perf_counter()
            ak.search(query, database, threads=options.threads)
            times["in Python"].append(time.perf_counter() - start)
            if "Foldseek" in times:
                times["Foldseek"].append(
                    timed("foldseek", "easy-search", query, theirs, hits, Path(name, "tmp"), *threads)[0]
                )
    for name, seconds in times.items():
        ratio = (
            f"{statistics.median(seconds) / statistics.median(times['Foldseek']):.3f} of Foldseek's"
            if "Foldseek" in times
            else ""
        )
        print(f"{name:10} {statistics.median(seconds):.3f} s  {ratio}")


if __name__ == "__main__":
    main()
