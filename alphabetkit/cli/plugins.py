"""The commands that list plugins, check them, and start a new one."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak


def plugins() -> None:
    """List every alphabet, scorer, combiner and ranker, and any plugin that is broken."""
    rows = [("KIND", "NAME", "PACKAGE", "DESCRIPTION")]
    for entry in ak.plugins():
        description = entry.component.description if entry.component else f"BROKEN: {entry.error}"
        rows.append((entry.kind, entry.name, entry.package.partition(" (")[0], description))
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    for *cells, description in rows:
        typer.echo("  ".join([*map(str.ljust, cells, widths, strict=False), description]).rstrip())


def check(
    name: Annotated[str, typer.Argument(help="A component's name, a model file, or a script (.py).")],
) -> None:
    """Check that an alphabet, scorer, combiner or ranker keeps its contract."""
    results = ak.check(name)
    for title, problem in results.items():
        typer.echo(f"ok    {title}" if problem is None else f"FAIL  {title}: {problem}")
    failed = sum(problem is not None for problem in results.values())
    typer.echo(f"{len(results) - failed} passed, {failed} failed")
    raise typer.Exit(1 if failed else 0)


def new_plugin(
    name: Annotated[str, typer.Argument(help="The name of the alphabet, and of the new folder.")],
    parent: Annotated[Path, typer.Option(help="Where to make the folder.")] = Path(),
) -> None:
    """Write a package that registers a working alphabet, with tests, to edit into your own."""
    folder = ak.new_plugin(name, parent=parent)
    typer.echo(f"Wrote {folder}. Next:")
    typer.echo(f"  pip install -e {shlex.quote(str(folder.resolve()))}")
    typer.echo(f"  alphabetkit check {name}\n  alphabetkit evaluate {name}")
