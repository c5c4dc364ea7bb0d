"""A database on disk: one Arrow IPC file with a row for each entry, mapped into memory.

Every column has a checksum, verified when the column is first used, so opening reads little of the file.
"""

import json
import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array, frozen, offsets_of
from alphabetkit.atomic import replacing
from alphabetkit.chains import ATOMS, MAX_CHAIN_LENGTH, Chains
from alphabetkit.errors import InputError
from alphabetkit.reading.atoms import MAX_COORDINATE
from alphabetkit.reading.formats import HEAD_BYTES
from alphabetkit.storage.database import Database
from alphabetkit.storage.lazy import with_lazy_atoms
from alphabetkit.storage.stored import StoredTrack

FORMAT_VERSION = 1
_VERSION, _CONTENTS, _CHECKSUM = (
    b"alphabetkit.format_version",
    b"alphabetkit.contents",
    b"alphabetkit.checksum",
)
_TRACK_FIELDS = ("name", "size", "symbols", "fingerprint", "imported")


def write_database(
    chains: Chains,
    tracks: Sequence[StoredTrack],
    path: str | os.PathLike[str],
    *,
    compression: str | None = None,
) -> None:
    """Write atomically. With ``compression`` ("zstd") the file is smaller, but is read whole instead of mapped."""
    columns = {"sequence": chains.sequence, "numbers": chains.numbers, "insertions": chains.insertions}
    columns |= {**chains.atoms, **{_column(track.name, track.fingerprint): track.load() for track in tracks}}
    # Arrow would pack booleans into bits.
    columns = {name: rows.view(np.uint8) if rows.dtype == bool else rows for name, rows in columns.items()}
    contents = json.dumps(
        {
            "entries": _entries_checksum(chains.names, chains.offsets),
            "columns": {name: _checksum(values) for name, values in columns.items()},
            "tracks": [{field: getattr(track, field) for field in _TRACK_FIELDS} for track in tracks],
        }
    ).encode()
    offsets = _to_arrow(chains.offsets)
    names = [name.encode() for name in chains.names]
    name_buffers = (pa.py_buffer(offsets_of([len(name) for name in names])), pa.py_buffer(b"".join(names)))
    batch = pa.RecordBatch.from_arrays(
        [pa.LargeStringArray.from_buffers(len(names), *name_buffers)]
        + [pa.LargeListArray.from_arrays(offsets, _to_arrow(values)) for values in columns.values()],
        ["name", *columns],
        metadata={_VERSION: str(FORMAT_VERSION), _CONTENTS: contents, _CHECKSUM: str(zlib.crc32(contents))},
    )
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with replacing(path) as stream, pa.ipc.new_file(stream, batch.schema, options=options) as writer:
        writer.write_batch(batch)


def read_database(path: str | os.PathLike[str]) -> Database:
    with _reporting_damage(path):
        mapped = pa.memory_map(os.fsencode(path))
        if b"alphabetkit" not in (head := mapped.read(HEAD_BYTES)) and not head.startswith(b"ARROW1"):
            raise InputError(f"{path}: not a database, or a compressed one, which must be decompressed first")
        reader = pa.ipc.open_file(mapped, options=pa.ipc.IpcReadOptions(use_threads=False))
        contents = _contents(reader.schema.metadata or {}, path)
        batch = reader.get_batch(0)
        batch.validate()
        batch["name"].validate(full=True)
        names, offsets = batch["name"].to_pylist(), _to_numpy(batch["sequence"].offsets)
        _require(_entries_checksum(names, offsets) == contents["entries"], "the list of entries is altered")
        lengths = np.diff(offsets)
        _require(
            offsets[0] == 0 and 0 < lengths.min() <= lengths.max() <= MAX_CHAIN_LENGTH, "impossible lengths"
        )
        views = {name: _to_numpy(batch[name].values) for name in contents["columns"]}
        _require(all(len(view) == offsets[-1] for view in views.values()), "columns of unequal length")
        atoms = [name for name in ATOMS if name in views]
        _require(
            len(atoms) in (0, len(ATOMS)) and all(views[a].shape[1:] == (3,) for a in atoms), "atoms missing"
        )

        @cache
        def verified(name: str) -> Array:
            with _reporting_damage(path):
                _require(
                    _checksum(views[name]) == contents["columns"][name], f"the column '{name}' is altered"
                )
            return views[name]

        labels = [verified(name) for name in ("numbers", "insertions")]
        unverified = Chains(
            names, offsets, verified("sequence"), {name: views[name] for name in atoms}, *labels
        )
        tracks = [
            StoredTrack(**track, shape=views[column].shape[1:], load=partial(verified, column))
            for track in contents["tracks"]
            for column in [_column(track["name"], track["fingerprint"])]
        ]
    return _MappedDatabase(unverified, verified, tracks, str(path))


def _column(name: str, fingerprint: str) -> str:
    return f"track:{name}:{fingerprint}"


class _MappedDatabase(Database):
    def __init__(
        self, unverified: Chains, verified: Callable[[str], Array], tracks: list[StoredTrack], origin: str
    ) -> None:
        super().__init__(with_lazy_atoms(unverified, verified if unverified.atoms else None), tracks, origin)
        self._unverified = unverified

    def _sample(self, indexes: Array) -> Chains:
        """Two chains are not worth verifying whole columns for, so long as they are safe to encode."""
        sample = self._unverified.take(indexes)
        is_wild = any((np.abs(xyz) > MAX_COORDINATE).any() for xyz in sample.atoms.values())
        return super()._sample(indexes) if is_wild or (sample.atoms and np.isnan(sample.ca).any()) else sample


def _contents(metadata: Mapping[bytes, bytes], path: object) -> Any:
    if not any(key.startswith(b"alphabetkit.") for key in metadata):
        raise InputError(f"{path}: an Arrow file, but not an alphabetkit database")
    if (version := int(metadata[_VERSION])) > FORMAT_VERSION:
        raise InputError(
            f"{path}: the database has the newer format {version}, and this alphabetkit reads up to "
            f"{FORMAT_VERSION}; upgrade alphabetkit"
        )
    _require(zlib.crc32(metadata[_CONTENTS]) == int(metadata[_CHECKSUM]), "its table of contents is altered")
    return json.loads(metadata[_CONTENTS])


@contextmanager
def _reporting_damage(path: object) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path}: the database is damaged or cut off ({error}); copy or create it again"
        ) from error


def _require(condition: object, failure: str) -> None:
    if not condition:
        raise ValueError(failure)


def _checksum(values: Array) -> str:
    return f"{values.dtype.str} {values.shape} {zlib.crc32(frozen(values).data):08x}"


def _entries_checksum(names: list[str], offsets: Array) -> int:
    return zlib.crc32("\n".join(names).encode(), zlib.crc32(offsets.data))


# These go through buffers: pyarrow's own conversions import pandas, which takes longer than a search.
def _to_arrow(values: Array) -> pa.Array:
    values = frozen(values)
    flat = pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), values.size, [None, pa.py_buffer(values)])
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _to_numpy(values: pa.Array) -> Array:
    if pa.types.is_fixed_size_list(values.type):
        return _to_numpy(values.values).reshape(-1, values.type.list_size)
    dtype = {"halffloat": "float16", "float": "float32"}.get(str(values.type), str(values.type))
    return frozen(np.frombuffer(values.buffers()[1], dtype, len(values)))
