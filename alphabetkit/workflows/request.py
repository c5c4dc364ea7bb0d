"""A search as a user asks for it. Any workflow that starts from a search opens its inputs and gets ``Hits`` here."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from alphabetkit.building.temporary import opened
from alphabetkit.compute.cluster import Cluster
from alphabetkit.engine.measures import check_measures
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.methods.method import Method
from alphabetkit.output.columns import COLUMNS, Merit
from alphabetkit.reading.options import ReadOptions
from alphabetkit.searching import defaults
from alphabetkit.searching.plan import Job, require_calibration
from alphabetkit.searching.selection import Clades, Selection, taxa_of
from alphabetkit.storage.database import Database
from alphabetkit.storage.opening import Input, refuse_unused_tracks

_log = logging.getLogger(__name__)
# The columns that each filter tests, the cheapest first.
_FILTERS = {
    "min_coverage": ("qcov", "tcov"),
    "min_identity": ("fident",),
    "min_lddt": ("lddt",),
    "min_tmscore": ("qtmscore",),
}


@dataclass(frozen=True)
class Request:
    """The arguments of ``search`` that decide its hits. ``run_job`` runs the job that ``opened`` gives."""

    query: list[Input]
    target: list[Input]
    method: MethodSource = "default"
    max_hits: int | None = defaults.MAX_HITS
    evalue: float | None = None
    hits_per_pair: int = 1
    iterations: int = 1
    exhaustive: bool = False
    complexes: bool = False
    refine: bool = False
    min_coverage: float = 0
    min_identity: float = 0
    min_lddt: float = 0
    min_tmscore: float = 0
    taxon: str | int | Iterable[str | int] | None = None
    sort: str | None = None
    options: ReadOptions | None = None
    target_options: ReadOptions | None = None

    @property
    def inputs(self) -> list[object]:
        """All that is read, for ``check_output``."""
        return [*self.query, *self.target, self.method]

    @property
    def columns(self) -> tuple[str, ...]:
        """The default ones."""
        return defaults.COMPLEX_COLUMNS if self.complexes else defaults.COLUMNS

    @contextmanager
    def opened(
        self, columns: Sequence[str] = (), threads: int | None = None, cluster: Cluster | None = None
    ) -> Iterator[Job]:
        """Before any search, this refuses what the inputs or the method cannot give, such as some ``columns``."""
        if self.complexes and self.hits_per_pair > 1:
            raise InputError(
                f"hits_per_pair: expected 1, since complexes are compared whole; got {self.hits_per_pair}"
            )
        selection, tested = self._selection()
        sides = [(self.query, self.options), (self.target, self.target_options)]
        with ExitStack() as stack:
            # A set that is searched against itself is read and encoded once.
            databases = [
                stack.enter_context(
                    opened(inputs, method=self.method, options=options, threads=threads, cluster=cluster)
                )
                for inputs, options in (sides[:1] if _identity(*sides[0]) == _identity(*sides[1]) else sides)
            ]
            method, targets = self._method(databases), databases[-1]
            refuse_unused_tracks([*self.query, *self.target], databases, method.alphabets)
            for name in (name for name in (*columns, *tested) if name in COLUMNS):
                check_measures(COLUMNS[name].measures, f"the column '{name}'", method, *databases)
            if not {"taxname", "taxlineage"}.isdisjoint(columns) and not targets.taxonomy:
                _log.warning(
                    "%s: there is no taxonomy to name the taxa; see createdb --taxonomy", targets.origin
                )
            if selection.refine:
                check_measures(["motion"], "refining", method, *databases)
            if selection.clades:
                _check_clades(selection.clades, targets)
            if self.evalue not in (None, math.inf):
                require_calibration(method, "a limit on E-values")
            yield Job(
                method, databases[0], targets, selection, self.hits_per_pair, iterations=self.iterations
            )

    def _selection(self) -> tuple[Selection, list[str]]:
        """With the columns that it reads."""
        floors = []
        for option, columns in _FILTERS.items():
            if not 0 <= (least := getattr(self, option)) <= 1:
                raise InputError(f"{option}: expected a share from 0 to 1, got {least}")
            floors += [(Merit(name), least) for name in columns if least]
        sort = None if self.sort is None else Merit(self.sort.strip().lower())
        tested = [merit.name for merit in (*dict(floors), sort) if merit]
        refine = self.refine or any(name.endswith("tmscore") for name in tested)
        usual = defaults.COMPLEX_EVALUE if self.complexes else defaults.EVALUE
        return Selection(
            self.max_hits,
            usual if self.evalue is None else self.evalue,
            tuple(floors),
            sort,
            None if self.taxon is None else Clades.of(self.taxon),
            refine and not self.complexes,  # those are aligned for the best TM-score already
        ), tested

    def _method(self, databases: list[Database]) -> Method:
        method = load_method(self.method, databases=databases)
        if method.calibration and not method.calibration.is_for_whole_proteins:
            _log.warning(
                "%s was calibrated for single domains, so its E-values do not hold on predicted models; "
                "'alphabetkit calibrate' renews it",
                method.name,
            )
        if self.exhaustive and method.prefilter:
            method = replace(method, prefilter=method.prefilter.model_copy(update={"share": 1.0}))
        return method


def _check_clades(clades: Clades, targets: Database) -> None:
    taxa = taxa_of(targets)
    if not targets.taxonomy:
        if not np.isin([*clades.kept, *clades.left_out], taxa).all():
            targets.require_taxonomy("a taxon that no entry names itself")
        _log.warning("%s: with no taxonomy, a taxon does not take in those below it", targets.origin)
    if not clades.allow(taxa, targets).any():
        _log.warning("%s: no entry is in the chosen taxa", targets.origin)


def _identity(inputs: list[Input], options: ReadOptions | None) -> list[object]:
    places = [Path(each).resolve() if isinstance(each, str | os.PathLike) else id(each) for each in inputs]
    return [*places, options or ReadOptions()]
