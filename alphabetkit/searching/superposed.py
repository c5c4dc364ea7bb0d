"""Writing a chain that has been moved onto another."""

import os
from pathlib import Path

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.atomic import replacing
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError

_PDB_RANGE = (-999.999, 9999.999)  # what its columns hold


def check_structure_name(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".pdb", ".cif"):
        raise InputError(f"{path}: expected a name that ends in .pdb or .cif for the superposed structure")


def write_superposed(chain: Chains, motion: Array, path: str | os.PathLike[str]) -> None:
    """Write one chain's backbone and Cβ as chain A, with the authors' residue numbers, after a ``(3, 4)`` motion."""
    import gemmi

    moved = {name.upper(): xyz @ motion[:, :3].T + motion[:, 3] for name, xyz in chain.atoms.items()}
    as_pdb, everything = Path(path).suffix.lower() == ".pdb", np.concatenate(list(moved.values()))
    if as_pdb and not _PDB_RANGE[0] <= np.nanmin(everything) <= np.nanmax(everything) <= _PDB_RANGE[1]:
        raise InputError(f"{path}: the coordinates do not fit the PDB format; write a .cif file")
    written = gemmi.Chain("A")
    for row, letter in enumerate(chain[0].sequence):
        residue = gemmi.Residue()
        residue.name = gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) or "UNK"
        residue.seqid = gemmi.SeqId(int(chain.numbers[row]), chr(chain.insertions[row] or ord(" ")))
        for name, xyz in moved.items():
            if np.isfinite(xyz[row]).all():
                atom = gemmi.Atom()
                atom.name, atom.element, atom.pos = (
                    name,
                    gemmi.Element(name[0]),
                    gemmi.Position(*xyz[row].round(3)),
                )
                residue.add_atom(atom)
        written.add_residue(residue)
    structure = gemmi.Structure()
    structure.name = "superposed"
    structure.add_model(gemmi.Model(1)).add_chain(written)
    structure.setup_entities()
    with replacing(path) as stream:
        stream.write(
            (structure.make_pdb_string() if as_pdb else structure.make_mmcif_document().as_string()).encode()
        )
