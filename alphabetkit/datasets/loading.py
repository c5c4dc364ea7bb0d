"""Opening a dataset: the built-in one, ``scope40``, or a folder."""

import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array, frozen
from alphabetkit.datasets import folder as layout
from alphabetkit.datasets.alignments import read_alignments
from alphabetkit.datasets.annotations import Annotations, match_labels, match_splits
from alphabetkit.datasets.labelled import Dataset
from alphabetkit.datasets.names import NameIndex, counted, some
from alphabetkit.datasets.splits import (
    SPLITS,
    dealt_splits,
    is_scope,
    scope_splits,
    splits_by_fold,
    straddling,
)
from alphabetkit.errors import InputError
from alphabetkit.storage.database import Database
from alphabetkit.storage.opening import open_database

type DatasetSource = str | os.PathLike[str] | Dataset | None

BUILT_IN = Path(__file__).with_name("builtin")
SCOPE40 = "scope40"
COMPUTED_NOTE = "The groups are computed from TM-scores, not curated."
_log = logging.getLogger(__name__)


def load_dataset(source: DatasetSource = None, *, threads: int | None = None) -> Dataset:
    """The dataset in a folder; or ``"scope40"``, which is downloaded once; or by default the built-in set.

    >>> data = load_dataset()
    >>> data.chains[0].name == data.chains.names[0], len(data.queries("test")) > 0
    (True, True)
    """
    if isinstance(source, Dataset):
        return source
    if source is None:
        return replace(_from_folder(BUILT_IN, threads), name="The built-in set")
    if source == SCOPE40 and not Path(source, layout.LABELS).exists():
        from alphabetkit.datasets import scope40

        folder = scope40.cached_folder(threads)
        found = _from_folder(folder, threads)
        return replace(found, load_alignments=lambda: scope40.cached_alignments(folder, found, threads))
    return _from_folder(Path(source), threads)


def _from_folder(folder: Path, threads: int | None) -> Dataset:
    files = layout.files_in(folder)
    database = open_database(files.structures, threads=threads)
    found = annotated(
        folder.resolve().name, database, files.labels, files.splits, lambda: _alignments(files, database)
    )
    found = replace(found, has_alignments=files.alignments is not None)
    return replace(found, computed=True, notes=(COMPUTED_NOTE, *found.notes)) if files.computed else found


def annotated(
    name: str,
    database: Database,
    labels: Annotations,
    splits: Annotations | None,
    load_alignments: Callable[[], pa.Table],
    seed: int = 0,
) -> Dataset:
    """The structures that have a label, each in a split. Whatever did not match is logged, and kept as a note."""
    names = np.array(database.chains.names)
    matched = match_labels(labels, names.tolist())
    notes, kept = matched.notes, matched.values != ""
    values, unlabelled = frozen(matched.values[kept]), names[~kept].tolist()
    if unlabelled:
        notes.append(f"Structures with no label are left out: {counted(unlabelled)}.")
        database = database.take(np.flatnonzero(kept))
    if splits is not None:
        matched = match_splits(splits, names.tolist())
        listed = matched.values[kept]
        sides = np.where(listed == "", splits_by_fold(values, listed), listed)
        notes += [*matched.notes, *_split_notes(names[kept], values, listed, sides)]
    elif is_scope(names[kept].tolist(), values):
        # Dealt at random, the test split would hold folds that the shipped parameters were fitted on.
        sides = scope_splits(values)
        notes.append("No splits were given, so these SCOPe domains are split by fold as scope40 is.")
    else:
        sides = dealt_splits(values, seed)
        notes.append("No splits were given, so the folds are dealt at random to train, validation and test.")
    for note in notes:
        _log.warning("%s", note)
    return Dataset(
        name, database, values, frozen(sides), load_alignments, left_out=tuple(unlabelled), notes=tuple(notes)
    )


def _split_notes(names: Array, labels: Array, listed: Array, sides: Array) -> Iterator[str]:
    if unlisted := names[listed == ""].tolist():
        yield f"Structures with no split join their fold's, or else are only targets: {counted(unlisted)}."
    if unusual := sorted(set(listed.tolist()) - {"", *SPLITS}):
        yield f"There are splits other than train, validation and test: {some(unusual)}."
    if divided := straddling(labels, sides):
        yield f"Folds in several splits, which rule out fitting: {counted(divided)}."


def _alignments(files: layout.Files, database: Database) -> pa.Table:
    if files.alignments is None:
        splits = f" --splits {files.splits}" if files.splits else ""
        raise InputError(
            f"{files.labels.parent} has no {layout.ALIGNMENTS}. Make a dataset that has, with "
            f"'alphabetkit dataset {files.structures} --labels {files.labels}{splits} -o FOLDER'"
        )
    table, index = read_alignments(files.alignments), NameIndex(database.chains.names)
    named = {name for side in ("query", "target") for name in table[side].to_pylist()}
    if unknown := sorted(name for name in named if name not in index):
        _log.warning("%s: alignments of absent structures are not used: %s", files.alignments, some(unknown))
    return table
