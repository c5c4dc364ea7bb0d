"""A dataset in memory."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, chosen_indexes, frozen
from alphabetkit.chains import Chains
from alphabetkit.datasets.alignments import aligned_columns
from alphabetkit.datasets.groups import Groups, class_names, fold_labels
from alphabetkit.datasets.names import NameIndex, some
from alphabetkit.datasets.splits import SPLITS, is_scope, split_name, straddling
from alphabetkit.errors import InputError, suggest
from alphabetkit.fitting.seen import marks_in, seen_by
from alphabetkit.models import Model
from alphabetkit.storage.database import Database
from alphabetkit.training_set import TrainingSet


@dataclass(frozen=True, eq=False)
class Dataset:
    """Structures, each with a label and a split, and reference alignments between them.

    Attributes:
        labels: ``(chains,)`` strings like ``a.1.1.2``: the fold, then a superfamily's and a family's number.
        splits: ``(chains,)`` strings, such as ``train``, ``validation`` and ``test``.
        load_alignments: Called when ``alignments`` is first needed.
        computed: Whether the groups come from clustering TM-scores, and not from a curated classification.
        left_out: The names of structures that have no label, or are not in a subset.
        notes: What a reader of figures from this dataset has to know.
        has_alignments: False if the reference alignments are absent, or would have to be made first.
    """

    name: str
    database: Database
    labels: Array
    splits: Array
    load_alignments: Callable[[], pa.Table]
    computed: bool = False
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    has_alignments: bool = True

    @property
    def chains(self) -> Chains:
        """The structures. Every array here has an entry for each, in their order."""
        return self.database.chains

    @cached_property
    def groups(self) -> Groups:
        """The labels as numbers, with the sizes of the groups."""
        return Groups.of(self.labels)

    @property
    def families(self) -> Array:
        """``(chains,)`` integers, equal for chains of one family."""
        return self.groups.families

    @property
    def superfamilies(self) -> Array:
        """``(chains,)`` integers, equal for chains of one superfamily."""
        return self.groups.superfamilies

    @property
    def folds(self) -> Array:
        """``(chains,)`` integers, equal for chains of one fold."""
        return self.groups.folds

    @cached_property
    def classes(self) -> Array:
        """``(chains,)`` strings: the kind of protein, such as ``all-α``."""
        return class_names(self.labels)

    @cached_property
    def alignments(self) -> pa.Table:
        """The reference alignments: ``query``, ``target``, ``qtmscore``, ``ttmscore``, ``rmsd``, ``cigar``."""
        return self.load_alignments()

    @cached_property
    def name_index(self) -> NameIndex:
        """Finds a chain by its name, as other tools write it."""
        return NameIndex(self.chains.names, absent=self.left_out)

    @cached_property
    def scope_folds(self) -> Array:
        """``(chains,)`` strings like ``a.1``, which mean the same in any dataset; empty unless these are SCOPe's."""
        return (
            fold_labels(self.labels) if is_scope(self.chains.names, self.labels) else np.full(len(self), "")
        )

    def seen_by(self, models: Iterable[Model]) -> Array:
        """``(chains,)`` booleans: whether one of these models was fitted on a structure of the chain's fold."""
        marks, folds = seen_by(models)
        if not len(marks):
            return np.zeros(len(self), bool)
        own, owners = self._marks
        places = np.searchsorted(marks := np.unique(marks), own) % len(marks)
        known = np.isin(self.folds, self.folds[owners[marks[places] == own]])
        return known | np.isin(self.scope_folds, list(folds - {""}))

    @cached_property
    def _marks(self) -> tuple[Array, Array]:
        return marks_in(self.chains)

    def indexes(self, *splits: str) -> Array:
        """The indexes of the chains of these splits; with none named, or ``all``, every chain."""
        wanted = {split_name(split) for split in splits}
        if not wanted or "all" in wanted:
            return np.arange(len(self))
        present = set(self.splits.tolist())
        for split in wanted - present - set(SPLITS):
            raise InputError(f"{self.name} has no split '{split}'. {suggest(split, {*present, 'all'})}")
        return np.flatnonzero(np.isin(self.splits, list(wanted)))

    def queries(self, *splits: str) -> Array:
        """The indexes of the chains of these splits that have a relative at each of the three levels."""
        indexes = self.indexes(*splits)
        return indexes[self.groups.is_query[indexes]]

    def subset(self, indexes: ArrayLike | slice) -> "Dataset":
        """The chains at these indexes, or where this mask is true. Groups shrink, so fewer may be queries."""
        indexes = chosen_indexes(indexes, len(self))
        return replace(
            self,
            database=self.database.take(indexes),
            labels=frozen(self.labels[indexes]),
            splits=frozen(self.splits[indexes]),
            load_alignments=lambda: self.alignments,
            left_out=(*self.left_out, *np.delete(np.array(self.chains.names), indexes).tolist()),
        )

    def fitting_subset(self, *splits: str) -> "Dataset":
        """Only these splits, to fit or tune on. Refused if another split has a chain of one of their folds."""
        return self.subset(self._unshared(splits))

    def training_set(self, *splits: str, min_tm: float = 0.6, homologs_only: bool = False) -> TrainingSet:
        """The chains of these splits (by default ``train``), and their alignments inside a fold that reach
        ``min_tm`` over either chain. ``homologs_only`` keeps those inside a superfamily."""
        splits = splits or ("train",)
        indexes, table = self._unshared(splits), self.alignments
        names = zip(table["query"].to_pylist(), table["target"].to_pylist(), strict=True)
        pairs = np.array([[*map(self.name_index.find, pair)] for pair in names], int).reshape(-1, 2)
        groups = self.superfamilies if homologs_only else self.folds
        kept = np.isin(pairs, indexes).all(axis=1) & (groups[pairs[:, 0]] == groups[pairs[:, 1]])
        kept &= np.maximum(table["qtmscore"].to_numpy(), table["ttmscore"].to_numpy()) >= min_tm
        if not kept.any():
            raise InputError(
                f"{self.name}: no reference alignment in '{', '.join(splits)}' has a TM-score of {min_tm} or more"
            )
        chains, pairs = self.chains.take(indexes), np.searchsorted(indexes, pairs[kept])
        offsets, columns = aligned_columns(chains, pairs, table["cigar"].to_numpy()[kept])
        return TrainingSet(chains, self.folds[indexes], pairs, offsets, columns)

    def _unshared(self, splits: tuple[str, ...]) -> Array:
        indexes = self.indexes(*splits)
        if leaking := straddling(self.labels, np.isin(np.arange(len(self)), indexes)):
            raise InputError(
                f"{self.name}: fitting on '{', '.join(splits)}' would leak into another split, which shares "
                f"the folds {some(leaking)}; put each fold in one split"
            )
        return indexes

    def __len__(self) -> int:
        return len(self.database)

    def __str__(self) -> str:
        lines = [f"{self.name}: {len(self):,} structures in {len(np.unique(self.folds)):,} folds"]
        for split in np.unique(self.splits).tolist():
            members, queries = self.indexes(split), self.queries(split)
            lines.append(
                f"  {split}: {len(members):,} structures in {len(np.unique(self.folds[members])):,} folds; "
                f"{len(queries):,} queries from {len(np.unique(self.folds[queries])):,} folds"
            )
        return "\n".join([*lines, *self.notes])

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {len(self)} structures>"
