"""Saying in plain words whether an alphabet adds anything to a baseline."""

from dataclasses import dataclass

from alphabetkit.benchmarking.intervals import Interval

SMALLEST_GAIN = 0.01  # tuning the same channels again moves sensitivity by up to about this much
FEWEST_FOLDS = 4  # with fewer, resampling folds gives nothing like a 95% interval


@dataclass(frozen=True)
class Verdict:
    """``gain`` is the paired difference in superfamily sensitivity, over test queries from ``folds`` folds."""

    alphabet: str
    baseline: str
    gain: Interval
    folds: int

    @property
    def adds(self) -> bool:
        return self.folds >= FEWEST_FOLDS and self.gain.low > 0 and self.gain.mean >= SMALLEST_GAIN

    def __str__(self) -> str:
        subject, gain = self.alphabet, self.gain
        if self.folds < FEWEST_FOLDS:
            return (
                f"Whether {subject} adds to {self.baseline} cannot be told from {self.folds} test folds "
                f"(superfamily sensitivity {gain.mean:+.3f}); use a dataset with {FEWEST_FOLDS} or more."
            )
        figures = (
            f"superfamily sensitivity {gain.mean:+.3f}, 95% interval {gain.low:+.3f} to {gain.high:+.3f}"
        )
        if self.adds:
            return f"{subject} adds to {self.baseline}: {figures}."
        if gain.high < SMALLEST_GAIN:
            return f"{subject} adds nothing to {self.baseline}: {figures}."
        doubt = "Retuning alone can gain as much." if gain.low > 0 else "More folds might show a gain."
        return f"{subject} adds nothing to {self.baseline} that these {self.folds} folds can show: {figures}. {doubt}"
