"""The first stage: score every pair on vectors, and keep each query's best targets."""

from collections.abc import Callable, Iterator

import numpy as np

from alphabetkit.arrays import Array, batches
from alphabetkit.compute.jit import compiled
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.tables import MatrixScores, capacity

_TILE_ROWS = 3072  # query residues that share a profile; their edges must stay in the second-level cache
_TILE_TARGETS = 8192
_BLOCK = 64
_PLACE_BITS = 31
_LAST = (1 << _PLACE_BITS) - 1


class Scanner:
    """Shortlists of targets, ordered by score and then by their place in ``by_length``."""

    def __init__(self, aligner: Aligner, by_length: Array) -> None:
        self.aligner, self.by_length, method = aligner, by_length, aligner.method
        self.scores = aligner.matrices
        if method.scan_settings != (method.gap_open, method.gap_extend, method.grid):
            self.scores = MatrixScores(aligner.weighted, *method.scan_settings, aligner.matrices.letters)
        self.first_width = 0

    def shortlists(
        self, queries: Array, depth: int, threads: int | None, advance: Callable[[float], None]
    ) -> Array:
        """``(queries, depth)`` targets, best first. ``advance`` is given the number of queries' worth done."""
        lengths, count = self.aligner.queries.chains.lengths[queries], len(self.by_length)
        groups = batches(lengths, _TILE_ROWS)
        step = min(_TILE_TARGETS, -(-count * len(groups) // (4 * thread_count(threads) * _BLOCK)) * _BLOCK)
        firsts = range(0, count, step)[::-1]  # the longest targets first, so that the threads end together
        tiles = [(group, slice(first, first + step)) for group in groups for first in firsts]
        heaps = np.zeros((len(queries), min(depth, count)), np.int64)
        for (group, targets), scores in self._scan(queries, tiles, threads):
            _offer(heaps, scores, group.start, targets.start, False)
            advance(scores.size / count)
        return self._sorted(heaps)

    def mutual_shortlists(self, depth: int, threads: int | None, advance: Callable[[float], None]) -> Array:
        """The same for a database against itself, scoring each pair once. Row k is for chain k."""
        lengths, count = self.aligner.targets.chains.lengths[self.by_length], len(self.by_length)
        tiles = [
            (group, slice(first, first + _TILE_TARGETS))
            for group in batches(lengths, _TILE_ROWS)
            for first in range(group.start, count, _TILE_TARGETS)
        ]
        cells = sum(lengths[group].sum() * lengths[targets].sum() for group, targets in tiles)
        heaps = np.zeros((count, min(depth, count)), np.int64)
        for (group, targets), scores in self._scan(self.by_length, tiles, threads):
            _offer(heaps, scores, group.start, targets.start, True)
            advance(count * lengths[group].sum() * lengths[targets].sum() / cells)
        return self._sorted(heaps)[np.argsort(self.by_length)]

    def _scan(
        self, queries: Array, tiles: list[tuple[slice, slice]], threads: int | None
    ) -> Iterator[tuple[tuple[slice, slice], Array]]:
        narrowest = self.scores.widths[0]

        def scan(tile: tuple[slice, slice]) -> Array:
            # Longest first, so that the block with empty lanes is the cheapest.
            targets = self.by_length[tile[1]][::-1]
            scores = self.aligner.scan(self.scores, queries[tile[0]], targets, first_width=self.first_width)[
                :, ::-1
            ]
            # Any width gives the same scores; a wider one is quicker once many lanes need redoing.
            self.first_width = int(narrowest is np.int8 and (scores >= capacity(narrowest)).mean() > 0.25)
            return np.ascontiguousarray(scores)

        return zip(tiles, ordered_map(scan, tiles, threads), strict=True)

    def _sorted(self, heaps: Array) -> Array:
        heaps.sort(axis=1)
        heaps &= _LAST
        return self.by_length[::-1].astype(np.int32)[heaps[:, ::-1] - (_LAST + 1 - len(self.by_length))]


@compiled
def _offer(heaps: Array, scores: Array, first_query: int, first_target: int, mutual: bool) -> None:
    """Keep the largest entries in each query's min-heap. An entry is a score above the target's inverted place,
    so no two are equal and the result is the same in any order of arrival."""
    depth = heaps.shape[1]
    for column in range(scores.shape[1]):
        for row in range(scores.shape[0]):
            query, target = first_query + row, first_target + column
            for _ in range(1 + (target > query) - (target < query) if mutual else 1):
                entry, place = (scores[row, column] << _PLACE_BITS) | (_LAST - target), 0
                if entry > heaps[query, 0]:
                    while 2 * place + 1 < depth:
                        child = 2 * place + 1
                        child += child + 1 < depth and heaps[query, child + 1] < heaps[query, child]
                        if heaps[query, child] >= entry:
                            break
                        heaps[query, place], place = heaps[query, child], child
                    heaps[query, place] = entry
                query, target = target, query
