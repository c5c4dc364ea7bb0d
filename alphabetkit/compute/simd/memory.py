"""The size of a vector, and arrays aligned to it."""

import numpy as np
from numpy.typing import DTypeLike

from alphabetkit.arrays import Array

BYTES = 64


def aligned_empty(size: int, dtype: DTypeLike) -> Array:
    """An uninitialised ``(size,)`` array that starts on a cache line. Called from Python."""
    count = size * np.dtype(dtype).itemsize
    raw = np.empty(count + BYTES, np.uint8)
    start = -raw.__array_interface__["data"][0] % BYTES
    return raw[start : start + count].view(dtype)
