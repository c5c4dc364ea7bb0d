"""Entries as the text of a PDB, mmCIF or FASTA file."""

from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import compress
from typing import NamedTuple

import gemmi
import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import ATOMS, PLDDT_STEP, Chain, thousandths
from alphabetkit.errors import InputError

_ATOM_LINE = b"%-21b%-35b%-24b\n" % (b"ATOM", b"A", b"1.00")
_FIELDS = {
    **{"serial": ("S5", 6), "name": ("S3", 13), "residue": ("S3", 17), "number": ("S4", 22)},
    **{"insertion": ("u1", 26), "xyz": (("S4", (3, 2)), 30), "bfactor": ("S6", 60)},
    **{"element": ("S1", 77), "end": ("S1", 80)},
}
_LINE = np.dtype(_FIELDS)  # type: ignore[call-overload]
_NAMES = np.array([name.upper().ljust(3) for name in ATOMS], "S3")


def entry_text(chain: Chain, format: str) -> bytes:
    if format == "fasta":
        header = " ".join([chain.name, *chain.description.split()])
        return f">{header}\n{chain.sequence}\n".encode()
    if format == "pdb" and (text := _usual_pdb(chain)):
        return text
    return structure_text(backbone_structure({"A": chain}), format, chain.name)


def backbone_structure(chains: Mapping[str, Chain]) -> gemmi.Structure:
    """The backbone and Cβ of these chains, by their ids, with the authors' numbers and pLDDT as the B-factors."""
    structure = gemmi.Structure()
    structure.name, model = "backbone", structure.add_model(gemmi.Model(1))
    for chain_id, chain in chains.items():
        structure.info["_struct.title"] = " ".join(chain.description.split()) if len(chains) == 1 else ""
        present, _, xyz = _atoms(chain)
        written = model.add_chain(gemmi.Chain(chain_id))
        written.append_residues(list(map(_blank_residue, chain.sequence, map(bytes, present), strict=True)))
        places = map(gemmi.Position, *xyz.astype(float).round(3).T.tolist(), strict=True)
        columns = [each.tolist() for each in (chain.numbers, chain.insertions, np.nan_to_num(chain.plddt))]
        for residue, number, insertion, plddt in zip(written, *columns, strict=True):
            residue.seqid = gemmi.SeqId(number, chr(insertion or ord(" ")))
            for k in range(len(residue)):  # quicker than its iterator
                atom = residue[k]
                atom.pos, atom.b_iso = next(places), plddt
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


def _atoms(chain: Chain) -> tuple[Array, Array, Array]:
    """``(residues, ATOMS)`` for whether each is there; and of each that is, its residue and its coordinates."""
    xyz = np.stack([chain.atoms[name] for name in ATOMS], axis=1)
    present = ~np.isnan(xyz[:, :, 0])
    return present, present.nonzero()[0], xyz.reshape(-1, 3).compress(present.ravel(), axis=0)


@cache
def _blank_residue(letter: str, present: bytes) -> gemmi.Residue:
    residue = gemmi.Residue()
    residue.name, residue.het_flag = _residue_name(letter), "A"
    for name in compress(ATOMS, present):
        atom = residue.add_atom(gemmi.Atom())
        atom.name, atom.element = name.upper(), gemmi.Element(name[0])
    return residue


def _residue_name(letter: str) -> str:
    return gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) or "UNK"


def _usual_pdb(chain: Chain) -> bytes | None:
    """The text that gemmi would write, in a tenth of its time. None unless every number fits its columns."""
    present, owners, xyz = _atoms(chain)
    fits = len(xyz) < 99_999 and -999 <= chain.numbers.min() <= chain.numbers.max() <= 9999
    if not (fits and len(chain) > 1 and -999 < xyz.min() <= xyz.max() < 9999):
        return None
    atoms, texts, exact = bytearray(_ATOM_LINE * len(xyz)), _texts(), thousandths(xyz)
    lines = np.frombuffer(atoms, _LINE)
    whole, decimals = np.divmod(np.abs(exact), 1000)
    lines["xyz"][:, :, 0] = texts.whole.take(np.where(exact < 0, ~whole, whole))
    lines["xyz"][:, :, 1] = texts.decimals.take(decimals)
    lines["serial"] = texts.serials[1 : len(xyz) + 1]
    lines["name"] = lines["element"] = _NAMES.take(present.nonzero()[1])
    lines["residue"] = texts.residues.take(np.frombuffer(chain.sequence.encode(), np.uint8)).take(owners)
    lines["number"] = texts.whole.take(chain.numbers - (chain.numbers < 0)).take(owners)
    lines["insertion"] = np.maximum(chain.insertions, ord(" ")).take(owners)
    lines["bfactor"] = texts.plddt.take((np.fmax(chain.plddt, 0) / PLDDT_STEP).astype(int)).take(owners)
    end = (b"TER   %5d      " % (len(xyz) + 1) + atoms[-_LINE.itemsize :][17:27]).ljust(80)
    return _pdb_header(" ".join(chain.description.split())) + atoms + end + b"\n%-80b\n" % b"END"


@lru_cache(1)
def _pdb_header(title: str) -> bytes:
    structure = gemmi.Structure()
    structure.add_model(gemmi.Model(1))
    structure.info["_struct.title"] = title
    return structure.make_pdb_string(gemmi.PdbWriteOptions(end_record=False)).encode()


class _Texts(NamedTuple):
    """The text of each value that a column can hold. ``whole`` ends in the negative numbers, -0 last."""

    whole: Array
    decimals: Array
    serials: Array
    residues: Array
    plddt: Array


@cache
def _texts() -> _Texts:
    return _Texts(
        np.array([b"%4d" % k for k in (*range(10_000), *range(-999, 0))] + [b"  -0"]),
        np.array([b".%03d" % k for k in range(1000)]),
        np.array([b"%5d" % k for k in range(100_000)]),
        np.array([_residue_name(chr(k)) for k in range(128)], "S3"),
        np.array([b"%6.2f" % value for value in np.arange(0, 100 + PLDDT_STEP, PLDDT_STEP)]),
    )
