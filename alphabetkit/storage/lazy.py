"""Chains whose names, sequence, numbers and atoms are each fetched when first used."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, frozen, offsets_of, rows_of
from alphabetkit.chains import ATOMS, Chains

_FIELDS = ("names", "sequence", "numbers", "insertions")


class LazyChains(Chains):
    """``load`` gives one of the attributes of ``Chains``, or an atom's coordinates, by its name."""

    def __init__(self, offsets: Array, load: Callable[[str], Any], has_coordinates: bool) -> None:
        self._offsets, self._load = offsets, cache(load)
        self.atoms = _LazyAtoms(self._load) if has_coordinates else {}

    def __getattr__(self, name: str) -> Any:
        if name not in _FIELDS:
            raise AttributeError(name)
        return self._load(name)

    @cached_property
    def offsets(self) -> Array:  # type: ignore[override]
        """A file's are narrower, and a search keeps thousands of files open that need no copy of theirs."""
        return frozen(self._offsets, np.int64)

    @property
    def residues(self) -> int:
        return int(self._offsets[-1])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def take(self, chosen: ArrayLike | slice) -> Chains:
        return gathered([self], self._indexes(chosen))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Chains, (
            self.names,
            self.offsets,
            self.sequence,
            dict(self.atoms),
            self.numbers,
            self.insertions,
        )


def gathered(parts: Sequence[Chains], indexes: Array | None = None) -> Chains:
    """These batches end to end, or the chains at these indexes of that."""
    whole = parts[0].offsets if len(parts) == 1 else offsets_of(np.concatenate([p.lengths for p in parts]))

    def load(field: str) -> Any:
        if field != "names":
            columns = [part.atoms[field] if field in ATOMS else getattr(part, field) for part in parts]
            return gathered_rows(columns, whole, indexes)
        names = parts[0].names if len(parts) == 1 else [name for part in parts for name in part.names]
        return names if indexes is None else [names[index] for index in indexes.tolist()]

    offsets = whole if indexes is None else offsets_of(whole[indexes + 1] - whole[indexes])
    return LazyChains(offsets, load, all(part.atoms for part in parts))


def gathered_rows(parts: Sequence[Array], offsets: Array, indexes: Array | None = None) -> Array:
    """The same for one array of each batch. ``offsets`` are those of all batches end to end."""
    rows = parts[0] if len(parts) == 1 else np.concatenate(parts)
    return frozen(rows if indexes is None else rows.take(rows_of(offsets, indexes), axis=0))


class _LazyAtoms(Mapping[str, Array]):
    def __init__(self, load: Callable[[str], Array]) -> None:
        self._load = load

    def __getitem__(self, name: str) -> Array:
        if name not in ATOMS:
            raise KeyError(name)
        return self._load(name)

    def __contains__(self, name: object) -> bool:
        return name in ATOMS

    def __iter__(self) -> Iterator[str]:
        return iter(ATOMS)

    def __len__(self) -> int:
        return len(ATOMS)
