import shutil
from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import Complexes, MethodName, Refine, Threads
from alphabetkit.cli.reading_options import ChainIds, Models, TargetChainIds, TargetModels


def align(
    query: Annotated[
        str, typer.Argument(help="A structure file, or anything else that search reads.", metavar="QUERY")
    ],
    target: Annotated[
        str, typer.Argument(help="The same. Of several chains, the best pair is shown.", metavar="TARGET")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="An .html page, with a 3D view, in place of the text.", metavar="FILE"
        ),
    ] = None,
    compact: Annotated[
        bool, typer.Option("--compact", help="Only amino acids and distances, as wide as the terminal.")
    ] = False,
    method: MethodName = "default",
    refine: Refine = False,
    complexes: Complexes = False,
    superposed: Annotated[
        Path | None,
        typer.Option(help="A .pdb or .cif file for the target, moved onto the query.", metavar="FILE"),
    ] = None,
    chains: ChainIds = None,
    models: Models = "first",
    target_chains: TargetChainIds = None,
    target_models: TargetModels = "first",
    threads: Threads = None,
) -> None:
    """Show why two structures match: every alphabet's letters, and each channel's share of the score."""
    alignment = ak.align(
        query,
        target,
        method=method,
        refine=refine,
        complexes=complexes,
        output=output,
        superposed=superposed,
        options=ak.ReadOptions(chains, models),
        target_options=ak.ReadOptions(target_chains, target_models),
        threads=threads,
    )
    if output is not None:
        return
    if compact and isinstance(alignment, ak.Alignment):  # that of complexes is compact as it is
        typer.echo(alignment.compact(shutil.get_terminal_size().columns))
    else:
        typer.echo(str(alignment))
