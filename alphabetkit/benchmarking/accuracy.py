"""How well a method's alignments agree with reference alignments, residue pair by residue pair."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array, rows_of
from alphabetkit.compute.threads import ordered_map
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.engine.pairs import measure_references
from alphabetkit.fitting.sampling import sample_indexes
from alphabetkit.methods.method import Method
from alphabetkit.searching.pipeline import Search
from alphabetkit.searching.plan import Job
from alphabetkit.searching.ranking import prepare
from alphabetkit.storage.database import Database
from alphabetkit.training_set import TrainingSet

REFERENCE = "TM-align"
FIGURES = ("precision", "recall", "f1", "lddt")
_MOST_PAIRS, _TASK_QUERIES = 2000, 16
_LDDT = "lddt_query"


def dataset_pairs(
    methods: Mapping[str, Method], dataset: Dataset, split: str, threads: int | None
) -> pa.Table:
    """``compared_pairs`` for a sample of a split's references, and for the references themselves."""
    references, indexes = dataset.training_set(split), dataset.indexes(split)
    references = references.take(sample_indexes(len(references.pairs), _MOST_PAIRS))
    database, pairs = dataset.database.take(indexes), indexes[references.pairs]
    compared = {name: compared_pairs(each, references, database, threads) for name, each in methods.items()}
    counts = np.diff(references.offsets)
    lddt = measure_references(references)[_LDDT] if database.has_coordinates else np.full(len(counts), np.nan)
    compared[REFERENCE] = {
        **dict.fromkeys(("reference", "aligned", "correct"), counts),
        "group": references.folds[references.pairs[:, 0]],
        "lddt": lddt.astype(float),
    }
    names, lengths = np.array(dataset.chains.names)[pairs], dataset.chains.lengths[pairs]
    about = {
        "query": names[:, 0],
        "target": names[:, 1],
        "class": dataset.classes[pairs[:, 0]],
        "length_ratio": lengths.min(axis=1) / lengths.max(axis=1),
    }
    return pa.concat_tables(
        pa.table({"method": [name] * len(pairs), **about, **columns}) for name, columns in compared.items()
    )


def compared_pairs(
    method: Method, references: TrainingSet, database: Database, threads: int | None
) -> dict[str, Array]:
    """For each pair, the residue pairs that are in the ``reference``, that the method ``aligned``, and that are in
    both (``correct``); the pair's ``group``; and the ``lddt`` over the query. ``database`` holds the same chains."""
    job = Job(method if method.prefilter else replace(method, calibration=None), database, database)
    prepare(job.method, database, database, threads)
    pairs, places = np.unique(references.pairs.astype(np.int64), axis=0, return_inverse=True)
    places, numbers, width = places.ravel(), pairs @ [len(database), 1], np.int64(database.residues)
    aligned, correct = np.zeros((2, len(pairs)), np.int64)
    lddt = np.full(len(pairs), 0.0 if database.has_coordinates else np.nan)

    def compare(queries: Array) -> None:
        rows = np.flatnonzero(np.isin(pairs[:, 0], queries))
        hits = Search(job, database.take(queries)).compared(
            queries.searchsorted(pairs[rows, 0]), pairs[rows, 1]
        )
        found = hits.alignments.take(np.arange(len(hits)))  # puts the paths end to end
        chains, counts = np.column_stack([queries[found.queries], found.targets]), np.diff(found.spans)[:, 0]
        columns = found.pairs + np.repeat(database.offsets[chains], counts, axis=0)
        wanted = references.columns[rows_of(references.offsets, np.flatnonzero(np.isin(places, rows)))]
        is_right = np.isin(columns @ [width, 1], wanted @ [width, 1])
        own = numbers.searchsorted(chains @ [len(database), 1])
        aligned[own] = counts
        correct[own] = np.bincount(np.repeat(np.arange(len(own)), counts), is_right, len(own))
        if database.has_coordinates:
            lddt[own] = hits.measures[_LDDT]

    queries = np.unique(pairs[:, 0])
    list(ordered_map(compare, np.array_split(queries, -(-len(queries) // _TASK_QUERIES)), threads))
    return {
        "reference": np.diff(references.offsets),
        "aligned": aligned[places],
        "correct": correct[places],
        "group": references.folds[references.pairs[:, 0]],
        "lddt": lddt[places],
    }


def accuracy_of(pairs: Mapping[str, Array] | pa.Table) -> tuple[float, float, float, float]:
    """``FIGURES``. Each is pooled within a group and averaged over groups, so that no large one decides it."""
    groups = np.unique(pairs["group"], return_inverse=True)[1]
    correct, aligned, reference, lddt = (
        np.bincount(groups, np.asarray(pairs[name])) for name in ("correct", "aligned", "reference", "lddt")
    )
    precision, recall = (float((correct / np.maximum(total, 1)).mean()) for total in (aligned, reference))
    f1 = 2 * precision * recall / (precision + recall or 1)
    return precision, recall, f1, float((lddt / np.bincount(groups)).mean())
