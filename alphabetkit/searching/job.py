"""What a search is asked for, and how deep its stages therefore go."""

import math
from dataclasses import dataclass

from alphabetkit.errors import InputError
from alphabetkit.methods.method import Method
from alphabetkit.searching.defaults import MAX_HITS
from alphabetkit.searching.prefilter import FEWEST_SURVIVORS
from alphabetkit.storage.database import Database

_SPARE_ROUNDS = 8  # about how many times the first round a shortlist holds
_USUAL_TARGETS = 8192  # with more, chance scores crowd the top of a shortlist, so the first round grows


@dataclass(frozen=True, eq=False)
class Job:
    """What decides a search's hits."""

    method: Method
    queries: Database
    targets: Database
    max_hits: int | None = None
    evalue: float = math.inf

    def __post_init__(self) -> None:
        if self.max_hits is not None and self.max_hits < 1:
            raise InputError(f"max_hits: expected 1 or more, got {self.max_hits}")
        if not self.evalue >= 0:
            raise InputError(f"evalue: expected 0 or more, got {self.evalue}")

    @property
    def most_hits(self) -> int:
        return min(self.max_hits or len(self.targets), len(self.targets))

    @property
    def goes_in_rounds(self) -> bool:
        """Only E-values can tell when a query's hits have run out."""
        return bool(self.method.prefilter and self.method.calibration)

    @property
    def first_round(self) -> int:
        """How many targets each query aligns at first. All of them means that there is no shortlist."""
        method, count = self.method, len(self.targets)
        if not method.prefilter:
            by_score = method.ranker.follows_score and method.sums_matrices and self.most_hits < count / 2
            return self.most_hits if by_score else count
        growth = min(math.cbrt(max(count / _USUAL_TARGETS, 1)), 16)
        return min(
            count,
            max(round(method.prefilter.candidates * growth), 0 if method.calibration else self.most_hits),
        )

    @property
    def depth(self) -> int:
        """The length of a shortlist. A query that needs more is scanned again, which costs most in a large database."""
        first, count = self.first_round, len(self.targets)
        if not self.goes_in_rounds:
            return first
        usual = min(_SPARE_ROUNDS * first, FEWEST_SURVIVORS // 2)
        return min(count, max(2 * first, usual, min(_SPARE_ROUNDS * max(first, MAX_HITS), count // 100)))
