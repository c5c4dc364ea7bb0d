"""The commands that compare queries with targets."""

import shutil
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import alphabetkit as ak
from alphabetkit.cli.options import (
    ChainIds,
    Complexes,
    HitsOutput,
    MethodName,
    Models,
    Query,
    Refine,
    Scheduler,
    Strict,
    TargetChainIds,
    TargetModels,
    Targets,
    Threads,
)
from alphabetkit.searching.defaults import (
    COMPLEX_EVALUE,
    DOMAIN_COLUMNS,
    DOMAIN_EVALUE,
    EVALUE,
    MAX_HITS,
    MAX_SUPERPOSED,
)


def _count(*flags: str, help: str) -> Any:
    return typer.Option(*flags, help=help, min=1, metavar="N")


def _share(*flags: str, help: str) -> Any:
    return typer.Option(*flags, help=help, min=0, max=1, metavar="X", show_default=False)


def search(
    query: Query,
    target: Targets,
    output: HitsOutput = None,
    method: MethodName = "default",
    max_hits: Annotated[int, _count(help="The most hits for each query, or each of its domains.")] = MAX_HITS,
    evalue: Annotated[
        float | None,
        typer.Option(
            "--evalue",
            "-e",
            help="The largest E-value to report; inf for no limit.",
            min=0,
            show_default=f"{EVALUE:g}, or {COMPLEX_EVALUE:g} with --complexes",
            metavar="X",
        ),
    ] = None,
    hits_per_pair: Annotated[int, _count(help="The most hits of one query in one target.")] = 1,
    iterations: Annotated[
        int,
        _count("--iterations", "--num-iterations", help="Search again with a profile of the hits so far."),
    ] = 1,
    exhaustive: Annotated[
        bool,
        typer.Option(
            "--exhaustive",
            help="Score every pair, with no screen first. With under 2,048 targets, also align every pair.",
        ),
    ] = False,
    complexes: Complexes = False,
    refine: Refine = False,
    min_coverage: Annotated[float, _share("--min-coverage", "-c", help="The least qcov and tcov.")] = 0,
    min_identity: Annotated[float, _share("--min-identity", "--min-seq-id", help="The least fident.")] = 0,
    min_lddt: Annotated[float, _share("--min-lddt", "--lddt-threshold", help="The least lddt.")] = 0,
    min_tmscore: Annotated[float, _share(help="The least qtmscore; implies --refine.")] = 0,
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
            "--columns",
            "--format-output",
            help="The columns to write.",
            show_default="Foldseek's twelve",
            metavar="NAME,...",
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
    max_superposed: Annotated[int, _count(help="How many of them for each query.")] = MAX_SUPERPOSED,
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
