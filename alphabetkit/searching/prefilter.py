"""The first stage: one pass over the targets' letters, shard by shard, that leaves each query a shortlist.

Against a small database every pair is scored. Against a large one a query is first screened against every target,
by seeds or by a sketch, and scored only against the best few.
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
from alphabetkit.engine.seeds import MOST_QUERIES, Seeds
from alphabetkit.engine.sketch import Sketch
from alphabetkit.engine.tables import capacity
from alphabetkit.searching.screening import floors_of, survivors
from alphabetkit.searching.shortlists import Shortlists, indexes_of, tickets_of
from alphabetkit.storage.database import Database

Advance = Callable[[float], None]

FEWEST_SURVIVORS = 4096
_WORTH_SCREENING = 0.2  # if a larger share of the targets is to survive, scoring them all is about as quick
_SHORT = 96  # a shorter query may be a fragment, which needs the sketch's amino acids
_FULL_LENGTH = 112  # a shorter query has a noisy screen, so more of its targets survive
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

    def screens(self, depth: int) -> bool:
        """Whether shortlists of this depth are screened, for any but short queries."""
        return bool(self._shares(np.array([_FULL_LENGTH]), depth)[0] <= _WORTH_SCREENING)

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
        scored = self._tiles(queries, np.flatnonzero(shares > _WORTH_SCREENING), _SCORED_ROWS)
        screened = list(self._screened_tiles(queries, np.flatnonzero(shares <= _WORTH_SCREENING)))
        passes = list(ordered_map(lambda each: self._screening(found, *each, shares), screened, threads))
        passes += [partial(self._score, found, tile) for tile in scored]
        size = -(-count * len(passes) // (8 * threads * _BLOCK)) * _BLOCK  # work for every thread
        pieces = self._pieces(shards, min(size, _SCORED_TARGETS if scored else _SCREENED_TARGETS), threads)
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
        """For queries of these lengths, the share of the targets that is to survive the screen."""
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

    def _screened_tiles(self, queries: Array, rows: Array) -> Iterator[tuple[_Tile, bool]]:
        """Each with whether it takes seeds. Those of about one length go together."""
        lengths = self._queries.lengths[queries]
        rows = rows[np.argsort(lengths[rows], kind="stable")]
        takes_seeds = (lengths[rows] >= _SHORT) & bool(self._scoring.seeding)
        yield from ((tile, False) for tile in self._tiles(queries, rows[~takes_seeds], _SKETCHED_ROWS))
        for some in np.split(rows[takes_seeds], range(MOST_QUERIES, takes_seeds.sum(), MOST_QUERIES)):
            yield from ((tile, True) for tile in self._tiles(queries, some, _SEEDED_ROWS))

    def _screening(
        self, found: Shortlists, tile: _Tile, takes_seeds: bool, shares: Array
    ) -> Callable[[_Targets], int]:
        """The pass that scores each query against the targets whose screen, for their length, is in its best share."""
        scoring, own = self._scoring, (tile.letters, tile.offsets)
        screen = Seeds(scoring.seeding, *own) if takes_seeds else Sketch(scoring.weighted, *own)
        floors = floors_of(screen.scores(*self._sample[:3]), self._sample.lengths, shares[tile.rows])

        def run(targets: _Targets) -> int:
            scores = screen.scores(*targets[:3])
            for k, chosen in enumerate(survivors(scores, targets.lengths, floors, screen.ceiling)):
                if len(chosen):
                    self._score(found, tile.one(k), targets.take(chosen))
            return scores.size

        return run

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
