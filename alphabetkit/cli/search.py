import sys
from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import MethodName, Scheduler, Threads
from alphabetkit.cli.reading_options import ChainIds, Models, Strict
from alphabetkit.searching.defaults import COLUMNS, EVALUE, MAX_HITS


def search(
    query: Annotated[str, typer.Argument(help="A structure file, folder, archive or database.")],
    target: Annotated[list[str], typer.Argument(help="One or more of the same.", metavar="TARGET...")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Text, or Parquet if named so.", show_default="standard output"),
    ] = None,
    method: MethodName = "default",
    max_hits: Annotated[
        int, typer.Option(help="The most hits for each query, or each of its domains.", min=1)
    ] = MAX_HITS,
    evalue: Annotated[
        float | None,
        typer.Option(
            "--evalue", "-e", help="The largest E-value to report.", min=0, show_default=f"{EVALUE:g}"
        ),
    ] = None,
    hits_per_pair: Annotated[int, typer.Option(help="The most hits of one query in one target.", min=1)] = 1,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Score every pair of a large database, with no screen first.")
    ] = False,
    columns: Annotated[
        str,
        typer.Option(
            "--columns", "--format-output", help="Names, with commas.", show_default="Foldseek's twelve"
        ),
    ] = ",".join(COLUMNS),
    header: Annotated[bool, typer.Option("--header", help="Start the text with the columns' names.")] = False,
    chains: ChainIds = None,
    models: Models = "first",
    strict: Strict = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Search structures against structures. Hits come grouped by query, best first.

    --chains and --models choose among the queries; to choose among targets, use createdb.
    """
    ak.search(
        query,
        target,
        method=method,
        max_hits=max_hits,
        evalue=evalue,
        hits_per_pair=hits_per_pair,
        exhaustive=exhaustive,
        columns=columns,
        output=output or sys.stdout.buffer,
        header=header,
        options=ak.ReadOptions(chains, models, strict),
        target_options=ak.ReadOptions(strict=strict),
        threads=threads,
        scheduler=scheduler,
    )
