"""The methods that an alphabet is added to, and how each is tuned with and without it."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, product
from pathlib import Path

import numpy as np
import pyarrow as pa

from alphabetkit.components.catalog import get_ranker
from alphabetkit.components.interfaces import MatrixScorer, Scorer
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import load_method
from alphabetkit.methods.method import Channel, Method
from alphabetkit.methods.schema import Prefilter
from alphabetkit.training.calibration import calibrate
from alphabetkit.training.train import train
from alphabetkit.training.tuning import PLAIN_RANKER
from alphabetkit.training.tuning_search import channel_spreads, local_search
from alphabetkit.training.tuning_trials import Settings, Trials, without_test

BASELINES = ("3di", "3di+aa")
_SHARES = (0.2, 0.4, 0.1, 0.6)  # of the spread of the baseline's scores
_log = logging.getLogger(__name__)


def load_baselines(named: Sequence[str], data: Dataset) -> list[Method]:
    """Each once, under the name of its row. By default, those whose letters the dataset can supply."""
    named = named or _usable(BASELINES, data) or _usable(["aa"], data)
    bases = {}
    for each in named:
        base = load_method(each, training=data.training_set, databases=[data.database])
        name = Path(base.name).stem if is_staged(base) else "+".join(c.scorer.name for c in base.channels)
        bases[name] = replace(base, name=name)
    return list(bases.values())


def _usable(names: Sequence[str], data: Dataset) -> list[str]:
    usable = []
    for name in names:
        with suppress(InputError):
            for alphabet in load_method(name).alphabets:
                data.database.take([0]).track(alphabet)
            usable.append(name)
    return usable


def is_staged(method: Method) -> bool:
    """Whether there is more to it than its channels, weights and gap costs, as there is to ``default``."""
    return bool(method.realign or method.ranker.has_model)


def unfitted(method: Method) -> Method:
    """Without what holds only for its present channels and weights."""
    ranker = get_ranker(PLAIN_RANKER) if method.ranker.has_model else method.ranker
    return replace(method, ranker=ranker, calibration=None)


@dataclass(frozen=True)
class Tuner:
    """Makes the methods that judge one ``scorer``, which they call ``name``. ``tables`` gathers their trials."""

    scorer: Scorer
    name: str
    data: Dataset
    budget: int
    seed: int
    threads: int | None
    tables: list[pa.Table] = field(default_factory=list)

    def alone(self) -> Method:
        return self._plain(self.name, [self.scorer])

    def without_and_with(self, base: Method) -> tuple[Method, Method]:
        """A staged baseline keeps its stages and settings. Any other gives only its channels."""
        name = f"{base.name}+{self.name}"
        if not is_staged(base):
            scorers = [channel.scorer for channel in base.channels]
            return self._plain(base.name, scorers), self._plain(name, [*scorers, self.scorer])
        added = replace(unfitted(base), name=name, channels=(*base.channels, Channel(self.scorer)))
        return self.refitted(base, base), self.refitted(self._tuned(added, _weight_search), base)

    def refitted(self, method: Method, base: Method) -> Method:
        """With the fitted parts that a staged ``base`` has, from the same data whatever its channels."""
        method, ranker = unfitted(method), base.ranker
        if ranker.has_model and ranker.can_fit:
            settings = ranker.model.record.get("settings", {})
            model = train(ranker, self.data, method=method, seed=self.seed, threads=self.threads, **settings)
            ranker = ranker.using(model)
        method = replace(method, ranker=ranker)
        # Imported letters do not exist for the decoys that a calibration needs, so then neither side has one.
        if base.calibration and self.scorer.alphabet.needs:
            method = calibrate(method, self.data, seed=self.seed, threads=self.threads)
        return replace(method, description=f"Refitted. Data: {self.data.name}.")

    def _plain(self, name: str, scorers: Sequence[Scorer]) -> Method:
        """A method of these scorers, with a prefilter and a ranker that needs no fitting."""
        can_scan = any(isinstance(scorer, MatrixScorer) for scorer in scorers)
        prefilter = Prefilter.model_validate({}) if can_scan else None
        ranker = get_ranker(PLAIN_RANKER if self.data.database.has_coordinates else "score")
        method = Method(name, tuple(map(Channel, scorers)), 10, 1, ranker, prefilter=prefilter)
        return self._tuned(method, local_search)

    def _tuned(self, method: Method, search: Callable[[Trials, int], Settings]) -> Method:
        for alphabet in method.alphabets:  # all of the dataset, whose subsets then inherit the tracks
            self.data.database.track(alphabet, threads=self.threads)
        targets = self._visible
        if not method.has_matrix:
            _log.info("'%s' alone scores every pair densely; letters are far quicker", method.name)
            targets = targets.subset(targets.indexes("validation"))
        trials = Trials(method, targets, self.threads)
        best = trials.method_with(search(trials, self.budget))
        table = trials.table().drop_columns(["lddt", "spearman"])
        self.tables.append(table.add_column(0, "method", pa.repeat(method.name, len(table))))
        return replace(best, description=f"Tuned. Data: {self.data.name}.")

    @cached_property
    def _visible(self) -> Dataset:
        return without_test(self.data)


def _weight_search(trials: Trials, budget: int) -> Settings:
    """For the last channel: a few weights, on top of the others' or in the place of as much of theirs."""
    (*weights, _), gap_open, gap_extend = Settings.of(trials.method)
    *spreads, own = channel_spreads(trials.method, trials.dataset.database, trials.threads)
    unit = np.dot(weights, spreads) / max(own, 1)
    options = []
    for gives_way, share in islice(product((True, False), _SHARES), budget):
        chosen = np.round([*np.multiply(weights, 1 - share * gives_way), share * unit], 3)
        options.append(Settings(tuple(chosen.tolist()), gap_open, gap_extend))
    return max(options, key=trials.sensitivity)
