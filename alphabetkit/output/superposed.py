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
from alphabetkit.building.structure_text import backbone_structure, structure_text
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
from alphabetkit.storage.pieces import named_piece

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
    ids = chain_ids(chain) if len(chain) > 1 else ["A"]
    moved = (
        _structure(_every_atom(found)) if found else backbone_structure(dict(zip(ids, chain, strict=True)))
    )
    transform = gemmi.Transform(gemmi.Mat33(motion[:, :3].tolist()), gemmi.Vec3(*motion[:, 3]))
    for model in moved:
        model.transform_pos_and_adp(transform)
    text = structure_text(moved, Path(path).suffix.lower()[1:], path)
    with replacing(path) as stream:
        stream.write(text)
    return found is not None


def _blocks_named(entry: str, inputs: Iterable[object]) -> Iterator[Block]:
    """Of the files that an entry of this name may have come from."""
    paths = [(named_piece(item) or [item])[0] for item in inputs if isinstance(item, str | os.PathLike)]
    files = find_files(path for path in paths if Path(path).is_file() or Path(path).is_dir())
    for source in find_sources(files):
        stem = printable(formats.file_stem(source.origin))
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
        labels = chains[row], atoms.piece[row], residues[row], code_of(atoms.position[row])
        yield _Place(models[row], *labels, atoms.hetero[row], segments[row]), atom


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
            residue.name, residue.segment = place.residue, place.segment
            residue.het_flag = "H" if place.hetero else "A"
            residue.seqid = gemmi.SeqId(place.code >> 8, chr(place.code & 255 or ord(" ")))
            residue = chain.add_residue(residue)
        residue.add_atom(atom)
        last = place
    return structure
