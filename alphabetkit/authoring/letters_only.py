"""Alignments to count a matrix on, for a dataset that has neither references nor the coordinates to make them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from alphabetkit.components.catalog import get_ranker
from alphabetkit.components.interfaces import Alphabet, Scorer
from alphabetkit.datasets.alignments import SCHEMA
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.references import pairs_in_folds
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.scoring import Scoring
from alphabetkit.errors import InputError
from alphabetkit.methods.method import Channel, Method
from alphabetkit.output.columns import cigar, layout
from alphabetkit.storage.lookup import ImportedAlphabet

_log = logging.getLogger(__name__)


def aligned_by_letters(
    data: Dataset, candidate: Alphabet | Scorer, others: Sequence[Scorer], threads: int | None
) -> Dataset:
    """The dataset with the relatives of its training split aligned by these scorers, and by the likeness of the
    candidate's letters if those are imported."""
    scorers = [*others, candidate.identity_scorer()] if isinstance(candidate, ImportedAlphabet) else others

    @cache
    def alignments() -> pa.Table:
        chosen = data.indexes("train")
        if not (scorers and len(chosen)):
            raise InputError(
                f"{data.name}: expected a training split, and letters or amino acids to align it by"
            )
        _log.info(
            "%s has no reference alignments, so its training relatives are aligned by their letters",
            data.name,
        )
        pairs = chosen[pairs_in_folds(np.unique(data.superfamilies[chosen], return_inverse=True)[1], 0)]
        channels = tuple(Channel(scorer, 1 / len(scorers)) for scorer in scorers)
        scoring = Scoring(Method("letters", channels, 8, 0.5, get_ranker("score")))
        pairs, rows = pairs[np.argsort(pairs[:, 0], kind="stable")], []
        found = Aligner(scoring, data.database, data.database, threads).align(*pairs.T.copy())
        for k in np.flatnonzero(found.scores).tolist():
            path, names = found.path(k), [data.chains.names[index] for index in pairs[k]]
            ends = (f"{i}I{j}D" for i, j in (path[0], data.chains.lengths[pairs[k]] - path[-1] - 1))
            rows.append(
                dict(zip(SCHEMA.names, (*names, 1, 1, 0, cigar(layout(path)).join(ends)), strict=True))
            )
        return pa.Table.from_pylist(rows, SCHEMA)

    return replace(data, load_alignments=alignments)
