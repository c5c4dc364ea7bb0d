import sys
from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.atomic import refuse_overwriting
from alphabetkit.cli.database_options import DatabaseName, Names, NamesFile, all_names


def export(
    database: DatabaseName,
    names: Names = None,
    names_file: NamesFile = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A folder for a file of each entry, a .pdb or .cif file for one, or a .fasta file.",
            show_default="FASTA on standard output",
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(help="pdb, cif or fasta.", show_default="by the output's suffix, and pdb in a folder"),
    ] = None,
) -> None:
    """Write a database's entries as structure files or FASTA."""
    refuse_overwriting(output, [names_file])
    chosen = all_names(names, names_file) if names or names_file else None
    ak.export(database, output or sys.stdout.buffer, names=chosen, format=format)
