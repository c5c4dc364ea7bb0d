"""From residues to protein chains: what is polymer and what is ligand, and where one chain ends.

These are heuristics. They trust distances before numbering, TER and HETATM, which programs use in many ways.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.reading.atoms import CA, OXT, C, N, changes, indexes_of
from alphabetkit.reading.residue_names import UNLISTED, code_of, is_standard
from alphabetkit.reading.residues import Residues, distances

_PEPTIDE_BOND = 2.5  # the longest C to N, in Å
LONGEST_CA_STEP = 4.3  # the longest Cα to Cα, for residues that lack C or N
_MOST_PAIRS = 10**6  # of loose residues and ends to try them on; more are scattered points, not a chain


def protein_chains(residues: Residues) -> Iterator[tuple[str, Residues]]:
    """Each protein chain with its author's id, which may be blank or repeated. A lone residue is no chain."""
    if not len(residues.code):
        return
    edges = [0, *(row + 1 for row in indexes_of(changes(residues.chain)).tolist()), len(residues.code)]
    stretches: dict[str, list[slice]] = {}
    for start, stop in pairwise(edges):
        chain_id = residues.chain[start].decode(errors="replace").strip()
        stretches.setdefault(chain_id, []).append(slice(start, stop))
    for chain_id, rows in stretches.items():
        chain = _without_ligands(
            residues if len(edges) == 2 else residues.take(rows[0] if len(rows) == 1 else np.r_[*rows])
        )
        for molecule in _molecules(chain, chain_id):
            if len(molecule.code) > 1:
                yield chain_id, molecule


def _bonds(residues: Residues) -> Array:
    """Whether each residue but the last is bonded to the next."""
    return _are_bonded(residues.xyz[:-1], residues.xyz[1:])


def _are_bonded(first: Array, second: Array) -> Array:
    peptide = distances(first[:, C], second[:, N])
    steps = distances(first[:, CA], second[:, CA])
    return np.where(np.isnan(peptide), steps < LONGEST_CA_STEP, peptide < _PEPTIDE_BOND)


def _without_ligands(chain: Residues) -> Residues:
    unlisted = chain.letter == UNLISTED
    is_one_piece = chain.piece[0] == chain.piece[-1] and not np.count_nonzero(
        chain.xyz[:-1, OXT, 0] > -np.inf
    )
    if is_one_piece and not np.count_nonzero(chain.hetero | unlisted):
        return chain
    chain = _in_bonded_order(chain)
    bonds = _bonds(chain)
    bonded = np.append(bonds, False) | np.append(False, bonds)
    if not bonded.any():
        return chain.take(~chain.hetero & ~unlisted)
    # After a TER that no bond crosses, the polymer goes on only in ATOM records, and never ends in a lone residue.
    last = indexes_of(bonded)[-1]
    inside = np.arange(len(bonded)) <= last
    piece = np.append(0, np.cumsum(changes(chain.piece) & ~bonds))
    polymer = np.isin(piece, np.append(piece[bonded][0], piece[~chain.hetero & inside]))
    polymer &= inside | np.isnan(chain.xyz[last, OXT, 0])  # a terminal oxygen says the same as a TER
    # A lone HETATM between breaks may be selenomethionine, say, but a standard one is a free amino acid.
    kept = polymer & (bonded | ~chain.hetero)
    for row in indexes_of(polymer & ~kept & ~unlisted).tolist():
        kept[row] = not is_standard(chain.name[row])
    # An unknown name needs the backbone that its neighbours have.
    complete = ~np.isnan(chain.xyz[:, [N, C], 0]).any(axis=1)
    if complete.mean() > 0.5:
        kept &= ~unlisted | (complete & inside) | (~chain.hetero & bonded)
    return chain._replace(letter=np.where(unlisted, ord("X"), chain.letter)).take(kept)


def _in_bonded_order(chain: Residues) -> Residues:
    """HETATM and modified residues that are listed away from the polymer go next to those they are bonded to."""
    bonds, hetero = _bonds(chain), chain.hetero
    starts = indexes_of(np.append(True, ~bonds))
    stops = np.append(starts[1:], len(hetero))
    loose = np.logical_and.reduceat(hetero, starts)
    lone = indexes_of(stops - starts == 1)
    loose[lone] |= ~np.fromiter(map(is_standard, chain.name[starts[lone]].tolist()), bool, len(lone))
    if not 0 < np.count_nonzero(loose) * np.count_nonzero(~loose) < _MOST_PAIRS:
        return chain
    heads, tails = starts[~loose], stops[~loose] - 1
    places, piece = np.arange(len(hetero), dtype=float), chain.piece.copy()
    for start, stop in zip(starts[loose].tolist(), stops[loose].tolist(), strict=True):
        if len(before := tails[_are_bonded(chain.xyz[tails], chain.xyz[start : start + 1])]):
            places[start:stop], piece[start:stop] = before[0] + 0.25, piece[before[0]]
        elif len(after := heads[_are_bonded(chain.xyz[stop - 1 : stop], chain.xyz[heads])]):
            places[start:stop], piece[start:stop] = after[0] - 0.25, piece[after[0]]
    return chain._replace(piece=piece).take(places.argsort(kind="stable"))


def _molecules(chain: Residues, chain_id: str) -> Iterator[Residues]:
    """Split where there is no bond and the numbering starts again, the segment id changes or, with no chain id, a
    terminal oxygen ends a chain."""
    falls, ends = chain.code[1:] < chain.code[:-1], changes(chain.segment)
    if (
        np.count_nonzero(ends) and (ends & _bonds(chain)).any()
    ):  # then those columns hold something else, such as charges
        ends[:] = False
    if not chain_id:
        ends |= ~np.isnan(chain.xyz[:-1, OXT, 0])
    start = 0
    if np.count_nonzero(falls | ends):
        falls &= chain.code[:-1] != code_of(b"9999 ")  # or they only wrap
        cuts = (indexes_of((falls | ends) & ~_bonds(chain)) + 1).tolist()
        seen: set[int] = set()
        for cut, stop in pairwise([0, *cuts, len(chain.code)]):
            codes = set(chain.code[cut:stop].tolist())
            # Numbers also fall inside one chain, around a fused domain, but then they are not used twice.
            reused = 2 * len(codes & seen) > min(len(codes), len(seen))
            unnamed_end = not chain_id and chain.piece[cut] != chain.piece[cut - 1]
            if cut and (ends[cut - 1] or reused or unnamed_end):
                yield chain.take(slice(start, cut))
                start, seen = cut, set()
            seen |= codes
    yield chain.take(slice(start, None)) if start else chain
