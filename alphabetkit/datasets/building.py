"""Making a dataset from structures."""

import logging
import os
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from alphabetkit.datasets.alignments import SCHEMA
from alphabetkit.datasets.annotations import Annotations, match_splits
from alphabetkit.datasets.computed import computed_labels, likely_pairs
from alphabetkit.datasets.defaults import NEIGHBOURS, THRESHOLDS
from alphabetkit.datasets.folder import refuse_occupied, write_folder
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.loading import COMPUTED_NOTE, annotated
from alphabetkit.datasets.names import counted
from alphabetkit.datasets.references import (
    alignable,
    fold_alignments,
    reference_table,
    refuse_too_long,
    tm_align,
)
from alphabetkit.datasets.splits import dealt_splits, splits_by_fold
from alphabetkit.errors import InputError, import_extra
from alphabetkit.reading.options import ReadOptions
from alphabetkit.storage.database import Database
from alphabetkit.storage.opening import Inputs, listed, open_database, refuse_unused_tracks

_log = logging.getLogger(__name__)


def dataset(
    inputs: Inputs,
    output: str | os.PathLike[str] | None = None,
    *,
    labels: Annotations | None = None,
    splits: Annotations | None = None,
    thresholds: tuple[float, float, float] = THRESHOLDS,
    neighbours: int = NEIGHBOURS,
    seed: int = 0,
    options: ReadOptions | None = None,
    threads: int | None = None,
) -> Dataset:
    """Make a benchmark set: labels, splits by fold, and reference alignments by TM-align.

    Args:
        inputs: Structures, as ``open_database`` takes them.
        output: The folder to write it to.
        labels: A file, or a mapping from names to labels like ``a.1.1.2``. Without them, groups are computed.
        splits: Likewise. A computed fold that is listed in several goes whole to train, or else to validation.
            Without them, SCOPe's domains are split as in ``scope40``, and other folds are dealt at random.
        thresholds: For computed groups, the TM-scores that join a family, a superfamily and a fold.
        neighbours: For computed groups, how many of the likeliest others each structure is aligned with.
    """
    if not (len(thresholds) == 3 and 1 >= thresholds[0] > thresholds[1] > thresholds[2] > 0):
        raise InputError(f"thresholds: expected three falling TM-scores between 1 and 0, got {thresholds}")
    if neighbours < 1:
        raise InputError(f"neighbours: expected 1 or more, got {neighbours}")
    if output is not None:
        refuse_occupied(Path(output))
    import_extra("tmtools", "train")
    inputs = listed(inputs)
    database = open_database(inputs, options=options, threads=threads)
    if output is not None:  # a dataset's folder holds no tracks
        refuse_unused_tracks(inputs, [database], ())
    name = "dataset" if output is None else Path(output).resolve().name
    record: dict[str, Any] = {"groups": "computed" if labels is None else "given", "seed": seed}
    if labels is None:
        made = _with_computed_groups(name, database, splits, thresholds, neighbours, seed, threads)
        record |= {"thresholds": thresholds, "neighbours": neighbours}
    else:
        made = annotated(name, database, labels, splits, SCHEMA.empty_table, seed)
        alignments = fold_alignments(made.chains, made.labels, seed=seed, threads=threads)
        made = replace(made, load_alignments=lambda: alignments)
    if output is not None:
        labels = dict(zip(made.chains.names, made.labels.tolist(), strict=True))
        splits = dict(zip(made.chains.names, made.splits.tolist(), strict=True))
        write_folder(Path(output), made.chains, labels, splits, made.alignments, record)
    return made


def _with_computed_groups(
    name: str,
    database: Database,
    splits: Annotations | None,
    thresholds: tuple[float, float, float],
    neighbours: int,
    seed: int,
    threads: int | None,
) -> Dataset:
    chains = database.chains
    given = None if splits is None else match_splits(splits, chains.names)  # fails before the long part
    # Also before it: a chain will be aligned if the next in length is near enough to reach a fold's TM-score.
    similar = np.array(list(pairwise(np.argsort(chains.lengths))), np.int64).reshape(-1, 2)
    shorter, longer = chains.lengths[similar].T
    refuse_too_long(chains, similar[shorter >= thresholds[-1] * longer])
    pairs = alignable(chains, likely_pairs(chains, neighbours, thresholds[-1]))
    rows = tm_align(chains, pairs, threads)
    labels = computed_labels(chains, pairs, np.array([min(row[:2]) for row in rows]), thresholds)
    alignments = reference_table(chains, labels, pairs, rows)
    notes = []
    if given is None:
        sides = dealt_splits(labels, seed)
    else:
        sides, notes = splits_by_fold(labels, given.values), given.notes
        if moved := [chains.names[index] for index in np.flatnonzero(sides != given.values)]:
            notes.append(f"Structures that take the split of their fold: {counted(moved)}.")
    made = Dataset(name, database, labels, sides, lambda: alignments, computed=True, notes=(COMPUTED_NOTE,))
    if (largest := made.groups.sizes[:, 2].max()) > max(len(made) / 3, 1):
        notes.append(
            f"One fold holds {largest:,} of {len(made):,} structures; a higher last threshold divides it."
        )
    for note in notes:
        _log.warning("%s", note)
    return made
