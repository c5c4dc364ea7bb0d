"""What is derived from another alphabet: its vectors clustered or scored directly, or its letters merged."""

from functools import cached_property

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import Alphabet, Scorer
from alphabetkit.components.tracks import encode_track
from alphabetkit.errors import PluginError
from alphabetkit.models import Model, digest

EMBEDDING = "embedding"  # the setting by which a model names the alphabet that it is derived from
OWN_ARRAYS = "embedding."  # the prefix of that alphabet's own parameters, if it was fitted too


def from_model(model: Model, embedding: Alphabet) -> Alphabet | Scorer:
    """What a model made by ``fit_embedding`` or ``fit_merged`` stands for."""
    if "embedding_settings" in model.settings:
        arrays = {k.removeprefix(OWN_ARRAYS): v for k, v in model.arrays.items() if k.startswith(OWN_ARRAYS)}
        embedding = embedding.using(Model(arrays, model.settings["embedding_settings"]))
    if "merged" in model.arrays:
        return MergedAlphabet(embedding, model)
    return (ClusteredAlphabet if model.kind == "alphabet" else EmbeddingScorer)(embedding, model)


def project(vectors: Array, model: Model) -> Array:
    """``(residues, d)`` vectors in the model's coordinates."""
    from alphabetkit.compute.network import dense_layer

    if vectors.shape[1] != len(model["axes"]):
        raise PluginError(
            f"the model '{model.name}': expected vectors of width {len(model['axes'])}, got {vectors.shape[1]}"
        )
    return dense_layer(vectors - model["mean"], model["axes"], np.zeros(model["axes"].shape[1]))


class ClusteredAlphabet(Alphabet):
    """The nearest of some centres to each residue's embedding."""

    def __init__(self, embedding: Alphabet, model: Model) -> None:
        self.embedding, self.name, self._model = embedding, model.name, model
        self.needs, self.parallel = embedding.needs, embedding.parallel
        self.parts, self.size = model.settings["parts"], len(model["centres0"])

    def encode(self, chains: Chains) -> Array:
        from alphabetkit.compute.network import nearest_centre

        points = project(encode_track(self.embedding, chains, threads=1), self.model)
        letters = [
            nearest_centre(points[:, k :: self.parts], self.model[f"centres{k}"]) for k in range(self.parts)
        ]
        return letters[0] if self.parts == 1 else np.stack(letters, axis=1)

    @property
    def fingerprint(self) -> str:
        return digest(super().fingerprint, self.embedding.fingerprint)


class MergedAlphabet(ClusteredAlphabet):
    """Another alphabet's letters, merged into fewer."""

    def __init__(self, tokens: Alphabet, model: Model) -> None:
        self.embedding, self.name, self._model = tokens, model.name, model
        self.needs, self.parallel, self.size = tokens.needs, tokens.parallel, int(model["merged"].max()) + 1

    def encode(self, chains: Chains) -> Array:
        letters, merged = encode_track(self.embedding, chains, threads=1), self.model["merged"]
        if letters.max() >= len(merged):
            raise PluginError(
                f"the model '{self.name}': expected letters under {len(merged)}, got {letters.max()}"
            )
        return merged[letters]


class EmbeddingScorer(Scorer):
    """The log-odds that two residues are aligned, given the cosine of their embeddings."""

    def __init__(self, embedding: Alphabet, model: Model) -> None:
        self.alphabet, self.name, self._model = embedding, model.name, model

    def prepare(self, track: Array) -> Array:
        # The constant coordinate lets the cosine tell lengths apart, which matters in few dimensions.
        points = np.pad(project(track, self.model), ((0, 0), (0, 1)), constant_values=1)
        return points / np.linalg.norm(points, axis=1, keepdims=True)

    def similarity(self, first: Array, second: Array) -> Array:
        """The cosine of prepared rows, moved to the range 0 to 1."""
        from alphabetkit.compute.network import dense_layer

        return dense_layer(first, 0.5 * second.T, np.full(len(second), 0.5))

    def score(self, first: Array, second: Array) -> Array:
        bins = (self.similarity(first, second) * np.float32(len(self._table))).astype(np.intp)
        return self._table.take(bins, mode="clip")

    @cached_property
    def _table(self) -> Array:
        return self.model["table"].astype(np.float32)
