"""Fitting 3Dx: a network that brings aligned residues together, then a clustering of each share of its output."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

import alphabetkit as ak
from alphabetkit import compute, fitting
from alphabetkit.arrays import Array, batches
from alphabetkit_3dx.features import LAYERS, embed, make_probes, residue_features

DIMENSIONS = 24
_HIDDEN = 128
_BATCH = 512
_COUNTED_COLUMNS = 1_500_000

Draw = Callable[[int], Array]


def fit_letters(
    data: ak.TrainingSet, parts: int, letters: int, radius: float, steps: int, seed: int, threads: int | None
) -> ak.Model:
    if parts < 1 or DIMENSIONS % parts or not 2 <= letters <= 256 or not 8 <= radius <= 30 or steps < 1:
        raise ak.InputError(
            f"expected parts that divide {DIMENSIONS}, 2 to 256 letters, a radius of 8 to 30 Å and 1 or more steps"
        )
    # Each number of parts gets its own network, so that two such alphabets add to each other.
    data, random, probes = (
        fitting.aligned_only(data),
        np.random.default_rng([seed, parts]),
        make_probes(radius),
    )
    draw = _column_sampler(data, random)
    pieces = (data.chains.take(batch) for batch in batches(data.chains.lengths, 4096))
    described = compute.ordered_map(
        lambda piece: residue_features(piece, probes, radius).astype(np.float16), pieces, threads
    )
    features = np.concatenate(list(described))
    network = _fit_network(features, draw, steps, random)

    def embedded() -> Array:
        return np.concatenate([embed(network, features[k : k + 4096]) for k in range(0, len(features), 4096)])

    columns = draw(min(_COUNTED_COLUMNS, 4 * len(data.columns)))
    directions = _canonical_directions(embedded()[columns[:300_000]], parts)
    for name in (f"weights{LAYERS - 1}", f"bias{LAYERS - 1}"):
        network[name] = network[name] @ directions
    centres, matrices, backgrounds = [], [], []
    for points in embedded().reshape(len(features), parts, -1).swapaxes(0, 1):
        centres.append(fitting.kmeans(points[columns[:50_000, 0]], letters, seed=seed, threads=threads))
        counts = fitting.count_pairs(fitting.assign_clusters(points, centres[-1])[columns], letters) + 0.5
        backgrounds.append(counts.sum(axis=0) / counts.sum())
        matrices.append(2 * np.log2(counts / counts.sum() / np.outer(backgrounds[-1], backgrounds[-1])))
    arrays = {"probes": probes, "centres": centres, "matrix": matrices, "background": backgrounds, **network}
    return ak.Model(
        {name: np.asarray(value, np.float32) for name, value in arrays.items()}, {"radius": radius}
    )


def _column_sampler(data: ak.TrainingSet, random: np.random.Generator) -> Draw:
    """Draws aligned columns. Square roots keep the large folds and the long chains from deciding everything."""
    lengths, folds = np.diff(data.offsets), data.folds[data.pairs[:, 0]]
    chances = np.cumsum(np.sqrt(lengths / np.bincount(folds)[folds]))

    def draw(count: int) -> Array:
        pairs = np.searchsorted(chances, random.random(count) * chances[-1], side="right")
        return data.columns[data.offsets[pairs] + random.integers(lengths[pairs])]

    return draw


def _fit_network(features: Array, draw: Draw, steps: int, random: np.random.Generator) -> dict[str, Array]:
    """Contrastive training: each residue must pick out its partner among those of a batch (InfoNCE)."""
    jax, optax = (fitting.import_extra(library, "neural") for library in ("jax", "optax"))
    sample = features[fitting.sample_indexes(len(features), 50_000, random)].astype(np.float32)
    mean, spread = sample.mean(axis=0), sample.std(axis=0) + 0.1
    # One output more than is kept says how common such a residue is, which would otherwise distort the rest.
    parameters = {}
    for k, (inputs, outputs) in enumerate(
        pairwise([features.shape[1], *[_HIDDEN] * (LAYERS - 1), DIMENSIONS + 1])
    ):
        scale = inputs**-0.5 * (0.5 if k == LAYERS - 1 else 1)
        parameters[f"weights{k}"] = random.normal(0, scale, (inputs, outputs)).astype(np.float32)
        parameters[f"bias{k}"] = np.zeros(outputs, np.float32)

    def loss(parameters: Any, batch: Any) -> Any:
        values = (batch.astype(np.float32) - mean) / spread
        for k in range(LAYERS):
            values = values @ parameters[f"weights{k}"] + parameters[f"bias{k}"]
            values = jax.nn.relu(values) if k < LAYERS - 1 else values
        points = values[:, :DIMENSIONS]
        own = values[:, DIMENSIONS] - 0.5 * (points**2).sum(axis=1)
        scores = (points[:_BATCH] @ points[_BATCH:].T + own[:_BATCH, None] + own[None, _BATCH:]).clip(-30, 30)
        odds = jax.numpy.exp(scores)
        return (
            jax.numpy.log(odds.sum(axis=0)) + jax.numpy.log(odds.sum(axis=1))
        ).mean() / 2 - scores.trace() / _BATCH

    schedule = optax.warmup_cosine_decay_schedule(0, 3e-3, steps // 30, steps + 1)
    optimiser = optax.adamw(schedule, weight_decay=0.3)

    @jax.jit
    def step(parameters: Any, moments: Any, batch: Any) -> Any:
        updates, moments = optimiser.update(jax.grad(loss)(parameters, batch), moments, parameters)
        return optax.apply_updates(parameters, updates), moments

    moments = optimiser.init(parameters)
    with fitting.progress("Fitting 3Dx", steps) as advance:
        for _ in range(steps):
            parameters, moments = step(parameters, moments, features[draw(_BATCH).T.ravel()])
            advance(1)
    network = {name: np.array(value) for name, value in parameters.items()}
    network["weights0"] /= spread[:, None]
    network["bias0"] -= mean @ network["weights0"]
    for name in (f"weights{LAYERS - 1}", f"bias{LAYERS - 1}"):
        network[name] = network[name][..., :DIMENSIONS]
    return network


def _canonical_directions(aligned: Array, parts: int) -> Array:
    """From ``(columns, 2, d)`` points, the uncorrelated directions that agree best across a column.

    They are scaled so that distance reflects log-odds, and dealt back and forth so that the parts are equally good.
    """
    from scipy.linalg import eigh

    first, second = (aligned - aligned.mean(axis=(0, 1))).astype(np.float64).swapaxes(0, 1)
    within = (first.T @ first + second.T @ second) / (2 * len(first)) + 1e-6 * np.eye(DIMENSIONS)
    agreement, directions = eigh((first.T @ second + second.T @ first) / (2 * len(first)), within)
    agreement = agreement.clip(0.01, 0.99)
    rank = np.arange(DIMENSIONS)[::-1]
    part = np.where(rank // parts % 2, parts - 1 - rank % parts, rank % parts)
    return (directions * np.sqrt(agreement / (1 - agreement**2)))[:, np.lexsort((rank, part))].astype(
        np.float32
    )
