"""Hits between whole complexes, which are measured, selected and written as any others are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.searching.hits import Hits


class Assignment(NamedTuple):
    """Of the query's chains and the target's, the ids of those that stand for each other.

    ``evalue`` is that of the best hit between any chains of the two.
    """

    ids: tuple[list[str], list[str]]
    evalue: float


@dataclass(frozen=True, eq=False)
class ComplexHits(Hits):
    """One query's hits. Each entry is a complex, its chains end to end, and each key is a TM-score by the query.

    A target's assigned chains come first, in the order of their partners, so that a path rises on both sides.

    Attributes:
        chains: Those of the query, and those of all the targets, as they were before they were joined.
        assignments: One for each entry of ``targets``.
    """

    chains: tuple[Chains, Chains]
    assignments: Sequence[Assignment]

    def order(self, by_pair: bool = False) -> Array:
        return np.lexsort((self.alignments.targets, -self.keys))

    @property
    def evalues(self) -> Array:
        return np.array([self.assignments[target].evalue for target in self.alignments.targets], float)


def chain_ids(chains: Chains) -> list[str]:
    """What each name adds to its file's; for a file of one chain, that name."""
    return [name.removeprefix(f"{file}_") for name, file in zip(chains.names, chains.files, strict=True)]


def assigned_chains(hits: Hits, side: int) -> list[str]:
    """One side's chains in each hit, by their ids, with commas."""
    if isinstance(hits, ComplexHits):
        return [",".join(hits.assignments[target].ids[side]) for target in hits.alignments.targets]
    ids = chain_ids(hits.measures.chains[side])
    return [ids[index] for index in hits.measures.indexes[side]]
