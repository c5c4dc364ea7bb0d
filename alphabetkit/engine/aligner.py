"""A method bound to the two databases that it compares."""

from collections.abc import Sequence

import numpy as np

from alphabetkit.arrays import Array, batches, frozen, offsets_of, rows_of, runs
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.letters import Encoded, Letters
from alphabetkit.engine.profiles import Profiles
from alphabetkit.engine.scoring import Scoring
from alphabetkit.engine.tables import DenseScores, MatrixScores
from alphabetkit.engine.trace_layout import NO_CLOSENESS, Closeness
from alphabetkit.engine.tracing import NO_FACTORS, trace_paths
from alphabetkit.errors import InputError, PluginError

MAX_DENSE_CELLS = 1 << 27
_DENSE_BLOCK_CELLS = 1 << 22
_DENSE_BLOCK_TARGETS = 32
_OWN_LETTERS = Letters([])  # each residue has a row or a column of scores to itself


class Aligner:
    """Scores and aligns chains of ``queries`` with chains of ``targets``. Threads may share one.

    Queries with ``profiles`` are aligned by those, and stand as their consensus wherever plain letters are read.
    """

    def __init__(
        self,
        scoring: Scoring,
        queries: Encoded,
        targets: Encoded,
        threads: int | None = None,
        profiles: Profiles | None = None,
    ) -> None:
        self.scoring, self.method, self.queries, self.targets = scoring, scoring.method, queries, targets
        channels = *self.method.channels, *self.method.prefilter_channels
        self.query_tracks, self.target_tracks = (
            [database.track(channel.scorer.alphabet, threads=threads) for channel in channels]
            for database in (queries, targets)
        )
        factor = self.method.gap_factor
        self._gap_factors = _checked(factor, queries.track(factor, threads=threads)) if factor else NO_FACTORS
        self.query_letters, self.target_letters = (
            Letters([tracks[k] for k in scoring.scorers])
            for tracks in (self.query_tracks, self.target_tracks)
        )
        self._profiles = profiles
        if profiles:
            self.query_letters = Letters(profiles.consensus)

    def align(self, queries: Array, targets: Array, table: MatrixScores | None = None) -> Alignments:
        """The alignments of the pairs ``(queries[k], targets[k])``, by the method's scores or else by this table.

        A query's pairs should be neighbours.
        """
        if table or self.method.sums_matrices:
            return self.traced(table or self.scoring.aligning, queries, targets)
        prepared, parts = _PreparedTargets(self), []
        for own in runs(queries):
            parts += self._align_dense(int(queries[own.start]), targets[own], prepared)
        return Alignments.concatenate(parts or [Alignments.none()])

    def traced(
        self,
        table: MatrixScores,
        queries: Array,
        targets: Array,
        closeness: Closeness = NO_CLOSENESS,
        windows: tuple[Array, Array] | None = None,
    ) -> Alignments:
        """By the table and the ``closeness``. ``windows`` are where each target's stretch starts and ends."""
        ours, theirs, letters = self.queries.chains, self.targets.chains, self.query_letters
        if self._profiles:
            table, letters = table.for_profiles(self._profiles.scores), _OWN_LETTERS
        firsts, ends = windows or (np.zeros_like(targets), theirs.lengths[targets])
        steps, spans, pairs = trace_paths(
            table,
            (letters, ours.offsets[queries], ours.lengths[queries]),
            (self.target_letters, theirs.offsets[targets] + firsts, ends - firsts),
            closeness,
            self._gap_factors,
        )
        if windows:  # each path lies at the end of its own room
            pairs[:, 1] += firsts.astype(np.int32).repeat(np.diff(spans[:, 1], prepend=0))
        return Alignments(queries, targets, steps * table.step, spans, pairs)

    def _align_dense(self, query: int, targets: Array, prepared: "_PreparedTargets") -> list[Alignments]:
        method, rows = self.method, self.queries.chains.span(query)
        ours = [
            c.scorer.prepare(track[rows])
            for c, track in zip(method.channels, self.query_tracks, strict=False)
        ]
        length, lengths = rows.stop - rows.start, self.targets.chains.lengths[targets]
        if length * lengths.max() > MAX_DENSE_CELLS:
            raise InputError(
                f"{method.name} scores densely, and chains of {length} and {lengths.max()} residues are past its "
                f"limit of {MAX_DENSE_CELLS} residue pairs; a sum of substitution matrices has no such limit"
            )
        parts = []
        for run in batches(lengths, max(_DENSE_BLOCK_CELLS // length, 1)):
            for first in range(run.start, run.stop, _DENSE_BLOCK_TARGETS):
                block = slice(first, min(first + _DENSE_BLOCK_TARGETS, run.stop))
                cells = self._combined(ours, prepared.rows(targets, block))
                scores = DenseScores(cells, method.gap_open, method.gap_extend, method.grid)
                starts = offsets_of(lengths[block])[:-1]
                steps, spans, pairs = trace_paths(
                    scores,
                    (_OWN_LETTERS, np.zeros_like(starts), np.full_like(starts, length)),
                    (_OWN_LETTERS, starts, lengths[block]),
                    gap_factors=self._gap_factors[rows],
                )
                parts.append(
                    Alignments(np.full(len(steps), query), targets[block], steps * scores.step, spans, pairs)
                )
        return parts

    def _combined(self, ours: Sequence[Array], theirs: Sequence[Array]) -> Array:
        channels, combiner = self.method.channels, self.method.combiner
        shape = (len(ours[0]), len(theirs[0]))
        scores = [
            c.scorer.score(first, second) for c, first, second in zip(channels, ours, theirs, strict=True)
        ]
        for channel, matrix in zip(channels, scores, strict=True):
            _check_shape(f"the scorer '{channel.scorer.name}'", matrix, shape)
        combined = combiner.combine(scores, [channel.weight for channel in channels])
        _check_shape(f"the combiner '{combiner.name}'", combined, shape)
        return combined


class _PreparedTargets:
    """The targets' rows as their scorers expand them, kept while the next query has the same targets."""

    _KEPT_RESIDUES = 1 << 17

    def __init__(self, aligner: Aligner) -> None:
        self.aligner = aligner
        self.targets = np.empty(0, np.int64)

    def rows(self, targets: Array, block: slice) -> list[Array]:
        if not np.array_equal(targets, self.targets):
            offsets = offsets_of(self.aligner.targets.chains.lengths[targets])
            if offsets[-1] > self._KEPT_RESIDUES:
                return self._prepare(targets[block])
            self.targets, self.offsets, self.kept = targets, offsets, self._prepare(targets)
        return [rows[self.offsets[block.start] : self.offsets[block.stop]] for rows in self.kept]

    def _prepare(self, targets: Array) -> list[Array]:
        rows = rows_of(self.aligner.targets.chains.offsets, targets)
        channels = zip(self.aligner.method.channels, self.aligner.target_tracks, strict=False)
        return [channel.scorer.prepare(track[rows]) for channel, track in channels]


def _checked(alphabet: Alphabet, factors: Array) -> Array:
    if factors.shape[1:] != (1,) or not (factors >= 0).all():
        raise PluginError(
            f"the gap factor '{alphabet.name}': expected one number of 0 or more for each residue"
        )
    return frozen(factors[:, 0], np.float32)


def _check_shape(subject: str, scores: Array, shape: tuple[int, int]) -> None:
    if np.shape(scores) != shape:
        raise PluginError(f"{subject}: expected scores of shape {shape}, got {np.shape(scores)}")
