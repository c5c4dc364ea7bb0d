"""Measuring settings on the validation folds, each only once, even across an interruption."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.parquet as pq

from alphabetkit.benchmarking.methods import query_sensitivity
from alphabetkit.benchmarking.results import write_table
from alphabetkit.components.behaviour import BEHAVIOUR, Observed, packed_behaviour, unpacked_behaviour
from alphabetkit.compute.cluster import Cluster
from alphabetkit.datasets.groups import LEVELS
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.errors import InputError
from alphabetkit.methods.fits import edited
from alphabetkit.methods.method import Method
from alphabetkit.models import Model, digest
from alphabetkit.training.evidence import observe_method

RESULTS = ("lddt", "spearman", *LEVELS)
_SECONDS_BETWEEN_SAVES = 2
_log = logging.getLogger(__name__)


class Settings(NamedTuple):
    weights: tuple[float, ...]
    gap_open: float
    gap_extend: float

    @classmethod
    def of(cls, method: Method) -> Self:
        return cls(tuple(channel.weight for channel in method.channels), method.gap_open, method.gap_extend)


def without_test(dataset: Dataset) -> Dataset:
    """The training and validation folds: all that tuning may see."""
    if not len(dataset.queries("validation")):
        raise InputError(f"{dataset.name}: tuning needs queries in the validation split, and it has none")
    return dataset.fitting_subset("train", "validation")


class Trials:
    """The settings tried for one method, with their results. ``dataset`` comes from ``without_test``."""

    def __init__(
        self, method: Method, dataset: Dataset, threads: int | None, cluster: Cluster | None = None
    ) -> None:
        self.method, self.dataset, self.threads, self.cluster = method, dataset, threads, cluster
        self.results: dict[Settings, dict[str, float]] = {}
        self._earlier: dict[Settings, dict[str, float]] = {}
        self._job, self._behaviour = "", b""
        self._checkpoint: Path | None = None
        self._saved_at = time.monotonic()

    def method_with(self, settings: Settings) -> Method:
        return self.method.with_settings(**settings._asdict())

    def sensitivity(self, settings: Settings) -> float:
        """The mean superfamily sensitivity of the validation queries."""
        if not self.has(settings, "superfamily"):
            method, queries = self.method_with(settings), self.dataset.queries("validation")
            depth = method.prefilter.candidates if method.prefilter else None
            found = query_sensitivity(
                method, self.dataset, queries, candidates=depth, threads=self.threads, scheduler=self.cluster
            )
            self.record(settings, dict(zip(LEVELS, found.mean(axis=0).tolist(), strict=True)))
        return self.results[settings]["superfamily"]

    def has(self, settings: Settings, result: str) -> bool:
        return result in self.results.setdefault(settings, self._earlier.get(settings, {}))

    def record(self, settings: Settings, result: dict[str, float]) -> None:
        self.results[settings].update(result)
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self._save_checkpoint()

    def table(self) -> pa.Table:
        """A row for each setting: a ``weight_`` for each channel, the gap costs, and ``RESULTS`` or nulls."""
        return self._table(self.results)

    @contextmanager
    def saved_to(self, path: Path, *, with_pairs: bool) -> Iterator[None]:
        """Reuse what an earlier run of the same job measured, and write the table at the end.

        Until then results go to a checkpoint beside ``path``, so an interruption leaves the old table whole.
        ``with_pairs`` says whether the job reads the reference alignments.
        """
        observed = observe_method(self.method, self.dataset)
        self._job, self._behaviour = self._fingerprint(with_pairs, observed), packed_behaviour(observed)
        self._checkpoint = path.with_suffix(f".{self._job[:8]}.unfinished")
        self._reuse([path, self._checkpoint])
        try:
            yield
        except BaseException:
            self._save_checkpoint()
            raise
        write_table(self.table(), path)
        self._checkpoint.unlink(missing_ok=True)

    def _fingerprint(self, with_pairs: bool, observed: dict[str, Observed]) -> str:
        """Of all that a setting's results depend on, but for the behaviour that is ``observed``."""
        method, dataset = self.method, self.dataset
        scoring = self.method_with(Settings((1.0,) * len(method.channels), 100, 1)).ranking_settings()
        realign = method.realign and method.realign.model_dump(exclude_none=True)
        prefilter_scorers = [channel.scorer.fingerprint for channel in method.prefilter_channels]
        stages = repr([method.combiner.fingerprint, method.prefilter, realign, *prefilter_scorers])
        given = {track.name for part in dataset.database.parts for track in part.stored if track.imported}
        tracks = {  # those that the probe cannot vouch for
            f"channel {k}": dataset.database.track(alphabet, threads=self.threads)
            for k, alphabet in enumerate((channel.scorer.alphabet for channel in method.channels), 1)
            if alphabet.name in given or not alphabet.needs or not observed[f"channel {k}"]
        }
        structures = Model({"sequence": dataset.chains.sequence, **dataset.chains.atoms, **tracks})
        references = dataset.alignments["cigar"].to_pylist() if with_pairs else None
        labels, splits = dataset.labels.tolist(), dataset.splits.tolist()
        return digest(scoring, stages, structures.fingerprint, labels, splits, references)

    def _save_checkpoint(self) -> None:
        measured = {settings: found for settings, found in (self._earlier | self.results).items() if found}
        if self._checkpoint and measured:
            write_table(self._table(measured), self._checkpoint)
        self._saved_at = time.monotonic()

    def _table(self, results: dict[Settings, dict[str, float]]) -> pa.Table:
        names = [channel.scorer.name for channel in self.method.channels]
        weights = [
            f"weight_{name}" + (f"_{k}" if names.count(name) > 1 else "") for k, name in enumerate(names, 1)
        ]
        rows = [
            (*s.weights, s.gap_open, s.gap_extend, *map(found.get, RESULTS)) for s, found in results.items()
        ]
        columns = [pa.array(column, pa.float64()) for column in zip(*rows, strict=True)]
        about = {"job": self._job, BEHAVIOUR: self._behaviour}
        return pa.table(columns, [*weights, "gap_open", "gap_extend", *RESULTS], metadata=about)

    def _reuse(self, paths: Iterable[Path]) -> None:
        for path in filter(Path.is_file, paths):
            try:
                table = pq.read_table(path)
            except (pa.ArrowException, OSError) as error:
                raise InputError(f"{path}: damaged, or not a table of trials; delete it ({error})") from error
            about = table.schema.metadata or {}
            if about.get(b"job") != self._job.encode():
                continue
            observed = unpacked_behaviour(about.get(BEHAVIOUR.encode()))
            if changed := next(edited(self.method, observed), None):
                _log.info("the %s '%s' was edited, so all is measured again", changed.kind, changed.name)
            elif {"combiner", "ranker"} <= set(observed):  # where in doubt, measure again
                for row in table.to_pylist():
                    found = {name: value for name in RESULTS if (value := row.pop(name)) is not None}
                    *weights, gap_open, gap_extend = row.values()
                    self._earlier[Settings(tuple(weights), gap_open, gap_extend)] = found
        if self._earlier:
            _log.info("resuming with %d settings that were already measured", len(self._earlier))
