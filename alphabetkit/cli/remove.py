from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.database_options import Names, NamesFile, all_names


def remove(
    database: Annotated[Path, typer.Argument(help="A database that createdb wrote.", metavar="DB")],
    names: Names = None,
    names_file: NamesFile = None,
) -> None:
    """Remove entries from a database."""
    ak.remove(database, all_names(names, names_file))
