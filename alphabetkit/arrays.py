"""Helpers for ragged arrays: the rows of many chains end to end, with ``offsets`` marking where each starts."""

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

__all__ = ["Array", "batches", "frozen", "offsets_of"]  # the public ones

Array: TypeAlias = NDArray[Any]


def frozen(values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """A contiguous read-only view. One kind of array also means one compilation of each kernel."""
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


def offsets_of(lengths: ArrayLike) -> Array:
    """``(n + 1,)`` int64 offsets of ``n`` runs with these lengths."""
    lengths = np.asarray(lengths, np.int64)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def rows_of(offsets: Array, indexes: Array) -> Array:
    """The row numbers of the chosen runs, end to end."""
    starts = offsets[indexes]
    lengths = offsets[indexes + 1] - starts
    packed = offsets_of(lengths)
    return np.repeat(starts - packed[:-1], lengths) + np.arange(packed[-1])


def runs(values: Array) -> list[slice]:
    """The stretches of equal neighbours."""
    edges = [0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]
    return [slice(first, end) for first, end in pairwise(edges) if end > first]


def batches(lengths: Array, rows: int) -> list[slice]:
    """Slices of ``(n,)`` lengths that each add up to about ``rows``, none empty."""
    return runs(offsets_of(lengths)[:-1] // rows)
