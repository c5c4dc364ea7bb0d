"""Options for reading structure files. Each is the field of ``ReadOptions`` with that name."""

from typing import Annotated

import typer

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
