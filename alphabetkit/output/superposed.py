"""Writing a structure that has been moved onto another."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import gemmi
import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.atomic import replacing
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError
from alphabetkit.reading import formats
from alphabetkit.reading.archives import find_sources
from alphabetkit.reading.atoms import MAX_COORDINATE, Block
from alphabetkit.reading.decimals import numbers_in
from alphabetkit.reading.entries import printable
from alphabetkit.reading.listing import find_files
from alphabetkit.reading.residue_names import code_of
from alphabetkit.reading.text import blaming
from alphabetkit.searching.complex_hits import chain_ids

_PDB_RANGE = (-999.999, 9999.999)  # what its columns hold
_SAME_ATOM = 0.05  # Å
_log = logging.getLogger(__name__)


class _Place(NamedTuple):
    """An atom's residue, with the fields of ``Residues``."""

    model: int
    chain: str
    piece: int
    residue: str
    code: int
    hetero: bool = False
    segment: str = ""


def check_structure_name(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".pdb", ".cif"):
        raise InputError(f"{path}: expected a name that ends in .pdb or .cif for the superposed structure")


def write_superposed(
    chain: Chains, motion: Array, path: str | os.PathLike[str], inputs: Iterable[object] = ()
) -> bool:
    """Write the structure of one chain, or of a complex's chains, after a ``(3, 4)`` motion.

    That is every atom of its file, if one of ``inputs`` holds it, and otherwise its backbone and Cβ.
    Returns whether every atom was found.
    """
    found = next((block for block in _blocks_named(chain.names[0], inputs) if _holds(block, chain)), None)
    if found and found.flaws:
        _log.warning("%s lacks %d atoms that cannot be read; %s", path, len(found.flaws), found.flaws[0])
    moved = _structure(_backbone(chain) if found is None else _every_atom(found))
    transform = gemmi.Transform(gemmi.Mat33(motion[:, :3].tolist()), gemmi.Vec3(*motion[:, 3]))
    for model in moved:
        model.transform_pos_and_adp(transform)
    as_pdb = Path(path).suffix.lower() == ".pdb"
    if as_pdb and not _fits_pdb(moved):
        raise InputError(f"{path}: the coordinates or names do not fit the PDB format; write a .cif file")
    with replacing(path) as stream:
        stream.write(
            (moved.make_pdb_string() if as_pdb else moved.make_mmcif_document().as_string()).encode()
        )
    return found is not None


def _blocks_named(entry: str, inputs: Iterable[object]) -> Iterator[Block]:
    """Of the files that an entry of this name may have come from."""
    paths = [item for item in inputs if isinstance(item, str | os.PathLike)]
    for source in find_sources(
        find_files(path for path in paths if Path(path).is_file() or Path(path).is_dir())
    ):
        stem = printable(formats.stem_of(Path(source.origin).name))
        if not source.error and f"/{stem}" in f"/{entry}":
            with suppress(InputError), blaming(source.origin):  # a database, say
                found, data = source.contents()
                if found != formats.FOLDCOMP:  # its decoder may crash
                    yield from formats.parse(data, found, every_atom=True)


def _holds(block: Block, chain: Chains) -> bool:
    """Whether it has each of the chain's Cα."""
    from scipy.spatial import KDTree

    distances, _ = KDTree(block.atoms.xyz).query(chain.ca)
    return bool((distances < _SAME_ATOM).all())


def _fits_pdb(structure: gemmi.Structure) -> bool:
    xyz = gemmi.FlatStructure(structure).pos
    short_names = all(
        len(chain.name) <= 2 and all(len(residue.name) <= 3 for residue in chain) for chain in structure[0]
    )
    return short_names and _PDB_RANGE[0] <= xyz.min() <= xyz.max() <= _PDB_RANGE[1]


def _every_atom(block: Block) -> Iterator[tuple[_Place, gemmi.Atom]]:
    atoms, count = block.atoms, len(block.atoms.kind)
    models = np.searchsorted(block.edges, np.arange(count), "right").tolist()
    details = defaultdict(lambda: np.zeros(count, "S1"), block.details)
    names, elements, charges, segments = (
        _texts(details[key]) for key in ("name", "element", "charge", "segment_id")
    )
    chains, residues = _texts(atoms.chain), _texts(atoms.residue)
    occupancies = np.nan_to_num(numbers_in(details["occupancy"]), nan=1)
    altlocs = [chr(code & 127) for code in atoms.conformer.tolist()]
    bfactors = np.nan_to_num(numbers_in(atoms.bfactor))
    for row in np.flatnonzero(atoms.xyz[:, 0] < MAX_COORDINATE).tolist():
        atom = _atom(names[row], residues[row], atoms.xyz[row])
        if (element := gemmi.Element(elements[row])).atomic_number and elements[row].isalpha():
            atom.element = element
        if charge := re.fullmatch(r"[-+]?(\d)[-+]?", charges[row]):
            atom.charge = int(charge[1]) * (-1 if "-" in charge[0] else 1)
        atom.occ, atom.b_iso, atom.altloc = occupancies[row], bfactors[row], altlocs[row]
        yield (
            _Place(
                models[row],
                chains[row],
                atoms.piece[row],
                residues[row],
                code_of(atoms.position[row]),
                atoms.hetero[row],
                segments[row],
            ),
            atom,
        )


def _backbone(chains: Chains) -> Iterator[tuple[_Place, gemmi.Atom]]:
    for chain, chain_id in zip(chains, chain_ids(chains) if len(chains) > 1 else ["A"], strict=True):
        for row, letter in enumerate(chain.sequence):
            residue = gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) or "UNK"
            place = _Place(
                1, chain_id, 0, residue, 256 * int(chain.numbers[row]) + int(chain.insertions[row])
            )
            for name, xyz in chain.atoms.items():
                if np.isfinite(xyz[row]).all():
                    atom = _atom(name.upper(), residue, xyz[row])
                    atom.b_iso = np.nan_to_num(chain.plddt[row])
                    yield place, atom


def _texts(column: Array) -> list[str]:
    return [printable(text.decode("ascii", "ignore").strip(" .?")) for text in column.tolist()]


def _atom(name: str, residue: str, xyz: Array) -> gemmi.Atom:
    atom = gemmi.Atom()
    atom.name, atom.pos = name, gemmi.Position(*xyz)
    atom.element = gemmi.Element(name if name == residue else name.lstrip("0123456789")[:1])  # an ion, or not
    return atom


def _structure(atoms: Iterable[tuple[_Place, gemmi.Atom]]) -> gemmi.Structure:
    """The atoms in their order. gemmi's readers would merge residues that share a number and a name."""
    structure = gemmi.Structure()
    structure.name, last = "superposed", _Place(0, "", 0, "", 0)
    for place, atom in atoms:
        if place.model != last.model:
            model = structure.add_model(gemmi.Model(place.model))
        if place[:3] != last[:3]:
            chain = model.add_chain(gemmi.Chain(place.chain))
        if place != last:
            residue = gemmi.Residue()
            residue.name, residue.het_flag, residue.segment = (
                place.residue,
                "AH"[bool(place.hetero)],
                place.segment,
            )
            residue.seqid = gemmi.SeqId(place.code >> 8, chr(place.code & 255 or ord(" ")))
            residue = chain.add_residue(residue)
        residue.add_atom(atom)
        last = place
    structure.setup_entities()
    return structure
