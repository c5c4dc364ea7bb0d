"""The 3Dn paper's search: alignment quality over a grid, then sensitivity over a shortlist."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.threads import ordered_map
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.engine.pairs import align_pairs, measure_references
from alphabetkit.errors import InputError
from alphabetkit.methods.method import Method
from alphabetkit.progress import progress
from alphabetkit.searching.sharing import Shared, received, share, share_array
from alphabetkit.storage.database import Database
from alphabetkit.training.tuning_trials import Settings, Trials
from alphabetkit.training_set import TrainingSet

MAX_GRID_CHANNELS = 3
_NEAR_BEST = 0.997
_MAX_LENGTH, _FEWEST_PAIRS, _MOST_PAIRS = 512, 50, 1000
_log = logging.getLogger(__name__)


def paper_grid(channels: int) -> list[Settings]:
    """68 pairs of gap costs, with 1, 5 or 15 sets of weights for one, two or three channels."""
    tenths = range(3 if channels == 2 else 2, 11)
    weights = [tuple(t / 10 for t in parts) for parts in product(tenths, repeat=channels) if sum(parts) == 10]
    gaps = [
        (float(cost), halves / 2) for cost in range(2, 21, 2) for halves in range(7) if halves / 2 <= cost
    ]
    return [Settings(chosen, *costs) for chosen in weights for costs in gaps]


def shortlist(grid: list[Settings], quality: Array) -> list[Settings]:
    """From ``(settings, 2)`` measures: the gap costs between the two optima if they share their weights,
    and otherwise all that come near either."""
    first, second = (grid[best] for best in quality.argmax(axis=0))
    if first.weights != second.weights:
        best = quality.max(axis=0)
        near = (best - quality <= (1 - _NEAR_BEST) * np.abs(best)).any(axis=1)
        return [grid[index] for index in np.flatnonzero(near)]
    low, high = np.sort([first[1:], second[1:]], axis=0)
    return [s for s in grid if s.weights == first.weights and (low <= s[1:]).all() and (high >= s[1:]).all()]


def grid_search(trials: Trials) -> Settings:
    grid = paper_grid(len(trials.method.channels))
    candidates = shortlist(grid, alignment_quality(trials, grid))
    with progress("Searching with the shortlist", len(candidates)) as advance:
        for settings in candidates:
            trials.sensitivity(settings)
            advance(1)
    return max(candidates, key=trials.sensitivity)


def alignment_quality(trials: Trials, grid: Sequence[Settings]) -> Array:
    """``(settings, 2)``: the mean lDDT of the pairs, and its rank correlation with that of the references."""
    from scipy.stats import spearmanr

    pairs, reference = grid_pairs(trials.dataset)
    missing = [settings for settings in grid if not trials.has(settings, "lddt")]
    with progress("Aligning pairs", len(missing)) as advance:
        for settings, lddt in zip(missing, _lddts(trials, missing, pairs), strict=True):
            varies = np.ptp(lddt) > 0 and np.ptp(reference) > 0
            correlation = float(spearmanr(lddt, reference)[0]) if varies else 0.0
            trials.record(settings, {"lddt": float(lddt.mean()), "spearman": correlation})
            advance(1)
    return np.array([[trials.results[settings][name] for name in ("lddt", "spearman")] for settings in grid])


def grid_pairs(dataset: Dataset) -> tuple[Array, Array]:
    """The paper's pairs, as indexes into the dataset, and the lDDT of their reference alignments."""

    def suitable(*splits: str) -> tuple[TrainingSet, Array]:
        data, indexes = dataset.training_set(*splits), dataset.indexes(*splits)
        allowed = (data.chains.lengths <= _MAX_LENGTH) & ~np.isin(indexes, dataset.queries("validation"))
        usable = np.random.default_rng(0).permutation(np.flatnonzero(allowed[data.pairs].all(axis=1)))
        return data.take(np.sort(usable[:_MOST_PAIRS])), indexes

    data, indexes = suitable("validation")
    if len(data.pairs) < _FEWEST_PAIRS:
        _log.info(
            "only %d validation pairs are free of queries, so training pairs join them", len(data.pairs)
        )
        data, indexes = suitable("train", "validation")
    if len(data.pairs) < 2:
        raise InputError(f"{dataset.name}: too few reference alignments for the grid; use another strategy")
    return indexes[data.pairs], measure_references(data)["lddt_query"]


def _lddts(trials: Trials, grid: Sequence[Settings], pairs: Array) -> Iterator[Array]:
    method, database = trials.method, trials.dataset.database
    if cluster := trials.cluster:
        files = share(cluster, method, database), share_array(cluster, "pairs", pairs)
        return cluster.map(_lddt_on_worker, ((*files, tuple(settings)) for settings in grid))
    for alphabet in method.alphabets:
        database.track(alphabet, threads=trials.threads)
    return ordered_map(partial(_lddt, method, database, pairs), grid, trials.threads)


def _lddt(method: Method, database: Database, pairs: Array, settings: Settings) -> Array:
    return align_pairs(method.with_settings(**settings._asdict()), database, pairs, threads=1)["lddt_query"]


def _lddt_on_worker(shared: Shared, pairs: str, settings: tuple[tuple[float, ...], float, float]) -> Array:
    method, (database,) = received(shared)
    return _lddt(method, database, np.load(pairs), Settings(*settings))
