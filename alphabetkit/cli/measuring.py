"""The commands that measure and fit methods on a dataset, and the one that makes a dataset."""

import json
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

import alphabetkit as ak
from alphabetkit.cli.options import ChainIds, DatasetName, Inputs, Models, Scheduler, Seed, Strict, Threads
from alphabetkit.components.scripts import split_script
from alphabetkit.datasets.defaults import NEIGHBOURS, THRESHOLDS

References = Annotated[
    Path | None,
    typer.Option(
        help="Curated alignments to measure accuracy against: a folder of aligned FASTA files, each beside its "
        "structures, or a table of a family's folder, a member and its row."
    ),
]
Disordered = Annotated[
    Path | None,
    typer.Option(
        help="Unrelated structures with no fold, to count false hits on.", show_default="random coils"
    ),
]
_OPTIONS = ("name", "dataset", "output", "seed", "method", "threads")


def benchmark(
    dataset: DatasetName = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            help="A method's name, a TOML file, or scorers joined by +; may be repeated.",
            show_default="a handful",
        ),
    ] = None,
    split: Annotated[str, typer.Option(help="Whose structures are the queries: a split, or all.")] = "test",
    hits: Annotated[
        list[Path] | None, typer.Option(help="Another tool's table of hits, to score; may be repeated.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            help="The column that sorts the hits: a name, or a number from 1. Once, or once for each table.",
            show_default="the file's order",
        ),
    ] = None,
    ascending: Annotated[
        bool | None,
        typer.Option(
            "--ascending/--descending",
            help="Whether smaller or larger is better in that column.",
            show_default="smaller for E-values and P-values",
        ),
    ] = None,
    references: References = None,
    disordered: Disordered = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for report.html and the Parquet tables.")
    ] = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure how well methods, or other tools, find the relatives of a dataset's structures."""
    from alphabetkit.reports.folder import REPORT, check_folder, write_folder

    tables = _hit_tables(hits or [], column or [], ascending)
    if output:
        check_folder(output, [*(hits or []), references])
    result = ak.benchmark(
        dataset,
        method or None,
        split,
        hits=tables,
        references=references,
        disordered=disordered,
        threads=threads,
        scheduler=scheduler,
    )
    typer.echo(result)
    if output:
        write_folder(result, output)
        typer.echo(f"\nThe report is {output / REPORT}")


def _hit_tables(files: list[Path], columns: list[str], ascending: bool | None) -> "list[ak.HitTable]":
    if not columns:
        if ascending is not None:
            raise ak.InputError("--ascending and --descending need a --column")
        return [ak.HitTable(file) for file in files]
    if not files:
        raise ak.InputError("--column needs --hits")
    if len(columns) == 1:
        columns = columns * len(files)
    if len(columns) != len(files):
        raise ak.InputError(f"expected one --column, or one for each of the {len(files)} --hits")
    return [ak.HitTable(file, column, ascending) for file, column in zip(files, columns, strict=True)]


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
    output = output or _unused_name(f"{_stem_of(name)}-evaluation")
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
    output = output or _unused_name(_stem_of(name), ".npz")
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
    output = output or _unused_name("tuned", ".toml")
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
    output = output or _unused_name("calibrated", ".toml")
    ak.calibrate(method, dataset, output=output, seed=seed, threads=threads)
    typer.echo(f"Wrote {output}; search with --method {output}", err=True)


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


def _stem_of(component: str) -> str:
    """What to name outputs after, for a name, a file or ``NAME=FILE``."""
    return Path(component.partition("=")[0].rpartition(".py:")[2]).stem


def _unused_name(stem: str, suffix: str = "") -> Path:
    """``stem``, or else ``stem-2`` and so on, so that an earlier result is never replaced unasked."""
    paths = (Path(f"{stem}{f'-{number}' if number > 1 else ''}{suffix}") for number in count(1))
    return next(path for path in paths if not path.exists())
