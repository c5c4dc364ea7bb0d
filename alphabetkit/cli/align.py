from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import MethodName, Threads
from alphabetkit.cli.reading_options import ChainIds


def align(
    query: Annotated[str, typer.Argument(help="A structure file, or anything else that search reads.")],
    target: Annotated[str, typer.Argument(help="The same. Of several chains, the best pair is shown.")],
    method: MethodName = "default",
    superposed: Annotated[
        Path | None, typer.Option(help="A .pdb or .cif file for the target, moved onto the query.")
    ] = None,
    chains: ChainIds = None,
    target_chains: Annotated[str | None, typer.Option(help="The same as --chains, for the target.")] = None,
    threads: Threads = None,
) -> None:
    """Show why two structures match: every alphabet's letters, and each channel's share of the score."""
    alignment = ak.align(
        query,
        target,
        method=method,
        superposed=superposed,
        options=ak.ReadOptions(chains),
        target_options=ak.ReadOptions(target_chains),
        threads=threads,
    )
    typer.echo(str(alignment))
