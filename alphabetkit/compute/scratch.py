"""Working memory that a thread reuses from call to call, so that kernels pay for no page faults."""

import threading

import numpy as np
from numpy.typing import DTypeLike

from alphabetkit.arrays import Array
from alphabetkit.compute.simd import aligned_empty

_KEPT_BYTES = 1 << 25
_local = threading.local()


def scratch(name: str, size: int, dtype: DTypeLike) -> Array:
    """An uninitialised, aligned array, valid until this thread asks for the same name again."""
    count = int(size) * np.dtype(dtype).itemsize
    if count > _KEPT_BYTES:
        return aligned_empty(int(size), dtype)
    buffers = vars(_local)
    if name not in buffers or len(buffers[name]) < count:
        buffers[name] = aligned_empty(2 * count, np.uint8)
    return buffers[name][:count].view(dtype)
