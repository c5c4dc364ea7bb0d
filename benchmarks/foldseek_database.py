"""A dataset as a Foldseek database against its files: the time to store each, and the sensitivity of searching it.

usage: python benchmarks/foldseek_database.py DATASET STRUCTURES FOLDSEEK_DB [--every N] [--threads N]
"""

import argparse
import os
import subprocess
import sys
from tempfile import TemporaryDirectory

import alphabetkit as ak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("dataset", "structures", "foldseek_db"):
        parser.add_argument(name)
    parser.add_argument("--every", type=int, default=1, help="use one of so many of the test queries")
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args()
    data = ak.load_dataset(given.dataset, threads=given.threads)
    chosen, hits = data.queries("test")[:: given.every], {}
    with TemporaryDirectory() as folder:
        for name, source in (("files", given.structures), ("foldseek", given.foldseek_db)):
            command = ["createdb", source, "-o", f"{folder}/{name}", "--threads", str(given.threads)]
            before = sum(os.times()[2:4])
            subprocess.run([sys.executable, "-m", "alphabetkit", *command], check=True)
            print(f"{name}: createdb took {sum(os.times()[2:4]) - before:.1f} CPU seconds", flush=True)
            database = ak.open_database(f"{folder}/{name}")
            queries = database.take([database.chains.index(data.chains.names[k]) for k in chosen])
            hits[name] = ak.search(queries, database, columns="query,target", threads=given.threads)
    print(ak.benchmark(data, split="test", hits=hits, queries=chosen))


if __name__ == "__main__":
    main()
