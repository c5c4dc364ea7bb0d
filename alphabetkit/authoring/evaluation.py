"""``evaluate``: is an alphabet any good, alone and beside others?"""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from alphabetkit.atomic import refuse_overwriting
from alphabetkit.authoring.candidates import Candidate, find_candidate, fitted_scorer
from alphabetkit.authoring.verdicts import Verdict, judge
from alphabetkit.benchmarking.results import Benchmark, write_table
from alphabetkit.benchmarking.run import benchmark
from alphabetkit.components.catalog import get_ranker
from alphabetkit.components.interfaces import MatrixScorer, Scorer
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.loading import DatasetSource, load_dataset
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import load_method
from alphabetkit.methods.method import Channel, Method
from alphabetkit.methods.saving import save_method
from alphabetkit.methods.schema import Prefilter
from alphabetkit.reports.folder import check_folder, write_folder
from alphabetkit.training.tuning import PLAIN_RANKER, describe_settings
from alphabetkit.training.tuning_search import local_search
from alphabetkit.training.tuning_trials import Trials, without_test

BASELINES = ("3di", "3di+aa")
_TRIALS = "trials.parquet"
_log = logging.getLogger(__name__)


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
        write_table(self.trials, Path(folder, _TRIALS))
        for name, method in self.methods.items():
            save_method(method, Path(folder, f"{name}.toml"))
        write_folder(self.benchmark, Path(folder), [str(verdict) for verdict in self.verdicts])

    def __str__(self) -> str:
        settings = [f"  {describe_settings(method)}" for method in self.methods.values()]
        return "\n".join([str(self.benchmark), "", "Tuned to:", *settings, "", *map(str, self.verdicts)])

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
    seed: int = 0,
    threads: int | None = None,
) -> Evaluation:
    """Fit an alphabet, then tune and benchmark it alone, and each baseline with and without it.

    All methods are tuned alike, on validation, and share a prefilter and a ranker that needs no fitting.

    Args:
        alphabet: An alphabet or a scorer: itself, its name, its model file, a script (``.py``) that registers
            it, or ``NAME=FILE`` for letters or embeddings computed elsewhere.
        dataset: As ``load_dataset`` takes it; by default the built-in set.
        output: A folder for what ``Evaluation.save`` writes.
        baselines: Methods, of which only the channels are taken. By default ``3di`` and ``3di+aa``.
        trials: How many settings each method may try.
        letters, parts: Cluster an embedding into ``parts`` letters a residue, each one of ``letters``.
            By default an embedding is scored directly.
    """
    if trials < 1:
        raise InputError(f"trials: expected 1 or more, got {trials}")
    if output is not None:
        check_folder(Path(output))
    data = load_dataset(dataset, threads=threads)
    found = find_candidate(alphabet, data)
    named = [baselines] if isinstance(baselines, str) else baselines or BASELINES
    bases = [load_method(name, training=data.training_set, databases=[data.database]) for name in named]
    for split in ("validation", "test"):
        if not len(data.queries(split)):
            raise InputError(f"{data.name}: evaluating needs queries in the {split} split, and it has none")
    scorer = fitted_scorer(found, data, letters=letters, parts=parts, seed=seed, threads=threads)
    channels = {"+".join(c.scorer.name for c in base.channels): base.channels for base in bases}
    name = scorer.name
    while any(name in base.split("+") for base in channels):
        name += "-new"
    lineup = {name: [scorer]}
    for base, own in channels.items():
        lineup[base] = [channel.scorer for channel in own]
        lineup[f"{base}+{name}"] = [*lineup[base], scorer]
    if output is not None:
        _prepare(Path(output), lineup, named)
    methods, tried = _tune_all([_untuned(*entry) for entry in lineup.items()], data, trials, threads)
    results = benchmark(data, methods=methods, split="test", queries=data.queries("test"), threads=threads)
    verdicts = tuple(judge(results, name, base, threads) for base in channels)
    evaluation = Evaluation(verdicts, results, tried)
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


def _untuned(name: str, scorers: Sequence[Scorer]) -> Method:
    can_scan = any(isinstance(scorer, MatrixScorer) for scorer in scorers)
    prefilter = Prefilter.model_validate({}) if can_scan else None
    return Method(name, tuple(map(Channel, scorers)), 10, 1, get_ranker(PLAIN_RANKER), prefilter=prefilter)


def _tune_all(
    methods: Sequence[Method], data: Dataset, budget: int, threads: int | None
) -> tuple[list[Method], pa.Table]:
    for method in methods:  # before taking the subset, which then inherits the tracks
        for alphabet in method.alphabets:
            data.database.track(alphabet, threads=threads)
    visible, tuned, tables = without_test(data), [], []
    for method in methods:
        targets = visible
        if not method.prefilter:
            _log.info("'%s' alone scores every pair densely; letters are far quicker", method.name)
            targets = visible.subset(visible.indexes("validation"))
        trials = Trials(method, targets, threads)
        best = trials.method_with(local_search(trials, budget))
        tuned.append(replace(best, description=f"Tuned. Data: {data.name}."))
        table = trials.table().drop_columns(["lddt", "spearman"])
        tables.append(table.add_column(0, "method", pa.repeat(method.name, len(table))))
    return tuned, pa.concat_tables(tables, promote_options="default")
