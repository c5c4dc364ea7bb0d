"""From atoms to amino acids: one residue for each position, in file order."""

from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import ATOMS
from alphabetkit.reading.atoms import CA, OXT, Atoms, changes, indexes_of
from alphabetkit.reading.residue_names import NOT_AMINO, codes_of, letters_of

# Like atoms of successive residues are never this close, in Å; those of two conformers nearly always are.
SAME_PLACE = 2.4
RESIDUE = np.dtype(
    [("xyz", np.float32, (len(ATOMS), 3)), ("code", np.int64), ("plddt", np.float32), ("letter", np.uint8)],
    align=True,
)
_ONES = np.ones(3, np.float32)


class Residues(NamedTuple):
    """Residues that have a Cα and may be amino acids.

    Attributes:
        xyz: ``(residues, 6, 3)`` by kind of atom, NaN where missing.
        letter: From ``letter_of``.
        code: The number and insertion code, from ``code_of``.
        name, chain, hetero, piece, segment: As in ``Atoms``.
        bfactor: That of the Cα, as in ``Atoms``.
    """

    xyz: Array
    letter: Array
    code: Array
    name: Array
    chain: Array
    hetero: Array
    piece: Array
    segment: Array
    bfactor: Array

    def take(self, rows: Array | slice) -> Residues:
        return Residues(*(column[rows] for column in self))


def packed(residues: Residues, plddt: Array | None = None) -> Array:
    """What an entry keeps of them, as ``RESIDUE``."""
    kept = np.zeros(len(residues.code), RESIDUE)
    kept["xyz"], kept["code"], kept["letter"] = residues.xyz[:, : len(ATOMS)], residues.code, residues.letter
    kept["plddt"] = np.nan if plddt is None else plddt
    return kept


def distances(first: Array, second: Array) -> Array:
    offset = first - second
    return np.sqrt((offset * offset).dot(_ONES))  # far quicker than a sum along so short an axis


def residues_of(atoms: Atoms) -> Residues:
    if np.count_nonzero(atoms.conformer):
        atoms = _first_conformers(atoms)
    starts = np.empty(len(atoms.kind), bool)
    starts[:1] = True
    starts[1:] = changes(atoms.position) | changes(atoms.residue) | changes(atoms.chain)
    residues = _grouped(atoms, starts)
    if residues.xyz.size - np.count_nonzero(np.isnan(residues.xyz)) < atoms.xyz.size:  # an atom hid another
        residues = _grouped(atoms, starts | _starts_under_one_number(atoms, starts))
    has_ca, amino = ~np.isnan(residues.xyz[:, CA, 0]), residues.letter != NOT_AMINO
    if np.count_nonzero(kept := has_ca & amino) < len(kept):
        if (strays := amino & ~has_ca).any():
            _return_strays(residues, indexes_of(kept), indexes_of(strays))
        residues = residues.take(kept)
    twins = indexes_of(residues.code[1:] == residues.code[:-1])
    if len(twins):  # two residues at one position, with no flag to say so
        close = distances(residues.xyz[twins, CA], residues.xyz[twins + 1, CA]) < SAME_PLACE
        close &= residues.chain[twins] == residues.chain[twins + 1]
        residues = residues.take(np.delete(np.arange(len(residues.code)), twins[close] + 1))
    return residues


def _grouped(atoms: Atoms, starts: Array) -> Residues:
    first = indexes_of(starts)
    xyz = np.full((len(first), OXT + 1, 3), np.nan, np.float32)
    owners = starts.astype(np.intp).cumsum() - 1
    slots = owners * (OXT + 1) + atoms.kind
    # Backwards, so that the first of two atoms with one name is the one that stays.
    xyz.view("V12").put(slots[::-1], atoms.xyz.view("V12")[::-1])
    alphas, bfactor = indexes_of(atoms.kind == CA)[::-1], atoms.bfactor[first]
    bfactor[owners[alphas]] = atoms.bfactor[alphas]
    names = atoms.residue[first]
    return Residues(
        xyz,
        letters_of(names),
        codes_of(atoms.position[first]),
        names,
        atoms.chain[first],
        atoms.hetero[first],
        atoms.piece[first],
        atoms.segment[first],
        bfactor,
    )


def _first_conformers(atoms: Atoms) -> Atoms:
    """Without the later conformers of each atom, nor the later residues at each position."""
    rows = indexes_of(atoms.conformer)
    flagged = atoms.take(rows)
    first_residue: dict[object, tuple[bytes, int]] = {}
    first_atom: dict[object, int] = {}
    kept = np.ones(len(atoms.kind), bool)
    columns = (rows, flagged.chain, flagged.position, flagged.residue, flagged.kind, flagged.conformer)
    for row, chain, position, residue, kind, conformer in zip(*(c.tolist() for c in columns), strict=True):
        name, first = first_residue.setdefault((chain, position), (residue, conformer))
        kept[row] = (residue == name or conformer == first) and (
            first_atom.setdefault((chain, position, residue, kind), conformer) == conformer
        )
    return atoms.take(kept)


def _starts_under_one_number(atoms: Atoms, starts: Array) -> Array:
    """Residues that share a name and a number, as when numbers overflow: their first atom recurs further on."""
    first_kind = atoms.kind[starts][np.cumsum(starts) - 1]
    rows = indexes_of(atoms.kind == first_kind)
    found = np.zeros(len(starts), bool)
    found[rows[1:]] = distances(atoms.xyz[rows[1:]], atoms.xyz[rows[:-1]]) > SAME_PLACE
    return found


def _return_strays(residues: Residues, whole: Array, strays: Array) -> None:
    """Atoms that are listed away from their Cα go back to it, if they are within bonding reach."""
    keys = list(zip(residues.chain.tolist(), residues.code.tolist(), strict=True))
    owners = {keys[row]: row for row in whole.tolist()}
    for stray in strays.tolist():
        if (owner := owners.get(keys[stray])) is not None:
            target, source = residues.xyz[owner], residues.xyz[stray]
            moved = np.isnan(target[:, 0]) & (distances(source, target[CA]) < 3)
            target[moved] = source[moved]
