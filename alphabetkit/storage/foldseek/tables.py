"""The files that a Foldseek database is made of: text tables of keys, and the data files that they index."""

import os
import tempfile
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from itertools import accumulate
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array
from alphabetkit.atomic import naming
from alphabetkit.reading.text import blaming
from alphabetkit.storage.container import require
from alphabetkit.storage.foldseek.names import data_files

_COMPRESSED, _PACKED, _PADDED, _KIND = 1 << 31, 32 << 16, 8 << 16, 0xFFFF  # of the number in a .dbtype file
_LONGEST_ENTRY = 2**24  # bytes; far past the coordinates of the longest chain
AT_ONCE = 2**20  # bytes of text, or rows
_ZSTD = pa.Codec("zstd")


def reading(path: object) -> AbstractContextManager[None]:
    return blaming(path, "this file of a Foldseek database is damaged or cut off")


class Table:
    """Rows of whole numbers, found by the key in their first column.

    Attributes:
        columns: Each ``(rows,)``, in the order of the keys.
    """

    def __init__(self, path: Path, columns: Sequence[Array]) -> None:
        self.path, self.columns, keys = path, columns, columns[0]
        runs = (keys[first : first + AT_ONCE + 1] for first in range(0, len(keys), AT_ONCE))
        if any((run[1:] < run[:-1]).any() for run in runs):  # which is rare
            order = np.argsort(keys, kind="stable")
            self.columns = [column[order] for column in columns]

    @classmethod
    def of(cls, path: Path, blocks: Iterable[Sequence[Array]], width: int) -> Table:
        """It is kept in temporary files, since a database may have hundreds of millions of entries."""
        with ExitStack() as stack:
            files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(width)]
            for block in blocks:
                for file, column in zip(files, block, strict=False):
                    with naming(tempfile.gettempdir()):
                        file.write(column.astype(np.int64).tobytes())
            return cls(path, list(map(_mapped, files)))

    @classmethod
    def read(cls, path: Path, columns: Sequence[int], with_places: bool = False) -> Table:
        """These columns of a text file, and ``with_places`` the byte at which each line starts."""
        return cls.of(path, _blocks(path, columns), len(columns) + with_places)

    def find(self, keys: Array) -> tuple[Array, Array]:
        """Which of these keys it has, and their ``(columns - 1, found)`` other values."""
        own = self.columns[0]
        places = own.searchsorted(keys)
        found = places < len(own)
        found[found] = own[places[found]] == keys[found]
        return found, np.array([column[places[found]] for column in self.columns[1:]], np.int64)

    def values(self, keys: Array) -> Array:
        """``(columns - 1, keys)``, of keys that must be there."""
        found, values = self.find(keys)
        with reading(self.path):
            require(found.all(), f"it lacks the entry {keys[~found][:1].sum()}")
        return values


def _mapped(file: IO[bytes]) -> Array:
    file.flush()
    return np.asarray(np.memmap(file, np.int64, "r")) if file.tell() else np.empty(0, np.int64)


def _blocks(path: Path, columns: Sequence[int]) -> Iterator[list[Array]]:
    with reading(path), path.open("rb") as text:
        start = 0
        while lines := text.readlines(AT_ONCE):
            require(lines[-1].endswith(b"\n") and all(map(bytes.strip, lines)), "a line is incomplete")
            rows = np.loadtxt(lines, np.int64, None, "\t", usecols=columns, ndmin=2, encoding="latin-1")
            require(rows.min() >= 0 and len(rows) == len(lines), "a number is impossible")
            ends = start + np.fromiter(map(len, lines), np.int64).cumsum()
            yield [*rows.T, np.append(start, ends[:-1])]
            start = ends[-1]


class Part:
    """One kind of data, such as headers or coordinates, with an entry for each key.

    Attributes:
        kind: Foldseek's number for what the entries are.
        is_padded, is_packed: Whether letters are numbers, for a GPU; and whether a byte holds two alphabets' numbers.
        index: Each key, and the offset and the size of its entry.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        with reading(f"{path}.dbtype"):
            (code,) = np.frombuffer(Path(f"{path}.dbtype").read_bytes(), "<u4").tolist()
        self.kind, self._is_compressed = code & _KIND, code & _COMPRESSED
        self.is_padded, self.is_packed = code & _PADDED, code & _PACKED
        self.index = Table.read(Path(f"{path}.index"), (0, 1, 2))
        self.files = data_files(path)
        sizes = []
        for file in self.files:
            with reading(file):
                sizes.append(file.stat().st_size)
        self._starts = [0, *accumulate(sizes)]
        with reading(path):
            require(
                self.index.columns[1].max(initial=-1) < self._starts[-1], "its index reaches past its end"
            )

    def entries(self, keys: Array) -> list[bytes]:
        """Each without the zero that ends it. A padded one has its letters' numbers, and no line end either."""
        offsets, sizes = self.index.values(keys).tolist()
        with reading(self.path), ExitStack() as stack:
            files = [stack.enter_context(file.open("rb", buffering=0)) for file in self.files]

            def read(offset: int, size: int) -> bytes:
                require(0 <= size <= _LONGEST_ENTRY, "an entry has an impossible size")
                place = min(bisect_right(self._starts, offset), len(files)) - 1
                data = os.pread(files[place].fileno(), size, offset - self._starts[place])
                require(len(data) == size, "its index reaches past its end")
                return data

            def entry(offset: int, size: int) -> bytes:
                if self._is_compressed:  # the stored size, the data, and 0 if it was worth compressing
                    data = read(offset + 4, int.from_bytes(read(offset, 4), "little") + 1)
                    require(0 < size <= _LONGEST_ENTRY, "an entry has an impossible size")
                    return data[:-1] if data[-1] else _ZSTD.decompress(data[:-1], size - 1, asbytes=True)
                if self.is_padded:
                    return read(offset, size - 2)
                data = read(offset, size)
                require(data.endswith(b"\0"), "an entry does not end where the index says")
                return data[:-1]

            return list(map(entry, offsets, sizes, strict=False))
