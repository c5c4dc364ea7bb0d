from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import MethodName, Threads


def profile(
    alignment: Annotated[Path, typer.Argument(help="Aligned FASTA or A3M, under the entries' names.")],
    inputs: Annotated[list[str], typer.Argument(help="The members' structures.", metavar="INPUT")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to save the profile in.")],
    method: MethodName = "default",
    threads: Threads = None,
) -> None:
    """Make a query that stands for an aligned family.

    Its residues and coordinates are those of the alignment's first member.
    """
    ak.profile(alignment, inputs, output=output, method=method, threads=threads)
