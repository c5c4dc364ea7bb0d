"""Fitting the VQ-VAE with JAX."""

from typing import Any

import numpy as np

import alphabetkit as ak
from alphabetkit import fitting, geometry
from alphabetkit.arrays import Array

jax, optax = fitting.import_extra("jax", "neural"), fitting.import_extra("optax", "neural")
jnp = jax.numpy

_BATCH, _RATE, _COMMITMENT, _EPSILON = 512, 1e-3, 0.25, 1e-5
_CODE_WIDTH = 2
_REVIVE_EVERY = 50
Layers = dict[str, Any]


def fit_encoder(
    data: ak.TrainingSet,
    grid: geometry.Grid,
    letters: int,
    hidden: int,
    epochs: int,
    columns: int,
    revive: bool,
    seed: int,
) -> dict[str, Array]:
    """The encoder's two layers, with the batch normalisation folded into the first, and the codes."""
    random = np.random.default_rng(seed)
    data = fitting.aligned_only(data)
    found = geometry.bin_neighbours(data.chains, grid)
    both = np.concatenate([data.columns, data.columns[:, ::-1]])
    size = min(_BATCH, len(both))
    count = max(1, min(columns, len(both)) // size)
    batches = np.concatenate([random.choice(len(both), (count, size), replace=False) for _ in range(epochs)])
    sample = found.take(fitting.sample_indexes(data.chains.residues, 16_384, random)).n_hot()
    encoder = _start(grid.size, hidden, _CODE_WIDTH, random)
    decoder = _start(_CODE_WIDTH, hidden, grid.size, random)
    # Starting at the mean neighbourhood saves the steps that would only find it.
    decoder["bias1"] = np.log(np.expm1(sample.mean(axis=0) + 1e-3))
    if revive:
        codes = fitting.kmeans(np.asarray(_apply(encoder, sample)), letters, seed=seed)
    else:  # as VQ-VAEs usually start
        codes = (random.uniform(-1, 1, (letters, _CODE_WIDTH)) / letters).astype(np.float32)
    parameters = encoder, decoder, codes
    optimiser = optax.adam(_RATE)

    @jax.jit
    def step(parameters: Any, state: Any, inputs: Any, targets: Any) -> Any:
        slopes, coded = jax.grad(_loss, has_aux=True)(parameters, inputs, targets)
        updates, state = optimiser.update(slopes, state)
        return optax.apply_updates(parameters, updates), state, coded

    state, uses = optimiser.init(parameters), np.zeros(letters, np.int64)
    with fitting.progress("Fitting the VQ-VAE", len(batches)) as advance:
        for number, batch in enumerate(batches, 1):
            inputs, targets = (found.take(residues).n_hot() for residues in both[batch].T)
            parameters, state, (points, chosen) = step(parameters, state, inputs, targets)
            uses += np.bincount(chosen, minlength=letters)
            if revive and number % _REVIVE_EVERY == 0:
                # A code that is hardly chosen gets no gradient and would be a wasted letter, so it moves to the data.
                unused, codes = uses < 0.05 * uses.mean(), np.array(parameters[2])
                codes[unused] = random.choice(np.asarray(points), unused.sum())
                parameters, uses = (parameters[0], parameters[1], codes), np.zeros_like(uses)
            advance(1)
    encoder, _, codes = jax.tree.map(np.array, parameters)
    sums = np.asarray(jnp.dot(sample, encoder["weights0"]))
    scale = encoder.pop("scale") / np.sqrt(sums.var(axis=0) + _EPSILON)
    folded = {"weights0": encoder["weights0"] * scale, "bias0": encoder["bias0"] - sums.mean(axis=0) * scale}
    return {**encoder, **folded, "codes": codes}


def _start(inputs: int, hidden: int, outputs: int, random: np.random.Generator) -> Layers:
    layers = {
        "weights0": random.uniform(-1, 1, (inputs, hidden)) / inputs**0.5,
        "scale": np.ones(hidden),
        "bias0": np.zeros(hidden),
        "weights1": random.uniform(-1, 1, (hidden, outputs)) / hidden**0.5,
        "bias1": np.zeros(outputs),
    }
    return {name: values.astype(np.float32) for name, values in layers.items()}


def _apply(layers: Layers, inputs: Any) -> Any:
    """A linear layer, batch normalisation, ReLU and another linear layer."""
    hidden = jax.nn.standardize(jnp.dot(inputs, layers["weights0"]), axis=0, epsilon=_EPSILON)
    return jax.nn.relu(hidden * layers["scale"] + layers["bias0"]) @ layers["weights1"] + layers["bias1"]


def _loss(parameters: Any, inputs: Any, targets: Any) -> tuple[Any, Any]:
    encoder, decoder, codes = parameters
    fixed = jax.lax.stop_gradient
    points = _apply(encoder, inputs)
    chosen = ((points[:, None] - codes) ** 2).sum(axis=2).argmin(axis=1)
    nearest = codes[chosen]
    predicted = jax.nn.softplus(_apply(decoder, points + fixed(nearest - points)))
    union = jnp.maximum(predicted, targets).sum(axis=1) + _EPSILON
    similarity = jnp.minimum(predicted, targets).sum(axis=1) / union
    codebook, commitment = ((nearest - fixed(points)) ** 2).mean(), ((fixed(nearest) - points) ** 2).mean()
    return 1 - similarity.mean() + codebook + _COMMITMENT * commitment, (points, chosen)
