import sys
from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import MethodName, Threads
from alphabetkit.cli.reading_options import ChainIds, Inputs, Models, Strict


def msa(
    inputs: Inputs,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="FASTA, or .a3m or .html if named so.", show_default="standard output"
        ),
    ] = None,
    method: MethodName = "default",
    alphabet: Annotated[
        str | None,
        typer.Option(help="Write this alphabet's letters, in the same columns.", show_default="amino acids"),
    ] = None,
    tree: Annotated[Path | None, typer.Option(help="A file for the members' tree, in Newick.")] = None,
    distances: Annotated[
        Path | None, typer.Option(help="A .tsv or .csv file for the matrix of 1 - TM-score.")
    ] = None,
    lddt: Annotated[Path | None, typer.Option(help="A .tsv or .csv file for each column's lDDT.")] = None,
    superposed: Annotated[
        Path | None, typer.Option(help="A new or empty folder for the members, in one frame.")
    ] = None,
    chains: ChainIds = None,
    models: Models = "first",
    strict: Strict = False,
    threads: Threads = None,
) -> None:
    """Align a family of structures. Members that are not related to the rest are named."""
    ak.msa(
        inputs,
        method=method,
        output=output or sys.stdout.buffer,
        alphabet=alphabet,
        tree=tree,
        distances=distances,
        lddt=lddt,
        superposed=superposed,
        options=ak.ReadOptions(chains, models, strict),
        threads=threads,
    )
