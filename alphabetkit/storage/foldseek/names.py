"""Which files make up the Foldseek database of some name. This is all that most commands need to import."""

import os
from itertools import count, takewhile
from pathlib import Path

AMINO_ACIDS, HEADERS, LETTERS, COORDINATES, NUMBERS = PARTS = ("", "_h", "_ss", "_ca", "_id")
MEMBERS = "_seq"  # a clustered database has only its representatives, and one with this ending has all
SHARED = (".lookup", ".source", "_mapping", "_taxonomy")  # by those two


def has_part(path: str, part: str) -> bool:
    return any(os.path.lexists(f"{path}{part}{ending}") for ending in (".dbtype", ".index"))


def is_foldseek(path: str | os.PathLike[str]) -> bool:
    """The name need not be a file's. A padded database's letters have headers too, but are only a part of it."""
    path = os.fspath(path)
    is_letters = path.endswith(LETTERS) and has_part(path.removesuffix(LETTERS), AMINO_ACIDS)
    return any(has_part(path, part) for part in PARTS[1:]) and not is_letters and not Path(path).is_dir()


def data_files(path: str) -> list[Path]:
    """The data may be split over files numbered from 0, through which offsets run on."""
    return list(takewhile(os.path.lexists, (Path(f"{path}.{k}") for k in count()))) or [Path(path)]


def files_of(path: str) -> list[Path]:
    """Those that exist."""
    tables = [Path(f"{path}{part}{ending}") for part in PARTS for ending in (".dbtype", ".index")]
    data = [file for part in PARTS for file in data_files(path + part)]
    return [file for file in (*tables, *data, *(Path(path + each) for each in SHARED)) if file.exists()]
