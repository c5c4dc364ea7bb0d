"""The check that a cluster's worker has the same files and components as the process that sent its task."""

import os
from collections.abc import Iterable

from alphabetkit.errors import InputError
from alphabetkit.storage.database import Database, read_database

type Place = tuple[str, str]  # a stored database's path and digest

_OPEN_SHARDS = 8  # Dask counts mapped pages as a worker's memory, and restarts one that has too much


def place_of(database: Database) -> Place:
    return str(database.path), str(database.digest)


def database_at(place: Place) -> Database:
    path, digest = place
    require_visible([path])
    database = read_database(path, open_shards=_OPEN_SHARDS)
    require_same(database.digest, digest, f"database at {path}")
    return database


def require_visible(paths: Iterable[str]) -> None:
    for path in paths:
        if not os.path.lexists(path):
            raise InputError(
                f"it cannot see {path}; all workers must share the inputs, the output and the working folder"
            )


def require_same(found: str | None, sent: str, subject: str) -> None:
    if found != sent:
        raise InputError(
            f"it has another {subject}; all workers must have the same files, plugins and fitted models"
        )
