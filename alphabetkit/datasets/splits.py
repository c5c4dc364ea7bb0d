"""Splits. A fold is never divided, so that nothing fitted on one split has seen a relative of another."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.datasets.groups import Groups, fold_labels

# Each split's share of the structures, in the order in which they get their first fold.
SPLITS = {"test": 0.25, "train": 0.6, "validation": 0.15}
UNASSIGNED = "none"
_SYNONYMS = {"training": "train", "testing": "test"} | dict.fromkeys(("val", "valid", "dev"), "validation")
_SCOPE_NAME = re.compile(r"[deg]\d\w{3}[\w.]{2}", re.IGNORECASE)  # as in d1dlwa_ and d1o7d.1
_SCOPE_LABEL = re.compile(r"[a-l](\.\d+){2}\.(\d+|\?)")


def split_name(text: str) -> str:
    name = text.strip().casefold()
    return _SYNONYMS.get(name, name)


def is_scope(names: Sequence[str], labels: Array) -> bool:
    """A heuristic: whether all labels, and most names, have the form of SCOPe's."""
    named = sum(bool(_SCOPE_NAME.fullmatch(name)) for name in names)
    return 2 * named > len(names) and all(map(_SCOPE_LABEL.fullmatch, labels.tolist()))


def scope_splits(labels: Array) -> Array:
    """For SCOPe's labels, the splits that the shipped parameters were fitted and tuned with."""
    held_out = tomllib.loads(Path(__file__).with_name("scope40_folds.toml").read_text("utf-8"))
    splits = {fold: split for split, folds in held_out.items() for fold in folds.split()}
    return np.array([splits.get(fold, "train") for fold in fold_labels(labels).tolist()])


def dealt_splits(labels: Array, seed: int) -> Array:
    """Deal out whole folds in random order, each to the split that is furthest below its share.

    Folds that hold queries are dealt apart from the rest, so that every split gets some if it can.
    """
    groups = Groups.of(labels)
    sizes, has_queries = np.bincount(groups.folds), np.bincount(groups.folds, groups.is_query) > 0
    order = np.random.default_rng(seed).permutation(len(sizes))
    shares, chosen = np.array(list(SPLITS.values())), np.zeros(len(sizes), int)
    for folds in (order[has_queries[order]], order[~has_queries[order]]):
        filled = np.zeros(len(shares))
        for fold in folds:
            chosen[fold] = np.argmin(filled / shares)
            filled[chosen[fold]] += sizes[fold]
    return np.array(list(SPLITS))[chosen[groups.folds]]


def splits_by_fold(labels: Array, listed: Array) -> Array:
    """For each structure, the split that its fold is ``listed`` in, or ``UNASSIGNED``.

    Of several, train goes before validation and that before any other: a fold that something was fitted or
    tuned on cannot test it.
    """
    folds = fold_labels(labels).tolist()
    rows = [(fold, split) for fold, split in zip(folds, listed.tolist(), strict=True) if split]
    chosen = dict(sorted(rows, key=lambda row: (row[1] == "train", row[1] == "validation", row[1])))
    return np.array([chosen.get(fold, UNASSIGNED) for fold in folds])


def straddling(labels: Array, sides: Array) -> list[str]:
    """The folds whose structures are not all on one side."""
    seen = set(zip(fold_labels(labels).tolist(), sides.tolist(), strict=True))
    return sorted(fold for fold, count in Counter(fold for fold, _ in seen).items() if count > 1)
