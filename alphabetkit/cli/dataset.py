from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.options import Seed, Threads
from alphabetkit.cli.reading_options import ChainIds, Inputs, Models, Strict
from alphabetkit.datasets.defaults import NEIGHBOURS, THRESHOLDS


def dataset(
    inputs: Inputs,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    labels: Annotated[
        Path | None,
        typer.Option(
            help="Names with labels like a.1.1.2, SCOPe's dir.cla, or CATH's or ECOD's list of domains.",
            show_default="computed from TM-scores",
        ),
    ] = None,
    splits: Annotated[
        Path | None, typer.Option(help="Names with train, validation or test.", show_default="dealt by fold")
    ] = None,
    thresholds: Annotated[
        tuple[float, float, float],
        typer.Option(help="The TM-scores that join a computed family, superfamily and fold."),
    ] = THRESHOLDS,
    neighbours: Annotated[
        int, typer.Option(help="For computed groups, how many others each structure is aligned with.", min=1)
    ] = NEIGHBOURS,
    seed: Seed = 0,
    chains: ChainIds = None,
    models: Models = "first",
    strict: Strict = False,
    threads: Threads = None,
) -> None:
    """Make a benchmark set from structures: labels, splits by fold, and reference alignments."""
    made = ak.dataset(
        inputs,
        output,
        labels=labels,
        splits=splits,
        thresholds=thresholds,
        neighbours=neighbours,
        seed=seed,
        options=ak.ReadOptions(chains, models, strict),
        threads=threads,
    )
    typer.echo(made)
