"""Choosing a method's weights and gap costs on a dataset's validation folds."""

import logging
import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pyarrow as pa

from alphabetkit.atomic import METHOD
from alphabetkit.components.catalog import get_ranker
from alphabetkit.components.interfaces import Ranker
from alphabetkit.compute.cluster import Scheduler, connected
from alphabetkit.datasets.loading import DatasetSource, load_dataset
from alphabetkit.errors import InputError, suggest
from alphabetkit.methods.fits import models_of
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.methods.method import FITTED_FOR, Method
from alphabetkit.methods.saving import save_method
from alphabetkit.storage.guard import check_output
from alphabetkit.training.tuning_grid import MAX_GRID_CHANNELS, grid_search
from alphabetkit.training.tuning_search import local_search, optuna_search
from alphabetkit.training.tuning_trials import Settings, Trials, without_test

STRATEGIES = ("auto", "grid", "optuna", "local")
PLAIN_RANKER = "coverage"  # the best of those that need no fitting
_LAST_TRIALS = 20
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Tuning:
    """What ``tune`` found.

    Attributes:
        method: With the best settings.
        trials: A row for each setting that was tried.
        before: The superfamily sensitivity on validation of the settings that the method came with.
        after: The same for the best settings. They were chosen on those queries, so it leans high.
        fitted_on: How many of the validation queries are of folds that one of the method's models was fitted on.
    """

    method: Method
    trials: pa.Table
    before: float
    after: float
    fitted_on: int = 0

    def __str__(self) -> str:
        text = (
            f"{describe_settings(self.method)}\nSuperfamily sensitivity on validation: {self.after:.3f}, from "
            f"{self.before:.3f}; the best of {len(self.trials):,} settings."
        )
        if self.fitted_on:
            text += f"\nA model was fitted on the folds of {self.fitted_on:,} of the queries"
            text += ", so both figures lean high."
        return text


def describe_settings(method: Method) -> str:
    channels = " + ".join(f"{channel.weight:g} × {channel.scorer.name}" for channel in method.channels)
    return f"{channels}, gap_open {method.gap_open:g}, gap_extend {method.gap_extend:g}"


def tune(
    method: MethodSource,
    dataset: DatasetSource = None,
    *,
    output: str | os.PathLike[str] | None = None,
    strategy: str = "auto",
    trials: int = 100,
    ranker: str | Ranker | None = None,
    seed: int = 0,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Tuning:
    """Find the weights and gap costs with the best superfamily sensitivity on validation.

    The method's own settings compete too, so the result is never worse there. The test split is not read.

    Args:
        method, dataset: As ``load_method`` and ``load_dataset`` take them.
        output: A TOML file for the tuned method. The trials go beside it as ``NAME.trials.parquet``, and
            the same call after an interruption resumes.
        strategy: ``grid`` is the 3Dn paper's two stages, for up to three channels; ``optuna`` copes with many;
            ``local`` suits a small budget. ``auto`` is ``grid`` where it applies and otherwise ``optuna``,
            and then a short local search from the best so far.
        trials: How many settings ``optuna`` and ``local`` may try.
        ranker: Replaces the method's.
        scheduler: The address of a Dask scheduler, or a client, to measure the trials on its cluster.

    >>> tuning = tune("3di+aa", strategy="local", trials=2)
    >>> tuning.after >= tuning.before
    True
    """
    if strategy not in STRATEGIES:
        raise InputError(f"there is no strategy '{strategy}'. {suggest(strategy, STRATEGIES)}")
    if trials < 1:
        raise InputError(f"trials: expected 1 or more, got {trials}")
    if output is not None and (Path(output).suffix != ".toml" or Path(output).is_dir()):
        raise InputError(f"{output}: expected the name of a .toml file to write")
    check_output(output, [method, dataset], METHOD)
    data = load_dataset(dataset, threads=threads)
    visible = without_test(data)
    loaded = load_method(method, training=cache(data.training_set), databases=[data.database])
    start = _tunable(loaded, ranker)
    count = len(start.channels)
    goes_on = strategy == "auto"
    if goes_on:
        strategy = "grid" if count <= MAX_GRID_CHANNELS else "optuna"
    if strategy == "grid" and count > MAX_GRID_CHANNELS:
        raise InputError(f"the grid takes up to {MAX_GRID_CHANNELS} channels, got {count}; use optuna")
    given = Settings.of(start)
    with connected(scheduler) as cluster, ExitStack() as stack:
        tried = Trials(start, visible, threads, cluster)
        if output is not None:
            table = Path(output).with_suffix(".trials.parquet")
            stack.enter_context(tried.saved_to(table, with_pairs=strategy == "grid"))
        before = tried.sensitivity(given)
        if strategy == "local":
            found = local_search(tried, trials)
        elif strategy == "optuna":
            found = optuna_search(tried, trials, seed)
        else:
            found = grid_search(tried)
        best = max(given, found, key=tried.sensitivity)
        if goes_on:  # the grid judges alignments and not searches, and both it and Optuna have edges
            best = max(best, local_search(tried, min(trials, _LAST_TRIALS), [best]), key=tried.sensitivity)
        tuned = replace(
            tried.method_with(best), name=f"{start.name}-tuned", description=f"Tuned. Data: {data.name}."
        )
        if output is not None:
            save_method(tuned, output)
    seen = visible.seen_by(models_of(tuned))[visible.queries("validation")]
    return Tuning(tuned, tried.table(), before, tried.sensitivity(best), int(seen.sum()))


def _tunable(method: Method, ranker: str | Ranker | None) -> Method:
    """Without the parts that hold only for its present settings."""
    chosen = get_ranker(ranker or method.ranker)
    if chosen.has_model and FITTED_FOR in chosen.model.settings:
        _log.info(
            "the ranker '%s' holds only for the old settings, so '%s' takes its place",
            chosen.name,
            PLAIN_RANKER,
        )
        chosen = get_ranker(PLAIN_RANKER)
    return replace(method, ranker=chosen, calibration=None)
