"""From the hits of a query's regions to the hits of the query: which of them stand for a pair."""

from dataclasses import replace

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.engine.measures import QUERY, TARGET
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.regions import Kind, Regions

_SURE_BITS = 18
_CLOSE_IDENTITY = 0.5  # above it, amino acids alone align two proteins well


def merged(hits: Hits, regions: Regions, most: int) -> Hits:
    """Each pair's best hits, of which no two overlap in both query and target. A pair where nothing aligns has none."""
    rows = hits.order(by_pair=True)
    hits = hits.take(rows[hits.alignments.scores[rows] > 0])
    if len(regions) > len(hits.queries):
        hits = _without_lesser_views(hits, regions.kinds[hits.regions])
    pairs, waiting, kept = _pair_numbers(hits), np.ones(len(hits), bool), np.zeros(len(hits), bool)
    for _ in range(most):
        rows = np.flatnonzero(waiting)
        best = rows[np.searchsorted(pairs[rows], pairs[rows])]
        kept[best], waiting[rows] = True, ~_overlap(hits, rows, best)
        if not waiting.any():
            break
    return hits if kept.all() else hits.take(np.flatnonzero(kept))


def _without_lesser_views(hits: Hits, kinds: Array) -> Hits:
    """Where two hits are views of one likeness, the better alignment stands, even if the other has more bits."""
    is_sure, bits, kept = hits.bits >= _SURE_BITS, hits.bits.copy(), np.ones(len(hits), bool)
    parts, wholes = _overlapping(hits, kinds == Kind.DOMAIN, (kinds == Kind.WHOLE) & is_sure)
    np.maximum.at(bits, wholes, bits[parts])
    kept[parts] = False
    _, sequences = _overlapping(hits, (kinds != Kind.SEQUENCE) & is_sure, kinds == Kind.SEQUENCE)
    if len(sequences):
        measures = hits.take(sequences).measures
        kept[sequences] = measures["identities"] >= _CLOSE_IDENTITY * measures["aligned"]
    hits = replace(hits, bits=bits)
    rows = hits.order(by_pair=True)
    return hits.take(rows[kept[rows]])


def _overlapping(hits: Hits, some: Array, others: Array) -> tuple[Array, Array]:
    """The rows of ``some`` that overlap one of the ``others``, of which a pair has one at most; and those."""
    pairs, other_of_pair = _pair_numbers(hits), np.full(len(hits), -1)
    other_of_pair[pairs[others]] = np.flatnonzero(others)
    rows = np.flatnonzero(some & (other_of_pair[pairs] >= 0))
    rows = rows[_overlap(hits, rows, other_of_pair[pairs[rows]])]
    return rows, other_of_pair[pairs[rows]]


def _pair_numbers(hits: Hits) -> Array:
    queries, targets = hits.alignments.queries, hits.alignments.targets
    return np.cumsum((np.diff(queries, prepend=-1) != 0) | (np.diff(targets, prepend=-1) != 0)) - 1


def _overlap(hits: Hits, rows: Array, others: Array) -> Array:
    firsts, lasts = hits.alignments.bounds
    shared = (firsts[rows] <= lasts[others]) & (firsts[others] <= lasts[rows])
    return shared[:, QUERY] & shared[:, TARGET]
