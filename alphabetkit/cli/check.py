from typing import Annotated

import typer

import alphabetkit as ak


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
