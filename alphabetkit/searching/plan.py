"""What a search is asked for, how deep its stages go, and how its queries are divided among threads or workers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from alphabetkit.arrays import Array, batches
from alphabetkit.engine.profiles import check_profiling
from alphabetkit.engine.scoring import Scoring
from alphabetkit.errors import InputError, MethodError
from alphabetkit.methods.method import Method
from alphabetkit.searching.defaults import EVALUE, MAX_HITS
from alphabetkit.searching.prefilter import FEWEST_SURVIVORS, Scanner
from alphabetkit.searching.selection import Selection
from alphabetkit.storage.database import Database

_USUAL_TARGETS = 8192  # with more, chance scores crowd the top of a shortlist, so the first round grows
_MOST_GROWTH = 16
_FEW_TARGETS = 2048  # with fewer, half a round reaches as far down, and an exhaustive search aligns all
_STRONG_PVALUE = 0.002
_MOST_ITERATIONS = 20
_SPARE_ROUNDS = 8  # about how many times the first round a shortlist holds
_TARGETS_PER_PLACE = 100  # a shortlist is lengthened in advance only up to this share of the database

_SHORTLISTED = 1 << 23  # the most entries of shortlists in memory, 16 bytes each
_QUERIES_AT_HAND = 4096
_SHORTEST = 64  # a shorter query counts as this long, since its shortlist is no shorter
_WAVE_GROUPS, _GROUP_RESIDUES = 16, 16_384  # a wave has so many groups for each thread
_VOTED_WAVE_GROUPS = 4  # fewer, since all of a wave's hits wait in memory for the votes
_GROUP_CELLS = 1 << 23  # a group has fewer queries where their residues × their shortlists' depth pass this
# With no shortlist: the residues of a group, and the targets that it meets in one task. Dense scorers share the
# cost of preparing a few targets among many queries.
_MATRIX_TASK, _DENSE_TASK = (768, 1024), (8192, 256)


def require_calibration(method: Method, subject: str) -> None:
    if not method.calibration:
        raise MethodError(
            f"{subject} needs a calibrated method, and {method.name} has no calibration; "
            "'alphabetkit calibrate' makes one"
        )


@dataclass(frozen=True, eq=False)
class Job:
    """What decides a search's hits.

    Attributes:
        candidates: How many targets are aligned at first, in place of the method's number.
        by_domains: Whether each domain of a query is also searched by itself.
        iterations: Each search after the first is with profiles of the hits so far.
    """

    method: Method
    queries: Database
    targets: Database
    selection: Selection = field(default_factory=Selection)
    hits_per_pair: int = 1
    candidates: int | None = None
    by_domains: bool = True
    iterations: int = 1

    def __post_init__(self) -> None:
        if self.hits_per_pair < 1:
            raise InputError(f"hits_per_pair: expected 1 or more, got {self.hits_per_pair}")
        if not 1 <= self.iterations <= _MOST_ITERATIONS:
            raise InputError(f"iterations: expected 1 to {_MOST_ITERATIONS}, got {self.iterations}")
        if self.iterations > 1:
            require_calibration(self.method, "a search with iterations")
            check_profiling(self.scoring)

    def check_unchanged(self) -> None:
        self.queries.check_unchanged()
        self.targets.check_unchanged()

    @cached_property
    def scoring(self) -> Scoring:
        return Scoring(self.method)

    @cached_property
    def scanner(self) -> Scanner:
        return Scanner(self.scoring, self.targets, self.selection.among(self.targets))

    @property
    def most_hits(self) -> int:
        return self.selection.max_hits or len(self.targets) * self.hits_per_pair

    @property
    def goes_in_rounds(self) -> bool:
        """Only E-values can tell when a query's hits have run out."""
        return bool(self.method.prefilter and self.method.calibration)

    @property
    def strong_evalue(self) -> float:
        """A hit up to this is a reason to look deeper. Among few targets, too many candidates reach 10 by chance."""
        return min(max(_STRONG_PVALUE * len(self.targets), 1), EVALUE)

    @property
    def asks_relatives(self) -> bool:
        return bool(self.method.calibration and self.method.prefilter and self.method.prefilter.relatives)

    @property
    def first_round(self) -> int:
        """How many targets each query aligns at first."""
        method, count = self.method, len(self.targets)
        if self._best_scores_suffice and self.most_hits < count / 2:
            return self.most_hits
        if not method.prefilter or (
            method.prefilter.share == 1 and count < _FEW_TARGETS and not self.candidates
        ):
            return count
        growth = min(math.cbrt(max(count / _USUAL_TARGETS, 1)), _MOST_GROWTH)
        if self.goes_in_rounds and method.prefilter.candidates < count < _FEW_TARGETS:
            growth = 0.5
        fewest = 0 if method.calibration else max(MAX_HITS, self.most_hits * self._best_scores_suffice)
        return min(count, self.candidates or max(round(method.prefilter.candidates * growth), fewest))

    @property
    def _best_scores_suffice(self) -> bool:
        """Whether a shortlist is already in the order of the hits."""
        method, calibration = self.method, self.method.calibration
        if self.goes_in_rounds or (calibration and calibration.is_for_whole_proteins):
            return False
        return (
            self.selection.keeps_best_first
            and method.ranker.follows_score
            and method.scan_is_exact
            and self.scoring.scanning is self.scoring.aligning
        )

    @property
    def has_shortlists(self) -> bool:
        """Or else every pair is aligned."""
        return self.first_round < len(self.targets)

    @property
    def depth(self) -> int:
        """The length of a shortlist. A query that needs more is scanned again, which costs most in a large database."""
        first, count = self.first_round, len(self.targets)
        if not self.goes_in_rounds:
            return first
        usual = min(_SPARE_ROUNDS * first, FEWEST_SURVIVORS // 2)
        generous = min(_SPARE_ROUNDS * max(first, MAX_HITS), count // _TARGETS_PER_PLACE)
        return min(count, max(2 * first, usual, generous))

    def waves(self, chosen: Sequence[int] | Array, threads: int) -> Iterator[list[range]]:
        """Places in ``chosen``, in order. A wave of queries is scanned together; each of its groups is then a task."""
        if self.has_shortlists:
            groups = threads * (_VOTED_WAVE_GROUPS if self.asks_relatives else _WAVE_GROUPS)
            wave = min(groups * _GROUP_RESIDUES, _SHORTEST * _SHORTLISTED // self.depth)
            group = min(_GROUP_RESIDUES, _GROUP_CELLS // self.depth)
        else:
            group = self._task[0]
            wave = 2 * threads * group
        tasks = 4 * threads if threads > 1 and self.has_shortlists else 1
        for first in range(0, len(chosen), _QUERIES_AT_HAND):
            places = range(first, len(chosen))[:_QUERIES_AT_HAND]
            lengths = self.queries.take(chosen[places.start : places.stop]).lengths
            for own in batches(np.maximum(lengths, _SHORTEST), max(wave, 1)):
                size = max(1, min(group, -(-lengths[own].sum() // tasks)))
                yield [places[own][run] for run in batches(lengths[own], size)]

    def target_chunks(self, queries: int, threads: int) -> Iterator[Array]:
        """All the targets, as a task's worth of like lengths at a time, for a wave of so many queries."""
        size = min(self._task[1], -(-queries * len(self.targets) // (64 * threads)) * 32)  # whole vectors
        for k, first in enumerate(self.targets.starts[:-1]):
            longest_first = first + np.argsort(self.targets.shard(k).lengths, kind="stable")[::-1]
            yield from np.split(longest_first, range(size, len(longest_first), size))

    @property
    def _task(self) -> tuple[int, int]:
        return _MATRIX_TASK if self.method.sums_matrices else _DENSE_TASK
