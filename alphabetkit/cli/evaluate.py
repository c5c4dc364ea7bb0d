from pathlib import Path
from typing import Annotated

import typer

import alphabetkit as ak
from alphabetkit.cli.benchmark import Disordered, References
from alphabetkit.cli.default_outputs import stem_of, unused_name
from alphabetkit.cli.options import DatasetName, Seed, Threads


def evaluate(
    name: Annotated[
        str,
        typer.Argument(help="An alphabet's name, a script (.py), a model file, or NAME=FILE for letters."),
    ],
    dataset: DatasetName = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The folder to write.", show_default="NAME-evaluation"),
    ] = None,
    baseline: Annotated[
        list[str] | None,
        typer.Option(
            help="A method to add it to; may be repeated. With default, the stages are kept, and the ranker and the "
            "calibration are fitted again with and without it.",
            show_default="3di, 3di+aa",
        ),
    ] = None,
    trials: Annotated[int, typer.Option(help="How many settings each method may try.", min=1)] = 12,
    letters: Annotated[
        int | None, typer.Option(help="Cluster an embedding, or merge tokens, into so many letters.", min=1)
    ] = None,
    parts: Annotated[
        int, typer.Option(help="With --letters: how many letters each residue gets.", min=1)
    ] = 1,
    references: References = None,
    disordered: Disordered = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Fit, tune and benchmark an alphabet, and say whether it adds anything to 3Di or to another method."""
    output = output or unused_name(f"{stem_of(name)}-evaluation")
    evaluation = ak.evaluate(
        name,
        dataset,
        output=output,
        baselines=baseline or None,
        trials=trials,
        letters=letters,
        parts=parts,
        references=references,
        disordered=disordered,
        seed=seed,
        threads=threads,
    )
    typer.echo(f"{evaluation}\n\nWrote the tuned methods, the tables and {output / 'report.html'}.")
