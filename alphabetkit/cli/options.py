"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Threads = Annotated[
    int | None, typer.Option(help="Threads to use.", show_default="all allowed cores", min=1, metavar="N")
]
MethodName = Annotated[
    str, typer.Option("--method", help="A method's name, or a TOML file.", metavar="METHOD")
]
HitsOutput = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="Its suffix decides its form: .tsv, .m8, .csv or .html, each also with .gz, or .parquet.",
        show_default="standard output",
        metavar="FILE",
    ),
]
Refine = Annotated[bool, typer.Option("--refine", help="Align again for the best TM-score.")]
Complexes = Annotated[
    bool,
    typer.Option(
        "--complexes", help="Compare whole files: assign their chains, and superpose them together."
    ),
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.", min=0, metavar="N")]
DatasetName = Annotated[
    str | None,
    typer.Argument(
        help="A dataset's folder, or scope40.", show_default="the built-in set", metavar="DATASET"
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(help="Run on the Dask cluster whose scheduler is at this address.", metavar="ADDRESS"),
]
Inputs = Annotated[
    list[str], typer.Argument(help="Structure files, folders, archives or databases.", metavar="INPUT")
]
Query = Annotated[
    str,
    typer.Argument(
        help="A structure file, folder, archive or database, or DB:NAME for one entry.", metavar="QUERY"
    ),
]
Targets = Annotated[list[str], typer.Argument(help="One or more of the same.", metavar="TARGET")]
ChainIds = Annotated[
    str | None,
    typer.Option(
        "--chains",
        help="Author chain ids to read, such as A,B.",
        show_default="all protein chains",
        metavar="ID,...",
    ),
]
Models = Annotated[
    str,
    typer.Option("--models", help="Models to read: first, all, or numbers such as 1,3.", metavar="MODELS"),
]
TargetChainIds = Annotated[
    str | None, typer.Option("--target-chains", help="As --chains, for the targets.", metavar="ID,...")
]
TargetModels = Annotated[
    str, typer.Option("--target-models", help="As --models, for the targets.", metavar="MODELS")
]
Strict = Annotated[bool, typer.Option("--strict", help="Stop at a bad file instead of skipping it.")]
