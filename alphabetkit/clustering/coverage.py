"""How much of two entries a hit shows to be alike.

Its span says too much. Gaps are cheap and any two helices match, so an alignment of one shared domain often runs on
through unrelated ones. Long stretches where neither the contacts nor the amino acids agree are therefore left out.
"""

from dataclasses import dataclass

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.chains import Chains
from alphabetkit.compute.jit import compiled
from alphabetkit.engine.measures import QUERY, TARGET
from alphabetkit.engine.points import Paired, gather, padded
from alphabetkit.geometry.domains import foldings
from alphabetkit.searching.hits import Hits

_RADIUS, _SEPARATION, _TOLERANCE = 12.0, 8, 2.5  # Å, aligned pairs, Å
_REACH = 15  # aligned pairs on either side, over which these shares must be reached:
_LEAST_KEPT, _LEAST_IDENTITY = 0.5, 0.4
_LONGEST_LAPSE = 30  # residues; a shorter stretch may be a loop that differs
_FEWEST_FOLDED = 40


def folded_positions(chains: Chains) -> list[Array]:
    """For each chain. Where hardly anything is folded, or nothing is known, all of it counts."""
    everything = [np.arange(length) for length in chains.lengths]
    if not chains.atoms:
        return everything
    found = zip(foldings(chains, with_domains=False), everything, strict=True)
    return [each.folded if len(each.folded) >= _FEWEST_FOLDED else whole for each, whole in found]


@dataclass(frozen=True)
class Coverage:
    """For a ``Selection``: the lesser share of the two chains or, if that is not ``enough``, of their folded parts."""

    enough: float

    def __call__(self, hits: Hits) -> Array:
        shares = _shares(hits, False)
        if len(short := np.flatnonzero(shares < self.enough)):
            shares[short] = _shares(hits.take(short), True)
        return shares


def _shares(hits: Hits, of_folded: bool) -> Array:
    hits = hits.take(np.arange(len(hits)))  # so that the paths lie end to end
    paths, shares = hits.alignments, np.ones(len(hits))
    if not len(hits):
        return shares
    owners = np.repeat(np.arange(len(hits)), hits.measures["aligned"])
    anchors = _agreeing(hits, owners)
    anchors[paths.spans[:, 0]] = anchors[paths.spans[:, 1] - 1] = True
    owners = owners[anchors]
    for side, database, indexes in (
        (QUERY, hits.queries, paths.queries),
        (TARGET, hits.targets, paths.targets),
    ):
        positions, lengths = (
            paths.pairs[anchors, side],
            hits.measures[("query_length", "target_length")[side]],
        )
        before, totals = positions, lengths
        if of_folded:
            distinct, places = np.unique(indexes, return_inverse=True)
            chains = database.take(distinct).chains
            folded = folded_positions(chains)
            rows = np.concatenate([first + own for first, own in zip(chains.offsets, folded, strict=False)])
            before = rows.searchsorted(chains.offsets[places][owners] + positions)
            totals = np.array([len(own) for own in folded])[places]
        counts = (np.diff(owners) == 0) & (np.diff(positions) <= _LONGEST_LAPSE)
        covered = 1 + np.bincount(owners[1:], counts * np.diff(before), len(hits))
        shares = np.minimum(shares, covered / totals)
    return shares


def _agreeing(hits: Hits, owners: Array) -> Array:
    """For each aligned pair, whether those around it keep their contacts or their amino acids."""
    measures, (spans, pairs) = hits.measures, (hits.alignments.spans, hits.alignments.pairs)
    if not (hits.queries.has_coordinates and hits.targets.has_coordinates):
        return np.ones(len(pairs), bool)
    counts = np.zeros((2, len(pairs)), np.int32)
    _count_contacts(
        measures.paired, np.empty((6, padded(int(measures["aligned"].max()))), np.float32), counts
    )
    ours, theirs = (
        measures.chains[s].sequence[measures.starts(s)[owners] + pairs[:, s]] for s in (QUERY, TARGET)
    )
    firsts = np.maximum(np.arange(len(pairs)) - _REACH, spans[owners, 0])
    ends = np.minimum(np.arange(len(pairs)) + _REACH + 1, spans[owners, 1])
    contacts, kept, identical = (
        sums[ends] - sums[firsts]
        for sums in map(offsets_of, (*counts, (ours == theirs) & (ours != ord("X"))))
    )
    return (kept > _LEAST_KEPT * contacts) | (identical > _LEAST_IDENTITY * (ends - firsts))


@compiled
def _count_contacts(paired: Paired, points: Array, counts: Array) -> None:
    """For each aligned pair: the others that it touches in either chain, and those at the same distance in both."""
    for index in range(len(paired.spans)):
        count, first = gather(paired, index, points, 0.0), paired.spans[index, 0]
        for i in range(count):
            touched = kept = np.int32(0)
            for j in range(i + _SEPARATION, count):  # with no branch, so that it runs on vectors
                other, row = np.uint64(j), np.uint64(first + j)
                ours = theirs = np.float32(0)
                for axis in range(3):
                    ours += (points[axis, i] - points[axis, other]) ** 2
                    theirs += (points[3 + axis, i] - points[3 + axis, other]) ** 2
                touches = min(ours, theirs) < np.float32(_RADIUS**2)
                is_kept = touches & (abs(np.sqrt(ours) - np.sqrt(theirs)) < np.float32(_TOLERANCE))
                counts[0, row] += touches
                counts[1, row] += is_kept
                touched, kept = np.int32(touched + touches), np.int32(kept + is_kept)
            counts[0, first + i] += touched
            counts[1, first + i] += kept
