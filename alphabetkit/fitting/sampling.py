"""Choosing the part of a training set that a fit needs."""

import numpy as np

from alphabetkit.arrays import Array, rows_of
from alphabetkit.errors import InputError
from alphabetkit.training_set import TrainingSet


def sample_indexes(total: int, most: int, seed: int | np.random.Generator = 0) -> Array:
    """Up to ``most`` distinct indexes below ``total``, rising."""
    if most < 1:
        raise InputError(f"expected a sample of 1 or more, got {most}")
    return np.sort(np.random.default_rng(seed).choice(total, min(total, most), replace=False))


def sample_vectors(vectors: Array, most: int, seed: int | np.random.Generator) -> Array:
    """A copy of up to ``most`` rows, which must be finite."""
    sample = vectors[sample_indexes(len(vectors), most, seed)]
    if sample.ndim != 2 or not np.isfinite(sample).all():
        raise InputError(
            f"expected (rows, d) vectors with no NaN or infinity; these have the shape {vectors.shape}"
        )
    return sample


def require_alignments(data: TrainingSet) -> None:
    if not len(data.columns):
        raise InputError("the training split has no reference alignments to fit on")


def aligned_only(data: TrainingSet) -> TrainingSet:
    """The same alignments, without the chains that are in none of them."""
    require_alignments(data)
    kept, pairs = np.unique(data.pairs, return_inverse=True)
    chains = data.chains.take(kept)
    new_rows = np.empty(data.chains.residues, data.columns.dtype)
    new_rows[rows_of(data.chains.offsets, kept)] = np.arange(chains.residues)
    return TrainingSet(chains, data.folds[kept], pairs.reshape(-1, 2), data.offsets, new_rows[data.columns])
