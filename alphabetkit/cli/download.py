from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import Threads


def download(
    name: Annotated[str | None, typer.Argument(help="A public database.", show_default="list them")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The database to write.")] = None,
    members: Annotated[
        bool,
        typer.Option(
            "--members", help="Store a clustered database's members, and not only its representatives."
        ),
    ] = False,
    method: Annotated[str, typer.Option(help="Store the alphabets of this method or TOML file.")] = "default",
    mirror: Annotated[
        str | None, typer.Option(help="Fetch the same files from the folder at this address.", metavar="URL")
    ] = None,
    threads: Threads = None,
) -> None:
    """Fetch a public database, such as the PDB, and convert it."""
    found = ak.download(name, output, members=members, method=method, mirror=mirror, threads=threads)
    if isinstance(found, dict):
        print(*(f"{name:30}{description}" for name, description in found.items()), sep="\n")
