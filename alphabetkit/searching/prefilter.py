"""The first stage: one pass over the targets' letters, shard by shard, that leaves each query a shortlist.

Against a small database every pair is scored. Against a large one a query is first sketched against every target,
and scored only against those whose sketch is among its best.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, batches, offsets_of, rows_of
from alphabetkit.compute.threads import ordered_map
from alphabetkit.engine.lanes import scan_scores
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.scoring import Scoring
from alphabetkit.engine.sketch import Sketch
from alphabetkit.engine.tables import capacity
from alphabetkit.searching.shortlists import Shortlists, indexes_of, tickets_of
from alphabetkit.storage.database import Database

Advance = Callable[[float], None]

FEWEST_SURVIVORS = 4096
_WORTH_SKETCHING = 0.2  # if a larger share of the targets is to survive, scoring them all is about as quick
_SHORT = 96  # a shorter query may be a fragment, and gets the sketch for those
_FULL_LENGTH = 128  # a shorter query has few windows and a noisy sketch, so more of its targets survive
_SHORTEST_TARGET = 32  # a shorter one always survives: it has too few windows to tell, and costs little
_SAMPLE = 1024  # targets that show where a query's best sketches begin
_SCORED_ROWS, _SKETCHED_ROWS = (
    3072,
    6144,
)  # query residues that share a profile, as the second-level cache allows
_SCORED_TARGETS, _SKETCHED_TARGETS = 8192, 32_768  # the most in one task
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


class _Tile(NamedTuple):
    """A few queries: their ``rows`` in the shortlists, and their letters end to end."""

    rows: Array
    letters: Array
    offsets: Array

    def one(self, k: int) -> "_Tile":
        first, end = self.offsets[k : k + 2]
        return _Tile(self.rows[k : k + 1], self.letters[first:end], offsets_of([end - first]))


class Scanner:
    """Shortlists for the chains of ``queries``, a database of one shard."""

    def __init__(self, scoring: Scoring, queries: Database, targets: Database) -> None:
        self._scoring, self._queries, self._targets = scoring, queries, targets
        self._letters = scoring.letters(queries)
        self._first_width = 0

    def sketches(self, depth: int) -> bool:
        """Whether shortlists of this depth are made with sketches, for any but short queries."""
        return bool(self._shares(np.array([_FULL_LENGTH]), depth)[0] <= _WORTH_SKETCHING)

    def shortlists(
        self,
        queries: Array,
        depth: int,
        threads: int = 1,
        advance: Advance = lambda _: None,
        shards: Sequence[int] | None = None,
    ) -> Shortlists:
        """A row for each query, from all the shards or from some. ``advance`` is told of queries' worth done."""
        count, found = len(self._targets), Shortlists(len(queries), min(depth, len(self._targets)))
        lengths = self._queries.lengths[queries]
        shares = self._shares(lengths, depth)
        scored = self._tiles(queries, np.flatnonzero(shares > _WORTH_SKETCHING), _SCORED_ROWS)
        rows = np.flatnonzero(shares <= _WORTH_SKETCHING)
        usual, short = rows[lengths[rows] >= _SHORT], rows[lengths[rows] < _SHORT]
        sketched = [(self._scoring.sketch, tile) for tile in self._tiles(queries, usual, _SKETCHED_ROWS)]
        sketched += [
            (self._scoring.short_sketch, tile) for tile in self._tiles(queries, short, _SKETCHED_ROWS)
        ]
        floors = ordered_map(lambda each: self._floors(*each, shares), sketched, threads)
        passes = [
            partial(self._sketch, found, *each, own) for each, own in zip(sketched, floors, strict=True)
        ]
        passes += [partial(self._score, found, tile) for tile in scored]
        size = -(-count * len(passes) // (4 * threads * _BLOCK)) * _BLOCK  # work for every thread
        pieces = self._pieces(shards, min(size, _SCORED_TARGETS if scored else _SKETCHED_TARGETS), threads)
        tasks = (partial(each, piece) for piece in pieces for each in passes)
        for pairs in ordered_map(lambda task: task(), tasks, threads):
            advance(pairs / count)
        return found

    def mutual_shortlists(self, depth: int, threads: int, advance: Advance) -> Shortlists:
        """A row for each chain of a small database against itself, scoring each pair once."""
        count, found = len(self._targets), Shortlists(len(self._targets), depth)
        everyone = _Targets.of(self._targets, self._letters, slice(None), 0)
        indexes = indexes_of(everyone.tickets)

        def score(task: tuple[_Tile, int]) -> int:
            tile, first = task
            start, end = tile.rows[0], tile.rows[-1] + 1
            piece = slice(first, min(first + _SCORED_TARGETS, end))
            scores, earlier = self._scores(tile, everyone.take(piece)), max(min(start, piece.stop) - first, 0)
            found.offer(indexes[tile.rows], scores, everyone.tickets[piece])
            found.offer(indexes[piece][:earlier], scores[:, :earlier].T, everyone.tickets[tile.rows])
            return scores.size + earlier * len(scores)

        tiles = self._tiles(indexes, np.arange(count), _SCORED_ROWS)
        tasks = [(tile, first) for tile in tiles for first in range(0, tile.rows[-1] + 1, _SCORED_TARGETS)]
        for pairs in ordered_map(score, tasks, threads):
            advance(pairs / count)
        return found

    def _shares(self, lengths: Array, depth: int) -> Array:
        """For queries of these lengths, the share of the targets that is to survive the sketch."""
        settings = self._scoring.method.prefilter
        shares = (settings.share if settings else 1) * np.maximum(_FULL_LENGTH / lengths, 1) ** 2
        return np.maximum(shares, max(FEWEST_SURVIVORS, 2 * depth) / len(self._targets))

    def _tiles(self, queries: Array, rows: Array, residues: int) -> list[_Tile]:
        offsets, lengths = self._queries.offsets, self._queries.lengths[queries[rows]]
        return [
            _Tile(rows[run], self._letters[rows_of(offsets, queries[rows[run]])], offsets_of(lengths[run]))
            for run in batches(lengths, residues)
        ]

    def _pieces(self, shards: Sequence[int] | None, size: int, threads: int) -> Iterator[_Targets]:
        starts = self._targets.starts
        for k in range(len(starts) - 1) if shards is None else shards:
            shard = self._targets.shard(k)
            letters, count = self._scoring.letters(shard, threads), -(-len(shard) // size)
            for piece in range(count):
                bounds = slice(len(shard) * piece // count, len(shard) * (piece + 1) // count)
                yield _Targets.of(shard, letters, bounds, starts[k])

    @cached_property
    def _sample(self) -> _Targets:
        """Drawn by a fixed rule, so that a query's hits depend on no other query and on no division of the work."""
        golden = np.arange(_SAMPLE) * (np.sqrt(5) - 1) / 2 % 1
        sample = self._targets.take(np.unique((golden * len(self._targets)).astype(np.int64)))
        return _Targets.of(sample, self._scoring.letters(sample), slice(None), 0)

    def _floors(self, sketch: Sketch, tile: _Tile, shares: Array) -> Array:
        """The sketch, over what chance gives at that length, that each query's share of the targets reach."""
        sketches = sketch.scores(tile.letters, tile.offsets, *self._sample[:3])
        ratios = np.sort(sketches / _chance(self._sample.lengths))
        return ratios[np.arange(len(ratios)), -np.ceil(shares[tile.rows] * ratios.shape[1]).astype(int)]

    def _sketch(
        self, found: Shortlists, sketch: Sketch, tile: _Tile, floors: Array, targets: _Targets
    ) -> int:
        sketches = sketch.scores(tile.letters, tile.offsets, *targets[:3])
        chance = _chance(targets.lengths) * (targets.lengths >= _SHORTEST_TARGET)
        for k, floor in enumerate(floors):
            survivors = np.flatnonzero(sketches[k] >= np.minimum(floor * chance, capacity(np.int8)))
            if len(survivors):
                self._score(found, tile.one(k), targets.take(survivors))
        return sketches.size

    def _score(self, found: Shortlists, tile: _Tile, targets: _Targets) -> int:
        scores = self._scores(tile, targets)
        found.offer(tile.rows, scores, targets.tickets)
        return scores.size

    def _scores(self, tile: _Tile, targets: _Targets) -> Array:
        table = self._scoring.scanning
        scores = scan_scores(table, tile.letters, tile.offsets, *targets[:3], self._first_width)
        # Any width gives the same scores; a wider one is quicker once many lanes need redoing.
        self._first_width = int(table.widths[0] is np.int8 and (scores >= capacity(np.int8)).mean() > 0.25)
        return scores


def _chance(lengths: Array) -> Array:
    """How sketches of unrelated targets grow with their length, so that long ones do not crowd out the rest."""
    return np.sqrt(np.sqrt(lengths.astype(np.float32)))  # roots round alike on every processor
