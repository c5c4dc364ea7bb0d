"""The first stage: one pass over the targets' letters, shard by shard, that leaves each query a shortlist.

Against a small database every pair is scored. Against a large one a query is first screened against every target,
by seeds or by a sketch, and scored only against the best few.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, batches, offsets_of, rows_of
from alphabetkit.compute.jit import compiled
from alphabetkit.compute.threads import ordered_map
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.letters import Encoded, Letters
from alphabetkit.engine.profiles import Profiles
from alphabetkit.engine.scanning import paired_scores, scan_scores
from alphabetkit.engine.scoring import Scoring
from alphabetkit.engine.seeds import MOST_QUERIES, Seeds
from alphabetkit.engine.sketch import Sketch
from alphabetkit.engine.tables import MatrixScores, capacity
from alphabetkit.searching.shortlists import Shortlists, indexes_of, tickets_of
from alphabetkit.storage.database import Database

Advance = Callable[[float], None]

FEWEST_SURVIVORS = 4096
_WORTH_SCREENING = 0.2  # if a larger share of the targets is to survive, scoring them all is about as quick
_SHORT = 64  # a shorter query may be a fragment, which needs the sketch's amino acids
_FULL_LENGTH = 112  # a shorter query has a noisy screen, so more of its targets survive
_SHORTEST_TARGET = 32  # a shorter one always survives: it has too few letters to tell, and costs little
_SAMPLE = 1024  # targets that show where a query's best share begins
# The query residues of a task: as many as the second-level cache has room for.
_SCORED_ROWS, _SKETCHED_ROWS, _SEEDED_ROWS = 3072, 6144, 16_384
_SCORED_TARGETS, _SCREENED_TARGETS = 8192, 32_768  # the most in one task
_BLOCK = 64


class _Targets(NamedTuple):
    """Some targets of one shard, longest first, so that the lanes of a block end together."""

    letters: Letters
    starts: Array
    lengths: Array
    tickets: Array

    @classmethod
    def of(cls, shard: Database, letters: Letters, piece: slice, first_index: int) -> "_Targets":
        tickets = tickets_of(shard.lengths[piece], first_index + np.arange(*piece.indices(len(shard))))
        order = np.argsort(tickets)[::-1]
        return cls(letters, shard.offsets[:-1][piece][order], shard.lengths[piece][order], tickets[order])

    def take(self, chosen: Array | slice) -> "_Targets":
        return _Targets(self.letters, self.starts[chosen], self.lengths[chosen], self.tickets[chosen])


@dataclass(frozen=True, eq=False)
class Queries:
    """Queries' letters end to end, with a column for each of a method's matrices.

    Attributes:
        by_sequence: Marks those that are scored by their amino acids alone.
        floors: What a target must score to be a candidate. Where it is infinite, the query is not scanned.
    """

    letters: Array
    offsets: Array
    by_sequence: Array
    floors: Array

    @classmethod
    def of(cls, scoring: Scoring, queries: Encoded, profiles: Profiles | None = None) -> "Queries":
        """A profile is scanned as its consensus, which lets it share the work with other queries."""
        letters = Letters(profiles.consensus) if profiles else scoring.letters(queries)
        count = len(queries.chains)
        return cls(letters[:], queries.chains.offsets, np.zeros(count, bool), np.zeros(count))

    @classmethod
    def concatenate(cls, parts: Sequence["Queries"]) -> "Queries":
        columns = [(part.letters, part.lengths, part.by_sequence, part.floors) for part in parts]
        letters, lengths, by_sequence, floors = map(np.concatenate, zip(*columns, strict=True))
        return cls(letters, offsets_of(lengths), by_sequence, floors)

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def take(self, rows: Array) -> "Queries":
        letters, offsets = self.letters[rows_of(self.offsets, rows)], offsets_of(self.lengths[rows])
        return Queries(letters, offsets, self.by_sequence[rows], self.floors[rows])

    def tiles(self, rows: Array, residues: int) -> list[Array]:
        """These rows, in runs of about so many residues that are scored alike."""
        kinds = rows[~self.by_sequence[rows]], rows[self.by_sequence[rows]]
        return [own[run] for own in kinds for run in batches(self.lengths[own], residues)]

    def __len__(self) -> int:
        return len(self.lengths)


class Scanner:
    """Makes shortlists of the ``targets``, or of those that a mask has ``allowed``."""

    def __init__(self, scoring: Scoring, targets: Database, allowed: Array | None = None) -> None:
        self._scoring, self._targets = scoring, targets
        self.allowed = allowed if allowed is not None and allowed.any() else None
        self._count = len(targets) if self.allowed is None else int(self.allowed.sum())
        self._first_widths: dict[MatrixScores, int] = {}

    def shortlists(
        self,
        queries: Queries,
        depth: int,
        threads: int = 1,
        advance: Advance = lambda _: None,
        shards: Sequence[int] | None = None,
    ) -> Shortlists:
        """A row for each query, from all the shards or from some. ``advance`` is told of queries' worth done."""
        count, found = self._count, Shortlists(queries.floors, min(depth, len(self._targets)))
        shares = self._shares(queries.lengths, depth)
        wanted = np.flatnonzero(np.isfinite(queries.floors))
        advance(len(queries) - len(wanted))
        scored = queries.tiles(wanted[shares[wanted] > _WORTH_SCREENING], self._tile_rows)
        screened = self._screened_tiles(queries, wanted[shares[wanted] <= _WORTH_SCREENING])
        passes = list(
            ordered_map(lambda each: self._screening(found, queries, *each, shares), screened, threads)
        )
        passes += [partial(self._score, found, rows, queries.take(rows)) for rows in scored]
        size = -(-count * max(len(passes), 1) // (8 * threads * _BLOCK)) * _BLOCK  # work for every thread
        pieces = self._pieces(shards, min(size, _SCORED_TARGETS if scored else _SCREENED_TARGETS), threads)
        tasks = (partial(each, piece) for piece in pieces for each in passes)
        for pairs in ordered_map(lambda task: task(), tasks, threads):
            advance(pairs / count)
        return found

    def scores(self, queries: Queries, aligner: Aligner, targets: Array) -> Array:
        """``(queries, targets)``, in steps of the grid, for some of an aligner's targets."""
        chains, scores = aligner.targets.chains, np.empty((len(queries), len(targets)), np.int64)
        order = np.argsort(-chains.lengths[targets])
        chosen = _Targets(
            aligner.target_letters, chains.offsets[targets[order]], chains.lengths[targets[order]], order
        )
        for rows in queries.tiles(np.arange(len(queries)), self._tile_rows):
            scores[rows[:, None], order] = self._scores(queries.take(rows), chosen)
        return scores

    @property
    def _tile_rows(self) -> int:
        """A large alphabet's table grows with the letters that the queries use, and must share the cache."""
        return _SCORED_ROWS // (3 if self._scoring.scanning.is_pruned else 1)

    def _shares(self, lengths: Array, depth: int) -> Array:
        """For queries of these lengths, the share of the targets that is to survive the screen."""
        settings = self._scoring.method.prefilter
        shares = (settings.share if settings else 1) * np.maximum(_FULL_LENGTH / lengths, 1) ** 2
        return np.maximum(shares, max(FEWEST_SURVIVORS, 2 * depth) / self._count)

    def _pieces(self, shards: Sequence[int] | None, size: int, threads: int) -> Iterator[_Targets]:
        starts = self._targets.starts
        for k in range(self._targets.shard_count) if shards is None else shards:
            if self.allowed is not None and not self.allowed[starts[k] : starts[k + 1]].any():
                continue
            shard = self._targets.shard(k)
            letters, count = self._scoring.letters(shard, threads), -(-len(shard) // size)
            for piece in range(count):
                bounds = slice(len(shard) * piece // count, len(shard) * (piece + 1) // count)
                found = _Targets.of(shard, letters, bounds, starts[k])
                found = found if self.allowed is None else found.take(self.allowed[indexes_of(found.tickets)])
                if len(found.tickets):
                    yield found

    @cached_property
    def _sample(self) -> _Targets:
        """Drawn by a fixed rule, so that a query's hits depend on no other query and on no division of the work."""
        golden = np.arange(_SAMPLE) * (np.sqrt(5) - 1) / 2 % 1
        places = np.unique((golden * self._count).astype(np.int64))
        sample = self._targets.take(places if self.allowed is None else np.flatnonzero(self.allowed)[places])
        return _Targets.of(sample, self._scoring.letters(sample), slice(None), 0)

    def _screened_tiles(self, queries: Queries, rows: Array) -> Iterator[tuple[Array, bool]]:
        """Each with whether it takes seeds. Those of about one length go together."""
        rows = rows[np.argsort(queries.lengths[rows], kind="stable")]
        takes_seeds = (
            (queries.lengths[rows] >= _SHORT) & ~queries.by_sequence[rows] & bool(self._scoring.seeding)
        )
        yield from ((tile, False) for tile in queries.tiles(rows[~takes_seeds], _SKETCHED_ROWS))
        for some in np.split(rows[takes_seeds], range(MOST_QUERIES, takes_seeds.sum(), MOST_QUERIES)):
            yield from ((tile, True) for tile in queries.tiles(some, _SEEDED_ROWS))

    def _screening(
        self, found: Shortlists, queries: Queries, rows: Array, takes_seeds: bool, shares: Array
    ) -> Callable[[_Targets], int]:
        """The pass that scores each query against the targets whose screen, for their length, is in its best share."""
        scoring, tile, sample = self._scoring, queries.take(rows), self._sample
        own, table = (tile.letters, tile.offsets), self._table(tile)
        weighted = scoring.screening
        if tile.by_sequence[0]:
            weighted = [
                (float(k == scoring.sequence_column), matrix) for k, (_, matrix) in enumerate(weighted)
            ]
        screen = Seeds(scoring.seeding, *own) if takes_seeds else Sketch(weighted, *own)
        ratios = np.sort(screen.scores(*sample[:3]).astype(np.float32) / _chance(sample.lengths))
        floors = ratios[np.arange(len(rows)), -np.ceil(shares[rows] * ratios.shape[1]).astype(int)]

        def run(targets: _Targets) -> int:
            scores = np.ascontiguousarray(screen.scores(*targets[:3]).T, np.int32)
            passes = np.empty(scores.shape[::-1], bool)
            chance = _chance(targets.lengths) * (targets.lengths >= _SHORTEST_TARGET)
            _compare(scores, floors, chance, screen.ceiling, passes)
            places, chosen = np.divmod(np.flatnonzero(passes), passes.shape[1])
            survivors = targets.take(chosen)
            scanned = paired_scores(table, tile.letters, tile.offsets, places, *survivors[:3])
            found.offer(rows, scanned, survivors.tickets, places.searchsorted(range(len(rows) + 1)))
            return scores.size

        return run

    def _score(self, found: Shortlists, rows: Array, queries: Queries, targets: _Targets) -> int:
        scores = self._scores(queries, targets)
        found.offer(rows, scores, targets.tickets)
        return scores.size

    def _scores(self, queries: Queries, targets: _Targets) -> Array:
        table = self._table(queries)
        scores = scan_scores(
            table, queries.letters, queries.offsets, *targets[:3], self._first_widths.get(table, 0)
        )
        # Any width gives the same scores; a wider one is quicker once many lanes need redoing.
        is_wide = (
            table.widths[0] is np.int8 and 4 * np.count_nonzero(scores >= capacity(np.int8)) > scores.size
        )
        self._first_widths[table] = int(is_wide)
        return scores

    def _table(self, tile: Queries) -> MatrixScores:
        scoring = self._scoring
        if scoring.by_sequence and tile.by_sequence[0]:
            return scoring.by_sequence
        return scoring.scanning


def _chance(lengths: Array) -> Array:
    """How the screen's scores of unrelated targets grow with their length. Or else long ones would crowd the rest."""
    return np.sqrt(np.sqrt(lengths.astype(np.float32)))  # roots round alike on every processor


@compiled
def _compare(scores: Array, floors: Array, chance: Array, ceiling: int, passes: Array) -> None:
    """Which targets reach each query's floor, or the ``ceiling`` of what the screen can score."""
    for target in range(len(chance)):
        for query in range(len(floors)):
            score = scores[target, query]
            passes[query, target] = (np.float32(score) >= floors[query] * chance[target]) | (score >= ceiling)
