"""Options of the commands that look into a database."""

from pathlib import Path
from typing import Annotated

import typer

DatabaseName = Annotated[str, typer.Argument(help="A database, ours or Foldseek's.", metavar="DB")]
Names = Annotated[
    list[str] | None,
    typer.Argument(help="Entries' names. A file's name stands for all its chains.", metavar="NAME"),
]
NamesFile = Annotated[
    Path | None,
    typer.Option(
        "--names", help="A file with a name on each line, or a .csv or .tsv table with the column name."
    ),
]


def all_names(names: list[str] | None, file: Path | None) -> list[str]:
    """The names given, and the file's: a table's column ``name``, or else each line up to any tab."""
    from alphabetkit.atomic import suffix_of
    from alphabetkit.reading.tables import read_table
    from alphabetkit.reading.text import lines_of

    if file and suffix_of(file) in (".csv", ".tsv"):
        listed = read_table(file, {"name": ()})["name"]
    else:
        listed = [line.partition("\t")[0].strip() for line in (lines_of(file) if file else ())]
    return [*(names or ()), *filter(None, listed)]
