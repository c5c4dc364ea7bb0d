"""Searching a dataset grown with synthetic decoys, beside Foldseek with its index stored.

    python benchmarks/scale.py DATASET FOLDER [--times 10 100] [--steps build time sensitivity] [--threads 2]

DATASET must hold its structures as files in pdb/. Times are of whole processes: for every sixth test query by name,
and the median for nine of those alone. Sensitivity is over all the test queries, and a decoy is a false hit. FOLDER
keeps the decoys and the databases: 36 GB at 100 times the SCOPe set.
"""

import argparse
import shutil
import statistics
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

import numpy as np
from processes import timed, watched
from synthetic import write_decoys

import alphabetkit as ak
from alphabetkit.benchmarking.scores import found_before_false, sensitivities

STEPS = ("build", "time", "sensitivity")
REPEATS = 3


class Size:
    """The commands for one size of database."""

    def __init__(self, folder: Path, times: int, threads: int) -> None:
        self.folder, self.times, self.threads = folder, times, ["--threads", threads]
        self.ours, self.theirs, self.hits = folder / f"ak{times}", folder / f"fs{times}", folder / "hits.tsv"

    def searches(self) -> dict[str, Callable[[Path], list]]:
        def ours(queries: Path) -> list:
            return ["alphabetkit", "search", queries, self.ours, "-o", self.hits, *self.threads]

        def theirs(queries: Path) -> list:
            return [
                "foldseek",
                "easy-search",
                queries,
                self.theirs,
                self.hits,
                self.folder / "tmp",
                *self.threads,
            ]

        return {"alphabetkit": ours, "--exhaustive": lambda queries: [*ours(queries), "--exhaustive"]} | (
            {"Foldseek": theirs} if shutil.which("foldseek") else {}
        )

    def build(self, structures: Path, data: ak.Dataset) -> None:
        inputs = [structures, *write_decoys(data, self.folder / "decoys", self.times)]
        show(
            "createdb, alphabetkit",
            *watched("alphabetkit", "createdb", *inputs, "-o", self.ours, *self.threads),
        )
        if "Foldseek" in self.searches():
            inputs[0] = shutil.make_archive(
                str(self.folder / "decoys/0"), "tar", structures
            )  # it takes one folder
            show("createdb, Foldseek", *watched("foldseek", "createdb", *inputs, self.theirs, *self.threads))
            show(
                "createindex",
                *watched("foldseek", "createindex", self.theirs, self.folder / "tmp", *self.threads),
            )

    def time(self, queries: Path) -> None:
        """The tools take turns, so that a change in the machine's speed falls on both."""
        tools, files = self.searches(), sorted(queries.iterdir())
        del tools["--exhaustive"]
        for command in tools.values():  # compiles, and reads the files into the page cache
            timed(*command(files[0]))
        batches = [
            {tool: watched(*command(queries)) for tool, command in tools.items()} for _ in range(REPEATS)
        ]
        ones = [{tool: timed(*command(file))[0] for tool, command in tools.items()} for file in files[5::12]]
        for tool in tools:
            show(
                f"{len(files)} queries, {tool}",
                *map(statistics.median, zip(*(b[tool] for b in batches), strict=True)),
            )
            show(f"one query, {tool}", statistics.median(one[tool] for one in ones))
        if "Foldseek" in tools:
            print(
                "  ratios:", *(f"{batch['alphabetkit'][0] / batch['Foldseek'][0]:.2f}" for batch in batches)
            )
            print("  of one query:", *(f"{one['alphabetkit'] / one['Foldseek']:.2f}" for one in ones))

    def sensitivity(self, queries: Path, data: ak.Dataset) -> None:
        for tool, command in self.searches().items():
            show(f"all queries, {tool}", *watched(*command(queries)))
            kept = self.hits.replace(self.folder / f"{tool.strip('-')}{self.times}.tsv")
            print(
                "  family, superfamily, fold:", *(f"{level:.4f}" for level in scored(kept, data)), flush=True
            )


def show(what: str, seconds: float, megabytes: float | None = None) -> None:
    print(f"  {what:28} {seconds:8.2f} s", f"{megabytes:6.0f} MB" if megabytes else "", flush=True)


def scored(hits: Path, data: ak.Dataset) -> np.ndarray:
    index, found = {name: k for k, name in enumerate(data.chains.names)}, np.zeros((len(data), 3))
    with hits.open() as lines:
        for query, rows in groupby((line.split("\t", 2) for line in lines), lambda row: row[0]):
            targets = np.array([index.get(row[1], -1) for row in rows if row[1] != query], int)
            found[index[query]] = found_before_false(
                data.groups.kinship(index[query], targets) * (targets >= 0)
            )
    queries = data.queries("test")
    return sensitivities(found[queries], data.groups, queries).mean(axis=0)


def copied(names: list[str], structures: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        shutil.copy(structures / f"{name}.pdb", folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--times", type=int, nargs="+", default=[10, 100])
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    data, structures = ak.load_dataset(options.dataset), options.dataset / "pdb"
    names = sorted(data.chains.names[query] for query in data.queries("test"))
    for times in options.times:
        print(f"{times * len(data):,} entries")
        size = Size(options.folder, times, options.threads)
        if "build" in options.steps:
            size.build(structures, data)
        if "time" in options.steps:
            size.time(copied(names[::6], structures, options.folder / "some_queries"))
        if "sensitivity" in options.steps:
            size.sensitivity(copied(names, structures, options.folder / "all_queries"), data)


if __name__ == "__main__":
    main()
