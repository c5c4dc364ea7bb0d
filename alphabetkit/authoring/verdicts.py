"""Deciding, and saying in plain words, whether an alphabet adds anything to a baseline."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from alphabetkit.benchmarking.intervals import Interval, paired_interval
from alphabetkit.benchmarking.methods import query_sensitivity
from alphabetkit.benchmarking.results import Benchmark
from alphabetkit.datasets.groups import LEVELS
from alphabetkit.methods.method import Method
from alphabetkit.training.tuning_search import channel_spreads

SMALLEST_GAIN = 0.01  # tuning alone moves sensitivity by about half of this, even for random letters
FEWEST_FOLDS = 4  # with fewer, resampling folds gives nothing like a 95% interval


@dataclass(frozen=True)
class Verdict:
    """Paired differences in superfamily sensitivity, over test queries from ``folds`` folds.

    Attributes:
        gain: Of the baseline with the alphabet over the baseline alone, each tuned.
        gain_over_controls: The least gain over the same tuned method with the alphabet's weight moved to one of
            the baseline's channels. It tells the alphabet's merit from luck in tuning.
    """

    alphabet: str
    baseline: str
    gain: Interval
    gain_over_controls: Interval
    folds: int

    @property
    def adds(self) -> bool:
        """Whether both gains are 0.01 or more, with intervals above 0, over at least four folds."""
        return self.folds >= FEWEST_FOLDS and _is_clear(self.gain) and _is_clear(self.gain_over_controls)

    def __str__(self) -> str:
        subject, gain, control = self.alphabet, self.gain, self.gain_over_controls
        if self.folds < FEWEST_FOLDS:
            return (
                f"Whether {subject} adds to {self.baseline} cannot be told from {self.folds} test folds "
                f"(superfamily sensitivity {gain.mean:+.3f}); use a dataset with {FEWEST_FOLDS} or more."
            )
        figures = (
            f"superfamily sensitivity {gain.mean:+.3f}, 95% interval {gain.low:+.3f} to {gain.high:+.3f}."
        )
        if self.adds:
            return f"{subject} adds to {self.baseline}: {figures}"
        if gain.mean >= SMALLEST_GAIN and not _is_clear(control):
            figures += f" Against the same settings without it, the gain is {control:+.3f}."
        if gain.low > 0 and control.low > 0:
            return f"{subject} adds nothing substantial (under {SMALLEST_GAIN}) to {self.baseline}: {figures}"
        if min(gain.high, control.high) < SMALLEST_GAIN:
            return f"{subject} adds nothing to {self.baseline}: {figures}"
        return f"{subject} adds nothing to {self.baseline} that these {self.folds} folds can show: {figures}"


def judge(results: Benchmark, alphabet: str, baseline: str, threads: int | None) -> Verdict:
    """From a benchmark with the rows ``baseline`` and ``baseline+alphabet``, the alphabet being its last channel."""
    name, level = f"{baseline}+{alphabet}", LEVELS.index("superfamily")
    controls = [
        query_sensitivity(control, results.dataset, results.queries, threads=threads)[:, level]
        for control in _controls(results, results.methods[name])
    ]
    gains = [paired_interval(results.sensitivity(name), control, results.folds) for control in controls]
    least = min(gains, key=lambda gain: (_is_clear(gain), gain.high))
    return Verdict(
        alphabet, baseline, results.difference(name, baseline), least, len(np.unique(results.folds))
    )


def _is_clear(gain: Interval) -> bool:
    return gain.low > 0 and gain.mean >= SMALLEST_GAIN


def _controls(results: Benchmark, method: Method) -> Iterator[Method]:
    *kept, added = method.channels
    spreads = channel_spreads(method, results.dataset.database)
    without = replace(method, name=f"{method.name}, control", channels=tuple(kept))
    for heir in range(len(kept)):
        weights = [channel.weight for channel in kept]
        weights[heir] += round(added.weight * spreads[-1] / max(spreads[heir], 1), 2)
        yield without.with_settings(weights=weights)
