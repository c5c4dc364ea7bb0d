"""Aligning again on geometry: superpose on the current alignment, then favour residues that lie close."""

import numpy as np

from alphabetkit.arrays import Array, runs
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.closeness import Closeness
from alphabetkit.engine.lanes import trace_paths
from alphabetkit.engine.measures import Measures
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
    ours, theirs = aligner.queries.chains, aligner.targets.chains
    shape = settings.gain / REALIGN_GRID, settings.distance, round(settings.offset / REALIGN_GRID)
    parts, scores = [], np.empty(len(before))
    for own in runs(before.queries):
        query, targets = before.queries[own.start], before.targets[own]
        scores[own], spans, pairs = trace_paths(
            *aligner.scores_of(query, aligner.scoring.realigning),
            aligner.target_letters,
            theirs.offsets[targets],
            theirs.lengths[targets],
            Closeness(ours.ca[ours.span(query)], theirs.ca, motions[own], *shape),
        )
        parts.append(Alignments(before.queries[own], targets, before.scores[own], spans, pairs))
    after = Alignments.concatenate(parts)
    if not scores.all():  # where nothing lies close, the earlier path stands
        after = Alignments.concatenate([after, before]).take(
            np.arange(len(after)) + len(after) * (scores == 0)
        )
    return after, scores * REALIGN_GRID
