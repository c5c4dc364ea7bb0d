"""The hits' own hits: a query's sure relatives are searched in turn, and vote on every target.

A remote relative is usually closer to some other member of the family than to the query, while a chance hit pleases
the query alone. A vote is bounded, so no one relative, true or false, can carry a target far.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, runs
from alphabetkit.engine.measures import QUERY, TARGET
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.pipeline import Search
from alphabetkit.searching.plan import Job
from alphabetkit.searching.regions import Kind, share_half

# In bits above those of E = 1: a relative has some say from the first and all of it from the second; a vote lies
# between the next two; and a target that the query's own search did not reach is aligned if it gets the last.
_SOME_SAY, _FULL_SAY, _LEAST_VOTE, _MOST_VOTE, _WORTH_ALIGNING = -0.6, 5.4, -6.0, 5.0, -4.6
_SMALLEST_SIZE = 4096  # in a smaller database, E = 1 asks too little of a relative
_OWN_SAY = 1.5
_KEPT_HITS = 1 << 23  # of relatives that later queries may share, 24 bytes each


class Found(NamedTuple):
    """One relative's hits, by rising target. ``spans[k, side]`` is a first and a last position."""

    targets: Array
    bits: Array
    spans: Array


def found_by_each(hits: Hits) -> list[Found]:
    hits = hits.take(hits.order(by_pair=True))
    ends = hits.alignments.queries.searchsorted(range(1, len(hits.queries)))
    columns = hits.alignments.targets.astype(np.int32), hits.bits.astype(np.float32), hits.alignments.extents
    return list(map(Found, *(np.split(column, ends) for column in columns), strict=True))


class Relatives:
    """Args:
    search: Gives what each of some targets finds among all the targets, up to an E-value.
    """

    def __init__(self, job: Job, search: Callable[[Array, float], Iterable[Found]]) -> None:
        assert job.method.calibration and job.method.prefilter and job.method.prefilter.relatives
        size = job.method.calibration.size(len(job.targets), job.targets.residues)
        self._sure, self._least = math.log2(max(size, _SMALLEST_SIZE)), max(math.log2(size) + _LEAST_VOTE, 0)
        self._count, self._search, self._found = job.method.prefilter.relatives, search, dict[int, Found]()

    def search_for(self, searches: Sequence[Search], parts: Sequence[Hits]) -> None:
        """Make ready for ``consulted`` on each of these."""
        each = (
            hits.alignments.targets[self._voters(search, hits)]
            for search, hits in zip(searches, parts, strict=True)
        )
        wanted = np.unique(np.concatenate(list(each))).tolist()
        if sum(len(found.targets) for found in self._found.values()) > _KEPT_HITS:
            self._found = {target: self._found[target] for target in wanted if target in self._found}
        if missing := [target for target in wanted if target not in self._found]:
            self._found.update(zip(missing, self._search(np.array(missing), 2**-_LEAST_VOTE), strict=True))

    def consulted(self, search: Search, hits: Hits) -> Hits:
        """With the targets that the relatives propose, and with bits that they have voted on."""
        voters = hits.take(self._voters(search, hits))
        if not len(voters):
            return hits
        count = len(search.job.targets)
        aligned = hits.alignments.queries * count + hits.alignments.targets
        proposed = np.setdiff1d(self._proposed(voters, count), aligned)
        if len(proposed):
            hits = Hits.concatenate([hits, search.compared(*np.divmod(proposed, count))])
        bits, spans, is_shape = hits.bits.copy(), hits.alignments.extents, _is_shape(search, hits)
        for own in runs(voters.alignments.queries):
            rows = np.flatnonzero(
                is_shape & (hits.alignments.queries == voters.alignments.queries[own.start])
            )
            theirs = voters.take(np.arange(own.start, own.stop))
            bits[rows] = self._voted(theirs, hits.alignments.targets[rows], bits[rows], spans[rows])
        return replace(hits, bits=bits)

    def _voters(self, search: Search, hits: Hits) -> Array:
        """Of each region's sure hits a few, evenly spaced, since the best alone would be much alike."""
        rows = np.flatnonzero(_is_shape(search, hits) & (self._say(hits) > 0))
        rows = rows[np.argsort(hits.regions[rows], kind="stable")]
        chosen = [
            rows[own][np.linspace(0, own.stop - own.start - 1, self._count).round().astype(int)]
            for own in runs(hits.regions[rows])
        ]
        rows = np.unique(np.concatenate([rows[:0], *chosen]))
        is_itself = [
            np.array_equal(*hits.alignments.path(row).T) for row in rows.tolist()
        ]  # it would only repeat the query
        return rows[~np.array(is_itself, bool)]

    def _say(self, hits: Hits) -> Array:
        return np.clip((hits.bits - self._sure - _SOME_SAY) / (_FULL_SAY - _SOME_SAY), 0, 1)

    def _votes(self, voters: Hits) -> list[Found]:
        """Each one's hits in the stretch that it shares with the query, with bits counted from the least vote."""
        votes = []
        for voter, span in zip(voters.alignments.targets.tolist(), voters.alignments.extents, strict=True):
            found = self._found[voter]
            targets, bits, spans = (
                column[share_half(found.spans[:, QUERY], span[TARGET])] for column in found
            )
            votes.append(
                Found(targets, np.clip(bits, self._least, self._sure + _MOST_VOTE) - self._least, spans)
            )
        return votes

    def _proposed(self, voters: Hits, count: int) -> Array:
        """Pairs, each as its query × ``count`` + its target."""
        votes, says, pairs = self._votes(voters), self._say(voters), []
        order = np.argsort(voters.regions, kind="stable")
        for own in (order[each] for each in runs(voters.regions[order])):
            targets, places = np.unique(np.concatenate([votes[k].targets for k in own]), return_inverse=True)
            totals = np.bincount(places, np.concatenate([says[k] * votes[k].bits for k in own]), len(targets))
            is_worth = totals >= (_WORTH_ALIGNING - _LEAST_VOTE) * (says[own].sum() + _OWN_SAY)
            pairs.append(voters.alignments.queries[own[0]] * count + targets[is_worth])
        return np.concatenate(pairs)

    def _voted(self, voters: Hits, targets: Array, bits: Array, spans: Array) -> Array:
        """The mean of the query's own bits and the votes of those that cover a hit; bits past a vote's are kept."""
        bounded = np.minimum(bits, self._sure + _MOST_VOTE)
        totals, says = _OWN_SAY * bounded, np.full(len(bits), float(_OWN_SAY))
        for vote, say, span in zip(
            self._votes(voters), self._say(voters), voters.alignments.extents, strict=True
        ):
            given = np.zeros(len(bits))
            if len(vote.targets):
                places = np.minimum(vote.targets.searchsorted(targets), len(vote.targets) - 1)
                agrees = (vote.targets[places] == targets) & share_half(
                    vote.spans[places, TARGET], spans[:, TARGET]
                )
                given = vote.bits[places] * agrees
            weights = say * share_half(spans[:, QUERY], span[QUERY])
            totals, says = totals + weights * (given + self._least), says + weights
        return totals / says + bits - bounded


def _is_shape(search: Search, hits: Hits) -> Array:
    return search.regions.kinds[hits.regions] <= Kind.DOMAIN
