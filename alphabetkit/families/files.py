"""The files that can go with a multiple alignment: tables, and the superposed structures."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from alphabetkit.atomic import Output, suffix_of, writing_to
from alphabetkit.errors import InputError
from alphabetkit.families.alignment import MultipleAlignment
from alphabetkit.output.columns import DECIMAL, INTEGER, TEXT
from alphabetkit.output.forms import CSV
from alphabetkit.output.superposed import write_superposed
from alphabetkit.output.viewers import check_folder
from alphabetkit.output.writing import Field, delimited
from alphabetkit.progress import progress
from alphabetkit.reading.formats import stem_of
from alphabetkit.reading.listing import find_files
from alphabetkit.storage.guard import check_output

_TABLES = ("", ".tsv", ".txt", CSV)
_FEW = 100  # an archive is read again for each member, so more members than this take no atoms from one


def check_outputs(
    texts: Sequence[Output | None],
    tables: Sequence[Output | None],
    folder: str | os.PathLike[str] | None,
    inputs: Sequence[object],
) -> None:
    for output in (*texts, *tables):
        check_output(output, inputs)
    for table in tables:
        if suffix_of(table) not in _TABLES:
            raise InputError(f"{table}: expected a name that ends in .tsv or .csv, with or without .gz")
    if folder is not None:
        check_folder(folder)
    paths = [
        Path(each).resolve() for each in (*texts, *tables, folder) if isinstance(each, str | os.PathLike)
    ]
    if twice := [path for path in paths if paths.count(path) > 1 and (path.is_file() or not path.exists())]:
        raise InputError(f"{twice[0]}: expected a name of its own for each output, got this one twice")


def write_distances(family: MultipleAlignment, output: Output) -> None:
    rows = (Field(name, DECIMAL, row) for name, row in zip(family.names, family.distances, strict=True))
    _write_table([Field("name", TEXT, family.names), *rows], output)


def write_lddt(family: MultipleAlignment, output: Output) -> None:
    numbers = Field("column", INTEGER, np.arange(1, len(family.lddt) + 1))
    _write_table(
        [numbers, Field("occupancy", DECIMAL, family.occupancy), Field("lddt", DECIMAL, family.lddt)], output
    )


def _write_table(fields: Sequence[Field], output: Output) -> None:
    """The header is written as a row of text, since it may hold the members' names."""
    with writing_to(output) as stream:
        for part in ([Field("", TEXT, [field.name]) for field in fields], fields):
            stream.write(delimited(part, suffix_of(output) == CSV))


def write_structures(
    family: MultipleAlignment, folder: str | os.PathLike[str], inputs: Sequence[object]
) -> None:
    """A numbered mmCIF file for each member."""
    paths = [each for each in inputs if isinstance(each, str | os.PathLike) and Path(each).exists()]
    stems, count = {file.path: stem_of(Path(file.path).name) for file in find_files(paths)}, len(family.names)
    with progress("Writing the structures", count) as advance:
        for member, name in enumerate(family.names):
            sources = paths if count <= _FEW else [path for path, stem in stems.items() if stem in name]
            file = f"{member + 1:0{len(str(count))}}_{re.sub(r'[^A-Za-z0-9_.+-]', '_', name)[:80]}.cif"
            write_superposed(
                family.members.chains.take([member]), family.motions[member], Path(folder, file), sources
            )
            advance(1)
