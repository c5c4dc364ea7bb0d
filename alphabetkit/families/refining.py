"""A better library: each pair is superposed as the whole family aligns it, and is aligned again on geometry."""

from dataclasses import replace

import numpy as np

from alphabetkit.arrays import Array, runs
from alphabetkit.components.catalog import get_ranker
from alphabetkit.compute.threads import ordered_map
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.realignment import realign
from alphabetkit.engine.scoring import Scoring
from alphabetkit.families.columns import Columns
from alphabetkit.families.library import Library
from alphabetkit.families.votes import closeness, votes_of
from alphabetkit.methods.method import Method
from alphabetkit.methods.schema import Realign
from alphabetkit.progress import progress
from alphabetkit.storage.database import Database

# The superposition is surer than a search's, so the letters count for less than they do there.
_REALIGN = Realign(letter_weight=0.15)


def refined(
    library: Library, columns: Columns, method: Method, members: Database, threads: int | None
) -> Library:
    """The old alignments keep their votes: one superposition cannot hold both sides of a hinge."""
    method = replace(method, ranker=get_ranker("score"), calibration=None, realign=_REALIGN)
    aligner = Aligner(Scoring(method), members, members, threads)

    def realigned(own: slice) -> tuple[Alignments, Array]:
        implied = columns.implied(library.queries[own.start], library.targets[own])
        implied = implied.take(np.flatnonzero(np.diff(implied.spans)))
        found = realign(Measures(implied, members, members, aligner)).alignments
        return found, closeness(found, members)

    parts, weights = [Alignments.none()], [np.empty(0, np.float32)]
    with progress("Refining", len(library.queries)) as advance:
        for part, own_weights in ordered_map(realigned, runs(library.queries), threads):
            parts.append(part)
            weights.append(own_weights)
            advance(len(part))
    votes = votes_of(Alignments.concatenate(parts), np.concatenate(weights), members)
    return replace(library, votes=library.votes + votes)
