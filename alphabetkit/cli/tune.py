from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.default_outputs import unused_name
from alphabetkit.cli.options import DatasetName, Scheduler, Seed, Threads


def tune(
    method: Annotated[str, typer.Argument(help="A method's name, a TOML file, or scorers joined by +.")],
    dataset: DatasetName = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The tuned method.", show_default="tuned.toml")
    ] = None,
    strategy: Annotated[
        str,
        typer.Option(help="grid (the paper's), optuna or local. auto is one of the first two, then local."),
    ] = "auto",
    trials: Annotated[int, typer.Option(help="How many settings optuna and local may try.", min=1)] = 100,
    ranker: Annotated[
        str | None, typer.Option(help="The ranker to tune for.", show_default="the method's")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Choose a method's weights and gap costs on the validation folds. Run it again to resume."""
    output = output or unused_name("tuned", ".toml")
    tuning = ak.tune(
        method,
        dataset,
        output=output,
        strategy=strategy,
        trials=trials,
        ranker=ranker,
        seed=seed,
        threads=threads,
        scheduler=scheduler,
    )
    typer.echo(f"{tuning}\nWrote {output} and {output.with_suffix('.trials.parquet')}.")
