"""Aligning again on geometry: superpose on the current alignment, then favour residues that lie close."""

from dataclasses import replace

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.trace_layout import Closeness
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
        alignments, scores = _trace(current, settings, motions)
        current = Measures(alignments, *initial.databases, aligner, initial, scores)
    return current


def _windows(measures: Measures, margin: int) -> tuple[Array, Array]:
    """The stretch of each target that the rest of the query could reach, with room for insertions."""
    rests = (
        measures["query_start"],
        measures["query_length"] - measures["query_start"] - measures["query_span"],
    )
    before, after = (margin + 3 * rest // 2 for rest in rests)
    start, end = measures["target_start"], measures["target_start"] + measures["target_span"]
    return np.maximum(start - before, 0), np.minimum(end + after, measures["target_length"])


def _trace(measures: Measures, settings: Realign, motions: Array) -> tuple[Alignments, Array]:
    aligner, before = measures.aligner, measures.alignments
    closeness = Closeness(
        aligner.queries.chains.ca,
        aligner.targets.chains.ca,
        motions,
        np.full(len(motions), settings.distance),
        settings.gain / REALIGN_GRID,
        round(settings.offset / REALIGN_GRID),
    )
    windows = None if settings.margin is None else _windows(measures, settings.margin)
    after = aligner.traced(aligner.scoring.realigning, before.queries, before.targets, closeness, windows)
    after, scores = replace(after, scores=before.scores), after.scores
    if not scores.all():  # where nothing lies close, the earlier path stands
        after = Alignments.concatenate([after, before]).take(
            np.arange(len(after)) + len(after) * (scores == 0)
        )
    return after, scores
