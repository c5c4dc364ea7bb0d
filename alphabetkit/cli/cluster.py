import sys
from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import MethodName, Scheduler, Threads
from alphabetkit.cli.reading_options import ChainIds, Inputs, Models, Strict
from alphabetkit.clustering import defaults


def cluster(
    inputs: Inputs,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Text, or CSV or Parquet if named so.", show_default="standard output"
        ),
    ] = None,
    communities: Annotated[
        bool, typer.Option("--communities", help="Join the clusters into wider groups, like superfamilies.")
    ] = False,
    evalue: Annotated[
        float | None,
        typer.Option("--evalue", "-e", help="The largest E-value of a link, in place of the default bits."),
    ] = None,
    min_bits: Annotated[
        float | None,
        typer.Option(
            help="The fewest bits of a link.",
            show_default=f"{defaults.BITS:g}; {defaults.COMMUNITY_BITS:g} or more for communities",
        ),
    ] = None,
    min_coverage: Annotated[
        float | None,
        typer.Option(
            help="The least share of both entries that a link spans, without their disordered ends.",
            show_default=f"{defaults.COVERAGE:g}; {defaults.COMMUNITY_COVERAGE:g} for communities",
        ),
    ] = None,
    min_tmscore: Annotated[
        float | None, typer.Option(help="The least TM-score of a link, by the lengths of both entries.")
    ] = None,
    min_identity: Annotated[
        float | None, typer.Option(help="The least share of identical amino acids in a link.")
    ] = None,
    representatives: Annotated[
        Path | None, typer.Option(help="Also write the representatives as this database.", metavar="DB")
    ] = None,
    assign_to: Annotated[
        str | None,
        typer.Option(
            help="The representatives of existing clusters, which the inputs may join.", metavar="DB"
        ),
    ] = None,
    method: MethodName = "default",
    chains: ChainIds = None,
    models: Models = "first",
    strict: Strict = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Group similar structures. Each row names a representative and one of its members.

    A link is a hit that passes every threshold. Each member of a cluster has one to its representative.
    """
    ak.cluster(
        inputs,
        output=output or sys.stdout.buffer,
        communities=communities,
        evalue=evalue,
        min_bits=min_bits,
        min_coverage=min_coverage,
        min_tmscore=min_tmscore,
        min_identity=min_identity,
        representatives=representatives,
        assign_to=assign_to,
        method=method,
        options=ak.ReadOptions(chains, models, strict),
        threads=threads,
        scheduler=scheduler,
    )
