"""Deciding, and saying in plain words, whether an alphabet adds anything to a baseline."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from alphabetkit.authoring.baselines import Tuner, is_staged, unfitted
from alphabetkit.benchmarking.intervals import Interval, paired_interval
from alphabetkit.benchmarking.methods import query_sensitivity
from alphabetkit.benchmarking.results import Benchmark
from alphabetkit.datasets.groups import LEVELS
from alphabetkit.methods.method import Method
from alphabetkit.training.tuning_search import channel_spreads

SMALLEST_GAIN = 0.01  # tuning alone moves sensitivity by about half of this, even for random letters
FEWEST_FOLDS = 4  # with fewer, resampling folds gives nothing like a 95% interval
_SATURATED = 0.95  # a baseline that finds this share of the relatives leaves too few to show a gain
_SCOPE40_SIZE = 11_211
_UNKNOWN = Interval(math.nan, math.nan, math.nan)


@dataclass(frozen=True)
class Verdict:
    """Paired differences in superfamily sensitivity, over test queries from ``folds`` folds. ``print`` says it.

    Attributes:
        gain: Of the baseline with the alphabet over the baseline alone, each tuned.
        gain_over_controls: The least gain over the same tuned method with the alphabet's weight moved to one of
            the baseline's channels. It tells the alphabet's merit from luck in tuning. For a baseline that is
            refitted, the controls are run only if ``gain`` is clear, and otherwise this is ``gain``.
        left_out: Further test folds, which do not count because one of the two methods was fitted on them.
        found: The share of the queries' superfamilies that the baseline finds by itself, in the corrected form.
        structures: The size of the dataset.
    """

    alphabet: str
    baseline: str
    gain: Interval
    gain_over_controls: Interval
    folds: int
    left_out: int = 0
    found: float = 0.0
    structures: int = 0

    @property
    def adds(self) -> bool:
        """Whether both gains are 0.01 or more, with intervals above 0, over at least four folds."""
        return self.folds >= FEWEST_FOLDS and _is_clear(self.gain) and _is_clear(self.gain_over_controls)

    def __str__(self) -> str:
        if not self.left_out:
            return self._finding()
        return (
            f"{self._finding()} Left out, because a model was fitted on them: {self.left_out} of the "
            f"{self.folds + self.left_out} test folds. 'alphabetkit train' fits one on the training folds alone."
        )

    def _finding(self) -> str:
        subject, gain, control = self.alphabet, self.gain, self.gain_over_controls
        unknown = f"Whether {subject} adds to {self.baseline} cannot be told from {self.folds} test folds"
        if self.folds < FEWEST_FOLDS:
            figure = f" (superfamily sensitivity {gain.mean:+.3f})" if self.folds else ""
            return f"{unknown}{figure}. Use a dataset with {FEWEST_FOLDS} or more{self._example()}."
        figures = (
            f"superfamily sensitivity {gain.mean:+.3f}, 95% interval {gain.low:+.3f} to {gain.high:+.3f}."
        )
        if self.adds:
            return f"{subject} adds to {self.baseline}: {figures}"
        if self.found >= _SATURATED:
            return (
                f"{unknown}: {figures} The baseline already finds {self.found:.0%} of the relatives. "
                f"Use a dataset with more remote ones{self._example()}."
            )
        if gain.mean >= SMALLEST_GAIN and not _is_clear(control):
            figures += f" Against the same settings without it, the gain is {control:+.3f}."
        if gain.low > 0 and control.low > 0:
            return f"{subject} adds nothing substantial (under {SMALLEST_GAIN}) to {self.baseline}: {figures}"
        if min(gain.high, control.high) < SMALLEST_GAIN:
            return f"{subject} adds nothing to {self.baseline}: {figures}"
        # An interval narrows with the root of the data. It has to leave out 0, or else the smallest gain.
        doubtful = control if _is_clear(gain) else gain
        margin = max(doubtful.mean, SMALLEST_GAIN - doubtful.mean)
        times = max(2, math.ceil(((doubtful.high - doubtful.low) / 2 / margin) ** 2))
        advice = f"It would take about {times} times the data: use a larger dataset{self._example(times)}."
        return f"{unknown}: {figures} {advice}"

    def _example(self, times: float = 1.5) -> str:
        return ", such as scope40" if times * self.structures <= _SCOPE40_SIZE else ""


def judge(results: Benchmark, base: Method, tuner: Tuner) -> Verdict:
    """From a benchmark of the methods that the tuner made, with the alphabet as the last channel."""
    alphabet, baseline, data = tuner.name, base.name, results.dataset
    name = f"{baseline}+{alphabet}"
    fair = ~(results.fitted_on(name) | results.fitted_on(baseline))
    folds, left_out = results.folds[fair], len(np.unique(results.folds[~fair]))
    if not fair.any():
        return Verdict(alphabet, baseline, _UNKNOWN, _UNKNOWN, 0, left_out, structures=len(data))
    reached = results.sensitivity(name)[fair]
    gain = paired_interval(reached, results.sensitivity(baseline)[fair], folds)
    gains = []
    if _is_clear(gain) or not is_staged(base):  # refitting a control is slow, and can only take a gain away
        for control in _controls(results, results.methods[name]):
            method = tuner.refitted(control, base) if is_staged(base) else control
            found = query_sensitivity(method, data, results.queries[fair], threads=results.threads)
            gains.append(paired_interval(reached, found[:, LEVELS.index("superfamily")], folds))
    least = min(gains, key=lambda each: (_is_clear(each), each.high), default=gain)
    share = float(results.sensitivity(baseline, "superfamily_corrected")[fair].mean())
    return Verdict(alphabet, baseline, gain, least, len(np.unique(folds)), left_out, share, len(data))


def _is_clear(gain: Interval) -> bool:
    return gain.low > 0 and gain.mean >= SMALLEST_GAIN


def _controls(results: Benchmark, method: Method) -> Iterator[Method]:
    *kept, added = method.channels
    spreads = channel_spreads(method, results.dataset.database)
    without = replace(unfitted(method), name=f"{method.name}, control", channels=tuple(kept))
    for heir in range(len(kept)):
        weights = [channel.weight for channel in kept]
        weights[heir] += round(added.weight * spreads[-1] / max(spreads[heir], 1), 2)
        yield without.with_settings(weights=weights)
