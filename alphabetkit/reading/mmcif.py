"""mmCIF, mmJSON and BinaryCIF: three encodings of one table, ``atom_site``.

The table is read as it stands, because building a hierarchy from it merges residues that share a number and
needs columns that many programs leave out.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.errors import import_extra
from alphabetkit.reading.atoms import (
    ATOM_KINDS,
    MAX_COORDINATE,
    Atoms,
    BadFile,
    Claim,
    ParsedModel,
    changes,
    numbers_in,
)
from alphabetkit.reading.plain_loop import NotPlain, Table, plain_tables
from alphabetkit.reading.plddt import claim_of_cif

_ALL = slice(None)
_ATOM_NAMES = np.sort(np.array(list(ATOM_KINDS), "S8").view("<u8"))
_KINDS = np.array([ATOM_KINDS[name.decode()] for name in _ATOM_NAMES.view("S8")], np.int8)
_TEXT_COLUMNS = (
    *("label_comp_id", "auth_comp_id", "label_seq_id", "auth_seq_id", "label_asym_id", "auth_asym_id"),
    *("label_alt_id", "pdbx_pdb_ins_code", "pdbx_pdb_model_num", "group_pdb", "b_iso_or_equiv"),
)


def parse_mmcif(data: bytes, wanted: Callable[[int], bool]) -> Iterator[ParsedModel]:
    # The archive's files close every table with a line "#", so one that is cut between two rows shows.
    last_line = data[-400:].rstrip().rpartition(b"\n")[2]
    if (
        last_line.startswith((b"ATOM", b"HETATM"))
        and b"\n_pdbx_database_status." in data
        and re.search(rb"\n#\s*\nloop_\s*\n_atom_site\.", data)
    ):
        raise BadFile("cut off: it ends inside the table of atoms")
    with suppress(NotPlain):
        return _models(plain_tables(data), wanted, claim_of_cif(data))
    import gemmi

    if not data.isascii():  # gemmi refuses it outside quotes, as in a block named after its file
        data = data.translate(bytes(range(128)).ljust(256, b"_"))
    if not re.search(rb"(?im)^\s*data_", data):
        data = b"data_unnamed\n" + data
    return _models(
        [_parsed_table(lambda: gemmi.cif.read_string(data, check_level=0))], wanted, claim_of_cif(data)
    )


def parse_mmjson(data: bytes, wanted: Callable[[int], bool]) -> Iterator[ParsedModel]:
    import gemmi

    return _models(
        [_parsed_table(lambda: gemmi.cif.read_mmjson_string(data.decode()))], wanted, claim_of_cif(data)
    )


def parse_binary_cif(data: bytes, wanted: Callable[[int], bool]) -> Iterator[ParsedModel]:
    pdbx = import_extra("biotite.structure.io.pdbx", "formats")
    file = pdbx.BinaryCIFFile.read(io.BytesIO(data))
    table: Any = next((block["atom_site"] for block in file.values() if "atom_site" in block), {})
    names = {name.lower(): name for name in table}

    def column(name: str, rows: Array | slice) -> Array | None:
        if name not in names:
            return None
        values = table[names[name]]
        if name.startswith("cartn") and (values.mask is None or not values.mask.array.any()):
            return values.as_array(float)[rows]
        return _cleaned(values.as_array(str).tolist())[rows]

    notes = [
        f"{name}.{' '.join(column.as_array(str))}"
        for block in file.values()
        for name in ("exptl", "ma_qa_metric")
        for column in block.get(name, {}).values()
    ]
    return _models([column], wanted, claim_of_cif("\n".join(notes).encode()))


def _parsed_table(read: Callable[[], Any]) -> Table:
    try:
        document = read()
    except (ValueError, RuntimeError) as error:
        reason = re.sub(r"^\w+:(\d+)\S*", r"line \1:", str(error))
        raise BadFile(f"not valid mmCIF, or cut off ({reason})") from error
    block = next((block for block in document if block.find_mmcif_category("_atom_site.")), None)

    def column(name: str, rows: Array | slice) -> Array | None:
        values = [] if block is None else list(block.find_values(f"_atom_site.{name}"))
        return _cleaned(values)[rows] if values else None

    return column


def _cleaned(values: list[str]) -> Array:
    """Byte strings without quotes. Values recur, so each is cleaned once."""
    codes = {value: code for code, value in enumerate(set(values))}
    cleaned = [value.strip("'\" ").encode()[:32] for value in codes]
    return np.array(cleaned, "S")[np.fromiter(map(codes.__getitem__, values), np.intp, len(values))]


def _models(tables: Iterable[Table], wanted: Callable[[int], bool], claim: Claim) -> Iterator[ParsedModel]:
    """``tables`` are stretches of one table, and are all read before this returns."""
    parts, chain_ids, count = [], {"auth_asym_id": set[bytes](), "label_asym_id": set[bytes]()}, 0
    for table in tables:
        names = _required(table, "label_atom_id", "auth_atom_id")
        parts.append(_backbone(table, names, count))
        count += len(names)
        for name, ids in chain_ids.items():
            if (values := table(name, _ALL)) is not None:
                ids.update(values[:1].tolist(), values[1:][changes(values)].tolist())
    columns = (
        parts[0]
        if len(parts) == 1
        else {name: np.concatenate([p.pop(name) for p in parts]) for name in list(parts[0])}
    )
    atoms = _atoms(columns, has_entities=table("label_entity_id", slice(0)) is not None)
    several = len(chain_ids["auth_asym_id"] - {b".", b"?"} or chain_ids["label_asym_id"]) > 1
    models = columns.get("pdbx_pdb_model_num", np.zeros(0, "S1"))
    distinct = dict.fromkeys([*models[:1].tolist(), *models[1:][changes(models)].tolist()]) or [b""]
    return (
        ParsedModel(place, atoms if len(distinct) == 1 else atoms.take(models == model), several, claim)
        for place, model in enumerate(distinct, 1)
        if wanted(place)
    )


def _required(table: Table, *names: str) -> Array:
    for name in names:
        if (values := table(name.lower(), _ALL)) is not None and values[0] not in (b".", b"?"):
            return values
    if all(table(name, _ALL) is None for name in ("label_atom_id", "auth_atom_id", "cartn_x", "id")):
        raise BadFile(
            "no table of atoms (_atom_site): is it cut off, or of structure factors or a small molecule?"
        )
    raise _lacking(*names)


def _lacking(*names: str) -> BadFile:
    return BadFile(f"the table of atoms lacks the column _atom_site.{' or '.join(names)}")


def _backbone(table: Table, names: Array, before: int) -> dict[str, Array]:
    """The columns that are used, for the backbone atoms alone. So many atoms came ``before`` these."""
    keys = names.astype("S8", copy=False).view("<u8")
    found = _ATOM_NAMES.searchsorted(keys)
    rows = (_ATOM_NAMES.take(found, mode="clip") == keys).nonzero()[0]
    xyz = np.empty((len(rows), 3), np.float32)
    for place, axis in enumerate("xyz"):
        if (values := table(f"cartn_{axis}", rows)) is None:
            raise _lacking(f"Cartn_{axis}")
        xyz[:, place] = _coordinates(values, rows + before)
    texts = {name: values for name in _TEXT_COLUMNS if (values := table(name, rows)) is not None}
    return {"kind": _KINDS[found[rows]], "xyz": xyz, **texts}


def _atoms(columns: dict[str, Array], has_entities: bool) -> Atoms:
    blank = np.zeros(len(columns["kind"]), "S1")

    def text(*names: str, required: bool = False) -> Array:
        """The first of these columns that holds anything, with empty strings for nulls."""
        for values in (columns[name] for name in names if name in columns):
            keys = values.astype("S8", copy=False).view("<u8")
            nulls = (keys == ord(".")) | (keys == ord("?")) | (keys == 0)
            if (count := np.count_nonzero(nulls)) < len(values):
                return np.where(nulls, b"", values) if count else values
        if required and len(blank):
            raise _lacking(*names)
        return blank

    residue = text("label_comp_id", "auth_comp_id", required=True)
    number, in_polymer = text("auth_seq_id", "label_seq_id", required=True), text("label_seq_id") != b""
    # label_seq_id marks the polymer, except from programs that know no entities and number ligands too.
    is_marked = in_polymer.any() and (has_entities or not in_polymer.all())
    insertions, subchain = text("pdbx_pdb_ins_code").astype("S1"), text("label_asym_id")
    piece = np.zeros(len(blank), np.int32)
    np.cumsum(changes(subchain), out=piece[1:])
    return Atoms(
        kind=columns["kind"],
        xyz=columns["xyz"],
        conformer=text("label_alt_id").astype("S4").view(np.uint32),
        residue=residue,
        chain=text("auth_asym_id", "label_asym_id"),
        position=np.strings.add(number, np.where(insertions == b"", b" ", insertions)),
        hetero=~in_polymer if is_marked else text("group_pdb") == b"HETATM",
        piece=piece,
        segment=np.zeros(len(blank), np.uint8),
        bfactor=text("b_iso_or_equiv"),
    )


def _coordinates(values: Array, rows: Array) -> Array:
    numbers = numbers_in(values)
    if len(bad := (~(np.abs(numbers) < MAX_COORDINATE)).nonzero()[0]):
        found = values[bad[:1]].astype("S20")[0].decode("latin-1")
        raise BadFile(f"atom {rows[bad[0]] + 1}: expected a coordinate, got {found!r}")
    return numbers
