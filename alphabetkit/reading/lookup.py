"""Names and numbers recur from file to file, so what each means is worked out once."""

import threading
from collections.abc import Callable

import numpy as np

from alphabetkit.arrays import Array

_BITS = 16
_SCRAMBLE, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(64 - _BITS)  # Fibonacci hashing


def as_words(texts: Array) -> Array:
    """The first 8 bytes of each, as an integer."""
    return (texts if texts.itemsize == 8 else texts.astype("S8")).view(np.uint64)


class Lookup(threading.local):
    """A function of a byte string, for whole arrays of them. Each thread keeps its results in a hash table."""

    def __init__(self, function: Callable[[bytes], float], dtype: type) -> None:
        self._function = function
        self._keys, self._values = np.zeros(2**_BITS, np.uint64), np.zeros(2**_BITS, dtype)
        self._keys[0] = 1  # or the empty text would seem known

    def __call__(self, texts: Array) -> Array:
        if texts.itemsize > 8 and np.strings.str_len(texts).max(initial=0) > 8:
            return np.array(list(map(self._function, texts.tolist())), self._values.dtype)
        keys = as_words(texts)
        slots = (keys * _SCRAMBLE >> _SHIFT).view(np.int64)
        values = self._values.take(slots)
        if len(new := (self._keys.take(slots) != keys).nonzero()[0]):
            unknown = texts[new].tolist()
            results = {text: self._function(text) for text in set(unknown)}
            values[new] = list(map(results.__getitem__, unknown))
            # Where keys share a slot, the last stays in both.
            self._keys[slots[new]], self._values[slots[new]] = keys[new], values[new]
        return values
