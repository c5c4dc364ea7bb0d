"""Adding an alphabet to a method like ``default``, whose stages stay and whose fitted parts are fitted again."""

from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from alphabetkit.components.catalog import get_ranker
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.methods.method import Method
from alphabetkit.training.calibration import calibrate
from alphabetkit.training.train import train
from alphabetkit.training.tuning import PLAIN_RANKER
from alphabetkit.training.tuning_search import channel_spreads
from alphabetkit.training.tuning_trials import Settings, Trials

_SHARES = (0.2, 0.4, 0.1, 0.6)  # of the spread of the baseline's scores


def is_staged(method: Method) -> bool:
    """Whether there is more to it than its channels, weights and gap costs."""
    return bool(method.realign or method.ranker.has_model)


def unfitted(method: Method) -> Method:
    """Without what holds only for its present channels and weights."""
    ranker = get_ranker(PLAIN_RANKER) if method.ranker.has_model else method.ranker
    return replace(method, ranker=ranker, calibration=None)


def weight_search(trials: Trials, budget: int) -> Settings:
    """For the last channel: a few weights, on top of the others' or in the place of as much of theirs."""
    (*weights, _), gap_open, gap_extend = Settings.of(trials.method)
    *spreads, own = channel_spreads(trials.method, trials.dataset.database, trials.threads)
    unit = np.dot(weights, spreads) / max(own, 1)
    options = (
        np.round([*np.multiply(weights, 1 - share * gives_way), share * unit], 3)
        for gives_way, share in islice(product((True, False), _SHARES), budget)
    )
    return max(
        (Settings(tuple(each.tolist()), gap_open, gap_extend) for each in options), key=trials.sensitivity
    )


@dataclass(frozen=True)
class Refit:
    """Gives a method the fitted parts that ``baseline`` has, from the same data whatever its channels."""

    baseline: Method
    data: Dataset
    seed: int
    threads: int | None

    def __call__(self, method: Method) -> Method:
        method, ranker = unfitted(method), self.baseline.ranker
        if ranker.has_model and ranker.can_fit:
            settings = ranker.model.record.get("settings", {})
            model = train(ranker, self.data, method=method, seed=self.seed, threads=self.threads, **settings)
            ranker = ranker.using(model)
        method = replace(method, ranker=ranker)
        if self.baseline.calibration:
            method = calibrate(method, self.data, seed=self.seed, threads=self.threads)
        return replace(method, description=f"Refitted. Data: {self.data.name}.")
