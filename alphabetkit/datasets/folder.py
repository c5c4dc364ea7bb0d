"""The files of a dataset's folder."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from alphabetkit.atomic import replacing
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError
from alphabetkit.reading.text import blaming, read_text
from alphabetkit.storage.files import write_database

DATABASE, LABELS, SPLITS, ALIGNMENTS = "structures.db", "labels.tsv", "splits.tsv", "alignments.tsv"
RECORD, SEQUENCES = "dataset.json", "sequences.fasta"
_TABLE = ("tsv", "csv", "txt")
# The names that each part may have, in any letter case, and compressed or not.
_PARTS = {
    "structures": (DATABASE, "pdb", "structures", "pdb.tar", SEQUENCES),
    "labels": (*(f"labels.{suffix}" for suffix in _TABLE), "dir.cla.*", "cath-domain-list*"),
    "splits": tuple(f"splits.{suffix}" for suffix in _TABLE),
    "alignments": tuple(f"alignments.{suffix}" for suffix in _TABLE),
}


@dataclass(frozen=True)
class Files:
    structures: Path
    labels: Path
    splits: Path | None
    alignments: Path | None
    computed: bool


def files_in(folder: Path) -> Files:
    if not folder.is_dir():
        raise InputError(f"{folder}: expected a dataset's folder, or scope40; there is no such folder")
    structures, labels, splits, alignments = (_only(folder, part) for part in _PARTS)
    if not (structures and labels):
        absent = LABELS if structures else f"pdb/, {DATABASE} or {SEQUENCES}"
        raise InputError(
            f"{folder}: expected a dataset, and found no {absent}; "
            "'alphabetkit dataset' makes one from structures"
        )
    computed = False
    if (folder / RECORD).exists():
        with blaming(folder / RECORD):
            computed = json.loads(read_text(folder / RECORD))["groups"] == "computed"
    return Files(structures, labels, splits, alignments, computed)


def _candidates(folder: Path, part: str) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if any(Path(path.name.lower().removesuffix(".gz") or "_").match(name) for name in _PARTS[part])
    )


def _only(folder: Path, part: str) -> Path | None:
    found = _candidates(folder, part)
    if len(found) > 1:
        raise InputError(
            f"{folder}: the {part} could be {' or '.join(path.name for path in found)}; keep one"
        )
    return found[0] if found else None


def refuse_occupied(folder: Path) -> None:
    """Stop if writing a dataset here could replace a user's file, or be mixed up with one."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder to write, found a file")
    interrupted = (folder / RECORD).exists() and not _candidates(folder, "labels")
    if folder.exists() and not interrupted:
        for path in (path for part in _PARTS for path in _candidates(folder, part)):
            raise InputError(f"{folder} already holds {path.name}; choose another folder, or empty this one")


def write_folder(
    folder: Path,
    chains: Chains,
    labels: Mapping[str, str],
    splits: Mapping[str, str],
    alignments: pa.Table | None,
    record: Mapping[str, Any],
) -> None:
    """The labels go last: without them a folder is no dataset, so one that is cut short never looks whole."""
    with replacing(folder / RECORD) as stream:
        stream.write(json.dumps(record, indent=1).encode() + b"\n")
    write_database(chains, (), folder / DATABASE)
    if alignments is not None:
        write_alignments(alignments, folder / ALIGNMENTS)
    _write_rows(splits.items(), folder / SPLITS)
    _write_rows(labels.items(), folder / LABELS)


def write_alignments(table: pa.Table, path: Path) -> None:
    _write_rows([table.column_names, *zip(*table.to_pydict().values(), strict=True)], path)


def _write_rows(rows: Iterable[Sequence[object]], path: Path) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    with replacing(path) as stream:
        stream.write(text.getvalue().encode())
