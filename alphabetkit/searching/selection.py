"""Which hits are reported, and in what order. A selection only cuts: no hit that it keeps depends on it."""

import math
from dataclasses import dataclass

import numpy as np

from alphabetkit.arrays import runs
from alphabetkit.errors import InputError
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.regions import Kind, Regions


@dataclass(frozen=True)
class Selection:
    max_hits: int | None = None
    evalue: float = math.inf

    def __post_init__(self) -> None:
        if self.max_hits is not None and self.max_hits < 1:
            raise InputError(f"max_hits: expected 1 or more, got {self.max_hits}")
        if not self.evalue >= 0:
            raise InputError(f"evalue: expected 0 or more, got {self.evalue}")

    @property
    def keeps_best_first(self) -> bool:
        """Whether a query's best ``max_hits`` hits hold all that can be reported."""
        return True

    def passing(self, hits: Hits) -> Hits:
        """Those that pass every test of a single hit. Each hit comes here once."""
        return hits.take(np.flatnonzero(~(hits.evalues > self.evalue)))

    def best(self, hits: Hits, regions: Regions) -> Hits:
        """In order, the best ``max_hits`` of each query or, if it has several domains, of each that they cover."""
        rows, most = hits.order(), self.max_hits or len(hits)

        queries, kept = hits.alignments.queries[rows], np.ones(len(rows), bool)
        for own in (own for own in runs(queries) if own.stop - own.start > most):
            first, last = (ends[rows[own], 0] for ends in hits.alignments.bounds)
            covers = []
            for domain in (regions.positions[k] for k in regions.of_entry(queries[own.start], Kind.DOMAIN)):
                shared = domain.searchsorted(last, "right") - domain.searchsorted(first)
                covers.append(2 * shared >= np.minimum(len(domain), last - first + 1))
            lists = np.array([*covers, np.ones(len(first), bool) & ~np.any(covers, axis=0)])
            kept[own] = (lists & (lists.cumsum(axis=1) <= most)).any(axis=0)
        return hits.take(rows[kept])
