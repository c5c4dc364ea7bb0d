"""Scoring rankings: each query's sensitivity up to its first false hit, and all else that is kept of them."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.benchmarking.thresholds import ERROR_RATES, ErrorsPerQuery, PrecisionRecall
from alphabetkit.datasets.groups import Groups

CURVE_RATES = np.union1d(np.geomspace(0.01, max(ERROR_RATES), 61).round(4), ERROR_RATES)


class Ranking(NamedTuple):
    """One query's targets, best first and without the query itself.

    ``keys`` are larger for better hits, and None where a tool gives only an order.
    """

    query: int
    targets: Array
    keys: Array | None


def found_before_false(kinship: Array) -> Array:
    """``(3,)``: the hits ahead of the first from another fold that share the family, only the superfamily,
    and only the fold."""
    false = np.flatnonzero(kinship == 0)
    return np.bincount(kinship[: false[0] if len(false) else None], minlength=4)[:0:-1]


def sensitivities(found: Array, groups: Groups, queries: Array, *, corrected: bool = False) -> Array:
    """``(queries, 3)`` shares of the relatives at each level, from the counts of ``found_before_false``.

    The published form divides the superfamily's and the fold's count by one too many, as Foldseek's
    script does, so a perfect ranking stays under 1. A level that the labels lack gives NaN.
    """
    relatives = np.diff(groups.sizes[queries], prepend=1)
    divisors = relatives if corrected else relatives + np.array([0, 1, 1])
    return found / np.where(groups.has_level, divisors, np.nan)


@dataclass(frozen=True, eq=False)
class Scores:
    """The curves are None for rankings that have no keys.

    Attributes:
        found: ``(queries that count, 3)``, as ``found_before_false`` gives them.
        by_errors: The sensitivity at each of ``CURVE_RATES`` errors per query.
        precision_recall: Recall and precision for each level.
        threshold: The key that one false hit a query exceeds.
        seconds: The time that the rankings took to come.
    """

    found: Array
    by_errors: Array | None
    precision_recall: list[tuple[Array, Array]] | None
    threshold: float
    seconds: float


def score_rankings(rankings: Iterable[Ranking], groups: Groups, searched: Array) -> Scores:
    """Score a ranking for each of the ``searched`` chains.

    All of them enter the errors per query. The other metrics take those that count as queries.
    """
    found = np.zeros((len(groups.folds), 3), np.int64)
    errors = ErrorsPerQuery(len(searched), int((groups.sizes[searched, 1] - 1).sum()))
    precision = PrecisionRecall()
    keyed, start = False, time.perf_counter()
    for query, targets, keys in rankings:
        kinship = groups.kinship(query, targets)
        found[query] = found_before_false(kinship)
        if keys is not None:
            keyed = True
            errors.add(kinship, keys)
            if groups.is_query[query]:
                precision.add(kinship, keys, groups.sizes[query])
    seconds = time.perf_counter() - start
    return Scores(
        found[searched[groups.is_query[searched]]],
        errors.sensitivity(CURVE_RATES) if keyed else None,
        [precision.curve(level) for level in range(3)] if keyed else None,
        errors.threshold(1),
        seconds,
    )
