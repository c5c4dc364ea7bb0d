"""Real inputs for each kind of component, and one way to run any component on them."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chain, Chains
from alphabetkit.components.interfaces import Alphabet, Combiner, Component, Ranker, Scorer
from alphabetkit.components.tracks import encode_track
from alphabetkit.datasets.loading import load_dataset
from alphabetkit.engine.pairs import align_pairs
from alphabetkit.methods.loading import load_method
from alphabetkit.storage.database import Database

_CHAINS = np.linspace(0, 271, 8).astype(int)  # the set's first 272 are the same in every release
SAMPLE_METHOD = "3di+aa"  # any method would do: it only supplies a ranker with real alignments to measure


@cache
def sample_chains() -> Chains:
    """A few unrelated chains of the built-in set."""
    return load_dataset().chains.take(_CHAINS)


def sample_inputs(component: Component) -> list[Array]:
    """Fresh, writable arrays to give to ``run``: coordinates, two tracks, three channels, or measures."""
    chains = sample_chains()
    if isinstance(component, Alphabet):
        return [np.array(xyz) for xyz in chains.atoms.values()]
    if isinstance(component, Scorer):
        track = encode_track(component.alphabet, chains)
        return [np.array(track[: chains.offsets[1]]), np.array(track[chains.offsets[1] :])]
    if isinstance(component, Ranker):
        return [np.array(values) for values in measures_of(component.measures, chains).values()]
    channels = component.model.record.get("channels", 3) if component.has_model else 3
    return list(np.random.default_rng(0).integers(-9, 9, (channels, 40, 60)).astype(np.float32))


def measures_of(names: Sequence[str], chains: Chains) -> dict[str, Array]:
    """These measures of every pair of these chains."""
    pairs = np.indices((len(chains), len(chains))).reshape(2, -1).T
    return align_pairs(load_method(SAMPLE_METHOD), Database(chains), pairs, names)


def run(component: Component, inputs: Sequence[Array]) -> Array:
    """The component's result for inputs like those of ``sample_inputs``."""
    result: Any
    if isinstance(component, Alphabet):
        chains = sample_chains()
        result = encode_track(
            component, altered(chains, **dict(zip(chains.atoms, inputs, strict=True))), threads=1
        )
    elif isinstance(component, Scorer):
        result = component.score(*map(component.prepare, inputs))
    elif isinstance(component, Combiner):
        result = component.combine(inputs, [0.5, 0.3, 0.2][: len(inputs)])
    else:
        assert isinstance(component, Ranker)
        result = component.rank(dict(zip(component.measures, inputs, strict=True)))
    return np.array(result)


def altered(chains: Chains, sequence: Array | None = None, **atoms: Array) -> Chains:
    """The same chains with another sequence or other coordinates."""
    sequence = chains.sequence if sequence is None else sequence
    return Chains(chains.names, chains.offsets, sequence, {**chains.atoms, **atoms})


def tiny_chains() -> Chains:
    """Chains of 1 to 7 residues."""
    chain = sample_chains()[0]
    pieces = [
        Chain(f"{length}-residues", chain.sequence[:length], {k: v[:length] for k, v in chain.atoms.items()})
        for length in range(1, 8)
    ]
    return Chains.of(pieces)
