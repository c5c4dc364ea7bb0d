"""Scores for imported tracks where there are no alignments to fit any on."""

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.components.interfaces import Alphabet, MatrixScorer, Scorer

_IDENTITY = 0.35  # the share of aligned letters that are taken to be equal
_SAMPLE = 1000


def identity_matrix_scorer(alphabet: Alphabet, size: int) -> MatrixScorer:
    """One log-odds score for equal letters and one for unequal, in half-bits."""
    letters = max(size, 2)
    same = max(_IDENTITY, 1.5 / letters)
    match, mismatch = 2 * np.log2([same * letters, (1 - same) * letters / (letters - 1)])
    matrix = np.full((alphabet.parts, size, size), min(round(mismatch), -1), np.int8)
    matrix[:, np.arange(size), np.arange(size)] = round(match)
    return MatrixScorer(alphabet, matrix)


class CosineScorer(Scorer):
    """The cosine of centred vectors, scaled so that unrelated residues score -2, give or take 2."""

    def __init__(self, alphabet: Alphabet, track: Array) -> None:
        self.alphabet, self.name = alphabet, alphabet.name
        sample = track[:: -(-len(track) // _SAMPLE)].astype(np.float32)
        self._mean = sample.mean(axis=0)
        points = self.prepare(sample)
        self._scale = np.float32(2 / max(float((points @ points.T).std()), 0.01))

    def prepare(self, track: Array) -> Array:
        points = track - self._mean
        return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), np.float32(1e-12))

    def score(self, first: Array, second: Array) -> Array:
        from alphabetkit.compute.network import dense_layer

        return dense_layer(first, self._scale * second.T, np.full(len(second), -2.0))
