"""Making a model's embeddings or tokens searchable: as a few letters, or through their similarity."""

from dataclasses import replace
from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.components.interfaces import MAX_ALPHABET_SIZE, Alphabet, Scorer
from alphabetkit.components.tracks import encode_track
from alphabetkit.components.vectors import (
    EMBEDDING,
    OWN_ARRAYS,
    ClusteredAlphabet,
    EmbeddingScorer,
    MergedAlphabet,
    project,
)
from alphabetkit.errors import InputError
from alphabetkit.fitting.clustering import kmeans
from alphabetkit.fitting.components import describe_fit, fit_alphabet, run_fit, with_evidence
from alphabetkit.fitting.log_odds import log_odds_table
from alphabetkit.fitting.matrices import count_pairs
from alphabetkit.fitting.merging import merge_letters
from alphabetkit.fitting.sampling import aligned_only, sample_indexes
from alphabetkit.fitting.smoothing import group_letters
from alphabetkit.models import Model
from alphabetkit.training_set import TrainingSet

_SAMPLE_PAIRS = 1000  # bounds the memory: about 250,000 vectors
_SAMPLE_RESIDUES = 50_000
_MERGED_EXACTLY = 256  # the time to merge letters grows with the cube of their number


def fit_embedding(
    alphabet: Alphabet,
    data: TrainingSet,
    *,
    letters: int | None = None,
    parts: int = 1,
    dimensions: int = 64,
    seed: int = 0,
    threads: int | None = None,
    **settings: Any,
) -> Alphabet | Scorer:
    """An alphabet of ``letters`` clusters of an embedding's vectors; or without, a scorer of their cosine.

    The vectors are first standardised, and reduced to their leading principal components.

    Args:
        parts: Deal the components into so many groups, and give each residue a letter from each.
        dimensions: The most components to keep.
        settings: For the embedding's own ``fit``, which runs if it has no model or any are given.
    """
    options = {"letters": letters, "parts": parts, "dimensions": dimensions}
    for key, value in options.items():
        if value is not None and not (isinstance(value, int) and 1 <= value <= MAX_ALPHABET_SIZE):
            raise InputError(f"{key}: expected an integer from 1 to {MAX_ALPHABET_SIZE}, got {value!r}")
    if letters is None and parts != 1:
        raise InputError("parts: it applies only to an embedding that is clustered, so give letters too")
    if alphabet.size is not None:
        raise InputError(
            f"the alphabet '{alphabet.name}' gives letters already, and only vectors are clustered"
        )
    alphabet, arrays, described = _source(alphabet, data, seed, threads, settings)
    sample = aligned_only(data.take(sample_indexes(len(data.pairs), _SAMPLE_PAIRS, seed)))
    track = encode_track(alphabet, sample.chains, threads=threads)
    vectors = track[sample_indexes(len(track), _SAMPLE_RESIDUES, seed)].astype(np.float32)
    record = describe_fit(data, seed, options | settings)
    model = Model(arrays | _principal_axes(vectors, dimensions), described, "scorer", alphabet.name, record)
    if letters is None:
        return with_evidence(_scorer(alphabet, model, track, sample, seed, threads), data)
    points = project(vectors, model)
    if parts > points.shape[1]:
        raise InputError(f"parts: expected at most the vectors' {points.shape[1]} dimensions, got {parts}")
    centres = [kmeans(points[:, k::parts], letters, seed=seed, threads=threads) for k in range(parts)]
    arrays = {**model.arrays, **{f"centres{k}": part for k, part in enumerate(centres)}}
    name = f"{alphabet.name}-{letters}" if parts == 1 else f"{alphabet.name}-{parts}x{letters}"
    model = Model(arrays, described | {"parts": parts}, "alphabet", name)
    clustered = fit_alphabet(ClusteredAlphabet(alphabet, model), data, seed=seed, threads=threads)
    return clustered.using(replace(clustered.model, record=record))


def fit_merged(
    alphabet: Alphabet,
    data: TrainingSet,
    *,
    letters: int,
    seed: int = 0,
    threads: int | None = None,
    **settings: Any,
) -> Alphabet:
    """An alphabet of ``letters`` letters, made by merging those of a larger one that substitute alike."""
    alphabet, arrays, described = _source(alphabet, data, seed, threads, settings)
    if alphabet.parts > 1 or not (isinstance(letters, int) and 1 <= letters < (alphabet.size or 0)):
        raise InputError(
            f"letters: merging needs one letter a residue, and fewer letters than the {alphabet.size} of "
            f"'{alphabet.name}'; got {alphabet.parts} a residue, and {letters!r}"
        )
    sample, size = aligned_only(data), alphabet.size or 0
    aligned = encode_track(alphabet, sample.chains, threads=threads)[sample.columns].astype(np.int64)
    most = max(_MERGED_EXACTLY, letters)
    groups = group_letters(aligned, size, most, seed) if size > most else np.arange(size)
    count = int(groups.max()) + 1
    merged = merge_letters(count_pairs(groups[aligned], count), min(letters, count))[groups]
    model = Model(arrays | {"merged": merged}, described, "alphabet", f"{alphabet.name}-{letters}")
    fitted = fit_alphabet(MergedAlphabet(alphabet, model), data, seed=seed, threads=threads)
    record = {**fitted.model.record, **describe_fit(data, seed, {"letters": letters} | settings)}
    return fitted.using(replace(fitted.model, record=record))


def _source(
    alphabet: Alphabet, data: TrainingSet, seed: int, threads: int | None, settings: dict[str, Any]
) -> tuple[Alphabet, dict[str, Array], dict[str, Any]]:
    """The alphabet ready to encode, and the arrays and settings by which a derived model finds it again."""
    if settings or (alphabet.can_fit and not alphabet.has_model):
        alphabet = alphabet.using(run_fit(alphabet, data, seed, threads, settings))
    if not alphabet.has_model:
        return alphabet, {}, {EMBEDDING: alphabet.name}
    arrays = {OWN_ARRAYS + key: array for key, array in alphabet.model.arrays.items()}
    return alphabet, arrays, {EMBEDDING: alphabet.name, "embedding_settings": dict(alphabet.model.settings)}


def _principal_axes(vectors: Array, dimensions: int) -> dict[str, Array]:
    mean, spread = vectors.mean(axis=0, dtype=np.float64), vectors.std(axis=0, dtype=np.float64)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    standard = (vectors - mean) * scale
    axes = np.linalg.eigh(standard.T @ standard).eigenvectors[:, ::-1][:, :dimensions]
    largest = axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
    axes *= np.sign(largest)  # LAPACK's signs are arbitrary
    return {"mean": mean.astype(np.float32), "axes": (axes * scale[:, None]).astype(np.float32)}


def _scorer(
    alphabet: Alphabet, model: Model, track: Array, data: TrainingSet, seed: int, threads: int | None
) -> Scorer:
    scorer = EmbeddingScorer(alphabet, model)

    def similarity(first: slice, second: slice) -> Array:
        return scorer.similarity(scorer.prepare(track[first]), scorer.prepare(track[second]))

    table = log_odds_table(similarity, data, seed=seed, threads=threads)
    return scorer.using(replace(model, arrays={**model.arrays, "table": table}))
