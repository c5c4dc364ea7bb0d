"""``evaluate``: is an alphabet any good, alone and beside others?"""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from alphabetkit.atomic import refuse_overwriting
from alphabetkit.authoring.candidates import Candidate, aligned_by_letters, find_candidate, fitted_scorer
from alphabetkit.authoring.staged import Refit, is_staged, unfitted, weight_search
from alphabetkit.authoring.verdicts import Verdict, judge
from alphabetkit.benchmarking.disorder import disordered_chains
from alphabetkit.benchmarking.results import Benchmark, write_table
from alphabetkit.benchmarking.run import benchmark
from alphabetkit.components.catalog import get_ranker
from alphabetkit.components.interfaces import MatrixScorer, Scorer
from alphabetkit.datasets.curated import read_curated
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.loading import DatasetSource, load_dataset
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import load_method
from alphabetkit.methods.method import Channel, Method
from alphabetkit.methods.saving import save_method
from alphabetkit.methods.schema import Prefilter
from alphabetkit.reports.folder import check_folder, write_folder
from alphabetkit.storage.opening import Inputs
from alphabetkit.training.tuning import PLAIN_RANKER, describe_settings
from alphabetkit.training.tuning_search import local_search
from alphabetkit.training.tuning_trials import Settings, Trials, without_test

BASELINES = ("3di", "3di+aa")
_TRIALS = "trials.parquet"
_NO_BASELINE = "There is no verdict, since the dataset has no amino acids or 3Di letters to compare with."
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
    named = [baselines] if isinstance(baselines, str) else baselines or _usable_baselines(data)
    loaded = (load_method(name, training=data.training_set, databases=[data.database]) for name in named)
    bases = {_name_of(base): base for base in loaded}
    for split in ("validation", "test"):
        if not len(data.queries(split)):
            raise InputError(f"{data.name}: evaluating needs queries in the {split} split, and it has none")
    curated = {} if references is None else read_curated(references, threads)
    unfolded = disordered_chains(disordered, threads)
    known, fitting = {c.scorer.name: c.scorer for base in bases.values() for c in base.channels}, data
    if not (data.has_alignments or data.database.has_coordinates):
        fitting = aligned_by_letters(data, found, list(known.values()), threads)
    scorer = fitted_scorer(found, fitting, letters=letters, parts=parts, seed=seed, threads=threads)
    name = scorer.name
    while name in known or name in bases:
        name += "-new"
    if output is not None:
        _prepare(Path(output), [name, *bases, *(f"{base}+{name}" for base in bases)], named)

    # Imported letters do not exist for the decoys that a calibration needs, so then neither side has one.
    refits = {
        key: Refit(base if scorer.alphabet.needs else replace(base, calibration=None), data, seed, threads)
        for key, base in bases.items()
        if is_staged(base)
    }
    tuner = _Tuner(data, trials, threads)
    methods = [tuner.plain(name, [scorer])]
    for key, base in bases.items():
        if refit := refits.get(key):
            added = replace(unfitted(base), name=f"{key}+{name}", channels=(*base.channels, Channel(scorer)))
            methods += [refit(replace(base, name=key)), refit(tuner.tuned(added, weight_search))]
        else:
            scorers = [channel.scorer for channel in base.channels]
            methods += [tuner.plain(key, scorers), tuner.plain(f"{key}+{name}", [*scorers, scorer])]
    results = benchmark(data, methods, "test", queries=data.queries("test"), threads=threads)
    results = replace(results, curated=curated, disordered=unfolded)
    verdicts = tuple(judge(results, name, key, refits.get(key)) for key in bases)
    evaluation = Evaluation(verdicts, results, pa.concat_tables(tuner.tables, promote_options="default"))
    if output is not None:
        evaluation.save(output)
    return evaluation


def _usable_baselines(data: Dataset) -> list[str]:
    """Without coordinates, only those whose letters the dataset holds."""

    def is_usable(name: str) -> bool:
        try:
            for alphabet in load_method(name).alphabets:
                data.database.take([0]).track(alphabet)
        except InputError:
            return False
        return True

    return list(filter(is_usable, BASELINES)) or list(filter(is_usable, ["aa"]))


def _name_of(base: Method) -> str:
    return Path(base.name).stem if is_staged(base) else "+".join(c.scorer.name for c in base.channels)


def _prepare(folder: Path, methods: Iterable[str], inputs: Sequence[str]) -> None:
    """Fail now, and not after the work. Only an earlier evaluation's method files may be replaced."""
    for path in (folder / f"{name}.toml" for name in methods):
        refuse_overwriting(path, inputs)
        if path.exists() and not (folder / _TRIALS).exists():
            raise InputError(f"{path} exists, and is not from an evaluation; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)


class _Tuner:
    """Tunes methods on the validation folds, and keeps a table of the trials of each."""

    def __init__(self, data: Dataset, budget: int, threads: int | None) -> None:
        self.data, self.visible, self.budget, self.threads = data, without_test(data), budget, threads
        self.tables: list[pa.Table] = []

    def plain(self, name: str, scorers: Sequence[Scorer]) -> Method:
        """A method of these scorers, with a prefilter and a ranker that needs no fitting."""
        can_scan = any(isinstance(scorer, MatrixScorer) for scorer in scorers)
        prefilter = Prefilter.model_validate({}) if can_scan else None
        ranker = get_ranker(PLAIN_RANKER if self.data.database.has_coordinates else "score")
        return self.tuned(
            Method(name, tuple(map(Channel, scorers)), 10, 1, ranker, prefilter=prefilter), local_search
        )

    def tuned(self, method: Method, search: Callable[[Trials, int], Settings]) -> Method:
        for alphabet in method.alphabets:  # all of the dataset, whose subsets then inherit the tracks
            self.data.database.track(alphabet, threads=self.threads)
        targets = self.visible
        if not method.has_matrix:
            _log.info("'%s' alone scores every pair densely; letters are far quicker", method.name)
            targets = targets.subset(targets.indexes("validation"))
        trials = Trials(method, targets, self.threads)
        best = trials.method_with(search(trials, self.budget))
        table = trials.table().drop_columns(["lddt", "spearman"])
        self.tables.append(table.add_column(0, "method", pa.repeat(method.name, len(table))))
        return replace(best, description=f"Tuned. Data: {self.data.name}.")
