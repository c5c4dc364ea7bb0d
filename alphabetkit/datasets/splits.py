"""Splits. A fold is never divided, so that nothing fitted on one split has seen a relative of another."""

from collections import Counter

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.datasets.groups import Groups, fold_labels

# Each split's share of the structures, in the order in which they get their first fold.
SPLITS = {"test": 0.25, "train": 0.6, "validation": 0.15}
UNASSIGNED = "none"
_SYNONYMS = {"training": "train", "testing": "test"} | dict.fromkeys(("val", "valid", "dev"), "validation")


def split_name(text: str) -> str:
    name = text.strip().casefold()
    return _SYNONYMS.get(name, name)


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
