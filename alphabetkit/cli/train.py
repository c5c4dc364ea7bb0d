import json
from pathlib import Path
from typing import Annotated, Any

import typer

import alphabetkit as ak
from alphabetkit.cli.default_outputs import stem_of, unused_name
from alphabetkit.cli.options import DatasetName, Seed, Threads
from alphabetkit.components.scripts import split_script

_OPTIONS = ("name", "dataset", "output", "seed", "method", "threads")


def train(
    name: Annotated[
        str, typer.Argument(help="A component's name, a script (.py), or NAME=FILE for imported letters.")
    ],
    dataset: DatasetName = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The model file.", show_default="NAME.npz"),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting of the fit. Repeat it for more."),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(help="For a ranker or a combiner: the method that it serves.", show_default="default"),
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Fit an alphabet or another component on a dataset's training folds, and write its model."""
    output = output or unused_name(stem_of(name), ".npz")
    model = ak.train(
        name, dataset, output=output, seed=seed, method=method, threads=threads, **_parsed(settings or [])
    )
    for part in model.record.get("matrices", ()):
        if "mutual_information" in part:
            constants = f", lambda {part['lambda']:.3f}, K {part['K']:.3f}" if "K" in part else ""
            typer.echo(f"Mutual information {part['mutual_information']:.3f} bits a column{constants}.")
    key = "scorer" if model.kind == "alphabet" else model.kind
    reference = f"{script[0]}:{output}" if (script := split_script(name)) else str(output)
    typer.echo(f"Data: {model.record['dataset']}, {model.record['chains']:,} training chains.")
    typer.echo(f"Wrote {output}. In a method file: {key} = {json.dumps(reference, ensure_ascii=False)}")


def _parsed(settings: list[str]) -> dict[str, Any]:
    """A value is JSON where it can be, and otherwise text."""
    parsed: dict[str, Any] = {}
    for setting in settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.replace("-", "_")
        if not (key and equals):
            raise ak.InputError(f"--set: expected KEY=VALUE, such as radius=12, got '{setting}'")
        if key in parsed or key in _OPTIONS:
            raise ak.InputError(
                f"--set: '{key}' is {'given twice' if key in parsed else 'an option, not a setting'}"
            )
        try:
            parsed[key] = json.loads(value)
        except ValueError:
            parsed[key] = value
    return parsed
