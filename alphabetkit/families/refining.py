"""A better library: each pair is superposed as the whole family aligns it, and is aligned again on geometry."""

from dataclasses import replace

import numpy as np

from alphabetkit.arrays import runs
from alphabetkit.components.catalog import get_ranker
from alphabetkit.compute.threads import ordered_map
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.realignment import realign
from alphabetkit.engine.scoring import Scoring
from alphabetkit.families.columns import Columns
from alphabetkit.families.library import Library
from alphabetkit.methods.method import Method
from alphabetkit.methods.schema import Realign
from alphabetkit.progress import progress
from alphabetkit.storage.database import Database

_REALIGN = Realign()


def refined(
    library: Library, columns: Columns, method: Method, members: Database, threads: int | None
) -> Library:
    """The old alignments keep their votes: one superposition cannot hold both sides of a hinge."""
    method = replace(method, ranker=get_ranker("score"), calibration=None, realign=method.realign or _REALIGN)
    aligner, paths = Aligner(Scoring(method), members, members, threads), library.alignments
    queries, targets = np.unique([paths.queries, paths.targets], axis=1)

    def realigned(own: slice) -> Alignments:
        implied = columns.implied(queries[own.start], targets[own])
        implied = implied.take(np.flatnonzero(np.diff(implied.spans)))
        return realign(Measures(implied, members, members, aligner)).alignments

    parts = [Alignments.none()]
    with progress("Refining", len(queries)) as advance:
        for part in ordered_map(realigned, runs(queries), threads):
            parts.append(part)
            advance(len(part))
    return library.extended(Alignments.concatenate(parts))
