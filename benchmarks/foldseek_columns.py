"""Compare our columns with Foldseek's, on the pairs that both align in the same way.

python benchmarks/foldseek_columns.py STRUCTURES [--queries N] [--approximate]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
from processes import timed

KEY = ["query", "target", "qstart", "tstart", "cigar"]
TEXT = ["qaln", "taln", "qseq", "tseq"]
NUMBERS = "fident pident nident alnlen mismatch gapopen qend tend qlen tlen qcov tcov"
NUMBERS += " lddt rmsd qtmscore ttmscore alntmscore u t"
METHOD = """gap_open = 10
gap_extend = 1
channel = [{ scorer = "3di", weight = 1.05 }, { scorer = "aa", weight = 0.7 }]
"""
COLUMNS = [*KEY, *TEXT, *NUMBERS.split()]


def read(path: Path) -> dict[tuple[str, ...], dict[str, str]]:
    rows = (line.split("\t") for line in path.read_text().splitlines())
    return {tuple(row[: len(KEY)]): dict(zip(COLUMNS, row, strict=True)) for row in rows if row[0] != row[1]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("structures", type=Path)
    parser.add_argument("--queries", type=int, default=1600)
    parser.add_argument("--approximate", action="store_true", help="Foldseek's default TM-scores")
    options = parser.parse_args()
    files, shared = sorted(options.structures.iterdir()), ["--format-output", ",".join(COLUMNS)]
    with tempfile.TemporaryDirectory() as name:
        queries, ours, theirs = (Path(name, part) for part in ("queries", "ours", "theirs"))
        queries.mkdir()
        method = Path(name, "like_foldseek.toml")
        method.write_text(METHOD)
        for file in files[:: max(len(files) // options.queries, 1)]:
            shutil.copy(file, queries)
        sides, exact = (queries, options.structures), ["--exact-tmscore", int(not options.approximate)]
        timed("alphabetkit", "search", *sides, "-o", ours, "--method", method, "--max-hits", 20, *shared)
        timed("foldseek", "easy-search", *sides, theirs, Path(name, "tmp"), "--max-seqs", 20, *exact, *shared)
        first, second = read(ours), read(theirs)
    same = [(first[key], second[key]) for key in first.keys() & second.keys()]
    print(f"{len(same)} pairs of different chains have the same alignment")
    for column in TEXT:
        print(f"{column:11} differs in {sum(a[column] != b[column] for a, b in same)}")
    for column in NUMBERS.split():
        gaps = [
            np.abs(np.subtract(*(np.array(row[column].split(","), float) for row in pair))).max()
            for pair in same
        ]
        print(f"{column:11} median difference {np.median(gaps):.4f}, largest {max(gaps):.4f}")


if __name__ == "__main__":
    main()
