"""Writing a structure that has been moved onto another."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import gemmi
import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.atomic import replacing
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError
from alphabetkit.reading.archives import find_sources
from alphabetkit.reading.formats import stem_of
from alphabetkit.reading.listing import find_files
from alphabetkit.reading.text import read_limited

_PDB_RANGE = (-999.999, 9999.999)  # what its columns hold
_SAME_ATOM = 0.05  # Å
_log = logging.getLogger(__name__)


def check_structure_name(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".pdb", ".cif"):
        raise InputError(f"{path}: expected a name that ends in .pdb or .cif for the superposed structure")


def write_superposed(
    chain: Chains, motion: Array, path: str | os.PathLike[str], inputs: Iterable[object] = ()
) -> None:
    """Write the structure of one chain after a ``(3, 4)`` motion.

    That is every atom of its file, if one of ``inputs`` holds it, and otherwise its backbone and Cβ as chain A.
    """
    structure = next((each for each in _files_named(chain.names[0], inputs) if _holds(each, chain)), None)
    if structure is None:
        _log.info("%s gets only a backbone: there is no PDB or mmCIF file to take other atoms from", path)
        structure = _backbone(chain)
    # A new structure, because the cell, symmetry and assemblies of the old one do not hold after the motion.
    moved = gemmi.Structure()
    moved.name, moved.entities = "superposed", structure.entities
    transform = gemmi.Transform(gemmi.Mat33(motion[:, :3].tolist()), gemmi.Vec3(*motion[:, 3]))
    for model in structure:
        moved.add_model(model).transform_pos_and_adp(transform)
    moved.setup_entities()
    as_pdb = Path(path).suffix.lower() == ".pdb"
    if as_pdb and not _fits_pdb(moved):
        raise InputError(f"{path}: the coordinates or names do not fit the PDB format; write a .cif file")
    with replacing(path) as stream:
        stream.write(
            (moved.make_pdb_string() if as_pdb else moved.make_mmcif_document().as_string()).encode()
        )


def _files_named(entry: str, inputs: Iterable[object]) -> Iterator[gemmi.Structure]:
    """The files that an entry of this name may have come from."""
    paths = [item for item in inputs if isinstance(item, str | os.PathLike)]
    for source in find_sources(
        find_files(path for path in paths if Path(path).is_file() or Path(path).is_dir())
    ):
        if source.error or not entry.startswith(stem_of(Path(source.origin).name)):
            continue
        try:
            with source.opened() as stream:
                data = read_limited(stream, source.origin)
            yield gemmi.read_structure_string(data, merge_chain_parts=False, format=gemmi.CoorFormat.Detect)
        except (InputError, RuntimeError, ValueError):  # a database, say
            continue


def _holds(structure: gemmi.Structure, chain: Chains) -> bool:
    """Whether it has each of the chain's Cα. From some files gemmi reads a part or nothing, with no error."""
    from scipy.spatial import KDTree

    distances, _ = KDTree(gemmi.FlatStructure(structure).pos).query(chain.ca)
    return bool((distances < _SAME_ATOM).all())


def _fits_pdb(structure: gemmi.Structure) -> bool:
    xyz = gemmi.FlatStructure(structure).pos
    short_names = all(
        len(chain.name) <= 2 and all(len(residue.name) <= 3 for residue in chain) for chain in structure[0]
    )
    return short_names and _PDB_RANGE[0] <= xyz.min() <= xyz.max() <= _PDB_RANGE[1]


def _backbone(chain: Chains) -> gemmi.Structure:
    written = gemmi.Chain("A")
    for row, letter in enumerate(chain[0].sequence):
        residue = gemmi.Residue()
        residue.name = gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) or "UNK"
        residue.seqid = gemmi.SeqId(int(chain.numbers[row]), chr(chain.insertions[row] or ord(" ")))
        for name, xyz in chain.atoms.items():
            if np.isfinite(xyz[row]).all():
                atom = gemmi.Atom()
                atom.name, atom.element = name.upper(), gemmi.Element(name[0])
                atom.pos = gemmi.Position(*xyz[row])
                residue.add_atom(atom)
        written.add_residue(residue)
    structure = gemmi.Structure()
    structure.add_model(gemmi.Model(1)).add_chain(written)
    return structure
