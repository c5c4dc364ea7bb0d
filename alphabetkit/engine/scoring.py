"""A method's substitution matrices on the grid of each of its stages."""

from collections.abc import Sequence
from functools import cached_property

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.components.interfaces import MatrixScorer
from alphabetkit.engine.letters import Encoded, Letters
from alphabetkit.engine.seeds import can_seed
from alphabetkit.engine.tables import MatrixScores
from alphabetkit.methods.method import Channel, Method
from alphabetkit.methods.schema import REALIGN_GRID

_SEQUENCE_GAPS = 12, 1  # half-bits: the usual costs with BLOSUM62


class Scoring:
    """The part of a search that no database changes.

    Attributes:
        scorers: Those that are matrices, by their channel's number. The prefilter's own are numbered last.
        first_matrices: Where each starts among the columns of ``letters``.
        weighted: A weight and a matrix for each of the first columns, which are those that alignments score.
        screening: The same for every column, as the prefilter weighs them.
    """

    def __init__(self, method: Method) -> None:
        self.method, channels = method, (*method.channels, *method.prefilter_channels)
        self.scorers = {k: c.scorer for k, c in enumerate(channels) if isinstance(c.scorer, MatrixScorer)}
        self.first_matrices = offsets_of([len(scorer.matrices) for scorer in self.scorers.values()])[:-1]
        self.weighted, own = _weighted(method.channels), _weighted(method.prefilter_channels)
        self.screening = [*((0.0, matrix) for _, matrix in self.weighted), *own] if own else self.weighted
        self._aligned = slice(len(self.weighted))

    def letters(self, database: Encoded, threads: int | None = 1) -> Letters:
        """A column for each matrix of each of the ``scorers``."""
        return Letters([database.track(scorer.alphabet, threads=threads) for scorer in self.scorers.values()])

    @cached_property
    def aligning(self) -> MatrixScores:
        return MatrixScores(
            self.weighted, self.method.gap_open, self.method.gap_extend, self.method.grid, 0, self._aligned
        )

    @cached_property
    def sequence_channel(self) -> int | None:
        """The first that is one matrix of letters made from amino acids alone."""
        for k, scorer in self.scorers.items():
            if (
                k < len(self.method.channels)
                and scorer.alphabet.needs == ("sequence",)
                and len(scorer.matrices) == 1
                and len(scorer.matrices[0]) <= 256
            ):
                return k
        return None

    @property
    def sequence_column(self) -> int:
        """That channel's place in ``weighted``."""
        return int(self.first_matrices[list(self.scorers).index(self.sequence_channel or 0)])

    @cached_property
    def by_sequence(self) -> MatrixScores | None:
        """That channel alone, if there is one."""
        if self.sequence_channel is None:
            return None
        k = self.sequence_column
        return MatrixScores([(1, self.weighted[k][1])], *_SEQUENCE_GAPS, 1, columns=slice(k, k + 1))

    @cached_property
    def seeding(self) -> dict[int, Array]:
        """By their column, the matrices of the prefilter's first alphabet that can make seeds; or none."""
        for first, scorer in zip(self.first_matrices.tolist(), self.scorers.values(), strict=True):
            if self.screening[first][0] and can_seed(scorer.matrices):
                return dict(enumerate(scorer.matrices, first))
        return {}

    @cached_property
    def scanning(self) -> MatrixScores:
        """With a stride its scores are estimates. Chance then moves them more, so gaps must cost more."""
        method, (gap_open, gap_extend, grid) = self.method, self.method.scan_settings
        stride = method.prefilter.stride if method.prefilter else 1
        columns = slice(len(self.weighted), None) if method.prefilter_channels else self._aligned
        is_plain = stride == 1 and not method.prefilter_channels
        if is_plain and method.scan_settings == (method.gap_open, method.gap_extend, method.grid):
            return self.aligning
        settings = gap_open * (1 + 0.6 * (stride - 1)), gap_extend, grid
        weighted = [(stride * weight, matrix) for weight, matrix in self.screening[columns]]
        return MatrixScores(weighted, *settings, 0, columns, stride)

    @cached_property
    def realigning(self) -> MatrixScores:
        settings = self.method.realign
        assert settings
        weighted = [(settings.letter_weight * weight, matrix) for weight, matrix in self.weighted]
        return MatrixScores(
            weighted,
            settings.gap_open,
            settings.gap_extend,
            REALIGN_GRID,
            max(settings.gain, settings.offset),
            self._aligned,
        )


def _weighted(channels: Sequence[Channel]) -> list[tuple[float, Array]]:
    return [(c.weight, m) for c in channels if isinstance(c.scorer, MatrixScorer) for m in c.scorer.matrices]
