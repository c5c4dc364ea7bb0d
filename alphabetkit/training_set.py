"""What a ``fit`` learns from: chains and reference alignments between them."""

from dataclasses import dataclass

import numpy as np

from alphabetkit.arrays import Array, offsets_of, rows_of
from alphabetkit.chains import Chains


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Chains, and pairs of them aligned by structure.

    Attributes:
        chains: Every chain of the chosen folds, aligned or not.
        folds: ``(chains,)`` integers, equal for chains of one fold.
        pairs: ``(pairs, 2)`` indexes into ``chains``.
        offsets: ``(pairs + 1,)``; pair ``k`` owns ``columns[offsets[k]:offsets[k + 1]]``.
        columns: ``(columns, 2)`` aligned residues as rows of ``chains``, so that ``track[columns]``
            holds the aligned letters.
    """

    chains: Chains
    folds: Array
    pairs: Array
    offsets: Array
    columns: Array

    def take(self, pairs: Array) -> "TrainingSet":
        """The same chains with only the pairs at these indexes."""
        offsets = offsets_of(np.diff(self.offsets)[pairs])
        columns = self.columns[rows_of(self.offsets, pairs)]
        return TrainingSet(self.chains, self.folds, self.pairs[pairs], offsets, columns)
