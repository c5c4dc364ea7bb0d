"""How well a stretch of a target matches proteins by chance, estimated from the letters that it is made of.

Searching the decoys with each target would cost more than the search itself. A stretch's composition and length tell
about two thirds of the answer's variance, and a stretch gets the same estimate in any chain that holds it.
"""

import numpy as np

from alphabetkit.arrays import Array, frozen, offsets_of
from alphabetkit.compute import dense_layer, simd
from alphabetkit.compute.jit import compiled
from alphabetkit.engine.letters import ADDRESS, BYTES, STRIDE, Letters, letter_at
from alphabetkit.engine.points import LANES
from alphabetkit.engine.scoring import Scoring
from alphabetkit.fitting.sampling import sample_indexes
from alphabetkit.models import Model

_DIMENSIONS = 2 * LANES
_LANDMARKS, _PENALTY = 384, 0.1
_LENGTH_WEIGHT = 0.5


def target_baselines(model: Model, scoring: Scoring, letters: Letters, firsts: Array, ends: Array) -> Array:
    """For the stretches from these rows to before those, less the usual baseline."""
    points = _points(model["letter_points"], scoring, letters, firsts, ends)
    weights = model["landmark_weights"]
    return dense_layer(_nearness(points, model["landmarks"]), weights[:-1, None], weights[-1:])[:, 0]


def fit_target_baselines(
    scoring: Scoring, letters: Letters, offsets: Array, baselines: Array
) -> dict[str, Array]:
    """A kernel ridge regression on the main axes of composition, from whole chains and their baselines."""
    starts, lengths = _first_letters(scoring), np.diff(offsets)
    shares = np.zeros((len(lengths), starts[-1]), np.float32)
    np.add.at(
        shares,
        (
            np.repeat(np.arange(len(lengths)), lengths)[:, None],
            letters[:][:, : len(starts) - 1] + starts[:-1],
        ),
        1,
    )
    shares /= lengths[:, None]
    usual = shares.mean(axis=0)
    spreads = np.sqrt(usual + 1e-4)
    _, sizes, axes = np.linalg.svd((shares - usual) / spreads, full_matrices=False)
    scale = max(np.linalg.norm(sizes[:_DIMENSIONS]) / np.sqrt(len(lengths)), 1e-9)
    letter_points = np.zeros((starts[-1], _DIMENSIONS), np.float32)
    letter_points[:, : len(axes)] = (axes[:_DIMENSIONS] / spreads).T / scale
    letter_points -= usual @ letter_points / (len(starts) - 1)
    points = _points(letter_points, scoring, letters, offsets[:-1], offsets[1:])
    landmarks = points[sample_indexes(len(points), _LANDMARKS)]
    nearness = _nearness(points, landmarks).astype(np.float64)
    centred = nearness - nearness.mean(axis=0)
    weights = np.linalg.solve(centred.T @ centred + _PENALTY * np.eye(len(landmarks)), centred.T @ baselines)
    weights = np.append(weights, -nearness.mean(axis=0) @ weights)
    return {"letter_points": letter_points, "landmarks": landmarks, "landmark_weights": weights}


def _first_letters(scoring: Scoring) -> Array:
    return offsets_of([len(matrix) for _, matrix in scoring.weighted])


def _points(letter_points: Array, scoring: Scoring, letters: Letters, firsts: Array, ends: Array) -> Array:
    sums, lengths = np.empty((len(firsts), _DIMENSIONS), np.float32), (ends - firsts)[:, None]
    _sum_points(
        frozen(letter_points), _first_letters(scoring), letters.places, frozen(firsts), frozen(ends), sums
    )
    return np.hstack([sums / lengths, _LENGTH_WEIGHT * np.log(lengths / 150)], dtype=np.float32)


def _nearness(points: Array, landmarks: Array) -> Array:
    products = dense_layer(points, 2 * landmarks.T, -np.square(landmarks).sum(axis=1))
    return np.exp(products - np.square(points).sum(axis=1, keepdims=True))


@compiled
def _sum_points(
    letter_points: Array, starts: Array, places: Array, firsts: Array, ends: Array, sums: Array
) -> None:
    for index in range(len(firsts)):
        low = high = simd.splat(sums, 0)
        for column in range(len(starts) - 1):
            address, stride, size = places[column, ADDRESS], places[column, STRIDE], places[column, BYTES]
            for row in range(firsts[index], ends[index]):
                place = (starts[column] + letter_at(address + row * stride, size)) * _DIMENSIONS
                low, high = (
                    low + simd.load(letter_points, place),
                    high + simd.load(letter_points, place + LANES),
                )
        simd.store(sums, index * _DIMENSIONS, low)
        simd.store(sums, index * _DIMENSIONS + LANES, high)
