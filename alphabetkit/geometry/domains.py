"""Which residues of a chain are folded, and how they fall into domains, from the contacts of their Cα."""

from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, runs
from alphabetkit.chains import Chains
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.geometry.neighbours import find_neighbours

RADIUS, SEPARATION = 9.0, 6  # Å and residues: no helix or extended stretch has such a contact within itself
_REACH = 7  # residues on either side over which contacts and pLDDT are averaged
_FEWEST_CONTACTS, LEAST_PLDDT = 0.6, 50
_SHORTEST_LOOSE, _SHORTEST_FOLDED = 20, 16
_SMALLEST_DOMAIN, _SHORTEST_PIECE = 40, 25
_LOOSEST_DOMAIN = 0.5  # see _best_cut
_BLOCKS, _SMALLEST_BLOCK = 128, 5


class Folding(NamedTuple):
    """Positions in one chain, rising: of all that is folded, and of each domain. A domain may have several pieces."""

    folded: Array
    domains: list[Array]


def foldings(chains: Chains, with_domains: bool = True) -> list[Folding]:
    """Not folded are long stretches with hardly any contacts, such as disorder and lone helices, or of low pLDDT."""
    near = find_neighbours(chains.ca, chains.offsets, RADIUS, SEPARATION)
    loose = _averaged(near.counts, chains) < _FEWEST_CONTACTS
    if "plddt" in chains.annotations:
        loose |= _averaged(np.nan_to_num(chains.plddt, nan=100), chains) < LEAST_PLDDT
    contacts, found = np.stack([near.owners, near.rows]), []
    for rows in map(chains.span, range(len(chains))):
        folded = ~_without_short_runs(loose[rows])
        positions, own = (
            np.flatnonzero(folded),
            contacts[:, near.offsets[rows.start] : near.offsets[rows.stop]],
        )
        found.append(
            Folding(positions, _domains(positions, _among(own - rows.start, folded)) if with_domains else [])
        )
    return found


def _averaged(values: Array, chains: Chains) -> Array:
    rows, sums = np.arange(chains.residues), np.append(0, np.cumsum(values, dtype=np.float64))
    firsts = np.maximum(rows - _REACH, np.repeat(chains.offsets[:-1], chains.lengths))
    ends = np.minimum(rows + _REACH + 1, np.repeat(chains.offsets[1:], chains.lengths))
    return (sums[ends] - sums[firsts]) / (ends - firsts)


def _without_short_runs(loose: Array) -> Array:
    """A short loop belongs to its domain, and two loose stretches that cross do not make one."""
    for kind, shortest in ((True, _SHORTEST_LOOSE), (False, _SHORTEST_FOLDED)):
        for run in runs(loose) if loose.any() else ():
            if loose[run.start] == kind and run.stop - run.start < min(shortest, len(loose)):
                loose[run] = not kind
    return loose


def _among(contacts: Array, chosen: Array) -> Array:
    """The ``(2, n)`` contacts between chosen residues, numbered among those."""
    return contacts if chosen.all() else (np.cumsum(chosen) - 1)[contacts[:, chosen[contacts].all(axis=0)]]


def _domains(positions: Array, contacts: Array) -> list[Array]:
    found, waiting = [], [(positions, contacts)] if len(positions) else []
    while waiting:
        positions, contacts = waiting.pop()
        inside = _best_cut(len(positions), contacts)
        if inside is None:
            found.append(_without_stray_ends(positions))
        else:
            waiting += [(positions[side], _among(contacts, side)) for side in (inside, ~inside)]
    return sorted(found, key=lambda domain: domain[0])


def _without_stray_ends(positions: Array) -> Array:
    """A few residues from far along the chain would stretch the domain's hits over all that lies between."""
    pieces = np.split(positions, np.flatnonzero(np.diff(positions) > _SMALLEST_DOMAIN) + 1)
    solid = [k for k, piece in enumerate(pieces) if len(piece) >= _SHORTEST_PIECE]
    return np.concatenate(pieces[solid[0] : solid[-1] + 1]) if solid else positions


def _best_cut(length: int, contacts: Array) -> Array | None:
    """The stretch that touches the rest least for their sizes, as a mask; None if every one touches it too much.

    The stretch may lie in the middle, as an inserted domain does. Its contacts with the rest are divided by
    (n₁ n₂)^0.43, about the area that two bodies of those sizes could share (Alexandrov and Shindyalov's measure).
    """
    if length < 2 * _SMALLEST_DOMAIN:
        return None
    size = max(_SMALLEST_BLOCK, -(-length // _BLOCKS))
    count = (length - 1) // size + 2
    memory = np.zeros(length, np.int64), np.zeros(count, np.int64), np.zeros((count, count), np.int64)
    first, end, touching = _loosest_stretch(np.ascontiguousarray(contacts, np.int32), size, *memory)
    return (
        None
        if touching > _LOOSEST_DOMAIN
        else np.repeat([False, True, False], [first, end - first, length - end])
    )


@compiled
def _loosest_stretch(
    contacts: Array, size: int, blocks: Array, edges: Array, before: Array
) -> tuple[int, int, float]:
    """Its start and end, and its measure. The last three arguments are zeros to work in."""
    length, count, best = len(blocks), len(edges), (0, 0, np.inf)
    _find_edges(contacts, size, blocks, edges)
    for block in range(1, count):
        for residue in range(edges[block - 1], edges[block]):
            blocks[residue] = block
    for k in range(contacts.shape[1]):
        before[blocks[contacts[0, k]], blocks[contacts[1, k]]] += 1
    for i in range(1, count):  # it becomes the contacts from before one edge to before another
        for j in range(1, count):
            before[i, j] += before[i - 1, j] + before[i, j - 1] - before[i - 1, j - 1]
    for i in range(count):
        for j in range(i + 1, count):
            inside = edges[j] - edges[i]
            if min(inside, length - inside) >= _SMALLEST_DOMAIN:
                across = before[-1, j] - before[-1, i] - (before[i, i] + before[j, j] - 2 * before[i, j])
                touching = (across + 1) / (inside * (length - inside)) ** 0.43
                if touching < best[2]:
                    best = edges[i], edges[j], touching
    return best


@inlined
def _find_edges(contacts: Array, size: int, spanning: Array, edges: Array) -> None:
    """Where a cut may go: both ends, and in each block of residues the place that the fewest contacts span."""
    for k in range(contacts.shape[1]):
        spanning[contacts[0, k]] += 1 if contacts[1, k] > contacts[0, k] else -1
    for residue in range((len(edges) - 2) * size):
        spanning[residue] += spanning[residue - 1] if residue else 0
        block = residue // size + 1
        if residue % size == 0 or spanning[residue] < spanning[edges[block] - 1]:
            edges[block] = residue + 1
    edges[-1] = len(spanning)
