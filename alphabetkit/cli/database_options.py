"""Options of the commands that look into a database."""

import csv
from pathlib import Path
from typing import Annotated

import typer

DatabaseName = Annotated[str, typer.Argument(help="A database, ours or Foldseek's.", metavar="DB")]
Names = Annotated[list[str] | None, typer.Argument(help="Entries' names.", metavar="[NAME...]")]
NamesFile = Annotated[Path | None, typer.Option("--names", help="A file with an entry's name on each line.")]


def all_names(names: list[str] | None, file: Path | None) -> list[str]:
    """Anything after a tab is ignored, so that lines from ``entries`` will do."""
    from alphabetkit.reading.text import lines_of

    rows = csv.reader(lines_of(file) if file else (), delimiter="\t")
    return [*(names or ()), *(row[0].strip() for row in rows if row and row[0].strip())]
