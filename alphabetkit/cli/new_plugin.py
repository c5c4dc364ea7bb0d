import shlex
from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak


def new_plugin(
    name: Annotated[str, typer.Argument(help="The name of the alphabet, and of the new folder.")],
    parent: Annotated[Path, typer.Option(help="Where to make the folder.")] = Path(),
) -> None:
    """Write a package that registers a working alphabet, with tests, to edit into your own."""
    folder = ak.new_plugin(name, parent=parent)
    typer.echo(f"Wrote {folder}. Next:")
    typer.echo(f"  pip install -e {shlex.quote(str(folder.resolve()))}")
    typer.echo(f"  alphabetkit check {name}\n  alphabetkit evaluate {name}")
