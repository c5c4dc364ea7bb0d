"""search --complexes of a folder against itself: its time, and its TM-scores beside US-align's.

    python benchmarks/complexes.py FOLDER REFERENCE [--threads 2] [--foldseek]

REFERENCE has a line for each pair: two files' names without suffixes, and the two TM-scores of
"USalign -mm 1 -ter 1". Pairs count if the lesser is 0.5 or more. The defaults were chosen on every other one of them.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from processes import timed


def lesser_scores(path: Path, columns: slice = slice(2, 4)) -> dict[tuple[str, str], float]:
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    scores = sorted((min(map(float, row[columns])), row[0], row[1]) for row in rows)
    return {(query, target): score for score, query, target in scores}  # a pair's best stands


def report(name: str, command: list[object], hits: Path, columns: slice, reference: Path) -> None:
    before = os.times()
    seconds, memory = timed(*command)
    busy, found = sum(os.times()[2:4]) - sum(before[2:4]), lesser_scores(hits, columns)
    print(f"{name}: {seconds:.0f} s, {busy:.0f} s of CPU, {memory:.0f} MB, {len(found):,} pairs")
    gaps = np.array(
        [
            score - found.get(pair, 0)
            for pair, score in sorted(lesser_scores(reference).items())
            if score >= 0.5
        ]
    )
    for label, own in (("all", gaps), ("chosen on", gaps[::2]), ("kept apart", gaps[1::2])):
        print(
            f"  {label}: {len(own)} pairs, at most 0.05 under {np.mean(own <= 0.05):.3f}, "
            f"more than 0.05 above {np.mean(own < -0.05):.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--foldseek", action="store_true", help="run its easy-multimersearch too")
    given = parser.parse_args()
    inputs, threads = [given.folder] * 2, ["--threads", given.threads]
    with tempfile.TemporaryDirectory() as folder:
        hits, theirs = Path(folder, "hits.tsv"), Path(folder, "foldseek")
        ours = ["alphabetkit", "search", "--complexes", "-o", hits, *threads]
        timed(*ours, min(given.folder.iterdir()), given.folder)  # compiles, if need be
        report("alphabetkit", [*ours, *inputs], hits, slice(2, 4), given.reference)
        if given.foldseek:
            command = ["foldseek", "easy-multimersearch", *inputs, theirs, Path(folder, "tmp"), *threads]
            report("Foldseek", command, Path(f"{theirs}_report"), slice(4, 6), given.reference)


if __name__ == "__main__":
    main()
