from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import DatasetName, Scheduler, Threads

References = Annotated[
    Path | None,
    typer.Option(
        help="Curated alignments to measure accuracy against: a folder of aligned FASTA files, each beside its "
        "structures, or a table of a family's folder, a member and its row."
    ),
]
Disordered = Annotated[
    Path | None,
    typer.Option(
        help="Unrelated structures with no fold, to count false hits on.", show_default="random coils"
    ),
]


def benchmark(
    dataset: DatasetName = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            help="A method's name, a TOML file, or scorers joined by +; may be repeated.",
            show_default="a handful",
        ),
    ] = None,
    split: Annotated[str, typer.Option(help="Whose structures are the queries: a split, or all.")] = "test",
    hits: Annotated[
        list[Path] | None, typer.Option(help="Another tool's table of hits, to score; may be repeated.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            help="The column that sorts the hits: a name, or a number from 1. Once, or once for each table.",
            show_default="the file's order",
        ),
    ] = None,
    ascending: Annotated[
        bool | None,
        typer.Option(
            "--ascending/--descending",
            help="Whether smaller or larger is better in that column.",
            show_default="smaller for E-values and P-values",
        ),
    ] = None,
    references: References = None,
    disordered: Disordered = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for report.html and the Parquet tables.")
    ] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure how well methods, or other tools, find the relatives of a dataset's structures."""
    from alphabetkit.reports.folder import REPORT, check_folder, write_folder

    tables = _hit_tables(hits or [], column or [], ascending)
    if output:
        check_folder(output, [*(hits or []), references])
    result = ak.benchmark(
        dataset,
        method or None,
        split,
        hits=tables,
        references=references,
        disordered=disordered,
        threads=threads,
        scheduler=scheduler,
    )
    typer.echo(result)
    if output:
        write_folder(result, output)
        typer.echo(f"\nThe report is {output / REPORT}")


def _hit_tables(files: list[Path], columns: list[str], ascending: bool | None) -> "list[ak.HitTable]":
    if not columns:
        if ascending is not None:
            raise ak.InputError("--ascending and --descending need a --column")
        return [ak.HitTable(file) for file in files]
    if not files:
        raise ak.InputError("--column needs --hits")
    if len(columns) == 1:
        columns = columns * len(files)
    if len(columns) != len(files):
        raise ak.InputError(f"expected one --column, or one for each of the {len(files)} --hits")
    return [ak.HitTable(file, column, ascending) for file, column in zip(files, columns, strict=True)]
