"""Aligning again on geometry: superpose on the current alignment, then favour residues that lie close."""

import numpy as np

from alphabetkit.arrays import Array, runs
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.closeness import Closeness
from alphabetkit.engine.lanes import trace_paths
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.tables import MatrixScores
from alphabetkit.methods.schema import REALIGN_GRID, Realign

_STEPS = 5


class Realigner:
    def __init__(self, aligner: Aligner, settings: Realign) -> None:
        self.aligner, self.settings = aligner, settings
        matrices = [(settings.letter_weight * weight, matrix) for weight, matrix in aligner.weighted]
        self.scores = MatrixScores(
            matrices,
            settings.gap_open,
            settings.gap_extend,
            REALIGN_GRID,
            aligner.matrices.letters,
            other=settings.gain,
        )

    def realign(self, initial: Measures) -> Measures:
        """The measures of the new alignments. These keep their ``score``, which is that of the letters."""
        current = initial
        for done in range(self.settings.rounds):
            # Only an alignment made without geometry is likely to join parts that do not superpose together.
            scales = np.full(len(initial.alignments), self.settings.distance)
            motions = current.in_place(
                current.superpose(scales, 0 if done else self.settings.seeding, _STEPS)[1]
            )
            alignments, scores = self._trace(current.alignments, motions)
            current = Measures(alignments, *initial.databases, self.aligner, initial, scores)
        return current

    def _trace(self, before: Alignments, motions: Array) -> tuple[Alignments, Array]:
        ours, theirs, settings = self.aligner.queries.chains, self.aligner.targets.chains, self.settings
        shape = settings.gain / REALIGN_GRID, settings.distance, round(settings.offset / REALIGN_GRID)
        parts, scores = [], np.empty(len(before))
        for own in runs(before.queries):
            rows, targets = ours.span(before.queries[own.start]), before.targets[own]
            closeness = Closeness(ours.ca[rows], theirs.ca, motions[own], *shape)
            scores[own], spans, pairs = trace_paths(
                self.scores,
                self.aligner.query_letters[rows],
                theirs.offsets[targets],
                theirs.lengths[targets],
                closeness,
            )
            parts.append(Alignments(before.queries[own], targets, before.scores[own], spans, pairs))
        after = Alignments.concatenate(parts)
        if not scores.all():  # where nothing lies close, the earlier path stands
            after = Alignments.concatenate([after, before]).take(
                np.arange(len(after)) + len(after) * (scores == 0)
            )
        return after, scores * REALIGN_GRID
