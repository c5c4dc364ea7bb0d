from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.default_outputs import unused_name
from alphabetkit.cli.options import Seed, Threads


def calibrate(
    method: Annotated[str, typer.Argument(help="A method's name, or a TOML file.")],
    dataset: Annotated[
        str | None, typer.Argument(help="A dataset's folder, or scope40.", show_default="a built-in panel")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="The calibrated method, with its models beside it.",
            show_default="calibrated.toml",
        ),
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Fit a method's P-values and E-values on pairs from different folds."""
    output = output or unused_name("calibrated", ".toml")
    ak.calibrate(method, dataset, output=output, seed=seed, threads=threads)
    typer.echo(f"Wrote {output}; search with --method {output}", err=True)
