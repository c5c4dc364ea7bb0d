"""Parts of entries, each searched as if it were a chain. Their letters are sliced, never encoded again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, frozen, offsets_of
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import QUERY, TARGET
from alphabetkit.engine.profiles import Profiles, profiles_of
from alphabetkit.engine.scoring import Scoring
from alphabetkit.geometry.domains import foldings
from alphabetkit.storage.database import Database

_SHORTEST_REST = 20  # about the least that can hold a zinc finger
# So short a chain may be cut from a domain, without the neighbours that its letters had there.
_LONGEST_FRAGMENT = 64


class Kind(IntEnum):
    WHOLE = 0  # all that is folded
    DOMAIN = 1  # one of several
    UNFOLDED = 2  # a chain of which nothing is folded: it is aligned, but its shape is no evidence
    SEQUENCE = 3  # a chain with an unfolded part, compared by its amino acids alone


class Place(NamedTuple):
    """A stretch of a region and one of a target, each from its first position to past its last."""

    region: int
    in_region: tuple[int, int]
    target: int
    in_target: tuple[int, int]


class Regions:
    """Region ``k`` is some residues of the entry ``entries[k]`` of a database of one shard.

    Attributes:
        positions: For each region, those of its residues in its entry, rising.
        profiles: Those of all their residues, if the entries are profiles.
    """

    def __init__(
        self,
        database: Database,
        entries: Sequence[int],
        positions: Sequence[Array],
        kinds: Sequence[int] = (),
        profiles: Profiles | None = None,
    ) -> None:
        self.database, self.positions, self.has_coordinates = database, positions, database.has_coordinates
        self.entries, self.kinds = np.array(entries, np.int64), np.array(kinds, np.int64)
        self.lengths = np.array([len(own) for own in positions])
        self.offsets = offsets_of(self.lengths)
        self.is_entire = self.lengths == database.lengths[self.entries]
        self._rows = np.concatenate(positions) + np.repeat(database.offsets[self.entries], self.lengths)
        self._tracks: dict[str, Array] = {}
        self._of_entries, self.profiles = profiles, profiles and profiles.take(self._rows)

    @cached_property
    def chains(self) -> Chains:
        """With no atoms but Cα, which is all that alignments are measured by."""
        whole = self.database.chains
        atoms = {"ca": whole.ca[self._rows]} if self.has_coordinates else {}
        plddt = whole.plddt[self._rows] if "plddt" in whole.annotations else None
        return Chains([""] * len(self), self.offsets, whole.sequence[self._rows], atoms, plddt=plddt)

    def track(self, alphabet: Alphabet, *, threads: int | None = None) -> Array:
        if alphabet.fingerprint not in self._tracks:
            self._tracks[alphabet.fingerprint] = frozen(
                self.database.track(alphabet, threads=threads)[self._rows]
            )
        return self._tracks[alphabet.fingerprint]

    def parts(self, regions: Array, firsts: Array, ends: Array) -> "Regions":
        positions = [
            self.positions[k][first:end] for k, first, end in zip(regions, firsts, ends, strict=True)
        ]
        return Regions(self.database, self.entries[regions].tolist(), positions, (), self._of_entries)

    def of_entry(self, entry: int, *kinds: Kind) -> Array:
        own = np.arange(*self.entries.searchsorted([entry, entry + 1]))
        return own[np.isin(self.kinds[own], kinds)] if kinds else own

    def placed(self, alignments: Alignments, side: int) -> Alignments:
        """Alignments of these regions, on one side, as alignments of their entries. The paths are changed in place."""
        name = ("queries", "targets")[side]
        regions, spans = getattr(alignments, name), alignments.spans
        if len(moved := np.flatnonzero(~self.is_entire[regions])):
            rows, counts = alignments.path_rows(moved), spans[moved, 1] - spans[moved, 0]
            own = alignments.pairs[rows, side] + np.repeat(self.offsets[regions[moved]], counts)
            firsts = np.repeat(self.database.offsets[self.entries[regions[moved]]], counts)
            alignments.pairs[rows, side] = self._rows[own] - firsts
        return replace(alignments, **{name: self.entries[regions]})

    def __len__(self) -> int:
        return len(self.entries)


def beside(alignments: Alignments, regions: Regions, targets: Database) -> set[Place]:
    """Where else the regions of some alignments may match their targets: all of a region with each stretch that
    its alignments leave of the target, and each stretch that they leave of the region with all of the target."""
    taken = defaultdict[tuple[int, int], list[Array]](list)
    for region, target, span in zip(
        alignments.queries.tolist(), alignments.targets.tolist(), alignments.extents, strict=True
    ):
        taken[region, target].append(span)
    places = set()
    for (region, target), own in taken.items():
        positions, length = regions.positions[region], int(targets.lengths[target])
        ours = _left([positions.searchsorted(span[QUERY]) for span in own], len(positions))
        theirs = _left([span[TARGET] for span in own], length)
        places |= {Place(region, (0, len(positions)), target, rest) for rest in theirs}
        places |= {Place(region, rest, target, (0, length)) for rest in ours}
    return places


def _left(spans: list[Array], length: int) -> list[tuple[int, int]]:
    """The stretches, if long enough to matter, outside these first and last positions."""
    rests, start = [], 0
    for first, last in [*sorted(span.tolist() for span in spans), (length, length)]:
        rests += [(start, first)] * (first - start >= _SHORTEST_REST)
        start = max(start, last + 1)
    return rests


def cut_out(places: Sequence[Place], regions: Regions, targets: Database) -> tuple[Regions, Array, Regions]:
    """For sorted places: their distinct parts of queries, which of those each has, and each one's part of a target."""
    distinct, ours = np.unique(
        [(place.region, *place.in_region) for place in places], axis=0, return_inverse=True
    )
    return (
        regions.parts(*distinct.T),
        ours.ravel(),
        Regions(
            targets, [place.target for place in places], [np.arange(*place.in_target) for place in places]
        ),
    )


def regions_of(scoring: Scoring, queries: Database, by_domains: bool = True) -> Regions:
    """What each query is searched as. Only a calibration lets the hits of different regions be compared."""
    calibration, everything = scoring.method.calibration, [np.arange(length) for length in queries.lengths]
    profiles = profiles_of(scoring, queries)
    if not (calibration and calibration.is_for_whole_proteins and queries.has_coordinates):
        return Regions(queries, range(len(queries)), everything, [Kind.WHOLE] * len(queries), profiles)
    found = []
    for entry, (chain, (folded, domains)) in enumerate(
        zip(everything, foldings(queries.chains, by_domains), strict=True)
    ):
        found.append((entry, folded, Kind.WHOLE) if len(folded) else (entry, chain, Kind.UNFOLDED))
        found += [(entry, domain, Kind.DOMAIN) for domain in domains if len(domains) > 1]
        if scoring.by_sequence and (len(folded) < len(chain) or len(chain) <= _LONGEST_FRAGMENT):
            found.append((entry, chain, Kind.SEQUENCE))
    entries, positions, kinds = zip(*found, strict=True)
    return Regions(queries, entries, positions, kinds, profiles)


def share_half(some: Array, others: Array) -> Array:
    """Whether stretches, each a first and a last position, have half of the shorter in common."""
    common = np.minimum(some[..., 1], others[..., 1]) - np.maximum(some[..., 0], others[..., 0])
    return 2 * common >= np.minimum(some[..., 1] - some[..., 0], others[..., 1] - others[..., 0])
