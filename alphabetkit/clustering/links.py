"""The links among a database's entries: the hits that pass every threshold."""

from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, batches, runs
from alphabetkit.clustering.comparing import Depth, Entries, Runner
from alphabetkit.engine.seeds import MOST_QUERIES

_MEASURED, _PAIRS = 512, 1024  # the entries, and about the pairs, of a task
_SCREENED_RESIDUES = 16_384
_SLACK = 0.85  # gaps let a hit cover two entries whose lengths differ by somewhat more than its coverage


class Links(NamedTuple):
    """``(links, 2)`` indexes of entries, in no order, with each link's bits or, with no calibration, its key."""

    pairs: Array
    bits: Array


def measured(runner: Runner, count: int) -> Entries:
    tasks = [(np.arange(first, min(first + _MEASURED, count)),) for first in range(0, count, _MEASURED)]
    parts = runner.map("measured", tasks, f"Finding what is folded in {count:,} entries")
    return Entries(*map(np.concatenate, zip(*parts, strict=True)))


class Linker:
    """Finds links. An entry's ``rank`` settles every tie, so that its place in the input settles none."""

    def __init__(self, runner: Runner, entries: Entries, ranks: Array, coverage: float) -> None:
        self._runner, self._entries, self.ranks, self._coverage = runner, entries, ranks, coverage

    def ordered(self, indexes: Array) -> Array:
        """Longest core first."""
        return indexes[np.lexsort((self.ranks[indexes], -self._entries.take(indexes).core_lengths))]

    def among(self, indexes: Array, depth: Depth, upwards: bool = False) -> Links:
        """Each entry is tried only with shorter ones, or ``upwards`` with longer ones, so no pair is aligned twice."""
        indexes = self.ordered(indexes)[:: -1 if upwards else 1]
        return self._links(self._candidates(indexes, indexes, np.arange(len(indexes)) + 1, depth))

    def between(self, representatives: Array, others: Array, depth: Depth) -> Links:
        """Each of the ``others`` is tried with a few representatives, which come first in the pairs."""
        pairs = self._candidates(self.ordered(others), self.ordered(representatives), 0 * others, depth)
        return self._links(pairs[:, ::-1])  # one query's targets are aligned at once, in a vector's lanes

    def _candidates(self, queries: Array, targets: Array, firsts: Array, depth: Depth) -> Array:
        ours, theirs = self._entries.take(queries), self._entries.take(targets)
        tiles = batches(np.maximum(ours.core_lengths, _SCREENED_RESIDUES // MOST_QUERIES), _SCREENED_RESIDUES)
        tasks = [(ours.take(tile), theirs, firsts[tile], depth, _SLACK * self._coverage) for tile in tiles]
        found = self._runner.map("candidates", tasks, f"Screening {len(queries):,} entries")
        return np.concatenate([np.empty((0, 2), np.int64), *found])

    def _links(self, pairs: Array) -> Links:
        pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
        # A task ends where a query does, unless that query alone has too many pairs.
        starts = np.array(
            [first for run in runs(pairs[:, 0]) for first in range(run.start, run.stop, _PAIRS)]
        )
        cuts = [starts[run.start] for run in runs(starts // _PAIRS)]
        tasks = [(some,) for some in np.split(pairs, cuts)[1:]]
        found = self._runner.map("hits", tasks, f"Aligning {len(pairs):,} pairs")
        return Links(*map(np.concatenate, zip((pairs[:0], np.empty(0)), *found, strict=True)))
