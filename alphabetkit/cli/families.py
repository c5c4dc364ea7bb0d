"""The commands that find families, align them, and make queries of them."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import alphabetkit as ak
from alphabetkit.cli.options import ChainIds, Inputs, MethodName, Models, Scheduler, Strict, Threads
from alphabetkit.clustering import defaults

_BITS = f"{defaults.BITS:g}; {defaults.COMMUNITY_BITS:g} or more for communities"
_COVERAGE = f"{defaults.COVERAGE:g}; {defaults.COMMUNITY_COVERAGE:g} for communities"


def _limit(help: str, *flags: str, default: str | bool = False) -> Any:
    return typer.Option(*flags, help=help, show_default=default, metavar="X")


def cluster(
    inputs: Inputs,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="Text, or CSV or Parquet if named so.",
            show_default="standard output",
            metavar="FILE",
        ),
    ] = None,
    communities: Annotated[
        bool, typer.Option("--communities", help="Join the clusters into wider groups, like superfamilies.")
    ] = False,
    evalue: Annotated[
        float | None, _limit("The largest E-value of a link, in place of the default bits.", "--evalue", "-e")
    ] = None,
    min_bits: Annotated[float | None, _limit("The fewest bits of a link.", default=_BITS)] = None,
    min_coverage: Annotated[
        float | None,
        _limit(
            "The least share of both entries that a link covers, not counting disorder.", default=_COVERAGE
        ),
    ] = None,
    min_tmscore: Annotated[
        float | None, _limit("The least TM-score of a link, by the lengths of both.")
    ] = None,
    min_identity: Annotated[
        float | None, _limit("The least share of identical amino acids in a link.")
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
