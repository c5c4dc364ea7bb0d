"""Choosing the pairs to align by structure, and keeping those that match."""

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.datasets.alignments import SCHEMA
from alphabetkit.datasets.groups import Groups
from alphabetkit.datasets.tmalign import MIN_LENGTH, Row, tm_align

MIN_TM = 0.5
PAIRS_PER_FOLD = 1200


def alignable(chains: Chains, pairs: Array) -> Array:
    return pairs[(chains.lengths[pairs] >= MIN_LENGTH).all(axis=1)]


def pairs_in_folds(folds: Array, seed: int) -> Array:
    """``(pairs, 2)``: those inside each fold, sampled where it has over ``PAIRS_PER_FOLD``."""
    rng, found = np.random.default_rng(seed), []
    for members in np.split(np.argsort(folds, kind="stable"), np.bincount(folds).cumsum()[:-1]):
        # Pairs are numbered row by row, so that a large fold's are drawn without being listed.
        starts = np.arange(len(members)).cumsum()
        numbers = np.sort(rng.choice(starts[-1], min(starts[-1], PAIRS_PER_FOLD), replace=False))
        rows = np.searchsorted(starts, numbers, side="right")
        found.append(members[np.column_stack([numbers - starts[rows - 1], rows])])
    return np.concatenate(found)


def fold_alignments(chains: Chains, labels: Array, *, seed: int = 0, threads: int | None = None) -> pa.Table:
    """The reference alignments of labelled structures."""
    pairs = alignable(chains, pairs_in_folds(Groups.of(labels).folds, seed))
    return reference_table(chains, labels, pairs, tm_align(chains, pairs, threads))


def reference_table(chains: Chains, labels: Array, pairs: Array, rows: list[Row]) -> pa.Table:
    """Of these aligned pairs, those inside a fold that reach ``MIN_TM`` over either chain."""
    folds = Groups.of(labels).folds
    kept = [
        dict(zip(SCHEMA.names, (chains.names[query], chains.names[target], *row), strict=True))
        for (query, target), row in zip(pairs.tolist(), rows, strict=True)
        if folds[query] == folds[target] and max(row[:2]) >= MIN_TM
    ]
    return pa.Table.from_pylist(kept, SCHEMA)
