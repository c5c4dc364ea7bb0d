"""Fitting the network that rebuilds backbones."""

from itertools import pairwise
from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError, import_extra
from alphabetkit.models import Model
from alphabetkit.progress import progress
from alphabetkit.reading.backbone import FEATURES, REBUILT, describe, predict
from alphabetkit.training_set import TrainingSet

_WIDTHS = (FEATURES, 128, 128, 128, 3 * len(REBUILT))
_BATCH = 512
_NOISE = 0.25  # the largest standard deviation added to a trace, in Å: real ones come from poor maps


def fit_backbone(data: TrainingSet, *, seed: int = 0, epochs: int = 16) -> Model:
    """The model for ``with_backbone``, from every chain of the data. Needs the ``neural`` extra."""
    jax, optax = (import_extra(library, "neural") for library in ("jax", "optax"))
    random = np.random.default_rng(seed)
    clean = _examples(data.chains, data.chains.ca)
    if len(clean[0]) < _BATCH:
        raise InputError(
            f"fitting the backbone needs {_BATCH} residues with N, C and O; there are {len(clean[0])}"
        )
    parameters = {}
    for layer, (inputs, outputs) in enumerate(pairwise(_WIDTHS)):
        parameters[f"weights{layer}"] = random.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32)
        parameters[f"bias{layer}"] = np.zeros(outputs, np.float32)
    steps = len(clean[0]) // _BATCH
    optimiser = optax.adam(optax.cosine_decay_schedule(3e-3, epochs * steps))

    def loss(parameters: Any, features: Any, targets: Any) -> Any:
        # The distance, not its square: between two ways that a peptide may lie, choose one instead of the mean.
        return ((((predict(parameters, features) - targets) ** 2).sum(axis=2) + 1e-4) ** 0.5).mean()

    def step(state: Any, batch: Any) -> Any:
        updates, moments = optimiser.update(jax.grad(loss)(state[0], *batch), state[1])
        return (optax.apply_updates(state[0], updates), moments), None

    run_epoch = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches)[0])
    state = (parameters, optimiser.init(parameters))
    noisy = _examples(data.chains, _shaken(data.chains, random))
    features, targets = (np.concatenate([exact, rough]) for exact, rough in zip(clean, noisy, strict=True))
    chances = np.repeat([0.75 / len(clean[0]), 0.25 / len(noisy[0])], [len(clean[0]), len(noisy[0])])
    with progress("Fitting the backbone", epochs) as advance:
        for _ in range(epochs):
            chosen = random.choice(len(features), (steps, _BATCH), p=chances)
            state = jax.block_until_ready(run_epoch(state, (features[chosen], targets[chosen])))
            advance(1)
    record = {"chains": len(data.chains), "residues": data.chains.residues, "seed": seed, "epochs": epochs}
    return Model(
        {name: np.asarray(value) for name, value in state[0].items()}, {}, "backbone", "backbone", record
    )


def _shaken(chains: Chains, random: np.random.Generator) -> Array:
    spread = np.repeat(random.uniform(0, _NOISE, len(chains)), chains.lengths)
    return (chains.ca + random.normal(0, spread[:, None], chains.ca.shape)).astype(np.float32)


def _examples(chains: Chains, ca: Array) -> tuple[Array, Array]:
    features, frames = describe(ca, chains.offsets)
    bonds = np.stack([chains.atoms[name] - chains.ca for name in REBUILT], axis=1)
    targets = bonds @ frames.swapaxes(1, 2)
    usable = (np.linalg.norm(targets, axis=2) < 3).all(axis=1)
    return features[usable], targets[usable]
