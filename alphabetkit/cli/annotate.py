import sys
from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import HitsOutput, MethodName, Threads
from alphabetkit.cli.reading_options import (
    ChainIds,
    Models,
    Query,
    Strict,
    TargetChainIds,
    TargetModels,
    Targets,
)
from alphabetkit.searching.defaults import DOMAIN_COLUMNS, DOMAIN_EVALUE


def annotate(
    query: Query,
    target: Targets,
    labels: Annotated[
        Path | None,
        typer.Option(
            help="The targets' labels: SCOPe's, CATH's or ECOD's list, or a table of names and labels.",
            show_default="the targets' descriptions",
            metavar="FILE",
        ),
    ] = None,
    output: HitsOutput = None,
    method: MethodName = "default",
    evalue: Annotated[
        float, typer.Option("--evalue", "-e", help="The largest E-value of a domain.", min=0, metavar="X")
    ] = DOMAIN_EVALUE,
    columns: Annotated[
        str, typer.Option("--columns", help="Those of search, and domain and label.", metavar="NAME,...")
    ] = ",".join(DOMAIN_COLUMNS),
    header: Annotated[bool, typer.Option(help="Start the text with the columns' names.")] = True,
    chains: ChainIds = None,
    models: Models = "first",
    target_chains: TargetChainIds = None,
    target_models: TargetModels = "first",
    strict: Strict = False,
    threads: Threads = None,
) -> None:
    """List each query's domains: the best hit for each stretch, in order and without overlaps.

    A domain that has another inserted in it has a row for each side, with the same number.
    """
    ak.annotate(
        query,
        target,
        labels=labels,
        method=method,
        evalue=evalue,
        columns=columns,
        output=output or sys.stdout.buffer,
        header=header,
        options=ak.ReadOptions(chains, models, strict),
        target_options=ak.ReadOptions(target_chains, target_models, strict),
        threads=threads,
    )
