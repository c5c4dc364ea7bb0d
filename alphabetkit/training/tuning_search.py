"""Searches that need no grid, and go by sensitivity from the start.

Both are repeatable, so resuming one is running it again over remembered results.
"""

from itertools import product

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.fitting.sampling import sample_indexes
from alphabetkit.methods.method import Method
from alphabetkit.progress import progress
from alphabetkit.storage.database import Database
from alphabetkit.training.tuning_trials import Settings, Trials

_SPREAD = 3.5  # half-bits: about the standard deviation of one 20-letter structural alphabet's scores
_GAP_OPEN, _EXTEND_SHARE = 6.0, 0.125
_REACH = 3.0  # steps either way from the centre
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
        factors = np.exp2(np.clip(point, -_REACH, _REACH))
        weights = factors[2:] / factors[2:].sum()
        weights *= _SPREAD / max(weights @ self.spreads, 0.1)
        gap_open = _GAP_OPEN * np.sqrt(factors[0])
        rounded = np.maximum(
            np.round([*weights, gap_open, gap_open * _EXTEND_SHARE * factors[1]], 2), 0.01
        ).tolist()
        return Settings(tuple(rounded[:-2]), *rounded[-2:])


def local_search(trials: Trials, budget: int) -> Settings:
    """Step along one setting at a time while that helps, then go on in smaller steps."""
    space = Space(trials)
    best, step = np.zeros(space.dimensions), 1.0
    tried = {space.settings(best): trials.sensitivity(space.settings(best))}
    axes = np.eye(space.dimensions)[
        [0, 1, *range(space.dimensions - 1, 2, -1)]
    ]  # the first share is the unit
    with progress(f"Tuning {trials.method.name}", budget - 1) as advance:
        while len(tried) < budget and step > 0.1:
            start = best
            for axis, sign in product(axes, (-1, 1)):
                while (settings := space.settings(best + sign * step * axis)) not in tried and len(
                    tried
                ) < budget:
                    tried[settings] = trials.sensitivity(settings)
                    advance(1)
                    if tried[settings] > tried[space.settings(best)]:
                        best = best + sign * step * axis
            step /= 2 if best is start else 1
    return space.settings(best)


def optuna_search(trials: Trials, budget: int, seed: int) -> Settings:
    """Optuna's tree-structured Parzen estimator, over all settings at once."""
    import optuna

    space, tried = Space(trials), []
    axes = {f"{k}": optuna.distributions.FloatDistribution(-_REACH, _REACH) for k in range(space.dimensions)}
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
