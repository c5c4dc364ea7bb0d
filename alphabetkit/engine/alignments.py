"""Many local alignments, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alphabetkit.arrays import Array, offsets_of, rows_of
from alphabetkit.compute.jit import compiled


@dataclass(frozen=True, eq=False)
class Alignments:
    """Alignment ``k`` joins chain ``queries[k]`` to chain ``targets[k]``.

    Attributes:
        scores: In half-bits. 0 means that nothing aligns.
        spans: ``(n, 2)``: its path is ``pairs[spans[k, 0]:spans[k, 1]]``.
        pairs: ``(rows, 2)`` int32: aligned positions in the query and the target, from 0.
    """

    queries: Array
    targets: Array
    scores: Array
    spans: Array
    pairs: Array

    @classmethod
    def none(cls) -> "Alignments":
        indexes = np.empty(0, np.int64)
        return cls(indexes, indexes, np.empty(0), np.empty((0, 2), np.int64), np.empty((0, 2), np.int32))

    @classmethod
    def concatenate(cls, parts: Sequence["Alignments"]) -> "Alignments":
        if len(parts) == 1:
            return parts[0]
        shifts = offsets_of([len(part.pairs) for part in parts])
        return cls(
            np.concatenate([part.queries for part in parts]),
            np.concatenate([part.targets for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.spans + shift for part, shift in zip(parts, shifts, strict=False)]),
            np.concatenate([part.pairs for part in parts]),
        )

    def take(self, chosen: Array) -> "Alignments":
        """Some of them, with only their own paths kept in memory."""
        spans = self.spans[chosen]
        offsets = offsets_of(spans[:, 1] - spans[:, 0])
        pairs = np.empty((offsets[-1], 2), np.int32)
        _gather(self.pairs, spans, pairs)
        spans = np.column_stack([offsets[:-1], offsets[1:]])
        return Alignments(self.queries[chosen], self.targets[chosen], self.scores[chosen], spans, pairs)

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """The ``(n, 2)`` first aligned positions, and the last. No path may be empty."""
        return self.pairs[self.spans[:, 0]], self.pairs[self.spans[:, 1] - 1]

    @property
    def extents(self) -> Array:
        """``(n, 2, 2)``: the first and last position in the query, and in the target."""
        return np.stack(self.bounds, axis=2)

    def path_rows(self, chosen: Array) -> Array:
        """The rows of ``pairs`` that hold these paths, end to end."""
        return rows_of(self.spans.ravel(), 2 * chosen)

    def path(self, index: int) -> Array:
        return self.pairs[self.spans[index, 0] : self.spans[index, 1]]

    def __len__(self) -> int:
        return len(self.targets)


@compiled
def _gather(pairs: Array, spans: Array, gathered: Array) -> None:
    place = 0
    for k in range(len(spans)):
        for row in range(max(spans[k, 0], 0), spans[k, 1]):
            gathered[place, 0], gathered[place, 1] = pairs[row, 0], pairs[row, 1]
            place += 1
