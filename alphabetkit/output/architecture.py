"""From all the hits of a query to its domains: which hit stands for each stretch."""

from dataclasses import replace

import numpy as np

from alphabetkit.arrays import Array, runs
from alphabetkit.engine.measures import QUERY
from alphabetkit.searching.hits import Hits

_FREE = -1
_LONGEST_LOOP = 20  # a hit that skips more of the query leaves that room to an inserted domain
_LONGEST_SKIP = 100  # and past this it is shown as two stretches, even if no other hit lies between them
_LEAST_OWN = 0.6  # the share of a hit's aligned residues that no better hit may have taken
_SHORTEST_PART = 12  # aligned residues; fewer, apart from the rest of their hit, have strayed


def architecture(hits: Hits) -> tuple[Hits, Array]:
    """Stretches of hits that do not overlap, in order along each query, and the number of the domain of each.

    ``hits`` are grouped by query, best first. Each in turn takes what the better ones have left.
    """
    paths, found = hits.alignments, []
    for own in runs(paths.queries):
        owners = np.full(hits.queries.lengths[paths.queries[own.start]], _FREE)
        for row in range(own.start, own.stop):
            _claim(owners, paths.path(row)[:, QUERY], row)
        numbers, taken = dict[int, int](), np.flatnonzero(owners != _FREE)
        for stretch in _split(taken, owners[taken], _LONGEST_SKIP):
            row = int(owners[stretch[0]])
            ends = paths.path(row)[:, QUERY].searchsorted([stretch[0], stretch[-1] + 1])
            found.append((row, numbers.setdefault(row, len(numbers) + 1), *(paths.spans[row, 0] + ends)))
    rows, domains, firsts, ends = np.array(found, np.int64).reshape(-1, 4).T.copy()
    chosen = hits.take(rows)
    cut = replace(chosen.alignments, spans=np.column_stack([firsts, ends]), pairs=paths.pairs)
    return replace(chosen, alignments=cut), domains


def _claim(owners: Array, aligned: Array, row: int) -> None:
    """Give a hit the free residues among its ``aligned`` ones, with the loops between them, if they are enough."""
    free = aligned[owners[aligned] == _FREE]
    if len(free) >= _LEAST_OWN * len(aligned):
        for part in _split(free, np.cumsum(owners != _FREE)[free], _LONGEST_LOOP):
            if len(part) >= min(_SHORTEST_PART, len(aligned) / 2):
                owners[part[0] : part[-1] + 1] = row


def _split(positions: Array, groups: Array, longest_gap: int) -> list[Array]:
    cuts = (np.diff(groups) != 0) | (np.diff(positions) > longest_gap + 1)
    return np.split(positions, np.flatnonzero(cuts) + 1) if len(positions) else []
