from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import DatasetName, Seed, Threads


def calibrate(
    method: Annotated[str, typer.Argument(help="A method's name, or a TOML file.")],
    dataset: DatasetName = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The calibrated method. Its models are written beside it.")
    ] = Path("calibrated.toml"),
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Fit a method's P-values and E-values on pairs from different folds."""
    ak.calibrate(method, dataset, output=output, seed=seed, threads=threads)
    typer.echo(f"Wrote {output}; search with --method {output}", err=True)
