"""Searches that need no grid, and go by sensitivity from the start.

Both are repeatable, so resuming one is running it again over remembered results.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.errors import MethodError
from alphabetkit.fitting.sampling import sample_indexes
from alphabetkit.methods.method import Method
from alphabetkit.progress import progress
from alphabetkit.storage.database import Database
from alphabetkit.training.tuning_trials import Settings, Trials

_SPREAD = 3.5  # half-bits: about the standard deviation of one 20-letter structural alphabet's scores
_GAP_OPEN, _EXTEND_SHARE = 6.0, 0.125
_SAMPLED_STEPS = 3.0  # either way from the centre, for Optuna
_SMALLEST_STEP = 0.125
_LEAST_VALUE = 0.01
_SAMPLE = 1000


def channel_spreads(method: Method, database: Database, threads: int | None = None) -> Array:
    """The standard deviation of each channel's unweighted scores, between residues drawn at random."""
    spreads = []
    for channel in method.channels:
        track = database.track(channel.scorer.alphabet, threads=threads)
        rows = channel.scorer.prepare(track[sample_indexes(len(track), 2 * _SAMPLE)])
        spreads.append(channel.scorer.score(rows[::2].copy(), rows[1::2].copy()).std())
    return np.array(spreads, float)


class Space:
    """Settings as points around a sensible centre. A step of 1 multiplies the cost of opening a gap by √2, and
    doubles the relative cost of extending it or a channel's weight.

    Weights are scaled so that the channels' standard deviations always add up to the same. So gap costs mean
    the same for any channels, and a channel that scores nothing changes nothing.
    """

    def __init__(self, trials: Trials) -> None:
        self.spreads = channel_spreads(trials.method, trials.dataset.database, trials.threads)
        self.dimensions = 2 + len(self.spreads)

    def settings(self, point: Array) -> Settings:
        factors = np.exp2(point)
        weights = factors[2:] / factors[2:].sum()
        weights *= self._scale(weights)
        gap_open = _GAP_OPEN * np.sqrt(factors[0])
        gap_extend = gap_open * min(_EXTEND_SHARE * factors[1], 1)
        values = np.maximum(np.round([*weights, gap_open, gap_extend], 2), _LEAST_VALUE).tolist()
        return Settings(tuple(values[:-2]), *values[-2:])

    def point(self, settings: Settings) -> Array:
        """Where these settings are, once all of them are scaled alike."""
        weights, gap_open, gap_extend = settings
        opening = (gap_open * self._scale(np.array(weights)) / _GAP_OPEN) ** 2
        extending = max(gap_extend / gap_open, _LEAST_VALUE) / _EXTEND_SHARE
        return np.log2([opening, extending, *weights])

    def _scale(self, weights: Array) -> float:
        return _SPREAD / max(float(weights @ self.spreads), 0.1)


def local_search(trials: Trials, budget: int, starts: Sequence[Settings] = ()) -> Settings:
    """Step along one setting at a time, as far as that helps, then go on in smaller steps.

    It sets out from the best of the centre and ``starts``.
    """
    space = Space(trials)
    tried: dict[Settings, float] = {}
    with progress(f"Tuning {trials.method.name}", budget) as advance:

        def sensitivity(point: Array) -> float:
            settings = space.settings(point)
            if settings not in tried and len(tried) < budget:
                with suppress(MethodError):  # a gap cost that the method's grid rounds to 0
                    tried[settings] = trials.sensitivity(settings)
                    advance(1)
            return tried.get(settings, -np.inf)

        best = max([np.zeros(space.dimensions), *map(space.point, starts)], key=sensitivity)
        # The gap costs, then the weights from the last. Only their ratios matter, so the first stays.
        axes = np.eye(space.dimensions)[[0, 1, *range(space.dimensions - 1, 2, -1)]]
        step = 1.0
        while len(tried) < budget and step >= _SMALLEST_STEP:
            start = best
            for axis, sign in product(axes, (-1, 1)):
                while sensitivity(best + sign * step * axis) > sensitivity(best):
                    best = best + sign * step * axis
            if best is start:
                step /= 2
    return space.settings(best)


def optuna_search(trials: Trials, budget: int, seed: int) -> Settings:
    """Optuna's tree-structured Parzen estimator, over all settings at once."""
    import optuna

    space, tried = Space(trials), []
    steps = optuna.distributions.FloatDistribution(-_SAMPLED_STEPS, _SAMPLED_STEPS)
    axes = {str(axis): steps for axis in range(space.dimensions)}
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        study = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed % 2**32)
        )
    finally:
        optuna.logging.set_verbosity(verbosity)
    study.enqueue_trial(dict.fromkeys(axes, 0.0))
    with progress(f"Tuning {trials.method.name}", budget) as advance:
        for _ in range(budget):
            trial = study.ask(dict(axes))
            tried.append(space.settings(np.array([trial.params[axis] for axis in axes])))
            study.tell(trial, trials.sensitivity(tried[-1]))
            advance(1)
    return max(tried, key=trials.sensitivity)
