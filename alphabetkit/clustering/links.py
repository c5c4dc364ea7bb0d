"""The links among a database's entries: the hits that pass every threshold."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, batches
from alphabetkit.clustering.comparing import Comparer, Depth, Entries, Runner
from alphabetkit.clustering.defaults import BITS
from alphabetkit.clustering.thresholds import Thresholds
from alphabetkit.engine.seeds import MOST_QUERIES

_MEASURED, _PAIRS = 512, 1024  # the entries, or the pairs, of a task
_SCREENED_RESIDUES = 16_384
_NO_PAIRS = np.empty((0, 2), np.int64)
_SLACK = 0.85  # gaps let a hit cover two entries whose lengths differ by somewhat more than its coverage


class Links(NamedTuple):
    """``(links, 2)`` indexes of entries, in no order, with each link's bits or, with no calibration, its key."""

    pairs: Array
    bits: Array

    @classmethod
    def joined(cls, parts: Iterable[tuple[Array, Array]]) -> "Links":
        return cls(*map(np.concatenate, zip((_NO_PAIRS, np.empty(0)), *parts, strict=True)))


def chunks(values: Array, size: int) -> list[Array]:
    return [values[first : first + size] for first in range(0, len(values), size)]


class Linker:
    """Finds links. An entry's ``rank`` settles every tie, so that its place in the input settles none.

    Attributes:
        met: All links so far, including those with fewer than ``least_bits``, which its methods do not return.
    """

    def __init__(self, runner: Runner, ranks: Array, thresholds: Thresholds, least_bits: float) -> None:
        self._runner, self.ranks, self._least_bits = runner, ranks, least_bits
        self._demands = _SLACK * (thresholds.coverage or 0), (thresholds.bits or 0) >= BITS
        self.met: list[Links] = []
        tasks = [(some,) for some in chunks(np.arange(len(ranks)), _MEASURED)]
        parts = runner.map(Comparer.measured, tasks, f"Finding what is folded in {len(ranks):,} entries")
        self._entries = Entries(*map(np.concatenate, zip(*parts, strict=True)))

    def ordered(self, indexes: Array) -> Array:
        """Longest core first."""
        return indexes[np.lexsort((self.ranks[indexes], -self._entries.take(indexes).core_lengths))]

    def among(self, indexes: Array, depth: Depth) -> Links:
        """Each entry is tried only with shorter ones, so no pair is aligned twice."""
        indexes = self.ordered(indexes)
        return self._links(self._candidates(indexes, indexes, np.arange(len(indexes)) + 1, depth))

    def between(self, representatives: Array, others: Array, depth: Depth) -> Links:
        """Each of the ``others`` is tried with a few representatives, which come first in the pairs."""
        pairs = self._candidates(self.ordered(others), self.ordered(representatives), 0 * others, depth)
        return self._links(pairs[:, ::-1])  # a query is laid out once for all its targets

    def _candidates(self, queries: Array, targets: Array, firsts: Array, depth: Depth) -> Array:
        ours, theirs = self._entries.take(queries), self._entries.take(targets)
        tiles = batches(np.maximum(ours.core_lengths, _SCREENED_RESIDUES // MOST_QUERIES), _SCREENED_RESIDUES)
        tasks = [(ours.take(tile), theirs, firsts[tile], depth, *self._demands) for tile in tiles]
        found = self._runner.map(Comparer.candidates, tasks, f"Screening {len(queries):,} entries")
        return np.concatenate([_NO_PAIRS, *found])

    def _links(self, pairs: Array) -> Links:
        tasks = [(some,) for some in chunks(pairs[np.argsort(pairs[:, 0], kind="stable")], _PAIRS)]
        links = Links.joined(self._runner.map(Comparer.hits, tasks, f"Aligning {len(pairs):,} pairs"))
        self.met.append(links)
        return Links(*(column[links.bits >= self._least_bits] for column in links))
