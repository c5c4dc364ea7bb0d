import sys
from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import Threads
from alphabetkit.cli.reading_options import ChainIds, Inputs, Models, Strict


def encode(
    inputs: Inputs,
    alphabet: Annotated[str, typer.Option(help="An alphabet's name, or a model file.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A FASTA or .npz file.", show_default="standard output"),
    ] = None,
    chains: ChainIds = None,
    models: Models = "first",
    strict: Strict = False,
    threads: Threads = None,
) -> None:
    """Write the letters of structures as FASTA."""
    options = ak.ReadOptions(chains, models, strict)
    ak.encode(inputs, alphabet, output=output or sys.stdout.buffer, options=options, threads=threads)
