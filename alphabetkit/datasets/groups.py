"""The three nested levels of groups that labels stand for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from alphabetkit.arrays import Array, frozen

LEVELS = ("family", "superfamily", "fold")
NO_GROUP = "?"  # as a label's last part: the chain has no known family
# SCOPe's classes, CATH's, and the computed ones.
_CLASSES = {
    "a": "all-α",
    "b": "all-β",
    "c": "α/β",
    "d": "α+β",
    "e": "multi-domain",
    "f": "membrane",
    "g": "small",
    "1": "mainly α",
    "2": "mainly β",
    "3": "α and β",
    "4": "few α or β",
    "alpha": "mainly α",
    "beta": "mainly β",
    "mixed": "α and β",
}


@dataclass(frozen=True, eq=False)
class Groups:
    """Each chain's group at each level, as ``(chains,)`` integers, and for each level whether the labels have it."""

    families: Array
    superfamilies: Array
    folds: Array
    has_level: tuple[bool, bool, bool] = (True, True, True)

    @classmethod
    def of(cls, labels: Array) -> Self:
        levels = [np.unique(shortened(labels, up), return_inverse=True)[1] for up in range(3)]
        is_alone = np.char.endswith(labels.astype(str), f".{NO_GROUP}")
        families = np.where(is_alone, -1 - np.arange(len(labels)), levels[0])
        levels[0] = np.unique(families, return_inverse=True)[1]
        has_folds = all(label.count(".") > 1 for label in labels[:1].tolist())
        families, superfamilies, folds = map(frozen, levels)
        return cls(families, superfamilies, folds, (not is_alone.all(), True, has_folds))

    @cached_property
    def sizes(self) -> Array:
        """``(chains, 3)``: the size of its family, superfamily and fold, itself included."""
        return np.column_stack(
            [np.bincount(ids)[ids] for ids in (self.families, self.superfamilies, self.folds)]
        )

    @cached_property
    def is_query(self) -> Array:
        return np.diff(self.sizes, prepend=1)[:, list(self.has_level)].min(axis=1) > 0

    def kinship(self, first: Array | int, second: Array) -> Array:
        """3 for chains of one family, 2 of one superfamily, 1 of one fold, and otherwise 0."""
        shared = [ids[first] == ids[second] for ids in (self.families, self.superfamilies, self.folds)]
        return np.add.reduce(shared, dtype=np.int8)


def shortened(labels: Array, up: int) -> Array:
    """The labels of the groups that are ``up`` levels above the family."""
    return np.array([label.rsplit(".", up)[0] for label in labels.tolist()], str)


def fold_labels(labels: Array) -> Array:
    return shortened(labels, 2)


def class_names(labels: Array) -> Array:
    """The kind of protein that each label starts with, if it has four parts or more."""
    firsts = (label.partition(".")[0] if label.count(".") > 2 else "all" for label in labels.tolist())
    return np.array([_CLASSES.get(first, first) for first in firsts], str)
