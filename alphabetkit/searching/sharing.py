"""Putting a method and databases where a cluster's workers can open them by path."""

from functools import lru_cache
from pathlib import Path
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.building.creating import createdb
from alphabetkit.compute.cluster import Cluster
from alphabetkit.errors import InputError, MethodError, PluginError
from alphabetkit.methods.loading import load_method
from alphabetkit.methods.method import Method
from alphabetkit.methods.saving import save_method
from alphabetkit.models import digest
from alphabetkit.storage.database import Database
from alphabetkit.storage.files import DatabaseFile
from alphabetkit.storage.folders import DatabaseFolder, is_database_folder

# The method's file and fingerprint, then each database's path and signature. Plain values, which any worker can read.
Shared: TypeAlias = tuple[str, str, tuple[tuple[str, str], ...]]

_OPEN_SHARDS = 8  # Dask counts mapped pages as a worker's memory, and restarts one that has too much
_written: WeakKeyDictionary[Cluster, dict[object, Path]] = WeakKeyDictionary()


def share(cluster: Cluster, method: Method, *databases: Database) -> Shared:
    """Whatever is only in memory is written to the cluster's folder, once for each connection."""
    written, fingerprint, places = _written.setdefault(cluster, {}), _fingerprint(method), []
    path = cluster.folder / f"{fingerprint}.toml"
    save_method(method, path)
    for database in databases:
        key = database, *(alphabet.fingerprint for alphabet in method.alphabets)
        if not database.path and key not in written:
            written[key] = cluster.folder / f"{len(written)}.db"
            createdb(database, written[key], method=method)
        places.append((str(database.path or written[key]), _signature(database)))
    return str(path), fingerprint, tuple(places)


def share_array(cluster: Cluster, name: str, values: Array) -> str:
    """The path of a new ``.npy`` file, which ``np.load`` maps."""
    written = _written.setdefault(cluster, {})
    path = written[object()] = cluster.folder / f"{name}{len(written)}.npy"
    np.save(path, values)
    return str(path)


@lru_cache(maxsize=2)
def received(shared: Shared) -> tuple[Method, list[Database]]:
    """On a worker: what ``share`` was given, or an error that says how this worker differs."""
    path, fingerprint, places = shared
    for each in (path, *(place for place, _ in places)):
        if not Path(each).exists():
            raise InputError(
                f"it cannot see {each}; every worker must share the working folder and the databases"
            )
    databases = [_database(str(Path(path).parent), *place) for place in places]
    try:
        method = load_method(path, databases=databases)
    except MethodError as error:
        cause = str(error).removeprefix(f"{path}: ")
        raise PluginError(f"it lacks a plugin, which must be installed on every worker. {cause}") from error
    if _fingerprint(method) != fingerprint:
        raise PluginError(
            "it makes another method of the same file. Install the same version of each plugin on every worker, "
            "and build the method from plugins and fitted models alone"
        )
    return method, databases


@lru_cache(maxsize=2)
def _database(connection: str, path: str, signature: str) -> Database:
    """``connection`` only keys the cache: a later command may find another database at the path."""
    database = DatabaseFolder(path, _OPEN_SHARDS) if is_database_folder(path) else DatabaseFile(path)
    if _signature(database) != signature:
        raise InputError(f"it finds another database at {path}")
    return database


def _signature(database: Database) -> str:
    return f"{len(database)} {database.residues}"


def _fingerprint(method: Method) -> str:
    calibration = method.calibration and method.calibration.model.fingerprint
    return digest(method.ranking_settings(), method.combiner.fingerprint, repr(method.prefilter), calibration)
