"""``calibrate``: fitting a method's P-values on pairs from different folds."""

import os
from dataclasses import dataclass, replace

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.atomic import refuse_overwriting
from alphabetkit.datasets.loading import Dataset, load_dataset
from alphabetkit.errors import InputError
from alphabetkit.fitting.sampling import sample_indexes
from alphabetkit.methods.calibration import Calibration
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.methods.method import FITTED_FOR, Method
from alphabetkit.methods.saving import save_method
from alphabetkit.models import Model
from alphabetkit.searching.ranking import ranked_hits
from alphabetkit.storage.imported import register_imported

# Chains searched against each other: where every pair is aligned, and where a prefilter picks a few.
_CHAINS, _DENSE_CHAINS, _STAGED_CHAINS, _STAGED_IN_FULL = 1200, 500, 6000, 300
_STAGED_DEPTH = 100
_FEWEST = 20  # false hits above the last knot
_KNOTS_PER_BIT = 2
_TAIL_BITS = 6


@dataclass(frozen=True)
class _Sample:
    """The hits of some chains against each other, and how many of their pairs are from different folds."""

    keys: Array
    levels: Array
    false_pairs: int

    def keys_at(self, bits: Array) -> Array:
        """The key that a share 2^−bits of the false pairs reach, or −inf where this sample cannot tell."""
        false, ranks = (
            np.sort(self.keys[self.levels == 0])[::-1],
            (self.false_pairs * np.exp2(-bits)).astype(int),
        )
        return np.where((ranks >= _FEWEST) & (ranks < len(false)), false.take(ranks, mode="clip"), -np.inf)


def calibrate(
    method: MethodSource,
    dataset: str | os.PathLike[str] | Dataset | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Method:
    """The method with a calibration fitted on the dataset's training and validation folds.

    Args:
        output: A TOML file for the calibrated method. Its models are written beside it.
    """
    refuse_overwriting(output, [method])
    if output is not None and not str(output).lower().endswith(".toml"):
        raise InputError(f"{output}: expected the name of a method file, which ends in .toml")
    data = load_dataset(dataset, threads=threads)
    register_imported(data.database)
    plain = replace(load_method(method, training=data.training_set), calibration=None)
    usable = data.indexes("train", "validation")

    def sample(chains: int, max_hits: int | None) -> _Sample:
        return _search(
            plain, data.subset(usable[sample_indexes(len(usable), chains, seed)]), max_hits, threads
        )

    if len(np.unique(data.folds[usable])) < 2:
        raise InputError(f"{data.name}: calibrating needs training or validation chains from different folds")
    if (
        plain.prefilter
    ):  # the full search sees the rare keys, and a small one in which nothing is dropped the common
        samples = [sample(_STAGED_CHAINS, _STAGED_DEPTH), sample(_STAGED_IN_FULL, None)]
    else:
        samples = [sample(_CHAINS if plain.sums_matrices else _DENSE_CHAINS, None)]
    arrays = _fit_curve(samples) | {"length": data.chains.lengths[usable].mean()}
    arrays["homology"] = _fit_homology(Calibration(Model(arrays)), samples[0])
    record = {"dataset": data.name, "false_pairs": samples[0].false_pairs, "seed": seed}
    model = Model(arrays, {FITTED_FOR: plain.ranking_settings()}, "calibration", "calibration", record)
    calibrated = replace(plain, calibration=Calibration(model))
    if output is not None:
        save_method(calibrated, output)
    return calibrated


def _search(method: Method, data: Dataset, max_hits: int | None, threads: int | None) -> _Sample:
    keys, levels = [], []
    for hits in ranked_hits(method, data.database, data.database, max_hits=max_hits, threads=threads):
        others = hits.targets != hits.query
        keys.append(hits.keys[others])
        levels.append(data.groups.kinship(hits.query, hits.targets[others]).astype(np.int8))
    false_pairs = len(data) ** 2 - int((np.bincount(data.folds) ** 2).sum())
    return _Sample(np.concatenate(keys), np.concatenate(levels), false_pairs)


def _fit_curve(samples: list[_Sample]) -> dict[str, Array]:
    bits = np.concatenate([[0.02, 0.1, 0.25], np.arange(1, 40 * _KNOTS_PER_BIT) / _KNOTS_PER_BIT])
    keys = np.max(
        [sample.keys_at(bits) for sample in samples if (sample.levels == 0).any()] or [bits * -np.inf], axis=0
    )
    # Where many pairs share a key, its P-value is the share that reach it: the first knot with that key.
    rising = keys > np.maximum.accumulate(np.append(-np.inf, keys[:-1]))
    keys, bits = keys[rising], bits[rising]
    if len(keys) < 4:
        raise InputError(
            "too few different keys among pairs from different folds to calibrate on; use a larger dataset"
        )
    first = min(int(np.searchsorted(bits, bits[-1] - _TAIL_BITS)), len(bits) - 2)
    return {"keys": keys, "bits": bits, "slope": (bits[-1] - bits[first]) / (keys[-1] - keys[first])}


def _fit_homology(calibration: Calibration, sample: _Sample) -> Array:
    """A logistic curve in bits for being in the query's superfamily."""
    from scipy.optimize import minimize

    chosen = sample_indexes(len(sample.keys), 200_000)
    bits, signs = calibration.bits(sample.keys[chosen]), np.where(sample.levels[chosen] >= 2, -1, 1)
    bounds = [(-50, 50), (0, 10)]
    return minimize(
        lambda line: np.logaddexp(0, signs * (line[0] + line[1] * bits)).mean(), [-8, 0.5], bounds=bounds
    ).x
