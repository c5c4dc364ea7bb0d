"""``calibrate``: fitting a method's P-values on pairs from different folds."""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, runs
from alphabetkit.atomic import METHOD
from alphabetkit.compute.threads import ordered_map
from alphabetkit.datasets.alignments import SCHEMA
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.loading import DatasetSource, load_dataset
from alphabetkit.engine.measures import QUERY, TARGET
from alphabetkit.engine.scoring import Scoring
from alphabetkit.errors import InputError
from alphabetkit.fitting.sampling import sample_indexes
from alphabetkit.methods.calibration import Calibration
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.methods.method import FITTED_FOR, Method
from alphabetkit.methods.saving import save_method
from alphabetkit.models import Model
from alphabetkit.searching.decoys import Chance, decoys
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.plan import Job
from alphabetkit.searching.ranking import prepare
from alphabetkit.searching.running import run_job
from alphabetkit.searching.selection import Selection
from alphabetkit.searching.target_baselines import fit_target_baselines, target_baselines
from alphabetkit.storage.database import Database
from alphabetkit.storage.guard import check_output
from alphabetkit.training.evidence import marked

# Chains searched against each other: where every pair is aligned, and where a prefilter picks a few.
_CHAINS, _DENSE_CHAINS, _STAGED_CHAINS, _STAGED_IN_FULL = 1200, 500, 3000, 250
_STAGED_DEPTH = 100
_FEWEST = 20  # false hits above the last knot
_KNOTS_PER_BIT = 2
_TAIL_BITS = 6
_BEST_FALSE = 12
# The highest keys between folds come from a few queries with relatives there, such as β-propellers. Counted as
# chance, they would stretch the curve's tail so far that a large database reported only close homologs.
_AKIN_QUERIES = 0.04
# No labelled set of domains holds disorder, so these come from predicted models and serve every method.
_CEILING, _PLACES = np.array([2, 0.5, 1]), np.float64(0.1)
# A high baseline is partly a sign of relatives, so less than all of it is charged to chance.
_QUERY_SHARE, _TARGET_SHARE = 0.9, 0.25
_TOO_FEW = "too few different keys among pairs from different folds to calibrate on; use a larger dataset"


@dataclass(frozen=True)
class _Sample:
    """The hits of some chains against each other, and how many of their pairs are from different folds."""

    database: Database
    keys: Array
    levels: Array
    queries: Array
    stretches: Array  # the first row of each hit's target in the database's tracks, and past its last
    baselines: Array  # for each chain
    own_baselines: Array  # for each hit, that of its stretch of the query
    false_pairs: int

    def inputs(self, calibration: Calibration, scoring: Scoring) -> tuple[Array, Array, Array]:
        """The hits' keys, with their queries' baselines and their targets'."""
        if not calibration.is_by_stretch:
            return self.keys, self.baselines[self.queries], np.zeros(len(self.keys))
        theirs = target_baselines(
            calibration.model, scoring, scoring.letters(self.database), *self.stretches.T
        )
        return self.keys, self.own_baselines, theirs

    def values_at(self, bits: Array, calibration: Calibration, scoring: Scoring) -> Array:
        """The adjusted key that a share 2^−bits of the false pairs reach, or −inf where this sample cannot tell."""
        false, queries = calibration.adjusted(*self.inputs(calibration, scoring)), self.queries
        best = np.full(len(self.baselines), -np.inf)
        np.maximum.at(best, queries[self.levels == 0], false[self.levels == 0])
        is_usual = best <= np.quantile(best, 1 - _AKIN_QUERIES, method="higher")
        false = np.sort(false[(self.levels == 0) & is_usual[queries]])[::-1]
        ranks = (self.false_pairs * is_usual.mean() * np.exp2(-bits)).astype(int)
        return np.append(false, -np.inf)[np.where(ranks >= _FEWEST, np.minimum(ranks, len(false)), -1)]


def calibrate(
    method: MethodSource,
    dataset: DatasetSource = None,
    *,
    output: str | os.PathLike[str] | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Method:
    """The method with P-values and E-values, fitted on pairs of chains from different folds.

    Args:
        method: As ``load_method`` takes it.
        dataset: As ``load_dataset`` takes it; its training and validation folds are used. By default the panel
            of decoys gives the pairs, and the built-in set only the column ``prob``.
        output: A TOML file for the calibrated method. Its models are written beside it.
    """
    check_output(output, [method, dataset], METHOD)
    if output is not None and not str(output).lower().endswith(".toml"):
        raise InputError(f"{output}: expected the name of a method file, which ends in .toml")
    whole = load_dataset(dataset, threads=threads)
    plain = replace(
        load_method(method, training=whole.training_set, databases=[whole.database]), calibration=None
    )
    data = whole.fitting_subset("train", "validation")
    if len(np.unique(data.folds)) < 2:
        raise InputError(f"{data.name}: calibrating needs training or validation chains from different folds")
    samples = _samples(plain, data, seed, threads)
    with_relatives = samples[0]
    if dataset is None and _can_encode_decoys(plain, threads):
        # The built-in set's computed folds divide relatives, which would count as false hits with high keys.
        data = _panel()
        samples = _samples(plain, data, seed, threads)
    arrays: dict[str, Any] = _fit_baseline(samples) | {
        "length": data.chains.lengths.mean(),
        "ceiling": _CEILING,
        "places": _PLACES,
    }
    scoring = Scoring(plain)
    if plain.prefilter and plain.has_matrix and arrays["baseline_weight"] > 0:
        arrays |= _fit_both_sides(Calibration(Model(arrays)), samples[0], scoring)
    arrays |= _fit_curve(Calibration(Model(arrays)), samples, scoring)
    arrays["homology"] = _fit_homology(Calibration(Model(arrays)), with_relatives, scoring)
    record = {"dataset": data.name, "false_pairs": samples[0].false_pairs, "seed": seed}
    model = Model(arrays, {FITTED_FOR: plain.ranking_settings()}, "calibration", "calibration", record)
    model = marked(model, whole.fitting_subset("train", "validation"), plain)
    calibrated = replace(plain, calibration=Calibration(model))
    if output is not None:
        save_method(calibrated, output)
    return calibrated


def _panel() -> Dataset:
    """The decoys, each of which is a fold of its own."""
    labels = np.array([f"decoy.{number}.1.1" for number in range(len(decoys()))])
    return Dataset("The panel of decoys", decoys(), labels, np.full(len(labels), "train"), SCHEMA.empty_table)


def _samples(method: Method, data: Dataset, seed: int, threads: int | None) -> list[_Sample]:
    def sample(chains: int, max_hits: int | None) -> _Sample:
        return _search(method, data.subset(sample_indexes(len(data), chains, seed)), max_hits, threads)

    if method.prefilter:
        # The full search sees the rare keys, and a small one in which nothing is dropped the common.
        return [sample(_STAGED_CHAINS, _STAGED_DEPTH), sample(_STAGED_IN_FULL, None)]
    return [sample(_CHAINS if method.sums_matrices else _DENSE_CHAINS, None)]


def _search(method: Method, data: Dataset, max_hits: int | None, threads: int | None) -> _Sample:
    database, first, columns = data.database, 0, []
    job = Job(method, database, database, Selection(max_hits), candidates=max_hits or len(data))
    for count, queries, *own in run_job(job, _columns, threads=threads):
        columns.append((first + queries, *own))
        first += count
    queries, targets, keys, spans = map(np.concatenate, zip(*columns, strict=True))
    queries, targets, keys, spans = (each[queries != targets] for each in (queries, targets, keys, spans))
    levels = [data.groups.kinship(int(queries[own.start]), targets[own]) for own in runs(queries)]
    chance = Chance(len(data))
    if _can_encode_decoys(method, threads):
        groups = np.array_split(np.arange(len(data)), -(-len(data) // 16))
        list(ordered_map(lambda own: chance.measure(job.scoring, database, own), groups, threads))
    ours = [chance.baselines_at(queries[own], spans[own, QUERY]) for own in runs(queries)]
    false_pairs = len(data) ** 2 - int((np.bincount(data.folds) ** 2).sum())
    stretches = spans[:, TARGET] + database.offsets[targets, None] + [0, 1]
    kinship, own_baselines = (np.concatenate([queries[:0], *each]) for each in (levels, ours))
    return _Sample(database, keys, kinship, queries, stretches, chance.baselines, own_baselines, false_pairs)


def _columns(hits: Hits) -> tuple[int, Array, Array, Array, Array]:
    return (
        len(hits.queries),
        hits.alignments.queries,
        hits.alignments.targets,
        hits.keys,
        hits.alignments.extents,
    )


def _can_encode_decoys(method: Method, threads: int | None) -> bool:
    """Letters that were computed elsewhere do not exist for them, and then one curve must serve every query."""
    try:
        prepare(method, decoys(), decoys(), threads)
    except InputError:
        return False
    return True


def _fit_baseline(samples: list[_Sample]) -> dict[str, Array]:
    """How far a query's best false hits follow its baseline."""
    sample = samples[0]
    false = sample.levels == 0
    known = sample.baselines[np.isfinite(sample.baselines)]
    if not (false.any() and len(known)):
        raise InputError(_TOO_FEW)
    unit = np.median(sample.keys[false]) / 20 if min(each.keys.min() for each in samples) >= 0 else 0
    arrays: dict[str, Any] = {"unit": np.float64(unit), "baseline_range": np.quantile(known, [0.005, 0.995])}
    scaled, keys, owners = Calibration(Model(arrays)).scaled, sample.keys[false], sample.queries[false]
    best = np.array([scaled(keys[rows][:_BEST_FALSE]).mean() for rows in runs(owners)])
    queries = [owners[rows.start] for rows in runs(owners)]
    usual = scaled(np.clip(sample.baselines[queries], *arrays["baseline_range"]))
    usual -= usual.mean()
    slope = usual @ best / max(usual @ usual, 1e-12) if np.ptp(known) > 0 else 0.0
    return arrays | {"baseline_weight": np.clip(slope, 0, 1.5)}


def _fit_both_sides(calibration: Calibration, sample: _Sample, scoring: Scoring) -> dict[str, Array]:
    """The estimator of a target's baseline, and the weight that then remains for the query's."""
    weight, database = calibration.model["baseline_weight"], sample.database
    baselines = -calibration.adjusted(np.zeros(len(database)), sample.baselines)
    arrays = fit_target_baselines(
        scoring, scoring.letters(database), database.offsets, _TARGET_SHARE * baselines
    )
    return arrays | {"baseline_weight": _QUERY_SHARE * weight}


def _fit_curve(calibration: Calibration, samples: list[_Sample], scoring: Scoring) -> dict[str, Array]:
    bits = np.concatenate([[0.02, 0.1, 0.25], np.arange(1, 40 * _KNOTS_PER_BIT) / _KNOTS_PER_BIT])
    knots = np.max([sample.values_at(bits, calibration, scoring) for sample in samples], axis=0)
    # Where many pairs share a value, its P-value is the share that reach it: the first knot with that value.
    rising = knots > np.maximum.accumulate(np.append(-np.inf, knots[:-1]))
    knots, bits = knots[rising], bits[rising]
    if len(knots) < 4:
        raise InputError(_TOO_FEW)
    first = min(int(np.searchsorted(bits, bits[-1] - _TAIL_BITS)), len(bits) - 2)
    return {"knots": knots, "bits": bits, "slope": (bits[-1] - bits[first]) / (knots[-1] - knots[first])}


def _fit_homology(calibration: Calibration, sample: _Sample, scoring: Scoring) -> Array:
    """A logistic curve in bits for being in the query's superfamily."""
    from scipy.optimize import minimize

    chosen = sample_indexes(len(sample.keys), 200_000)
    bits = calibration.bits(*sample.inputs(calibration, scoring))[chosen]
    signs = np.where(sample.levels[chosen] >= 2, -1, 1)

    def loss(line: Array) -> float:
        return np.logaddexp(0, signs * (line[0] + line[1] * bits)).mean()

    return minimize(loss, [-8, 0.5], bounds=[(-50, 50), (0, 10)]).x
