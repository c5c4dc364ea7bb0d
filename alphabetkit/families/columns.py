"""Members in columns, and the pairwise alignments that those imply."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alphabetkit.arrays import Array, offsets_of, rows_of
from alphabetkit.engine.alignments import Alignments


@dataclass(frozen=True, eq=False)
class Columns:
    """``of_residues`` is the column of each residue, of members that start at these ``offsets``."""

    of_residues: Array
    offsets: Array

    @cached_property
    def width(self) -> int:
        return int(self.of_residues.max()) + 1

    def of(self, member: int) -> Array:
        return self.of_residues[self.offsets[member] : self.offsets[member + 1]]

    def take(self, members: Array) -> "Columns":
        return Columns(
            self.of_residues[rows_of(self.offsets, members)], offsets_of(np.diff(self.offsets)[members])
        )

    def implied(self, query: int, targets: Array) -> Alignments:
        """The alignment of one member with each of some others. A path may be empty."""
        positions, lengths = np.full(self.width, -1), np.diff(self.offsets)[targets]
        positions[self.of(query)] = np.arange(len(self.of(query)))
        residues = rows_of(self.offsets, targets)
        ours, theirs = positions[self.of_residues[residues]], residues - self.offsets[targets].repeat(lengths)
        shared = np.flatnonzero(ours >= 0)
        ends = shared.searchsorted(offsets_of(lengths))
        spans = np.column_stack([ends[:-1], ends[1:]])
        pairs = np.column_stack([ours[shared], theirs[shared]]).astype(np.int32)
        return Alignments(np.full(len(targets), query), targets, np.zeros(len(targets)), spans, pairs)
