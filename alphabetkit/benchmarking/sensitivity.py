"""Sensitivity up to the first false positive, query by query."""

from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.datasets.groups import Groups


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
