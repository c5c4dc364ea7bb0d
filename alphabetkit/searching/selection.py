"""Which hits are reported, and in what order. A selection only cuts: no hit that it keeps depends on it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from alphabetkit.arrays import Array, runs
from alphabetkit.engine.measures import TARGET
from alphabetkit.errors import InputError
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.regions import Kind, Regions
from alphabetkit.storage.database import Database

type Merit = Callable[[Hits], Array]  # a number for each hit; larger is better


def taxa_of(database: Database) -> Array:
    return np.concatenate([database.shard(index).chains.taxa for index in range(database.shard_count)])


@dataclass(frozen=True)
class Clades:
    """NCBI's ids of those to keep, which is all if none is given, and of those to leave out."""

    kept: tuple[int, ...]
    left_out: tuple[int, ...]

    @classmethod
    def of(cls, taxon: str | int | Iterable[str | int]) -> "Clades":
        """From ids such as ``"2,!1224"``, where ``!`` leaves a clade out."""
        parts = taxon if isinstance(taxon, Iterable) and not isinstance(taxon, str) else str(taxon).split(",")
        ids = [str(each).strip() for each in parts]
        if not ids or not all(each.removeprefix("!").isdecimal() and len(each) < 11 for each in ids):
            raise InputError(
                f"taxon: expected NCBI's ids, such as 2,!1224 for bacteria but one phylum; got '{taxon}'"
            )
        return cls(
            tuple(int(each) for each in ids if each[0] != "!"),
            tuple(int(each[1:]) for each in ids if each[0] == "!"),
        )

    def allow(self, taxa: Array, database: Database) -> Array:
        """A mask of some of the database's taxa."""
        within = database.taxonomy.within
        return (within(taxa, self.kept) | (not self.kept)) & ~within(taxa, self.left_out)


@dataclass(frozen=True)
class Selection:
    """It is sent to a cluster's workers, so its functions must pickle, and be equal when they mean the same.

    Attributes:
        floors: The least that a hit must have of each merit.
        sort: What orders a query's hits, in place of their bits.
        refine: Whether each hit is aligned again for the best TM-score, before the floors and the order see it.
    """

    max_hits: int | None = None
    evalue: float = math.inf
    floors: tuple[tuple[Merit, float], ...] = ()
    sort: Merit | None = None
    clades: Clades | None = None
    refine: bool = False

    def __post_init__(self) -> None:
        if self.max_hits is not None and self.max_hits < 1:
            raise InputError(f"max_hits: expected 1 or more, got {self.max_hits}")
        if not self.evalue >= 0:
            raise InputError(f"evalue: expected 0 or more, got {self.evalue}")

    @property
    def keeps_best_first(self) -> bool:
        """Whether a query's best ``max_hits`` hits hold all that can be reported."""
        return not (self.floors or self.sort or self.clades)

    def among(self, targets: Database) -> Array | None:
        """A mask of the only targets that should take a place in a shortlist; None for all."""
        return self.clades.allow(taxa_of(targets), targets) if self.clades else None

    def passing(self, hits: Hits) -> Hits:
        """Those that pass every test of a single hit. Each hit comes here once, with all others of its pair."""
        hits = hits.take(np.flatnonzero(~(hits.evalues > self.evalue)))
        if self.clades:
            taxa = hits.measures.chains[TARGET].taxa[hits.measures.indexes[TARGET]]
            hits = hits.take(np.flatnonzero(self.clades.allow(taxa, hits.targets)))
        if self.refine:
            from alphabetkit.engine.refinement import refined

            hits = replace(hits, alignments=replace(refined(hits.measures), targets=hits.alignments.targets))
        for merit, floor in self.floors:
            hits = hits.take(np.flatnonzero(merit(hits) >= floor))
        return hits

    def best(self, hits: Hits, regions: Regions) -> Hits:
        """In order, the best ``max_hits`` of each query or, if it has several domains, of each that they cover."""
        rows, most = hits.order(), self.max_hits or len(hits)
        if self.sort:
            rows = rows[np.lexsort((-self.sort(hits)[rows], hits.alignments.queries[rows]))]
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
