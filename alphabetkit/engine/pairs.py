"""Measures of chosen pairs of one database, with no search around them."""

from collections.abc import Sequence

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures, check_measures
from alphabetkit.engine.scoring import Scoring
from alphabetkit.methods.method import Method
from alphabetkit.storage.database import Database
from alphabetkit.training_set import TrainingSet

_TASK_PAIRS = 4096


def align_pairs(
    method: Method,
    database: Database,
    pairs: Array,
    measures: Sequence[str] = ("lddt_query",),
    *,
    threads: int | None = None,
) -> dict[str, Array]:
    """The measures of each ``(query, target)`` row's alignment by the method's scores, with no realignment."""
    aligner = Aligner(Scoring(method), database, database, threads)
    check_measures(measures, "align_pairs", method, database)
    pairs = np.asarray(pairs, np.int64)
    order = np.argsort(pairs[:, 0], kind="stable")

    def measure(chosen: Array) -> dict[str, Array]:
        alignments = aligner.align(pairs[chosen, 0], pairs[chosen, 1])
        return Measures(alignments, database, database, aligner).pick(measures)

    tasks = np.array_split(order, max(len(order) // _TASK_PAIRS, thread_count(threads)))
    parts, back = list(ordered_map(measure, tasks, threads)), np.argsort(order)
    return {name: np.concatenate([part[name] for part in parts])[back] for name in measures}


def measure_references(data: TrainingSet, measures: Sequence[str] = ("lddt_query",)) -> dict[str, Array]:
    """The same measures of the reference alignments, the first chain of each pair being the query."""
    database, pairs = Database(data.chains), data.pairs.astype(np.int64)
    starts = np.repeat(data.chains.offsets[pairs], np.diff(data.offsets), axis=0)
    spans = np.column_stack([data.offsets[:-1], data.offsets[1:]])
    positions = np.ascontiguousarray(data.columns - starts, np.int32)
    alignments = Alignments(pairs[:, 0], pairs[:, 1], np.zeros(len(pairs)), spans, positions)
    return Measures(alignments, database, database).pick(measures)
