"""Pairwise alignments as votes: a sparse ``(residues, residues)`` matrix of how surely each belongs with each other."""

import numpy as np
from scipy import sparse

from alphabetkit.arrays import Array
from alphabetkit.compute.jit import compiled
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.points import Paired
from alphabetkit.storage.database import Database

_HALF_VOTE = 4.0  # Å between two superposed residues


def closeness(alignments: Alignments, members: Database) -> Array:
    """For each pair of residues, path after path: 1 if they coincide once superposed, and less as they lie apart."""
    measures = Measures(alignments, members, members)
    found = np.ones(measures["aligned"].sum(), np.float32)
    if members.has_coordinates and len(found):
        _, motions = measures.superpose(np.full(len(alignments), _HALF_VOTE), depth=1, steps=5)
        _fill_closeness(measures.paired, measures.in_place(motions), found)
    return found


@compiled
def _fill_closeness(paired: Paired, motions: Array, found: Array) -> None:
    place = 0
    for k, (first, end) in enumerate(paired.spans):
        for i, j in paired.pairs[first:end]:
            ours = paired.query_ca[paired.query_starts[k] + i]
            x, y, z = paired.target_ca[paired.target_starts[k] + j]
            squared = 0.0
            for axis, row in enumerate(motions[k]):
                squared += (row[0] * x + row[1] * y + row[2] * z + row[3] - ours[axis]) ** 2
            found[place] = 1 / (1 + squared / _HALF_VOTE**2)
            place += 1


def votes_of(alignments: Alignments, weights: Array | float, members: Database) -> sparse.csr_array:
    """The queries' residues are the rows. ``weights`` has a value for each pair of residues, or one for all."""
    pairs = alignments.pairs[alignments.path_rows(np.arange(len(alignments)))]
    starts = members.offsets[np.column_stack([alignments.queries, alignments.targets])].astype(np.int32)
    pairs += starts.repeat(np.diff(alignments.spans).ravel(), axis=0)
    values = np.full(len(pairs), weights, np.float32)
    return sparse.csr_array((values, tuple(pairs.T)), (members.residues, members.residues))
