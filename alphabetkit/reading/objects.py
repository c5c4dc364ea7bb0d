"""Structures in memory: those of biotite, gemmi and Biopython, and arrays of coordinates.

Each becomes mmCIF's table of atoms, and so goes through the same rules as a file.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import ATOMS
from alphabetkit.errors import InputError
from alphabetkit.reading.atoms import BadFile, Block
from alphabetkit.reading.entries import FileEntries, entries_of
from alphabetkit.reading.formats import file_stem
from alphabetkit.reading.mmcif import block_of, parse_mmcif
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.plddt import claim_of_cif

type InMemory = Any  # the libraries' types cannot be named without importing them
IN_MEMORY = "a structure in memory"
_LABELS = ("pdbx_pdb_model_num", "auth_asym_id", "auth_seq_id", "pdbx_pdb_ins_code", "label_comp_id")


@dataclass(frozen=True, eq=False)
class Structure:
    """Another library's structure or an array, under the name that its entries start with."""

    name: str
    value: Any

    def entries(self, options: ReadOptions) -> FileEntries:
        origin = f"the structure '{self.name}'"
        if (convert := _converter(self.value)) is None:
            raise InputError(
                f"{origin}: expected a structure of biotite, gemmi or Biopython, or an array of coordinates, "
                f"got {type(self.value).__name__}"
            )
        try:
            return entries_of(origin, self.name, IN_MEMORY, convert(self.value), options)
        except BadFile as error:
            return FileEntries(origin, error=f"{origin}: {error}")


def named_structures(source: Any) -> list[Any]:
    """The items of ``source``, which may be one structure or a mapping of names to them. Each is a ``Structure``,
    but for those that are no structures in memory.
    """
    if isinstance(source, Mapping):
        return [Structure(str(name), value) for name, value in source.items()]
    items = list(source) if isinstance(source, Iterable) and not _converter(source) else [source]
    names = {place: _own_name(item) or "structure" for place, item in enumerate(items) if _converter(item)}
    counts = Counter(names.values())
    for place, name in names.items():
        items[place] = Structure(name if counts[name] == 1 else f"{name}_{place + 1}", items[place])
    return items


def _converter(item: Any) -> Callable[[Any], list[Block]] | None:
    gemmi = sys.modules.get("gemmi")  # whoever holds one of its objects has imported it
    if gemmi and isinstance(item, gemmi.Structure | gemmi.Model | gemmi.Chain | gemmi.ResidueSpan):
        return _from_gemmi
    if hasattr(item, "get_residues") and hasattr(item, "get_full_id"):
        return _from_biopython
    if hasattr(item, "get_annotation_categories"):
        return _from_biotite
    return _from_array if hasattr(item, "__array__") and getattr(item, "ndim", 0) in (2, 3) else None


def _own_name(item: Any) -> str:
    if hasattr(item, "make_mmcif_document"):
        return file_stem(item.name)
    if not hasattr(item, "get_full_id"):
        return ""
    ids = item.get_full_id()  # of the structure, the model and the chain
    return "_".join(file_stem(str(each)) for each in ids[::2]).strip("_ ")


def _from_gemmi(item: Any) -> list[Block]:
    import gemmi

    if isinstance(item, gemmi.ResidueSpan):
        residues, item = list(item), gemmi.Chain("A")
        item.append_residues(residues)
    if isinstance(item, gemmi.Chain):
        chain, item = item, gemmi.Model(1)
        item.add_chain(chain)
    if isinstance(item, gemmi.Model):
        model, item = item, gemmi.Structure()
        item.add_model(model)
    groups = gemmi.MmcifOutputGroups(False, atoms=True, group_pdb=True, exptl=True, title_keywords=True)
    block = item.make_mmcif_block(groups)
    block.name = "unnamed"
    return parse_mmcif(block.as_string().encode())


def _from_biopython(item: Any) -> list[Block]:
    rows, xyz = [], []
    for chain in item.get_chains() if hasattr(item, "get_chains") else [item]:
        model = chain.parent.id if chain.parent else 0
        for residue in chain.get_unpacked_list():  # with every conformer
            flag, number, insertion = residue.id
            labels = (
                model,
                chain.id,
                number,
                insertion,
                residue.resname,
                "HETATM" if flag.strip() else "ATOM",
            )
            for atom in residue.get_unpacked_list():
                rows.append((*labels, atom.name, atom.altloc, f"{atom.bfactor or 0:.2f}"))
                xyz.append(atom.coord)
    names = (*_LABELS, "group_pdb", "label_atom_id", "label_alt_id", "b_iso_or_equiv")
    header = getattr(item, "header", {})
    columns = dict(zip(names, zip(*rows, strict=True), strict=False))
    return _blocks(np.array(xyz), columns, header.get("name") or "", header.get("structure_method") or "")


def _from_biotite(item: Any) -> list[Block]:
    xyz = item.coord if item.coord.ndim == 3 else item.coord[None]
    models = np.arange(len(xyz))[:, None]
    labels = (models, item.chain_id, item.res_id, item.ins_code, item.res_name)
    columns = dict(zip(_LABELS, labels, strict=True))
    columns |= {"group_pdb": np.where(item.hetero, "HETATM", "ATOM"), "label_atom_id": item.atom_name}
    if hasattr(item, "altloc_id"):
        columns["label_alt_id"] = item.altloc_id
    if hasattr(item, "b_factor"):
        columns["b_iso_or_equiv"] = np.strings.mod("%.2f", item.b_factor)
    return _blocks(xyz, columns)


def _from_array(item: Any) -> list[Block]:
    xyz = np.asarray(item)
    if xyz.dtype.kind not in "fiu" or xyz.shape[1:] not in ((3,), (3, 3), (4, 3), (5, 3)):
        raise BadFile(
            "expected numbers of the shape (residues, 3) for Cα, or (residues, atoms, 3) for the first 3 to 5 of "
            f"N, Cα, C, O and Cβ, got {xyz.dtype} {xyz.shape}; give several chains as a list"
        )
    xyz, names = (xyz, ATOMS[: xyz.shape[1]]) if xyz.ndim == 3 else (xyz[:, None], ("ca",))
    residues, atoms = np.nonzero(~np.isnan(xyz).all(axis=2))  # NaN stands for a missing atom
    atom_names = np.strings.upper(names)[atoms]
    columns = {"auth_seq_id": residues + 1, "label_comp_id": "UNK", "label_atom_id": atom_names}
    return _blocks(xyz[residues, atoms], columns)


def _blocks(xyz: Array, labels: Mapping[str, Any], title: str = "", method: str = "") -> list[Block]:
    """``labels`` are columns of the table of atoms, or what broadcasts to them."""
    if not xyz.size:
        raise BadFile("it has no atoms")
    columns = {f"cartn_{axis}": xyz[..., k].ravel() for k, axis in enumerate("xyz")}
    for name, values in labels.items():
        distinct, places = np.unique(values, return_inverse=True)
        encoded = np.array([str(value).strip().encode() for value in distinct])
        columns[name] = np.broadcast_to(encoded[places].reshape(np.shape(values)), xyz.shape[:-1]).ravel()
    return [
        block_of(
            "",
            [lambda name, rows: columns[name][rows] if name in columns else None],
            lambda table, tag: [title] if table == "struct" else [],
            claim_of_cif(f"exptl.method {method}".encode()),
        )
    ]
