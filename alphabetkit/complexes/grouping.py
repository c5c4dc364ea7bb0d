"""Which entries of a database make one complex, and a complex as one long chain."""

from collections import Counter
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, offsets_of, rows_of
from alphabetkit.chains import ENTRY_ANNOTATIONS, Chains, LazyChains
from alphabetkit.errors import InputError
from alphabetkit.storage.database import Database

_SAME_SHAPE = 1.0  # Å, the mean difference of distances within two copies


class Complexes:
    """A database's entries by their files, in the order in which those first appear.

    Attributes:
        owners: Each entry's complex.
        sizes, lengths: Each complex's chains, and its residues.
    """

    def __init__(self, database: Database) -> None:
        numbers: dict[tuple[str, int], int] = {}
        seen, owners, lengths = Counter[str](), [], []
        for chains in (database.shard(k).chains for k in range(database.shard_count)):
            lengths.append(chains.lengths)
            for name, file in zip(chains.names, chains.files, strict=True):
                if not file:
                    raise InputError(
                        f"{database.origin}: complexes need each entry's file, and that of {name} is unknown. A "
                        "database from alphabetkit 0.1.0 has none: give the structure files, or run createdb on "
                        "them again. Chains made in Python take 'files'"
                    )
                seen[name] += 1  # two databases may hold the same file
                owners.append(numbers.setdefault((file, seen[name]), len(numbers)))
        self.database, self.owners = database, np.array(owners, np.int64)
        self.sizes, self.lengths = np.bincount(self.owners), np.bincount(self.owners, np.concatenate(lengths))
        self._entries, self._offsets = self.owners.argsort(kind="stable"), offsets_of(self.sizes)

    def entries(self, complexes: Array | list[int]) -> Array:
        return self._entries[rows_of(self._offsets, np.asarray(complexes))]

    def chains(self, complexes: Array | list[int]) -> Chains:
        return self.database.take(self.entries(complexes)).chains

    def __len__(self) -> int:
        return len(self.sizes)


def copies(chains: Chains) -> list[list[int]]:
    """The chains in groups that have one sequence and one shape. A backbone design's sequence alone says nothing."""
    kinds: dict[bytes, list[tuple[Array, list[int]]]] = {}
    for k, rows in enumerate(map(chains.span, range(len(chains)))):
        ca, alike = chains.ca[rows], kinds.setdefault(chains.sequence[rows].tobytes(), [])
        shape = np.linalg.norm(ca - np.roll(ca, len(ca) // 3, axis=0), axis=1)
        group = next((group for other, group in alike if np.abs(shape - other).mean() < _SAME_SHAPE), [])
        if not group:
            alike.append((shape, group))
        group.append(k)
    return [group for alike in kinds.values() for _, group in alike]


def joined(chains: Chains, sizes: Array | list[int]) -> Database:
    """An entry for each run of so many chains, named after their file and annotated as the first of them."""
    firsts = offsets_of(sizes)

    def load(field: str) -> Any:
        if field == "names" or field in ENTRY_ANNOTATIONS:
            return getattr(chains.take(firsts[:-1]), "files" if field == "names" else field)
        return getattr(chains, field)

    return Database(
        LazyChains(chains.offsets[firsts], load, True, [*chains.annotations, *chains.entry_annotations])
    )
