import sys
from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import HitsOutput, MethodName, Scheduler, Threads
from alphabetkit.cli.reading_options import (
    ChainIds,
    Models,
    Query,
    Strict,
    TargetChainIds,
    TargetModels,
    Targets,
)
from alphabetkit.searching.defaults import EVALUE, MAX_HITS, MAX_SUPERPOSED


def search(
    query: Query,
    target: Targets,
    output: HitsOutput = None,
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
    iterations: Annotated[
        int,
        typer.Option(
            "--iterations", "--num-iterations", help="Search again with a profile of the hits so far.", min=1
        ),
    ] = 1,
    exhaustive: Annotated[
        bool,
        typer.Option(
            "--exhaustive",
            help="Score every pair, with no screen first. With under 2,048 targets, also align every pair.",
        ),
    ] = False,
    complexes: Annotated[
        bool,
        typer.Option(
            "--complexes", help="Compare whole files: assign their chains, and superpose them together."
        ),
    ] = False,
    refine: Annotated[
        bool, typer.Option("--refine", help="Align each hit again for the best TM-score.")
    ] = False,
    min_coverage: Annotated[
        float, typer.Option("--min-coverage", "-c", help="The least qcov and tcov.", min=0, max=1)
    ] = 0,
    min_identity: Annotated[
        float, typer.Option("--min-identity", "--min-seq-id", help="The least fident.", min=0, max=1)
    ] = 0,
    min_lddt: Annotated[
        float, typer.Option("--min-lddt", "--lddt-threshold", help="The least lddt.", min=0, max=1)
    ] = 0,
    min_tmscore: Annotated[
        float, typer.Option(help="The least qtmscore; implies --refine.", min=0, max=1)
    ] = 0,
    taxon: Annotated[
        str | None,
        typer.Option(
            "--taxon",
            "--taxon-list",
            help="NCBI's ids of clades to keep, or after ! to leave out.",
            metavar="ID,...",
        ),
    ] = None,
    sort: Annotated[
        str | None,
        typer.Option(
            help="Order each query's hits by this, best first. A TM-score implies --refine.", metavar="COLUMN"
        ),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(
            "--columns", "--format-output", help="Names, with commas.", show_default="Foldseek's twelve"
        ),
    ] = None,
    header: Annotated[
        bool | None,
        typer.Option(
            "--header/--no-header", help="Start the text with the columns' names.", show_default="only CSV"
        ),
    ] = None,
    superposed: Annotated[
        Path | None,
        typer.Option(
            help="A new folder for the best hits moved onto their query, with scripts.", metavar="FOLDER"
        ),
    ] = None,
    max_superposed: Annotated[
        int, typer.Option(help="How many of them for each query.", min=1)
    ] = MAX_SUPERPOSED,
    chains: ChainIds = None,
    models: Models = "first",
    target_chains: TargetChainIds = None,
    target_models: TargetModels = "first",
    strict: Strict = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Search structures against structures. Hits come grouped by query, best first.

    --evalue and --max-hits only cut the list of hits, and do not make the search go deeper; for that, use
    --exhaustive or --method sensitive. The filters and --sort apply before --max-hits.

    --chains and --models choose among the queries. An output named .a3m gets one query's hits as an alignment to it.
    """
    ak.search(
        query,
        target,
        method=method,
        max_hits=max_hits,
        evalue=evalue,
        hits_per_pair=hits_per_pair,
        iterations=iterations,
        exhaustive=exhaustive,
        complexes=complexes,
        refine=refine,
        min_coverage=min_coverage,
        min_identity=min_identity,
        min_lddt=min_lddt,
        min_tmscore=min_tmscore,
        taxon=taxon,
        sort=sort,
        columns=columns,
        output=output or sys.stdout.buffer,
        header=header,
        superposed=superposed,
        max_superposed=max_superposed,
        options=ak.ReadOptions(chains, models, strict),
        target_options=ak.ReadOptions(target_chains, target_models, strict),
        threads=threads,
        scheduler=scheduler,
    )
