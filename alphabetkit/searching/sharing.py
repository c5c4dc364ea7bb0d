"""Putting a method and databases where a cluster's workers can open them by path."""

import secrets
from functools import lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.building.agreement import Place, database_at, place_of, require_same, require_visible
from alphabetkit.building.creating import createdb
from alphabetkit.compute.cluster import Cluster
from alphabetkit.errors import MethodError, PluginError
from alphabetkit.methods.loading import load_method
from alphabetkit.methods.method import Method
from alphabetkit.methods.saving import save_method
from alphabetkit.models import digest
from alphabetkit.storage.database import Database
from alphabetkit.storage.stored import LookedUp

type Shared = tuple[str, str, tuple[Place, ...]]  # the method's file and fingerprint, and the databases

_written: WeakKeyDictionary[Cluster, dict[object, Place]] = WeakKeyDictionary()


def share(cluster: Cluster, method: Method, *databases: Database) -> Shared:
    """Whatever is only in memory is written to the cluster's folder, once for each connection."""
    written, fingerprint, places = _written.setdefault(cluster, {}), _fingerprint(method), []
    path = cluster.folder / f"{fingerprint}.toml"
    save_method(method, path)
    imported = [alphabet for alphabet in method.alphabets if isinstance(alphabet, LookedUp)]
    for database in databases:
        key = database, *(alphabet.fingerprint for alphabet in method.alphabets)
        if database.path and all(any(t.was_made_for(each) for t in database.stored) for each in imported):
            written[key] = place_of(database)
        elif key not in written:
            written[key] = place_of(createdb(database, cluster.folder / f"{len(written)}.db", method=method))
        places.append(written[key])
    return str(path), fingerprint, tuple(places)


def share_array(cluster: Cluster, name: str, values: Array) -> str:
    """The path of a new ``.npy`` file, which ``np.load`` maps."""
    path = cluster.folder / f"{name}-{secrets.token_hex(8)}.npy"
    np.save(path, values)
    return str(path)


@lru_cache(maxsize=2)
def received(shared: Shared) -> tuple[Method, list[Database]]:
    """On a worker: what ``share`` was given, or an error that says how this worker differs."""
    path, fingerprint, places = shared
    require_visible([path])
    databases = [_database(Path(path).parent, place) for place in places]
    try:
        method = load_method(path, databases=databases)
    except MethodError as error:
        cause = str(error).removeprefix(f"{path}: ")
        raise PluginError(f"it lacks a plugin, which must be installed on every worker. {cause}") from error
    require_same(_fingerprint(method), fingerprint, "method from the same file")
    return method, databases


@lru_cache(maxsize=2)
def _database(connection: Path, place: Place) -> Database:
    """``connection`` only keys the cache, so that each command opens the files anew."""
    return database_at(place)


def _fingerprint(method: Method) -> str:
    calibration = method.calibration and method.calibration.model.fingerprint
    return digest(method.ranking_settings(), method.combiner.fingerprint, repr(method.prefilter), calibration)
