"""Reading many small PDB files as one, since for each alone most of the time would go to calling NumPy.

That is done for plain files, as predictors, design programs and sets of domains write them: one run of ATOM lines, all
in their columns, which is one chain of known amino acids in order. Any doubt leaves a file to the full reader.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.reading.atoms import CA, OXT, BadFile, changes
from alphabetkit.reading.headers import Molecule
from alphabetkit.reading.pdb import backbone_in_columns, header_before_atoms
from alphabetkit.reading.pdb_lines import refuse_cut_off
from alphabetkit.reading.plddt import claim_of_pdb, plddt_of
from alphabetkit.reading.polymers import LONGEST_CA_STEP
from alphabetkit.reading.residue_names import UNLISTED
from alphabetkit.reading.residues import SAME_PLACE, Residues, distances, packed, residues_of

_LARGEST = 2**19  # bytes; a larger file gains nothing
_NOT_PLAIN_TEXT = b"\r\xa0\x1b\xef\xfe\xff"  # other line ends and spaces, colours and byte-order marks
_OTHER_ATOMS = b"ATOM  ", b"HETATM", b"\nHETA"


class PlainChain(NamedTuple):
    chain_id: str
    molecule: Molecule
    residues: Array


class _Run(NamedTuple):
    """A file's place among the others, the text before its atoms, and their lines as ``(atoms, columns)`` bytes."""

    place: int
    head: bytes
    lines: Array


def plain_chains(files: Sequence[bytes]) -> Iterator[tuple[int, PlainChain]]:
    """The place and the chain of each of these PDB files that is plain, just as the full reader would give it."""
    runs = [run for place, data in enumerate(files) if (run := _run_of_atoms(place, data))]
    if not runs or not (atoms := backbone_in_columns([run.lines for run in runs])):
        return
    # Each file is a piece. As a chain of its own, it shares no residue with another.
    residues = residues_of(atoms._replace(chain=atoms.piece))
    rows, starts = (each.piece.searchsorted(np.arange(len(runs) + 1)).tolist() for each in (atoms, residues))
    plain, graded = _plain_pieces(residues), _graded_pieces(residues)
    whole = packed(residues)
    for k, run in enumerate(runs):
        if k not in plain:
            continue
        own = slice(starts[k], starts[k + 1])
        if k in graded:
            its_atoms = atoms.take(slice(rows[k], rows[k + 1]))
            [plddt] = plddt_of([residues.take(own)], its_atoms, claim_of_pdb(run.head))
            whole["plddt"][own] = np.nan if plddt is None else plddt
        chain_id, header = (
            atoms.chain[rows[k]].decode(errors="replace").strip(),
            header_before_atoms(run.head),
        )
        yield run.place, PlainChain(chain_id, header.chains.get(chain_id, header.others), whole[own])


def _run_of_atoms(place: int, data: bytes) -> _Run | None:
    """None unless all the file's atoms are in lines of one length, one after another, and of one chain."""
    if len(data) > _LARGEST or any(byte in data for byte in _NOT_PLAIN_TEXT):
        return None
    start = 0 if data.startswith(b"ATOM") else data.find(b"\nATOM") + 1
    width = data.find(b"\n", start) + 1 - start
    stop = data.rfind(b"\nATOM") + 1 + width
    if not 55 <= width <= 81 or (stop - start) % width or stop > len(data):
        return None
    count, others = (stop - start) // width, b"\n" + data[:start] + data[stop:]
    columns = {1: b"T", 21: data[start + 21 : start + 22], width - 1: b"\n"}
    if any(data[start + k : stop : width] != byte * count for k, byte in columns.items()):
        return None
    if data[start + 34 : start + 51 : 8] == b"..." and not any(each in others for each in _OTHER_ATOMS):
        with suppress(BadFile):
            refuse_cut_off(data)
            return _Run(
                place, data[:start], np.ndarray((count, width - 1), np.uint8, data, start, (width, 1))
            )
    return None


def _plain_pieces(residues: Residues) -> set[int]:
    """Those that ``protein_chains`` would leave as they are, and that are sure to count as a chain."""
    piece, steps = residues.piece, distances(residues.xyz[1:, CA], residues.xyz[:-1, CA])
    inside = ~changes(piece)
    doubtful = (steps < SAME_PLACE) | (residues.code[1:] < residues.code[:-1]) | changes(residues.segment)
    doubtful |= ~np.isnan(residues.xyz[:-1, OXT, 0])
    bonded = _distinct(piece[1:][inside & (steps < LONGEST_CA_STEP)])
    return bonded - _distinct(piece[1:][inside & doubtful]) - _distinct(piece[residues.letter == UNLISTED])


def _graded_pieces(residues: Residues) -> set[int]:
    """Those whose B-factors vary, and so may be pLDDT."""
    return _distinct(residues.piece[1:][changes(residues.bfactor) & ~changes(residues.piece)])


def _distinct(pieces: Array) -> set[int]:
    return set(np.flatnonzero(np.bincount(pieces)).tolist())
