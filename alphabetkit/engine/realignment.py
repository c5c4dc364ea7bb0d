"""Aligning again on geometry: superpose on the current alignment, then favour residues that lie close."""

from dataclasses import replace

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.stripes import Closeness
from alphabetkit.methods.schema import REALIGN_GRID, Realign

_STEPS = 5


def realign(initial: Measures) -> Measures:
    """The measures after the method's realignment, if it has one. They keep the ``score`` of the letters."""
    current, aligner, settings = initial, initial.aligner, initial.aligner.method.realign
    if not (settings and len(initial.alignments)):
        return initial
    for done in range(settings.rounds):
        # Only an alignment made without geometry is likely to join parts that do not superpose together.
        scales = np.full(len(initial.alignments), settings.distance)
        motions = current.in_place(current.superpose(scales, 0 if done else settings.seeding, _STEPS)[1])
        alignments, scores = _trace(aligner, settings, current.alignments, motions)
        current = Measures(alignments, *initial.databases, aligner, initial, scores)
    return current


def _trace(
    aligner: Aligner, settings: Realign, before: Alignments, motions: Array
) -> tuple[Alignments, Array]:
    closeness = Closeness(
        aligner.queries.chains.ca,
        aligner.targets.chains.ca,
        motions,
        np.full(len(motions), settings.distance),
        settings.gain / REALIGN_GRID,
        round(settings.offset / REALIGN_GRID),
    )
    after = aligner.traced(aligner.scoring.realigning, before.queries, before.targets, closeness)
    after, scores = replace(after, scores=before.scores), after.scores
    if not scores.all():  # where nothing lies close, the earlier path stands
        after = Alignments.concatenate([after, before]).take(
            np.arange(len(after)) + len(after) * (scores == 0)
        )
    return after, scores
