"""``evaluate``: is an alphabet any good, alone and beside others?"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from alphabetkit.atomic import refuse_overwriting
from alphabetkit.authoring.baselines import Tuner, load_baselines
from alphabetkit.authoring.candidates import Candidate, find_candidate, fitted_scorer, with_alignments
from alphabetkit.authoring.verdicts import Verdict, judge
from alphabetkit.benchmarking.disorder import disordered_chains
from alphabetkit.benchmarking.results import Benchmark, write_table
from alphabetkit.benchmarking.run import benchmark
from alphabetkit.datasets.curated import read_curated
from alphabetkit.datasets.loading import DatasetSource, load_dataset
from alphabetkit.errors import InputError
from alphabetkit.methods.method import Method
from alphabetkit.methods.saving import save_method
from alphabetkit.reports.folder import check_folder, write_folder
from alphabetkit.storage.opening import Inputs
from alphabetkit.training.tuning import describe_settings

_TRIALS = "trials.parquet"
_NO_BASELINE = "There is no verdict, since the dataset has no amino acids or 3Di letters to compare with."


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What ``evaluate`` found. ``print`` gives the table and the verdicts.

    Attributes:
        verdicts: One for each baseline.
        benchmark: Of the alphabet alone, and of each baseline without and with it, on the test split.
        trials: The settings that were tried on validation, with the ``method`` that each was for.
    """

    verdicts: tuple[Verdict, ...]
    benchmark: Benchmark
    trials: pa.Table

    @property
    def methods(self) -> Mapping[str, Method]:
        """The tuned methods, by name."""
        return self.benchmark.methods

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write each method as TOML, the tables as Parquet, and ``report.html``."""
        check_folder(Path(folder))
        write_table(self.trials, Path(folder, _TRIALS))
        for name, method in self.methods.items():
            save_method(method, Path(folder, f"{name}.toml"))
        write_folder(self.benchmark, Path(folder), [str(verdict) for verdict in self.verdicts])

    def __str__(self) -> str:
        settings = [f"  {describe_settings(method)}" for method in self.methods.values()]
        verdicts = [*map(str, self.verdicts)] or [_NO_BASELINE]
        return "\n".join([str(self.benchmark), "", "Tuned to:", *settings, "", *verdicts])

    def __repr__(self) -> str:
        return f"<Evaluation: {' '.join(map(str, self.verdicts))}>"


def evaluate(
    alphabet: Candidate,
    dataset: DatasetSource = None,
    *,
    output: str | os.PathLike[str] | None = None,
    baselines: str | Sequence[str] | None = None,
    trials: int = 12,
    letters: int | None = None,
    parts: int = 1,
    references: str | os.PathLike[str] | None = None,
    disordered: Inputs | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Evaluation:
    """Fit an alphabet, then tune and benchmark it alone, and each baseline with and without it.

    Args:
        alphabet: An alphabet or a scorer: itself, its name, its model file, a script (``.py``) that registers
            it, or ``NAME=FILE`` for letters or embeddings computed elsewhere.
        dataset: As ``load_dataset`` takes it; by default the built-in set.
        output: A folder for what ``Evaluation.save`` writes.
        baselines: Methods; by default ``3di`` and ``3di+aa``. Only their channels are taken, and all are tuned
            alike. But one with a realignment or a fitted ranker, such as ``default``, keeps its stages and
            settings, and its ranker and calibration are fitted again, both with and without the alphabet.
        trials: How many settings each method may try.
        letters: Cluster an embedding, or merge integer tokens, into so many letters. By default an embedding is
            scored directly.
        parts: With ``letters``, how many of them each residue gets from an embedding.
        references, disordered: As for ``benchmark``.

    >>> evaluation = evaluate("3di", baselines="aa", trials=1)
    >>> evaluation.verdicts[0].adds
    True
    """
    if trials < 1:
        raise InputError(f"trials: expected 1 or more, got {trials}")
    if output is not None:
        check_folder(Path(output), [references])
    data = load_dataset(dataset, threads=threads)
    found = find_candidate(alphabet, data)
    named = [baselines] if isinstance(baselines, str) else baselines or ()
    bases = load_baselines(named, data)
    for split in ("validation", "test"):
        if not len(data.queries(split)):
            raise InputError(f"{data.name}: evaluating needs queries in the {split} split, and it has none")
    curated = {} if references is None else read_curated(references, threads)
    unfolded = disordered_chains(disordered, threads)

    known = {channel.scorer.name: channel.scorer for base in bases for channel in base.channels}
    fitting = with_alignments(data, found, list(known.values()), threads)
    scorer = fitted_scorer(found, fitting, letters=letters, parts=parts, seed=seed, threads=threads)
    name, base_names = scorer.name, [base.name for base in bases]
    while name in known or name in base_names:
        name += "-new"
    if output is not None:
        _prepare(Path(output), [name, *base_names, *(f"{base}+{name}" for base in base_names)], named)

    tuner = Tuner(scorer, name, data, trials, seed, threads)
    methods = [tuner.alone(), *(method for base in bases for method in tuner.without_and_with(base))]
    results = benchmark(data, methods, "test", queries=data.queries("test"), threads=threads)
    results = replace(results, curated=curated, disordered=unfolded)
    verdicts = tuple(judge(results, base, tuner) for base in bases)
    evaluation = Evaluation(verdicts, results, pa.concat_tables(tuner.tables, promote_options="default"))
    if output is not None:
        evaluation.save(output)
    return evaluation


def _prepare(folder: Path, methods: Iterable[str], inputs: Sequence[str]) -> None:
    """Fail now, and not after the work. Only an earlier evaluation's method files may be replaced."""
    for path in (folder / f"{name}.toml" for name in methods):
        refuse_overwriting(path, inputs)
        if path.exists() and not (folder / _TRIALS).exists():
            raise InputError(f"{path} exists, and is not from an evaluation; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
