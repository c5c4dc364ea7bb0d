"""Opening a dataset: the built-in one, ``scope40``, or a folder."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import frozen
from alphabetkit.datasets import folder as layout
from alphabetkit.datasets.alignments import read_alignments
from alphabetkit.datasets.annotations import Annotations, match_labels, match_splits
from alphabetkit.datasets.labelled import Dataset as Dataset
from alphabetkit.datasets.names import NameIndex, some
from alphabetkit.datasets.splits import SPLITS, dealt_splits, splits_by_fold, straddling
from alphabetkit.errors import InputError
from alphabetkit.storage.database import Database
from alphabetkit.storage.opening import open_database

BUILT_IN = Path(__file__).with_name("builtin")
SCOPE40 = "scope40"
COMPUTED_NOTE = "The groups are computed from TM-scores, not curated."
_log = logging.getLogger(__name__)


def load_dataset(
    source: str | os.PathLike[str] | Dataset | None = None, *, threads: int | None = None
) -> Dataset:
    """The built-in set; or ``"scope40"``, which is downloaded once; or a dataset's folder."""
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
    names = database.chains.names
    matched = match_labels(labels, names)
    notes, kept = matched.notes, np.flatnonzero(matched.values != "")
    values = frozen(matched.values[kept])
    unlabelled = [names[index] for index in np.flatnonzero(matched.values == "")]
    if unlabelled:
        notes.append(f"Structures with no label are left out: {len(unlabelled):,} ({some(unlabelled)}).")
        database = database.take(kept)
    if splits is None:
        sides = dealt_splits(values, seed)
        notes.append("No splits were given, so the folds are dealt at random to train, validation and test.")
    else:
        matched = match_splits(splits, names)
        listed = matched.values[kept]
        sides = np.where(listed == "", splits_by_fold(values, listed), listed)
        notes += matched.notes
        if unlisted := [names[index] for index in kept[listed == ""]]:
            notes.append(
                f"Structures with no split join their fold's, or else are only targets: "
                f"{len(unlisted):,} ({some(unlisted)})."
            )
        if unusual := sorted(set(listed.tolist()) - {"", *SPLITS}):
            notes.append(f"There are splits other than train, validation and test: {some(unusual)}.")
        if divided := straddling(values, sides):
            notes.append(
                f"Folds in several splits, which rule out fitting: {len(divided):,} ({some(divided)})."
            )
    for note in notes:
        _log.warning("%s", note)
    return Dataset(
        name, database, values, frozen(sides), load_alignments, False, tuple(unlabelled), tuple(notes)
    )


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
