"""Alignments with their rank keys, and the one order that hits are ever put in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.components.interfaces import Ranker
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures
from alphabetkit.errors import AlphabetkitError, PluginError


@dataclass(frozen=True, eq=False)
class Ranked:
    """Some queries' alignments, each with the key that it is sorted by. Their ``targets`` are tickets."""

    alignments: Alignments
    keys: Array

    @classmethod
    def concatenate(cls, parts: Sequence["Ranked"]) -> "Ranked":
        alignments = Alignments.concatenate([part.alignments for part in parts])
        return cls(alignments, np.concatenate([part.keys for part in parts]))

    def take(self, chosen: Array) -> "Ranked":
        return Ranked(self.alignments.take(chosen), self.keys[chosen])

    def best_rows(self, most: int, allowed: Array | bool = True) -> Array:
        """The rows of each query's ``most`` best allowed hits, by query and then best first.

        A pair where nothing aligns is no hit.
        """
        rows = np.flatnonzero((self.alignments.scores > 0) & allowed)
        queries = self.alignments.queries[rows]
        order = np.lexsort((self.alignments.targets[rows], -self.keys[rows], queries))
        rows, queries = rows[order], queries[order]
        return rows[np.arange(len(rows)) - np.searchsorted(queries, queries) < most]


def rank_keys(ranker: Ranker, measures: Measures) -> Array:
    """Call a ranker with just the measures that it declares, and hold it to its contract."""
    count = len(measures.alignments)
    if not count:
        return np.empty(0)
    declared = measures.pick(ranker.measures)
    try:
        keys = np.asarray(ranker.rank(declared), np.float64)
    except AlphabetkitError:
        raise
    except Exception as error:
        raise PluginError(f"the ranker '{ranker.name}' failed: {type(error).__name__}: {error}") from error
    if keys.shape != (count,) or np.isnan(keys).any():
        raise PluginError(
            f"the ranker '{ranker.name}': expected {count} keys with no NaN, got the shape {keys.shape}"
        )
    return keys
