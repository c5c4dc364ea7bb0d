"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Threads = Annotated[int | None, typer.Option(help="Threads to use.", show_default="all allowed cores", min=1)]
MethodName = Annotated[str, typer.Option("--method", help="A method's name, or a TOML file.")]
HitsOutput = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="Its suffix decides its form: .tsv, .m8, .csv or .html, each also with .gz, or .parquet.",
        show_default="standard output",
    ),
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.", min=0)]
DatasetName = Annotated[
    str | None, typer.Argument(help="A dataset's folder, or scope40.", show_default="the built-in set")
]
Scheduler = Annotated[
    str | None,
    typer.Option(help="Run on the Dask cluster whose scheduler is at this address.", metavar="ADDRESS"),
]
