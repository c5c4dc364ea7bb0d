"""An entry as the text of a file."""

import math
from pathlib import Path

import gemmi
import numpy as np

from alphabetkit.chains import Chain
from alphabetkit.errors import InputError

FORMATS = ("pdb", "cif")
_PDB_COORDINATES, _PDB_NUMBERS = (-999.999, 9999.999), (-999, 9999)  # what its columns hold


def fasta_record(chain: Chain) -> bytes:
    header = " ".join([chain.name, *chain.description.split()])
    return f">{header}\n{chain.sequence}\n".encode()


def path_in(folder: Path, name: str, format: str) -> Path:
    """A name such as ``job1/model`` keeps its folders, and none leads out of ``folder``."""
    *above, last = (f"_{part}" if part[:1] in ("", ".") else part for part in name.split("/"))
    return folder.joinpath(*above, f"{last}.{format}")


def structure_text(chain: Chain, format: str) -> bytes:
    """Its backbone and Cβ as chain A, with the authors' numbers, and pLDDT as the B-factors."""
    structure = gemmi.Structure()
    structure.name, structure.info["_struct.title"] = "entry", " ".join(chain.description.split())
    written = structure.add_model(gemmi.Model(1)).add_chain(gemmi.Chain("A"))
    places = np.stack(list(chain.atoms.values()), axis=1).astype(float).round(3)
    rows = zip(
        chain.sequence, chain.numbers.tolist(), chain.insertions.tolist(), places.tolist(), strict=True
    )
    for (letter, number, insertion, atoms), plddt in zip(
        rows, np.nan_to_num(chain.plddt).tolist(), strict=True
    ):
        residue = written.add_residue(gemmi.Residue())
        residue.name, residue.het_flag = gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) or "UNK", "A"
        residue.seqid = gemmi.SeqId(number, chr(insertion or ord(" ")))
        for name, xyz in zip(chain.atoms, atoms, strict=True):
            if not math.isnan(xyz[0]):
                atom = residue.add_atom(gemmi.Atom())
                atom.name, atom.element = name.upper(), gemmi.Element(name[0])
                atom.pos, atom.b_iso = gemmi.Position(*xyz), plddt
    structure.setup_entities()
    if format == "cif":
        return structure.make_mmcif_document().as_string().encode()
    for values, (low, high) in ((places, _PDB_COORDINATES), (chain.numbers, _PDB_NUMBERS)):
        if not low <= np.nanmin(values) <= np.nanmax(values) <= high:
            raise InputError(
                f"'{chain.name}' has coordinates or numbers that do not fit the PDB format; write cif"
            )
    return structure.make_pdb_string().encode()
