"""Helpers for ragged arrays: the rows of many chains end to end, with ``offsets`` marking where each starts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

__all__ = ["Array", "batches", "frozen", "offsets_of"]  # the public ones

type Array = NDArray[Any]


def frozen(values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """A contiguous read-only view. One kind of array also means one compilation of each kernel."""
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


def offsets_of(lengths: ArrayLike) -> Array:
    """``(n + 1,)`` int64 offsets of ``n`` runs with these lengths."""
    lengths = np.asarray(lengths, np.int64)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def rows_of(offsets: Array, indexes: Array) -> Array:
    """The row numbers of the chosen runs, end to end."""
    starts = offsets[indexes]
    lengths = offsets[indexes + 1] - starts
    shifts = (starts + lengths - lengths.cumsum()).repeat(lengths)
    return shifts + np.arange(len(shifts))


def gathered_rows(parts: Sequence[Array], offsets: Array, indexes: Array | None = None) -> Array:
    """Of these arrays end to end, all rows or those of the chosen runs. Neighbours in one array are not copied."""
    rows = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if indexes is None:
        return frozen(rows)
    if len(indexes) and indexes[-1] - indexes[0] == len(indexes) - 1 and (np.diff(indexes) == 1).all():
        return frozen(rows[offsets[indexes[0]] : offsets[indexes[-1] + 1]])
    return frozen(rows.take(rows_of(offsets, indexes), axis=0))


def chosen_indexes(chosen: ArrayLike | slice, count: int) -> Array:
    """The places, among ``count`` entries, that a slice, a boolean mask or some indexes choose, as in NumPy."""
    if isinstance(chosen, slice):
        return np.arange(*chosen.indices(count))
    given = np.asarray(chosen)
    if given.ndim != 1 or (len(given) and given.dtype.kind not in "biu"):
        raise IndexError(f"expected a list of indexes, a mask or a slice, got {given.dtype} {given.shape}")
    if given.dtype == bool:
        if len(given) != count:
            raise IndexError(f"expected a mask with a value for each of {count} entries, got {len(given)}")
        return np.flatnonzero(given)
    indexes = given.astype(np.int64)
    if len(indexes) and not -count <= indexes.min() <= indexes.max() < count:
        raise IndexError(f"expected entries from 0 to {count - 1}, got {indexes.min()} to {indexes.max()}")
    return np.where(indexes < 0, indexes + count, indexes)


def runs(values: Array) -> list[slice]:
    """The stretches of equal neighbours."""
    edges = [0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]
    return [slice(first, end) for first, end in pairwise(edges) if end > first]


def batches(lengths: Array, rows: int) -> list[slice]:
    """Slices of ``(n,)`` lengths that each add up to about ``rows``, none empty."""
    return runs(offsets_of(lengths)[:-1] // rows)


def grouped[Item](
    items: Iterable[Item],
    weight: Callable[[Item], int],
    limit: int,
    key: Callable[[Item], object] | None = None,
) -> Iterator[list[Item]]:
    """Neighbours whose weights just reach the limit; the last group may not. Those of one ``key`` stay together."""
    group: list[Item] = []
    total = 0
    for item in items:
        if total >= limit and not (key and key(item) == key(group[-1])):
            yield group
            group, total = [], 0
        group.append(item)
        total += weight(item)
    if group:
        yield group
