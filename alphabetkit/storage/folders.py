"""A database of several shards: a folder of database files, and a manifest that lists them."""

import json
import os
import re
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.atomic import replacing
from alphabetkit.errors import InputError
from alphabetkit.models import digest
from alphabetkit.storage import container
from alphabetkit.storage.container import refuse_newer, reporting_damage, require
from alphabetkit.storage.database import Database, TrackMemory
from alphabetkit.storage.files import DatabaseFile
from alphabetkit.storage.joined import ShardedDatabase, shards_of
from alphabetkit.storage.stored import StoredTrack

MANIFEST = "alphabetkit.json"
SHARD_NAME = re.compile(r"\d{5,}-[0-9a-f]{16}\.shard")
UNFINISHED = ".unfinished"  # ends the name of a build's folder, which is beside its output
LOCK = "alphabetkit.lock"  # marks that folder
_OPEN_SHARDS = 256
_ROOM_FOR_ENCODED = 2**28


class Listed(NamedTuple):
    """A shard in the manifest."""

    digest: str
    entries: int
    residues: int

    def file_name(self, index: int) -> str:
        """Named by its content, so that a new database never overwrites a shard of the one that it replaces."""
        return f"{index:05}-{self.digest}.shard"


def write_manifest(folder: Path, shards: Sequence[Listed], like: Database) -> None:
    """All shards have the tracks of ``like``, and coordinates if it has."""
    contents = {
        "coordinates": like.has_coordinates,
        "tracks": [track.description for track in like.stored],
        "shards": shards,
    }
    with replacing(folder / MANIFEST) as stream:
        manifest = {"format_version": container.FORMAT_VERSION, "digest": digest(contents), **contents}
        stream.write(json.dumps(manifest).encode() + b"\n")


class DatabaseFolder(ShardedDatabase):
    """Opening it reads only the manifest. The ``open_shards`` that were last used stay mapped."""

    def __init__(self, path: str | os.PathLike[str], open_shards: int = _OPEN_SHARDS) -> None:
        self.path = self._folder = Path(path).resolve()
        with reporting_damage(path):
            contents: Any = json.loads((self._folder / MANIFEST).read_bytes())
            refuse_newer(contents.pop("format_version"), path)
            require(contents.pop("digest") == digest(contents), "its manifest is altered")
            self.listed = [Listed(*shard) for shard in contents["shards"]]
            _, entries, residues = zip(*self.listed, strict=True)
            super().__init__(entries, sum(residues), contents["coordinates"], str(path))
            self.stored = [
                StoredTrack.described(track, partial(self._whole, k))
                for k, track in enumerate(contents["tracks"])
            ]
        self._memory = TrackMemory(_ROOM_FOR_ENCODED)
        self._open = lru_cache(open_shards)(self._opened)

    def shard(self, index: int) -> Database:
        return self._open(int(index))

    def shard_path(self, index: int) -> Path:
        return self._folder / self.listed[index].file_name(index)

    def _opened(self, index: int) -> Database:
        path = self.shard_path(index)
        if not path.exists():
            raise InputError(
                f"{self.origin}: its shard {path.name} is missing; was the database copied in part, or replaced "
                "while in use?"
            )
        shard = DatabaseFile(path, self._memory, self.origin)
        with reporting_damage(path):
            require((shard.digest, len(shard), shard.residues) == self.listed[index], "it is another shard")
        return shard

    def _whole(self, place: int) -> Array:
        return np.concatenate([shard.stored[place].load() for shard in shards_of(self)])


def is_database_folder(path: str | os.PathLike[str]) -> bool:
    return Path(path, MANIFEST).is_file()


def read_database(path: str | os.PathLike[str]) -> DatabaseFile | DatabaseFolder:
    return DatabaseFolder(path) if Path(path).is_dir() else DatabaseFile(path)


def refuse_unfinished(path: str | os.PathLike[str]) -> None:
    """Stop at the folder of a build, or at a database that has nothing but that."""
    is_whole = Path(path).is_file() or is_database_folder(path)
    if not is_whole and any(Path(f"{Path(path)}{ending}", LOCK).exists() for ending in ("", UNFINISHED)):
        raise InputError(f"{path}: the database is unfinished; run the same createdb again to resume it")
