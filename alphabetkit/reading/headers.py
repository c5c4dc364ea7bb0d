"""What a file's header says of its molecules. Whatever cannot be understood is left out."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

_LONGEST = 1000  # characters of a description
_OLD_LINE_NUMBER = re.compile(rb"\d\w{3} *\d+")  # in columns 73-80
_SPECIFICATION = re.compile(r"(?:^|; ?)([A-Z_]+):")
# For each table of mmCIF that gives taxa, its columns of the entity and of the taxon.
_SOURCES = {
    "entity_src_gen": ("entity_id", "pdbx_gene_src_ncbi_taxonomy_id"),
    "entity_src_nat": ("entity_id", "pdbx_ncbi_taxonomy_id"),
    "pdbx_entity_src_syn": ("entity_id", "ncbi_taxonomy_id"),
    "ma_target_ref_db_details": ("target_entity_id", "ncbi_taxonomy_id"),
}
CIF_TABLES = ("struct", "entity", *_SOURCES)


class Molecule(NamedTuple):
    description: str = ""
    taxon: int = 0


class Header(NamedTuple):
    """The molecules by chain id, and what holds for any other chain."""

    chains: Mapping[str, Molecule] = {}
    others: Molecule = Molecule()


def pdb_header(lines: Iterable[bytes]) -> Header:
    """From the lines TITLE, COMPND and SOURCE."""
    records: dict[bytes, bytes] = defaultdict(bytes)
    for line in lines:
        text = line[10 : 72 if _OLD_LINE_NUMBER.fullmatch(line, 72, 80) else None].strip()
        records[line[:5]] += text if text.endswith(b"-") else text + b" "
    title, compound, source = (records[k].decode(errors="replace") for k in (b"TITLE", b"COMPN", b"SOURC"))
    molecules, sources, chains = _specified(compound), _specified(source), dict[str, Any]()
    others = _molecule(title or ("" if molecules else compound))
    for key, fields in molecules.items():
        taxon = sources.get(key, {}).get("ORGANISM_TAXID", "")
        molecule = _molecule(fields.get("MOLECULE") or title, taxon)
        chains |= {chain.strip(" ;"): molecule for chain in fields.get("CHAIN", "").split(",")}
        if len(molecules) == 1 and fields.get("CHAIN", "NULL") == "NULL":
            others = molecule
    return Header(chains, others)


def _specified(text: str) -> dict[str, dict[str, str]]:
    """The fields under each MOL_ID of ``MOL_ID: 1; MOLECULE: LYSOZYME; ...``."""
    parts, molecule = _SPECIFICATION.split(text), ""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for key, value in zip(parts[1::2], parts[2::2], strict=True):
        molecule = value.strip() if key == "MOL_ID" else molecule
        found[molecule].setdefault(key, value.strip(" ;"))
    return found


def cif_headers(column: Callable[[str, str], list[str]], entities: Iterable[str]) -> dict[str, Header]:
    """For each of these entities. ``column`` gives a table's values, with empty strings for nulls."""

    def by_entity(table: str, entity: str, value: str) -> dict[str, str]:
        pairs = zip(column(table, entity), column(table, value), strict=False)
        return dict(reversed([pair for pair in pairs if pair[1]]))  # a fusion has several sources

    title, names = "".join(column("struct", "title")), by_entity("entity", "id", "pdbx_description")
    taxa: dict[str, str] = {}
    for table, columns in _SOURCES.items():
        taxa = by_entity(table, *columns) | taxa
    return {key: Header({}, _molecule(names.get(key, title), taxa.get(key, ""))) for key in entities}


def _molecule(description: str, taxon: str = "") -> Molecule:
    number = re.match(r"\s*([0-9]{1,9})\b", taxon)
    return Molecule(" ".join(description[:_LONGEST].split()), int(number[1]) if number else 0)
