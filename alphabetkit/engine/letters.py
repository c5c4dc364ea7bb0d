"""The letters of several tracks, which kernels read where they lie: in memory, or in a mapped database.

numba compiles again for each number and type of arrays, so kernels are given the tracks' addresses instead.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.compute.jit import primitive

ADDRESS, STRIDE, BYTES, END = range(4)


class Encoded(Protocol):
    """What the engine compares: a database of one shard, or regions of one."""

    @property
    def chains(self) -> Chains: ...

    @property
    def has_coordinates(self) -> bool: ...

    def track(self, alphabet: Alphabet, *, threads: int | None = None) -> Array: ...


class Letters:
    """A column for each part of each uint8 or uint16 track.

    Attributes:
        places: ``(columns, 4)``: the address of a column's first letter, the bytes to the next, a letter's bytes,
            and the address of its track's end. They hold for as long as this object lives.
    """

    def __init__(self, tracks: Sequence[Array]) -> None:
        self._tracks = [np.ascontiguousarray(track).reshape(len(track), -1) for track in tracks]
        places = [
            (start + part * track.itemsize, track[0].nbytes, track.itemsize, start + track.nbytes)
            for track, start in ((track, track.ctypes.data) for track in self._tracks)
            for part in range(track.shape[1])
        ]
        self.places = np.array(places, np.int64).reshape(-1, 4)

    def __getitem__(self, rows: slice | Array) -> Array:
        """A ``(rows, columns)`` copy."""
        return np.concatenate([track[rows] for track in self._tracks], axis=1, dtype=np.uint16)


@primitive
def letter_at(typing: Any, address: Any, size: Any) -> Any:
    """The letter of 1 or 2 bytes at an address."""
    from llvmlite import ir
    from numba import types

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = args[0].type
        with builder.if_else(builder.icmp_signed("==", args[1], word(1))) as branches:
            loaded = []
            for branch, bits in zip(branches, (8, 16), strict=True):
                with branch:
                    pointer = builder.inttoptr(args[0], ir.IntType(bits).as_pointer())
                    loaded.append((builder.zext(builder.load(pointer, align=1), word), builder.block))
        letter = builder.phi(word)
        for value, block in loaded:
            letter.add_incoming(value, block)
        return letter

    return types.int64(types.int64, types.int64), emit
