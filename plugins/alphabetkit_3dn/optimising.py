"""Moving landmarks by gradient ascent on the mutual information of softly assigned letters.

The gradient is written out, not left to a library: a residue has weight on only two or three landmarks, so
nearly all of the dense work can be skipped.
"""

import numpy as np

import alphabetkit as ak
from alphabetkit import compute, fitting, geometry
from alphabetkit.arrays import Array
from alphabetkit.compute import compiled, ordered_map
from alphabetkit_3dn.blurring import Blur

SHARPNESS = 100
ENTROPY_WEIGHT = 1 / 20
_RATE, _BATCH_PAIRS, _HELD_PAIRS, _CHECK_EVERY = 1e-3, 100, 500, 10
_CHUNK = 1024


def optimise_landmarks(
    landmarks: Array, blur: Blur, data: ak.TrainingSet, steps: int, seed: int, threads: int | None
) -> Array:
    """The landmarks of the step of Adam whose hard letters did best on pairs set aside."""
    random = np.random.default_rng(seed)
    data = fitting.aligned_only(data)
    found = geometry.bin_neighbours(data.chains, blur.grid)
    held, fitted = _set_aside(data, random)
    checked = found.take(data.take(held).columns.ravel())
    packed = np.concatenate(list(blur.packed(checked.offsets, checked.bins)))

    def information(candidates: Array) -> float:
        letters = compute.jaccard(compute.pack_vectors(candidates, blur.top), packed).argmax(axis=0)
        return fitting.mutual_information(fitting.count_pairs(letters.reshape(-1, 2), len(candidates)))

    best, most = landmarks, information(landmarks)
    mean, square = np.zeros_like(landmarks), np.zeros_like(landmarks)
    with fitting.progress("Optimising landmarks", steps) as advance:
        for step in range(1, steps + 1):
            batch = data.take(fitted[fitting.sample_indexes(len(fitted), _BATCH_PAIRS, random)])
            slope = gradient(landmarks, blur, found.take(batch.columns.ravel()), threads)
            mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
            move = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
            landmarks = np.maximum(landmarks + _RATE * move, 0)
            if (step % _CHECK_EVERY == 0 or step == steps) and (reached := information(landmarks)) > most:
                best, most = landmarks, reached
            advance(1)
    return best


def gradient(
    landmarks: Array, blur: Blur, aligned: "geometry.Neighbourhoods", threads: int | None = 1
) -> Array:
    """Of the mutual information plus a share of the entropy, in nats. Residues 2k and 2k + 1 are aligned."""
    packed, unit = compute.pack_vectors(landmarks, blur.top), blur.top / compute.TOP_LEVEL

    def forward(start: int) -> tuple[Array, Array]:
        levels = blur.levels(aligned.offsets[start : start + _CHUNK + 1], aligned.bins)
        return levels, compute.jaccard(packed, compute.pack_levels(levels, blur.grid.size)).T

    starts = range(0, len(aligned.offsets) - 1, _CHUNK)
    levels, blocks = zip(*ordered_map(forward, starts, threads), strict=True)
    similarities = np.concatenate(blocks)
    slopes = _similarity_slopes(similarities)
    limits = np.minimum(landmarks / unit, compute.TOP_LEVEL).astype(np.uint16)
    totals, least = landmarks.sum(axis=1) / unit, 0.01 * np.abs(slopes).mean()

    def backward(chunk: int) -> Array:
        rows, part = slice(chunk * _CHUNK, (chunk + 1) * _CHUNK), np.zeros(landmarks.shape, np.float32)
        _add_slopes(levels[chunk], limits, totals, similarities[rows], slopes[rows], least, part)
        return part

    return np.sum(list(ordered_map(backward, range(len(levels)), threads)), axis=0) / np.float32(unit)


def _similarity_slopes(similarities: Array) -> Array:
    """How the objective changes with each residue's similarity to each landmark."""
    # The floor keeps clear of subnormal numbers, which are slow.
    soft = np.exp(np.maximum(SHARPNESS * (similarities - similarities.max(axis=1, keepdims=True)), -25))
    soft /= soft.sum(axis=1, keepdims=True)
    partners = soft.reshape(-1, 2, soft.shape[1])[:, ::-1].reshape(soft.shape)
    joint = soft.T @ partners / len(soft)
    shares = np.log(joint.sum(axis=1))
    by_joint = np.log(joint) - (1 + ENTROPY_WEIGHT / 2) * (shares[:, None] + shares)
    by_soft = partners @ by_joint * (2 / len(soft))
    return SHARPNESS * soft * (by_soft - (soft * by_soft).sum(axis=1, keepdims=True))


@compiled
def _add_slopes(
    levels: Array,
    landmarks: Array,
    totals: Array,
    similarities: Array,
    slopes: Array,
    least: float,
    out: Array,
) -> None:
    """Raising a landmark's entry adds to Σ min where it is below the residue's, and to Σ max elsewhere."""
    for i in range(len(levels)):
        own = np.int32(0)
        for k in range(levels.shape[1]):
            own = np.int32(own + levels[i, k])
        for letter in range(len(landmarks)):
            if abs(slopes[i, letter]) > least:
                similarity = similarities[i, letter]
                below = np.float32(slopes[i, letter] * (1 + similarity) / (own + totals[letter]))
                above = -below * similarity
                for k in range(landmarks.shape[1]):
                    out[letter, k] += below if landmarks[letter, k] < levels[i, k] else above


def _set_aside(data: ak.TrainingSet, random: np.random.Generator) -> tuple[Array, Array]:
    """Pairs to check on, from a tenth of the folds (or of the pairs, with few folds), and the others."""
    groups = data.folds[data.pairs[:, 0]]
    if len(np.unique(groups)) < 10:
        groups = np.arange(len(groups))
    names = np.unique(groups)
    if len(names) < 2:
        raise ak.InputError("optimising landmarks needs at least two reference alignments")
    aside = np.isin(groups, random.choice(names, max(1, len(names) // 10), replace=False))
    held = np.flatnonzero(aside)
    return held[fitting.sample_indexes(len(held), _HELD_PAIRS, random)], np.flatnonzero(~aside)
