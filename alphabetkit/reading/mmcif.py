"""mmCIF, mmJSON and BinaryCIF: three encodings of one table, ``atom_site``.

The table is read as it stands, because building a hierarchy from it merges residues that share a number and
needs columns that many programs leave out.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.errors import import_extra
from alphabetkit.reading.atoms import (
    OTHER,
    Atoms,
    BadFile,
    Block,
    Claim,
    Flaws,
    changes,
    concatenated,
    indexes_of,
    kinds_of,
)
from alphabetkit.reading.decimals import numbers_in
from alphabetkit.reading.headers import CIF_TABLES, cif_headers
from alphabetkit.reading.plain_loop import NotPlain, Table, plain_tables
from alphabetkit.reading.plddt import claim_of_cif

_ALL = slice(None)
_TEXT_COLUMNS = (
    *("label_comp_id", "auth_comp_id", "label_seq_id", "auth_seq_id", "label_asym_id", "auth_asym_id"),
    *("label_alt_id", "pdbx_pdb_ins_code", "pdbx_pdb_model_num", "group_pdb", "b_iso_or_equiv"),
    "label_entity_id",
)
_DETAILS = {"element": "type_symbol", "occupancy": "occupancy", "charge": "pdbx_formal_charge"}
# A table from its first tag on: its other tags, texts between semicolons, and lines that start nothing else.
_TABLE = rb"\n_(%b)\..*+(?:\n(?:_\1\.|;(?s:.*?)\n;|(?![_;]|loop_|data_)).*+)*+"
_DESCRIBING, _ATOM_SITE = (
    re.compile(_TABLE % "|".join(CIF_TABLES).encode()),
    re.compile(_TABLE % b"atom_site"),
)
Texts = Callable[[str, str], list[str]]  # as in ``cif_headers``


def parse_mmcif(data: bytes, every_atom: bool = False) -> list[Block]:
    # The archive's files close every table with a line "#", so one that is cut between two rows shows.
    last_line = data[-400:].rstrip().rpartition(b"\n")[2]
    if (
        last_line.startswith((b"ATOM", b"HETATM"))
        and b"\n_pdbx_database_status." in data
        and re.search(rb"\n#\s*\nloop_\s*\n_atom_site\.", data)
    ):
        raise BadFile("cut off: it ends inside the table of atoms")
    with suppress(NotPlain):
        tables, notes = plain_tables(data)
        return [block_of("", tables, _texts_in(notes), claim_of_cif(notes), every_atom)]
    if not re.match(rb"(?i)(\s*+#.*)*+\s*+data_", data):
        data = b"data_unnamed\n" + data
    try:
        return _parsed_blocks(lambda: _document(data), claim_of_cif(data), every_atom)
    except BadFile:  # which may be for a flaw outside the atoms
        parts = re.split(rb"\n(?=data_)", data)
        with suppress(BadFile):
            if blocks := [block for part in parts for block in _from_tables(part, every_atom)]:
                return blocks
        raise


def _from_tables(text: bytes, every_atom: bool) -> list[Block]:
    """One block of data, of which only the tables that are used are parsed."""
    atoms = b"".join([text.partition(b"\n")[0], *(table for _, table in _tables(_ATOM_SITE, text))])
    return _parsed_blocks(lambda: _document(atoms), claim_of_cif(text), every_atom, _texts_in(text))


def _document(text: bytes) -> Any:
    import gemmi

    if not text.isascii():
        with suppress(ValueError):  # gemmi refuses it outside quotes, as in a block named after its file
            return gemmi.cif.read_string(text.decode(errors="replace"), check_level=0)
        text = text.translate(bytes(range(128)).ljust(256, b"_"))
    return gemmi.cif.read_string(text, check_level=0)


def _tables(pattern: re.Pattern[bytes], text: bytes) -> Iterator[tuple[str, bytes]]:
    for found in pattern.finditer(text):
        is_loop = text[max(0, found.start() - 80) : found.start()].rstrip().endswith(b"loop_")
        yield found[1].decode(), b"\nloop_" * is_loop + found[0] + b"\n"


def _texts_in(text: bytes) -> Texts:
    """Each table is parsed alone, which is quick, and lets a flaw cost no other."""
    blocks = {}
    for name, table in _tables(_DESCRIBING, text):
        with suppress(ValueError, RuntimeError):
            blocks[name] = _document(b"data_" + name.encode() + table)[0]
    return lambda table, tag: _texts(blocks[table], table, tag) if table in blocks else []


def _texts(block: Any, table: str, tag: str) -> list[str]:
    column = block.find_values(f"_{table}.{tag}")
    return [column.str(row) for row in range(len(column))]


def parse_mmjson(data: bytes, every_atom: bool = False) -> list[Block]:
    import gemmi

    return _parsed_blocks(lambda: gemmi.cif.read_mmjson_string(data.decode()), claim_of_cif(data), every_atom)


def parse_binary_cif(data: bytes, every_atom: bool = False) -> list[Block]:
    def column(table: Any, name: str, rows: Array | slice) -> Array | None:
        values = next((table[key] for key in table if key.lower() == name), None)
        if values is None:
            return None
        if name.startswith("cartn") and (values.mask is None or not values.mask.array.any()):
            return values.as_array(float)[rows]
        return _cleaned(values.as_array(str)[rows].tolist())

    def texts(block: Any, table: str, tag: str) -> list[str]:
        values = block.get(table, {}).get(tag)
        return [] if values is None else values.as_array(str, masked_value="").tolist()

    file = import_extra("biotite.structure.io.pdbx", "formats").BinaryCIFFile.read(io.BytesIO(data))
    notes = [
        f"{name}.{' '.join(values.as_array(str))}"
        for block in file.values()
        for name in ("exptl", "ma_qa_metric")
        for values in block.get(name, {}).values()
    ]
    claim = claim_of_cif("\n".join(notes).encode())
    return [
        block_of(name, [partial(column, block["atom_site"])], partial(texts, block), claim, every_atom)
        for name, block in file.items()
        if "atom_site" in block
    ]


def _parsed_blocks(
    read: Callable[[], Any], claim: Claim, every_atom: bool, texts: Texts | None = None
) -> list[Block]:
    def column(block: Any, lengths: set[int], name: str, rows: Array | slice) -> Array | None:
        values = list(block.find_values(f"_atom_site.{name}"))
        lengths.add(len(values))
        if len(lengths - {0}) > 1:
            raise BadFile("not valid mmCIF: the columns of _atom_site differ in length")
        return _cleaned(values)[rows] if values else None

    try:
        document = read()
    except (ValueError, RuntimeError) as error:
        reason = re.sub(r"^\w+:(\d+)\S*", r"line \1:", str(error))
        raise BadFile(f"not valid mmCIF, or cut off ({reason})") from error

    def having(*tags: str) -> list[Any]:
        return [block for block in document if any(len(block.find_values(f"_atom_site.{t}")) for t in tags)]

    # A ligand's block, in fractions of the cell, must not cost the protein's.
    blocks = having("Cartn_x") or having("Cartn_y", "label_atom_id", "auth_atom_id")
    return [
        block_of(
            block.name, [partial(column, block, set())], texts or partial(_texts, block), claim, every_atom
        )
        for block in blocks
    ]


def _cleaned(values: list[str]) -> Array:
    """Byte strings without quotes. Values recur, so each is cleaned once."""
    codes = {value: code for code, value in enumerate(set(values))}
    cleaned = [value.strip("'\" ").encode()[:32] for value in codes]
    return np.array(cleaned, "S")[np.fromiter(map(codes.__getitem__, values), np.intp, len(values))]


def block_of(
    name: str, tables: Iterable[Table], texts: Texts, claim: Claim, every_atom: bool = False
) -> Block:
    """``tables`` are stretches of one table."""
    parts, flaws, count = [], Flaws(), 0
    for table in tables:
        names = _required(table, "label_atom_id", "auth_atom_id")
        parts.append(_used_columns(table, names, count, flaws, every_atom))
        count += len(names)
    columns = concatenated(parts)
    models = columns.get("pdbx_pdb_model_num", np.zeros(len(columns["kind"]), "S1"))
    if (order := _by_first_use(models)) is not None:
        models, columns = models[order], {key: values[order] for key, values in columns.items()}
    edges = [0, *(indexes_of(changes(models)) + 1).tolist(), len(models)]
    atoms = _atoms(columns)
    firsts = indexes_of(np.append(True, changes(atoms.piece)))
    ids = columns["label_entity_id"][firsts].tolist() if "label_entity_id" in columns else [b""] * len(firsts)
    entities = [entity.decode("latin-1") for entity in ids]
    headers = cif_headers(texts, set(entities))
    details = {
        key: columns[column] for key, column in (_DETAILS | {"name": "name"}).items() if column in columns
    }
    return Block(name, atoms, edges, claim, flaws, lambda piece: headers[entities[piece]], details)


def _by_first_use(models: Array) -> Array | None:
    """The order of rows that brings each model's together, or None if they are."""
    runs = [*models[:1].tolist(), *models[1:][changes(models)].tolist()]
    if len(set(runs)) == len(runs):
        return None
    _, firsts, inverse = np.unique(models, return_index=True, return_inverse=True)
    return firsts[inverse].argsort(kind="stable")


def _required(table: Table, *names: str) -> Array:
    for name in names:
        if (values := table(name, _ALL)) is not None and values[0] not in (b".", b"?"):
            return values
    raise _lacking(*names)


def _lacking(*names: str) -> BadFile:
    return BadFile(f"the table of atoms lacks the column _atom_site.{' or '.join(names)}")


def _used_columns(
    table: Table, names: Array, before: int, flaws: Flaws, every_atom: bool
) -> dict[str, Array]:
    """For the rows of ``Atoms`` alone. So many atoms came ``before`` these."""
    kinds = kinds_of(names)
    kept = (kinds != OTHER) | every_atom
    kept[0] = True
    for name in ("auth_asym_id", "label_asym_id"):
        if (ids := table(name, _ALL)) is not None:
            kept[1:] |= changes(ids)
    rows = indexes_of(kept)
    axes = [table(f"cartn_{axis}", rows) for axis in "xyz"]
    for axis, values in zip("xyz", axes, strict=True):
        if values is None:
            raise _lacking(f"Cartn_{axis}")
    fields = np.array(axes).T
    xyz = numbers_in(fields.ravel()).reshape(-1, 3)
    flaws.note(xyz, fields, lambda row, axis: f"atom {before + rows[row] + 1}: expected a coordinate")
    wanted = (*_TEXT_COLUMNS, *_DETAILS.values()) if every_atom else _TEXT_COLUMNS
    texts = {name: values for name in wanted if (values := table(name, rows)) is not None}
    return {"kind": kinds[rows], "xyz": xyz, **texts} | ({"name": names} if every_atom else {})


def _atoms(columns: dict[str, Array]) -> Atoms:
    blank = np.zeros(len(columns["kind"]), "S1")

    def text(*names: str, required: bool = False) -> Array:
        """The first of these columns that holds anything, with empty strings for nulls."""
        for values in (columns[name] for name in names if name in columns):
            keys = values.astype("S8", copy=False).view("<u8")
            nulls = (keys == ord(".")) | (keys == ord("?")) | (keys == 0)
            if (count := np.count_nonzero(nulls)) < len(values):
                return np.where(nulls, b"", values) if count else values
        if required:
            raise _lacking(*names)
        return blank

    residue = text("label_comp_id", "auth_comp_id", required=True)
    number, in_polymer = text("auth_seq_id", "label_seq_id", required=True), text("label_seq_id") != b""
    # label_seq_id marks the polymer, except from programs that know no entities and number ligands too.
    is_marked = in_polymer.any() and ("label_entity_id" in columns or not in_polymer.all())
    insertions = text("pdbx_pdb_ins_code").astype("S1")
    piece = np.zeros(len(blank), np.int32)
    np.cumsum(changes(text("label_asym_id", "label_entity_id")), out=piece[1:])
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
