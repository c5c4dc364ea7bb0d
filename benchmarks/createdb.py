"""Time createdb beside Foldseek's, on the same files and threads, and give its memory and bytes per residue.

usage: python benchmarks/createdb.py INPUT... [--threads N] [--method NAME]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from processes import watched

import alphabetkit as ak
from alphabetkit.compute.threads import thread_count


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
                    watched(tool, "createdb", *given.structures, *output, "--threads", given.threads)
                )
        database = ak.open_database(ours)
        print(database)
        files = {"alphabetkit": [ours, *ours.glob("*")], "foldseek": list(Path(folder).glob("theirs*"))}
        for tool in outputs:
            seconds, memory = min(runs[tool])
            size = sum(path.stat().st_size for path in files[tool] if path.is_file())
            print(f"{tool}: {seconds:.2f} s, {memory:.0f} MB, {size / database.residues:.1f} bytes a residue")
    if "foldseek" in runs:
        print(f"ratio: {min(runs['alphabetkit'])[0] / min(runs['foldseek'])[0]:.2f}")


if __name__ == "__main__":
    main()
