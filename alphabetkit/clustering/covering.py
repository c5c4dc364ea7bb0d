"""Representatives that cover their members, by greedy set cover on one pool of entries at a time.

Each pool's representatives take their relatives out of all that is left, so a large family is compared within itself
only as far as it fills one pool. Every member has a link to its own representative.
"""

import heapq
import logging

import numpy as np

from alphabetkit.arrays import Array, offsets_of, runs
from alphabetkit.clustering.comparing import Depth
from alphabetkit.clustering.links import Linker, Links, chunks

_log = logging.getLogger(__name__)
POOL = 8192
_NEIGHBOURS, _TRIED = Depth(16, 16), Depth(16, 3)  # within a pool, and among representatives
_ASSIGNED = 65_536  # entries at a time


def cover(linker: Linker, waiting: Array, existing: Array) -> Array:
    """For every entry, the index of its representative. The ``existing`` ones stay, and have the first choice."""
    owners = np.full(len(linker.ranks), -1)
    owners[existing] = existing
    waiting = _assign(linker, existing, waiting[np.argsort(linker.ranks[waiting])], owners)
    while len(waiting):
        if len(waiting) > POOL:
            _log.info("%d entries have no representative yet", len(waiting))
        new = _representatives(linker, waiting[:POOL], owners)
        waiting = _assign(linker, new, waiting[owners[waiting] < 0], owners)
    return owners


def _representatives(linker: Linker, pool: Array, owners: Array) -> Array:
    """Choose them, and give them their members. Some of the pool may be left without."""
    links = linker.among(pool, _NEIGHBOURS)
    chosen, degrees = _set_cover(linker.ordered(pool), links)
    # A family with more members than an entry has candidates gets several, which must be compared in turn.
    crowded = chosen[degrees >= _NEIGHBOURS.aligned // 2]
    kept = chosen
    while len(crowded) > 1:
        left, degrees = _set_cover(linker.ordered(crowded), linker.among(crowded, _NEIGHBOURS))
        kept, crowded = np.setdiff1d(kept, np.setdiff1d(crowded, left)), left[degrees > 0]
    owners[kept] = kept
    pairs, bits = np.concatenate([links.pairs, links.pairs[:, ::-1]]), np.tile(links.bits, 2)
    useful = np.isin(pairs[:, 0], kept) & (owners[pairs[:, 1]] < 0)
    _join_best(Links(pairs[useful], bits[useful]), linker.ranks, owners)
    return kept


def _set_cover(entries: Array, links: Links) -> tuple[Array, Array]:
    """Again and again, the entry that has links to most of those not yet covered; and how many links each has.

    Of two that tie, the one with the stronger links wins, and then the earlier.
    """
    sorter = np.argsort(entries)
    pairs = sorter[np.searchsorted(entries, links.pairs, sorter=sorter)]
    ours, theirs = np.concatenate([pairs, pairs[:, ::-1]]).T
    order, degrees = np.lexsort((theirs, ours)), np.bincount(ours, minlength=len(entries))
    strengths = np.bincount(ours[order], np.tile(links.bits, 2)[order], len(entries))
    neighbours = np.split(theirs[order], offsets_of(degrees)[1:-1])
    heap = sorted(zip((-degrees).tolist(), (-strengths).tolist(), range(len(entries)), strict=True))
    is_free, chosen = np.ones(len(entries), bool), []
    while heap:
        promised, strength, entry = heapq.heappop(heap)
        if not is_free[entry]:
            continue
        if (gain := int(is_free[neighbours[entry]].sum())) < -promised:
            heapq.heappush(heap, (-gain, strength, entry))
        else:
            is_free[neighbours[entry]] = is_free[entry] = False
            chosen.append(entry)
    return entries[chosen], degrees[chosen]


def _assign(linker: Linker, representatives: Array, waiting: Array, owners: Array) -> Array:
    """Returns those that joined none."""
    pools = chunks(linker.ordered(representatives), POOL)
    for some in chunks(waiting, _ASSIGNED):
        _join_best(Links.joined(linker.between(pool, some, _TRIED) for pool in pools), linker.ranks, owners)
    return waiting[owners[waiting] < 0]


def _join_best(links: Links, ranks: Array, owners: Array) -> None:
    """Each entry that is second in some pairs joins the first of its strongest."""
    representatives, members = links.pairs.T
    order = np.lexsort((ranks[representatives], -links.bits, members))
    best = order[[run.start for run in runs(members[order])]]
    owners[members[best]] = representatives[best]
