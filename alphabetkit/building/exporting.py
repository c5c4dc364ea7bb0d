"""Entries as the text of a file."""

import math
from collections.abc import Mapping
from pathlib import Path

import gemmi
import numpy as np

from alphabetkit.chains import Chain
from alphabetkit.errors import InputError


def path_in(folder: Path, name: str, format: str) -> Path:
    """A name such as ``job1/model`` keeps its folders, and none leads out of ``folder``."""
    *above, last = (f"_{part}" if part[:1] in ("", ".") else part for part in name.split("/"))
    return folder.joinpath(*above, f"{last}.{format}")


def backbone_structure(chains: Mapping[str, Chain]) -> gemmi.Structure:
    """The backbone and Cβ of these chains, by their ids, with the authors' numbers and pLDDT as the B-factors."""
    structure = gemmi.Structure()
    structure.name, model = "backbone", structure.add_model(gemmi.Model(1))
    for chain_id, chain in chains.items():
        structure.info["_struct.title"] = " ".join(chain.description.split()) if len(chains) == 1 else ""
        written = model.add_chain(gemmi.Chain(chain_id))
        places = np.stack(list(chain.atoms.values()), axis=1).astype(float).round(3)
        columns = [
            each.tolist() for each in (chain.numbers, chain.insertions, np.nan_to_num(chain.plddt), places)
        ]
        for letter, number, insertion, plddt, atoms in zip(chain.sequence, *columns, strict=True):
            residue = written.add_residue(gemmi.Residue())
            residue.name, residue.het_flag = (
                gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) or "UNK",
                "A",
            )
            residue.seqid = gemmi.SeqId(number, chr(insertion or ord(" ")))
            for name, xyz in zip(chain.atoms, atoms, strict=True):
                if not math.isnan(xyz[0]):
                    atom = residue.add_atom(gemmi.Atom())
                    atom.name, atom.element = name.upper(), gemmi.Element(name[0])
                    atom.pos, atom.b_iso = gemmi.Position(*xyz), plddt
    return structure


def structure_text(structure: gemmi.Structure, format: str, subject: object) -> bytes:
    structure.setup_entities()
    if format == "cif":
        return structure.make_mmcif_document().as_string().encode()
    xyz = gemmi.FlatStructure(structure).pos
    fits = -999.999 <= xyz.min() <= xyz.max() <= 9999.999 and all(
        len(chain.name) <= 2 and len(residue.name) <= 3 and (residue.seqid.num or 0) > -1000
        for chain in structure[0]
        for residue in chain
    )
    if not fits:
        raise InputError(
            f"{subject}: the coordinates, names or numbers do not fit the PDB format; write a .cif file"
        )
    return structure.make_pdb_string().encode()


def entry_text(chain: Chain, format: str) -> bytes:
    if format == "fasta":
        header = " ".join([chain.name, *chain.description.split()])
        return f">{header}\n{chain.sequence}\n".encode()
    return structure_text(backbone_structure({"A": chain}), format, chain.name)
