"""The one result that every stage and workflow passes on, and the one order that hits are ever put in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures
from alphabetkit.methods.method import Method
from alphabetkit.storage.database import Database

_COLUMNS = ("regions", "target_lengths", "keys", "bits")


@dataclass(frozen=True, eq=False)
class Hits:
    """Alignments of entries of ``queries``, which are few, with entries of ``targets``.

    Attributes:
        regions: The region of its query that found each.
        keys: What the ranker gave each.
        bits: −log₂ P of each; with no calibration, its key.
    """

    method: Method
    queries: Database
    targets: Database
    alignments: Alignments
    regions: Array
    target_lengths: Array
    keys: Array
    bits: Array

    @classmethod
    def concatenate(cls, parts: Sequence["Hits"]) -> "Hits":
        if len(parts) == 1:
            return parts[0]
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS
        }
        return replace(
            parts[0], alignments=Alignments.concatenate([part.alignments for part in parts]), **columns
        )

    def take(self, rows: Array) -> "Hits":
        columns: dict[str, Any] = {name: getattr(self, name)[rows] for name in _COLUMNS}
        return replace(self, alignments=self.alignments.take(rows), **columns)

    def order(self, by_pair: bool = False) -> Array:
        """The rows by query, then perhaps by target, and then best first."""
        queries, targets = self.alignments.queries, self.alignments.targets
        best_first = self.regions, targets, self.target_lengths, -self.keys, -self.bits
        return np.lexsort((*best_first, targets * by_pair, queries))

    @property
    def evalues(self) -> Array:
        """NaN with no calibration."""
        if not self.method.calibration:
            return np.full(len(self), np.nan)
        return self.method.calibration.evalues(self.bits, len(self.targets), self.targets.residues)

    @cached_property
    def measures(self) -> Measures:
        targets, places = at_hand(self.targets, self.alignments.targets)
        return Measures(replace(self.alignments, targets=places), self.queries, targets)

    def __len__(self) -> int:
        return len(self.keys)


def at_hand(database: Database, indexes: Array) -> tuple[Database, Array]:
    """One shard that holds these entries, and their indexes in it. A large database is never read whole."""
    if database.is_one_shard:
        return database, indexes
    distinct, places = np.unique(indexes, return_inverse=True)
    return database.take(distinct if len(distinct) else [0]), places
