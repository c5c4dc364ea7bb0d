"""Each figure of the report, as a function that returns a matplotlib figure."""

from alphabetkit.reports.curves import (
    errors_per_query,
    precision_recall,
    sensitivity_bars,
    sensitivity_curves,
)
from alphabetkit.reports.gains import channel_gains, paired_gains
from alphabetkit.reports.kinds import lddt_by_class, lddt_by_length_ratio, sensitivity_by_class
from alphabetkit.reports.letters import cooccurrence, letter_usage, substitution_matrix

__all__ = [
    "channel_gains",
    "cooccurrence",
    "errors_per_query",
    "lddt_by_class",
    "lddt_by_length_ratio",
    "letter_usage",
    "paired_gains",
    "precision_recall",
    "sensitivity_bars",
    "sensitivity_by_class",
    "sensitivity_curves",
    "substitution_matrix",
]
