"""mmCIF, mmJSON and BinaryCIF: three encodings of one table, ``atom_site``.

The table is read as it stands, because building a hierarchy from it merges residues that share a number and
needs columns that many programs leave out.
"""

import io
import re
from collections.abc import Callable, Iterator
from itertools import compress, repeat
from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.errors import import_extra
from alphabetkit.reading.atoms import ATOM_KINDS, MAX_COORDINATE, Atoms, BadFile, ParsedModel

# Gives a column's values by its lower-case name, or None where the table lacks it.
Columns = Callable[[str], list[Any] | None]
_NULLS = (b".", b"?", b"")
_KINDS = {quote + name + quote: kind for name, kind in ATOM_KINDS.items() for quote in ("", "'", '"')}


def parse_mmcif(data: bytes, wanted: Callable[[int], bool]) -> Iterator[ParsedModel]:
    import gemmi

    # The archive's files close every table with a line "#", so one that is cut between two rows shows.
    last_line = data[-400:].rstrip().rpartition(b"\n")[2]
    if (
        last_line.startswith((b"ATOM", b"HETATM"))
        and b"\n_pdbx_database_status." in data
        and re.search(rb"\n#\s*\nloop_\s*\n_atom_site\.", data)
    ):
        raise BadFile("cut off: it ends inside the table of atoms")
    if not data.isascii():  # gemmi refuses it outside quotes, as in a block named after its file
        data = data.translate(bytes(range(128)).ljust(256, b"_"))
    if not re.search(rb"(?im)^\s*data_", data):
        data = b"data_unnamed\n" + data
    return _models(_text_columns(lambda: gemmi.cif.read_string(data, check_level=0)), wanted)


def parse_mmjson(data: bytes, wanted: Callable[[int], bool]) -> Iterator[ParsedModel]:
    import gemmi

    return _models(_text_columns(lambda: gemmi.cif.read_mmjson_string(data.decode())), wanted)


def parse_binary_cif(data: bytes, wanted: Callable[[int], bool]) -> Iterator[ParsedModel]:
    pdbx = import_extra("biotite.structure.io.pdbx", "formats")
    file = pdbx.BinaryCIFFile.read(io.BytesIO(data))
    table: Any = next((block["atom_site"] for block in file.values() if "atom_site" in block), {})
    names = {name.lower(): name for name in table}

    def column(name: str) -> list[Any] | None:
        if name not in names:
            return None
        values = table[names[name]]
        is_number = name.startswith("cartn") and (values.mask is None or not values.mask.array.any())
        return values.as_array(float if is_number else str).tolist()

    return _models(column, wanted)


def _text_columns(read: Callable[[], Any]) -> Columns:
    try:
        document = read()
    except (ValueError, RuntimeError) as error:
        reason = re.sub(r"^\w+:(\d+)\S*", r"line \1:", str(error))
        raise BadFile(f"not valid mmCIF, or cut off ({reason})") from error
    block = next((block for block in document if block.find_mmcif_category("_atom_site.")), None)

    def column(name: str) -> list[Any] | None:
        return None if block is None else list(block.find_values(f"_atom_site.{name}")) or None

    return column


def _models(column: Columns, wanted: Callable[[int], bool]) -> Iterator[ParsedModel]:
    def required(*names: str) -> list[Any]:
        for name in names:
            if (values := column(name.lower())) and values[0] not in (".", "?"):
                return values
        raise BadFile(f"the table of atoms lacks the column _atom_site.{' or '.join(names)}")

    def text(*names: str) -> Array:
        """The first of these columns that holds anything, unquoted; empty strings for nulls."""
        for name in names:
            if (values := column(name)) and (cleaned := _cleaned(list(compress(values, picked)))).any():
                return cleaned
        return np.zeros(len(rows), "S1")

    if not any(map(column, ("label_atom_id", "auth_atom_id", "cartn_x", "id"))):
        raise BadFile(
            "no table of atoms (_atom_site): is it cut off, or of structure factors or a small molecule?"
        )
    kinds = np.fromiter(map(_KINDS.get, required("label_atom_id", "auth_atom_id"), repeat(-1)), np.int8)
    rows = np.flatnonzero(kinds >= 0)
    picked = (kinds >= 0).tolist()
    xyz = np.stack(
        [_coordinates(column(f"cartn_{axis}") or required(f"Cartn_{axis}")) for axis in "xyz"], axis=1
    )
    residue = text("label_comp_id", "auth_comp_id")
    number, in_polymer = text("auth_seq_id", "label_seq_id"), text("label_seq_id") != b""
    for values, names in (
        (residue, "label_comp_id or auth_comp_id"),
        (number, "auth_seq_id or label_seq_id"),
    ):
        if len(rows) and (values == b"").all():
            raise BadFile(f"the table of atoms lacks the column _atom_site.{names}")
    # label_seq_id marks the polymer, except from programs that know no entities and number ligands too.
    hetero = text("group_pdb") == b"HETATM"
    if in_polymer.any() and (not in_polymer.all() or column("label_entity_id")):
        hetero = ~in_polymer
    subchain = text("label_asym_id")
    atoms = Atoms(
        kind=kinds[rows],
        xyz=xyz[rows],
        conformer=text("label_alt_id").astype("S4").view(np.uint32),
        residue=residue,
        chain=text("auth_asym_id", "label_asym_id"),
        position=np.strings.add(number, _padded(text("pdbx_pdb_ins_code"))),
        hetero=hetero,
        piece=np.cumsum(subchain != np.roll(subchain, 1)),
    )
    several = len(set(column("auth_asym_id") or ()) - {".", "?"} or set(column("label_asym_id") or ())) > 1
    models = text("pdbx_pdb_model_num")
    for place, model in enumerate(dict.fromkeys(models.tolist()) or [b""], 1):
        if wanted(place):
            yield ParsedModel(place, atoms.take(np.flatnonzero(models == model)), several)


def _cleaned(values: list[str]) -> Array:
    """Byte strings without quotes or nulls. Few values differ, so each is cleaned once."""
    codes = {value: code for code, value in enumerate(set(values))}
    cleaned = [b"" if value.encode() in _NULLS else value.strip("'\" ").encode()[:32] for value in codes]
    return np.array(cleaned, "S")[np.fromiter(map(codes.__getitem__, values), np.intp, len(values))]


def _padded(insertions: Array) -> Array:
    return np.where(insertions == b"", b" ", insertions.astype("S1"))


def _coordinates(values: list[Any]) -> Array:
    def number(value: Any) -> float:
        try:
            return float(str(value).partition("(")[0])  # 1.234(5) carries its uncertainty
        except ValueError:
            return np.nan

    try:
        numbers = np.fromiter(map(float, values), float, len(values))
    except ValueError:
        numbers = np.fromiter(map(number, values), float, len(values))
    bad = np.flatnonzero(~(np.abs(numbers) < MAX_COORDINATE))
    if len(bad):
        raise BadFile(f"atom {bad[0] + 1}: expected a coordinate, got {str(values[bad[0]])[:20]!r}")
    return numbers.astype(np.float32)
