"""A database of several shards: a folder of database files, and a manifest that lists them."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.atomic import replacing
from alphabetkit.errors import InputError
from alphabetkit.models import digest
from alphabetkit.storage import container
from alphabetkit.storage.container import refuse_newer, reporting_damage, require
from alphabetkit.storage.files import read_shard
from alphabetkit.storage.shard import Shard, Source, TrackMemory
from alphabetkit.storage.stored import StoredTrack
from alphabetkit.storage.taxonomy import Taxonomy

MANIFEST = "alphabetkit.json"
SHARD_NAME = re.compile(r"\d{5,}-[0-9a-f]{16}\.shard")
UNFINISHED = ".unfinished"  # ends the name of a build's folder, which is beside its output
LOCK = "alphabetkit.lock"  # marks that folder
OPEN_SHARDS = 256
_ROOM_FOR_ENCODED = 2**28


def memory_for_many() -> TrackMemory:
    """For a database of several shards, which has limited room for the tracks that it encodes."""
    return TrackMemory(_ROOM_FOR_ENCODED)


class Listed(NamedTuple):
    """A shard in the manifest."""

    digest: str
    entries: int
    residues: int

    @classmethod
    def of(cls, shard: Shard) -> Listed:
        return cls(str(shard.digest), len(shard.chains), shard.residues)

    def file_name(self, index: int) -> str:
        """Named by its content, so that a new database never overwrites a shard of the one that it replaces."""
        return f"{index:05}-{self.digest}.shard"


def write_manifest(folder: Path, shards: Sequence[Listed], like: Shard) -> None:
    """All shards have the tracks of ``like``, and coordinates if it has."""
    contents = {
        "coordinates": like.has_coordinates,
        "tracks": [track.description for track in like.stored],
        "shards": shards,
    }
    with replacing(folder / MANIFEST) as stream:
        manifest = {"format_version": container.FORMAT_VERSION, "digest": digest(contents), **contents}
        stream.write(json.dumps(manifest).encode() + b"\n")


class Folder(Source):
    """What a manifest says of its shards, under the names that a ``Shard`` has. The last used stay mapped."""

    def __init__(self, path: Path, manifest: dict[str, Any], origin: str, open_shards: int) -> None:
        self._made_from = path, manifest, origin, open_shards
        self.path, self.origin, self.digest = path, origin, digest(manifest)
        self._listed = [Listed(*shard) for shard in manifest["shards"]]
        self.sizes = [shard.entries for shard in self._listed]
        self.residues = sum(shard.residues for shard in self._listed)
        self.has_coordinates = manifest["coordinates"]
        tracks = enumerate(manifest["tracks"])
        self.stored = [StoredTrack.described(track, partial(self._whole, k)) for k, track in tracks]
        self._memory, self.taxonomy = memory_for_many(), cache(self._taxonomy)
        self._open = lru_cache(open_shards)(self._read)
        self._in_use: WeakValueDictionary[int, Shard] = WeakValueDictionary()

    def shard(self, index: int) -> Shard:
        return self._open(index).shard(0)

    def check_unchanged(self) -> None:
        """The other shards are checked against the manifest when they are opened."""
        for reference in self._in_use.valuerefs():
            if shard := reference():
                shard.check_unchanged()

    def _read(self, index: int) -> Shard:
        shard = self._file(index)
        shard.taxonomy, self._in_use[id(shard)] = self.taxonomy, shard
        return shard

    def _taxonomy(self) -> Taxonomy:
        """The last shard holds that of all."""
        return self._file(len(self._listed) - 1).taxonomy()

    def _file(self, index: int) -> Shard:
        path = self._made_from[0] / self._listed[index].file_name(index)
        if not path.exists():
            raise InputError(
                f"{self.origin}: its shard {path.name} is missing; was the database copied in part, or replaced "
                "while in use?"
            )
        shard = read_shard(path, self.origin, self._memory)
        with reporting_damage(path):
            require(Listed.of(shard) == self._listed[index], "it is another shard")
        shard.path = path
        return shard

    def _whole(self, place: int) -> Array:
        return np.concatenate([shard.stored[place].load() for shard in shards_in([self])])

    def __reduce__(self) -> tuple[Any, ...]:
        return Folder, self._made_from


def shards_in(sources: Iterable[Source]) -> Iterator[Shard]:
    """Each in turn, opened when it is reached."""
    return (source.shard(index) for source in sources for index in range(len(source.sizes)))


def read_folder(path: str | os.PathLike[str], origin: str, open_shards: int) -> Folder:
    """This reads only the manifest."""
    with reporting_damage(path):
        manifest = json.loads(Path(path, MANIFEST).read_bytes())
        refuse_newer(manifest.pop("format_version"), path)
        require(manifest.pop("digest") == digest(manifest) and manifest["shards"], "its manifest is altered")
        return Folder(Path(path).resolve(), manifest, origin or str(path), open_shards)


def is_database_folder(path: str | os.PathLike[str]) -> bool:
    return Path(path, MANIFEST).is_file()


def refuse_unfinished(path: str | os.PathLike[str]) -> None:
    """Stop at the folder of a build, or at a database that has nothing but that."""
    is_whole = Path(path).is_file() or is_database_folder(path)
    if not is_whole and any(Path(f"{Path(path)}{ending}", LOCK).exists() for ending in ("", UNFINISHED)):
        raise InputError(f"{path}: the database is unfinished; run the same createdb again to resume it")
