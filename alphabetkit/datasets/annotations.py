"""Labels and splits as a user gives them, and which structure each belongs to."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.datasets.groups import NO_GROUP
from alphabetkit.datasets.names import MISSING, NameIndex, counted, some
from alphabetkit.datasets.splits import SPLITS, split_name
from alphabetkit.errors import InputError
from alphabetkit.reading.tables import first_rows, read_table

type Annotations = str | os.PathLike[str] | Mapping[str, str]

_HEADINGS = {
    "name": ("domain", "id", "sid", "domain id", "entry", "structure", "file", "protein", "pdb"),
    "label": ("labels", "sccs", "scop", "scope", "classification", "family"),
    "split": ("splits", "set", "subset", "partition"),
}
_NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_LABEL = re.compile(r"[^.\s]+(\.[^.\s]+)+")
_FILE = re.compile(r".*\.(pdb|ent|cif|gz|txt|tsv|csv)", re.IGNORECASE)
_SCOPE_SUPERFAMILY = re.compile(r"[a-l]\.\d+\.\d+")
# Nearly all of CATH's architectures are multiples of 5, and its classes are 1 to 4 and 6.
_CATH_NUMBER = re.compile(r"[1-46]\.([1-9]\d{0,2})\.\d+(\.\d+)?")
_ECOD_NAME, _ECOD_GROUP = "ecod_domain_id", "f_id"
_CATH_ROW = re.compile(r"\w{7}( \d+){10} [\d.]+")
_CATH_LEVELS = ("class", "architecture", "topology", "superfamily", "s35")


@dataclass(frozen=True)
class Matched:
    """``values`` is ``(structures,)`` strings, empty where there is none; ``notes`` tell of rows left unused."""

    values: Array
    notes: list[str]


def read_labels(source: Annotations, names: list[str]) -> Matched:
    """Labels as they are written, of any form: from a table, SCOPe's dir.cla, CATH's or ECOD's list, or a mapping."""
    index = NameIndex(names)
    return _match(_origin(source, "labels"), _label_rows(source, index), names, index)


def match_labels(source: Annotations, names: list[str]) -> Matched:
    """Labels that stand for nested groups, as ``Groups`` reads them."""
    index, origin = NameIndex(names), _origin(source, "labels")
    matched = _match(
        origin, [(name, text.casefold()) for name, text in _label_rows(source, index)], names, index
    )
    labels = matched.values.tolist()
    named = {label: name for name, label in zip(names, labels, strict=True) if label}
    for label, name in named.items():
        if not _LABEL.fullmatch(label):
            raise InputError(
                f"{origin}: {name}: expected a label like a.1.1.2 (class.fold.superfamily.family), or its last "
                f"two or three parts, got '{label}'"
            )
    if _is_ecod(source):  # X.H.T.F: a fold, a superfamily, and two levels of family
        labels = [
            ".".join([*label.split(".")[:2], "-".join(label.split(".")[2:]) or NO_GROUP]) if label else ""
            for label in labels
        ]
        return Matched(np.array(labels), matched.notes)
    if len(depths := {label.count(".") + 1: label for label in named}) > 1:
        raise InputError(
            f"{origin}: expected labels of equally many parts, got {some(list(depths.values()))}"
        )
    [(depth, example)] = depths.items()
    cath = [_CATH_NUMBER.fullmatch(label) for label in named]
    if all(cath) and 2 * sum(int(found[1]) % 5 == 0 for found in cath if found) > len(cath):
        raise InputError(
            f"{origin}: labels like {example} are CATH superfamilies or topologies, which name no family; "
            "give all four numbers with the S35 number as a fifth part, or give CATH's domain list"
        )
    reading = {2: "superfamily.family", 3: "fold.superfamily.family"}.get(depth)
    if all(map(_SCOPE_SUPERFAMILY.fullmatch, named)):
        labels, reading = [label and f"{label}.{NO_GROUP}" for label in labels], "class.fold.superfamily"
    elif depth == 4 and all(label.replace(".", "").isdecimal() for label in named):
        reading = "class.fold.superfamily.family. If they are ECOD's, give its own list of domains"
    notes = [f"Labels like {example} are read as {reading}."] if reading else []
    return Matched(np.array(labels), matched.notes + notes)


def match_splits(source: Annotations, names: list[str]) -> Matched:
    """Splits from a table of names and splits, or a mapping."""
    index = NameIndex(names)
    if isinstance(source, Mapping):
        rows = list(source.items())
    else:
        rows = _read_rows(source, index, "split", lambda cell: split_name(cell) in SPLITS)
    return _match(
        _origin(source, "splits"), [(name, split_name(split)) for name, split in rows], names, index
    )


def _origin(source: Annotations, what: str) -> str:
    return f"the {what}" if isinstance(source, Mapping) else os.fspath(source)


def _is_ecod(source: Annotations) -> bool:
    return not isinstance(source, Mapping) and any(_ECOD_NAME in cells for cells in first_rows(source))


def _label_rows(path: Annotations, index: NameIndex) -> list[tuple[str, str]]:
    if isinstance(path, Mapping):
        return list(path.items())
    if _is_ecod(path):
        table = read_table(
            path, {_ECOD_NAME: (), _ECOD_GROUP: ()}, is_data=lambda row: "." in row[_ECOD_GROUP]
        )
        return list(zip(table[_ECOD_NAME], table[_ECOD_GROUP], strict=True))
    if any(_CATH_ROW.fullmatch(" ".join(cells).strip()) for cells in first_rows(path)):
        table = read_table(
            path, dict.fromkeys(("name", *_CATH_LEVELS), ()), is_data=lambda row: row["s35"].isdigit()
        )
        labels = [".".join(parts) for parts in zip(*(table[level] for level in _CATH_LEVELS), strict=True)]
        return list(zip(table["name"], labels, strict=True))
    return _read_rows(
        path, index, "label", lambda cell: bool(_LABEL.fullmatch(cell)) and not _FILE.fullmatch(cell)
    )


def _read_rows(
    path: str | os.PathLike[str], index: NameIndex, what: str, is_value: Callable[[str], bool]
) -> list[tuple[str, str]]:
    """Names and values. Where no header says which columns hold them, as in dir.cla, their cells do."""
    columns = list(zip_longest(*([cell.strip() for cell in row] for row in first_rows(path)), fillvalue=""))
    places = range(len(columns))
    name = max(places, key=lambda k: sum(map(index.__contains__, columns[k])), default=0)
    value = max(
        (k for k in places if k != name),
        key=lambda k: sum(1 + cell.count(".") for cell in columns[k] if is_value(cell)),
        default=1,
    )
    table = read_table(
        path,
        {column: _HEADINGS[column] for column in ("name", what)},
        is_data=lambda row: is_value(row[what]) or row["name"] in index,
        positions={"name": name, what: value},
    )
    return list(zip(table["name"], table[what], strict=True))


def _match(origin: str, rows: list[tuple[str, str]], names: list[str], index: NameIndex) -> Matched:
    values, unmatched = [""] * len(names), []
    rows = [(name, value) for name, value in rows if value.casefold() not in _NO_VALUE]
    # Where a row has a structure's very name, one that only resembles it is about some other structure.
    exact = {index.find(name) for name, _ in rows if index.is_exact(name)}
    for name, value in rows:
        found = index.find(name)
        if found == MISSING or (found in exact and not index.is_exact(name)):
            unmatched.append(name)
        elif values[found] not in ("", value):
            raise InputError(f"{origin}: {names[found]} is listed both as '{values[found]}' and as '{value}'")
        else:
            values[found] = value
    if not any(values):
        raise InputError(
            f"{origin}: no row names a structure. It lists {some(unmatched) or 'nothing'}; "
            f"the structures are {some(names)}"
        )
    note = f"{origin}: rows that match no structure are not used: {counted(unmatched)}."
    return Matched(np.array(values), [note] if unmatched else [])
