"""Columns in an Arrow IPC file with a row for each entry, mapped into memory and checked when used.

Each column has a CRC-32, and so has each of its cells, so reading a few entries never reads a whole column.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
from isal.isal_zlib import crc32

from alphabetkit.arrays import Array, frozen, offsets_of
from alphabetkit.errors import InputError
from alphabetkit.models import digest
from alphabetkit.reading.formats import HEAD_BYTES

FORMAT_VERSION = 1
_WATCHED_BYTES = 4096  # at a file's start, where its columns' checksums are
_VERSION, _CONTENTS, _DIGEST = b"alphabetkit.format_version", b"alphabetkit.contents", b"alphabetkit.digest"


class Column(NamedTuple):
    """Entry ``k`` has ``lengths[k]`` of the rows of ``values``, whose CRC-32 is ``checks[k]``."""

    values: Array
    lengths: Array
    checks: Array

    @classmethod
    def of(cls, values: Array, lengths: Array) -> Column:
        values = frozen(values)
        data, edges = _bytes(values), (offsets_of(lengths) * values[:1].nbytes).tolist()
        return cls(values, lengths, np.array([crc32(data[a:b]) for a, b in pairwise(edges)], np.uint32))

    @classmethod
    def of_bytes(cls, cells: Sequence[bytes]) -> Column:
        return cls.of(np.frombuffer(b"".join(cells), np.uint8), np.array([len(cell) for cell in cells]))

    @classmethod
    def concatenate(cls, parts: Sequence[Column]) -> Column:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def between(self, start: int, stop: int) -> Column:
        first, lengths = self.lengths[:start].sum(), self.lengths[start:stop]
        return Column(self.values[first : first + lengths.sum()], lengths, self.checks[start:stop])


def write_columns(columns: Mapping[str, Column], notes: Any, stream: BinaryIO) -> None:
    """``notes`` is whatever JSON the reader needs besides."""
    arrays, described = [], {}
    for name, (values, lengths, _) in columns.items():
        offsets = offsets_of(lengths).astype(np.int32)
        arrays.append(pa.ListArray.from_arrays(_to_arrow(offsets), _to_arrow(values)))
        described[name] = [values.dtype.str, values.shape, crc32(offsets.data), crc32(_bytes(values))]
    checks = np.column_stack([column.checks for column in columns.values()])
    contents = json.dumps({"entries": len(checks), "columns": described, "notes": notes})
    metadata = {_VERSION: str(FORMAT_VERSION), _CONTENTS: contents, _DIGEST: digest(contents)}
    batch = pa.RecordBatch.from_arrays([*arrays, _to_arrow(checks)], [*columns, "checks"], metadata=metadata)
    with pa.ipc.new_file(stream, batch.schema, options=pa.ipc.IpcWriteOptions(use_threads=False)) as writer:
        writer.write_batch(batch)


class MappedColumns:
    """What ``write_columns`` wrote. It holds no file descriptor.

    Attributes:
        digest: Stands for the whole content.
        shapes: That of each column's values, by its name.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self.resolved = path, os.path.realpath(path)
        with reporting_damage(path), pa.memory_map(os.fsencode(path)) as mapped:
            self._stat = os.fstat(mapped.fileno())
            self._head = mapped.read_buffer(_WATCHED_BYTES)
            self._head_copy = self._head.to_pybytes()
            mapped.seek(0)
            if b"alphabetkit" not in (head := mapped.read(HEAD_BYTES)) and not head.startswith(b"ARROW1"):
                raise InputError(
                    f"{path}: not a database, or a compressed one, which must be decompressed first"
                )
            reader = pa.ipc.open_file(mapped, options=pa.ipc.IpcReadOptions(use_threads=False))
            metadata = reader.schema.metadata or {}
            if not any(key.startswith(b"alphabetkit.") for key in metadata):
                raise InputError(f"{path}: an Arrow file, but not an alphabetkit database")
            refuse_newer(int(metadata[_VERSION]), path)
            self.digest = digest(metadata[_CONTENTS].decode())
            require(self.digest.encode() == metadata[_DIGEST], "its table of contents is altered")
            contents = json.loads(metadata[_CONTENTS])
            self._batch = reader.get_batch(0)
            self._batch.validate()
            self.notes, self._described, self._entries = (
                contents[key] for key in ("notes", "columns", "entries")
            )
            self.shapes = {name: tuple(shape) for name, (_, shape, *_) in self._described.items()}
            checks = _view(self._batch["checks"].buffers()[-1], np.uint32, (self._entries, len(self.shapes)))
            self._checks = dict(zip(self.shapes, checks.T, strict=True))
        self._views: dict[str, tuple[Array, Array]] = {}
        self._verified: set[str] = set()

    def check_unchanged(self) -> None:
        """A map shows what is written over its file, and reading past a new end would kill the process.

        A file that was removed, or replaced by renaming, stays whole for as long as it is mapped.
        """
        then = now = self._stat
        with suppress(OSError):
            now = os.stat(self.resolved)  # noqa: PTH116 (a Path is slower, and every read comes here)
        is_written = (now.st_size, now.st_mtime_ns) != (then.st_size, then.st_mtime_ns)
        if (is_written and os.path.samestat(now, then)) or self._head.to_pybytes() != self._head_copy:
            raise InputError(
                f"{self.path}: the database was changed while it was open; open it again. To replace one that is "
                "in use, copy the new one beside it and then rename it"
            )

    def offsets(self, name: str) -> Array:
        """``(entries + 1,)`` int32, from the map: where each entry's rows start in the column."""
        return self._mapped(name)[0]

    def are_aligned(self, name: str, other: str) -> bool:
        """Whether each entry has as many rows in both columns, by the table of contents."""
        return (
            self.shapes[name][0] == self.shapes[other][0]
            and self._described[name][2] == self._described[other][2]
        )

    def rows(self, name: str, indexes: Array | None = None) -> Array:
        """The rows of these entries end to end; or of all, straight from the map."""
        self.check_unchanged()
        offsets, values = self._mapped(name)
        with reporting_damage(self.path):
            if indexes is None:
                whole = name in self._verified or crc32(_bytes(values)) == self._described[name][3]
                require(whole, f"the column '{name}' is altered")
                self._verified.add(name)
                return values
            data, width = _bytes(values), np.int64(values[:1].nbytes)
            starts, stops = (offsets[indexes] * width).tolist(), (offsets[indexes + 1] * width).tolist()
            cells = [data[start:stop] for start, stop in zip(starts, stops, strict=True)]
            whole = name in self._verified or list(map(crc32, cells)) == self._checks[name][indexes].tolist()
            require(whole, f"the column '{name}' is altered")
            return np.frombuffer(b"".join(cells), values.dtype).reshape(-1, *values.shape[1:])

    def lengths(self, name: str, indexes: Array | None = None) -> Array:
        """The number of rows of each of these entries, or of all."""
        offsets = self.offsets(name)
        return np.diff(offsets) if indexes is None else offsets[indexes + 1] - offsets[indexes]

    def _mapped(self, name: str) -> tuple[Array, Array]:
        if name not in self._views:
            with reporting_damage(self.path):
                dtype, shape, checksum, _ = self._described[name]
                _, starts, *_, values = self._batch[name].buffers()
                offsets = _view(starts, np.int32, (self._entries + 1,))
                require(crc32(offsets.data) == checksum, f"the column '{name}' is altered")
                require(offsets[0] == 0 and offsets[-1] == shape[0], "impossible lengths")
                self._views[name] = offsets, _view(values, dtype, shape)
        return self._views[name]


def refuse_newer(version: int, path: object) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: the database has the newer format {version}, and this alphabetkit reads up to "
            f"{FORMAT_VERSION}; upgrade alphabetkit"
        )


@contextmanager
def reporting_damage(path: object) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path}: the database is damaged or cut off ({error}); copy or create it again"
        ) from error


def require(condition: object, failure: str) -> None:
    """For use under ``reporting_damage``."""
    if not condition:
        raise ValueError(failure)


def _bytes(values: Array) -> memoryview:
    return values.reshape(-1).view(np.uint8).data


# These go through buffers: pyarrow's own conversions import pandas, which takes longer than a search.
def _to_arrow(values: Array) -> pa.Array:
    # Arrow would pack booleans into bits.
    kind = pa.uint8() if values.dtype == bool else pa.from_numpy_dtype(values.dtype)
    flat = pa.Array.from_buffers(kind, values.size, [None, pa.py_buffer(frozen(values))])
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _view(buffer: pa.Buffer | None, dtype: Any, shape: Sequence[int]) -> Array:
    return frozen(np.ndarray(shape, dtype, buffer or b""))
