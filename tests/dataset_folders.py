"""Small datasets for tests."""

import numpy as np

import alphabetkit as ak
from alphabetkit.storage.files import write_database

# One fold for each split, with queries in two of them.
LABELS = {
    "p0": "a.1.1.1",
    "p1": "a.1.1.1",
    "p2": "a.1.1.2",
    "p3": "a.1.2.1",
    "p4": "b.1.1.1",
    "p5": "b.1.1.1",
    "p6": "b.1.1.2",
    "p7": "b.1.2.1",
    "p8": "c.7.1.1",
}
SPLITS = {name: {"a": "test", "b": "train", "c": "validation"}[label[0]] for name, label in LABELS.items()}


def renamed(chains, names):
    chains = chains.take(np.arange(len(names)))
    return ak.Chains(list(names), chains.offsets, chains.sequence, chains.atoms)


def lines(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def make_folder(folder, chains, labels=LABELS, splits=SPLITS, names=None):
    write_database(renamed(chains, names or labels), (), folder / "structures.db")
    (folder / "labels.tsv").write_text(lines(labels.items()), "utf-8")
    if splits:
        (folder / "splits.tsv").write_text(lines(splits.items()), "utf-8")
    return folder
