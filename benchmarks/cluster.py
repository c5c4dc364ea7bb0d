"""Clustering a labelled dataset from its files, beside Foldseek's easy-cluster if that is installed.

    python benchmarks/cluster.py DATASET FOLDER [--steps clusters communities foldseek] [--times 1] [--threads 2]

DATASET must hold its structures as files in pdb/. --times grows it with the decoys of synthetic.py, which FOLDER keeps;
they are clustered too, but not scored. The step bits tries other values of --min-bits, and leaves out the test split.
Times are of whole processes, and F1 is B-cubed.
"""

import argparse
import os
import shutil
import tarfile
from pathlib import Path

import numpy as np
from processes import watched
from synthetic import write_decoys

import alphabetkit as ak
from alphabetkit.arrays import Array
from alphabetkit.clustering.defaults import BITS

STEPS = ("clusters", "communities", "foldseek", "bits")
SPLITS = ("train", "validation", "test")


def f1(found: Array, wanted: Array, chosen: Array) -> float:
    def sizes(*labels: Array) -> Array:
        _, groups, counts = np.unique(
            np.column_stack(labels), axis=0, return_inverse=True, return_counts=True
        )
        return counts[groups.ravel()][chosen]

    precision, recall = (np.mean(sizes(found, wanted) / sizes(each)) for each in (found, wanted))
    return 2 * precision * recall / (precision + recall)


def archived(folder: Path, path: Path) -> Path:
    with tarfile.open(
        path, "w", format=tarfile.GNU_FORMAT
    ) as archive:  # Foldseek cannot read the default format
        for file in sorted(folder.iterdir()):
            archive.add(file, file.name)
    return path


def measure(
    title: str, command: list, table: Path, data: ak.Dataset, splits: tuple[str, ...] = SPLITS
) -> None:
    before = sum(os.times()[2:4])
    seconds, megabytes = watched(*command)
    owners = dict(line.split("\t")[::-1] for line in table.read_text().splitlines())
    print(
        f"{title}: {len(owners):,} entries in {len(set(owners.values())):,} clusters; {seconds:.1f} s, "
        f"{sum(os.times()[2:4]) - before:.1f} CPU s, {megabytes:.0f} MB"
    )
    found = np.unique([owners[name] for name in data.chains.names], return_inverse=True)[1]
    for level, wanted in (("family", data.groups.families), ("superfamily", data.groups.superfamilies)):
        scores = (f"{split} {f1(found, wanted, data.indexes(split)):.3f}" for split in splits)
        print(f"  F1 by {level}:", *scores, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS[:3])
    parser.add_argument("--times", type=int, nargs="+", default=[1])
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    data, folder, threads = ak.load_dataset(options.dataset), options.folder, ["--threads", options.threads]
    files, table = options.dataset / "pdb", folder / "ours.tsv"
    folder.mkdir(parents=True, exist_ok=True)
    if options.steps != ["foldseek"]:
        ak.cluster(sorted(files.iterdir())[:100])  # compiles
    for times in options.times:
        inputs = [files]
        if times > 1:  # Foldseek takes one folder, or several archives
            inputs = [archived(files, folder / "real.tar"), *write_decoys(data, folder / "decoys", times)]
        ours = ["alphabetkit", "cluster", *inputs, "-o", table, *threads]
        if "clusters" in options.steps:
            measure("cluster", ours, table, data)
        if "communities" in options.steps:
            measure("cluster --communities", [*ours, "--communities"], table, data)
        for bits in (BITS - 3, BITS, BITS + 3) if "bits" in options.steps else ():
            measure(f"cluster --min-bits {bits:g}", [*ours, "--min-bits", bits], table, data, SPLITS[:2])
        if "foldseek" in options.steps and shutil.which("foldseek"):
            shutil.rmtree(folder / "tmp", ignore_errors=True)  # or it would resume
            theirs = ["foldseek", "easy-cluster", *inputs, folder / "foldseek", folder / "tmp", *threads]
            measure("Foldseek", theirs, folder / "foldseek_cluster.tsv", data)


if __name__ == "__main__":
    main()
