"""``alphabetkit benchmark``."""

from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.atomic import refuse_overwriting
from alphabetkit.cli.options import DatasetName, Threads


def benchmark(
    dataset: DatasetName = None,
    method: Annotated[
        list[str] | None,
        typer.Option(help="A method's name or a TOML file; may be repeated.", show_default="a handful"),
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
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for report.html and the Parquet tables.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Measure how well methods, or other tools, find the relatives of a dataset's structures."""
    from alphabetkit.benchmarking.results import TABLES

    files, columns = hits or [], column or []
    if len(columns) not in (0, len(files)) and not (files and len(columns) == 1):
        raise ak.InputError(f"expected one --column, or one for each of the {len(files)} --hits")
    if ascending is not None and not columns:
        raise ak.InputError("--ascending and --descending need a --column")
    if output is not None:
        if output.exists() and not output.is_dir():
            raise ak.InputError(f"{output}: expected a folder to write, found a file")
        for name in TABLES:
            refuse_overwriting(output / f"{name}.parquet", files)
    tables = [
        ak.HitTable(file, columns[k % len(columns)] if columns else None, ascending)
        for k, file in enumerate(files)
    ]
    result = ak.benchmark(dataset, method or None, split, hits=tables, threads=threads)
    print(result, flush=True)
    if output is not None:
        result.save(output)
        ak.write_report(result, output / "report.html")
        print(f"\nThe report is {output / 'report.html'}")
