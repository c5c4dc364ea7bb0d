"""Making a database, or adding to one."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from alphabetkit.components import catalog
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.reading.formats import has_structure_suffix
from alphabetkit.reading.letters import LetterSource
from alphabetkit.reading.options import ReadOptions
from alphabetkit.storage.database import Database
from alphabetkit.storage.encoding import AlphabetReference
from alphabetkit.storage.files import read_database, write_database
from alphabetkit.storage.imported import given_track, imported_alphabets, register_imported
from alphabetkit.storage.opening import (
    Inputs,
    listed,
    only_structures,
    open_database,
    refuse_overwriting_inputs,
)
from alphabetkit.storage.stored import StoredTrack

_log = logging.getLogger(__name__)


def createdb(
    inputs: Inputs,
    output: str | os.PathLike[str],
    *,
    alphabets: AlphabetReference | Iterable[AlphabetReference] | None = None,
    method: MethodSource | None = None,
    tracks: Mapping[str, LetterSource] | None = None,
    append: bool = False,
    options: ReadOptions | None = None,
    threads: int | None = None,
) -> Database:
    """Store chains and their tracks in one file, and return it opened. Databases among the inputs keep their tracks.

    Args:
        inputs: Anything that ``open_database`` takes. May be empty, with ``tracks`` or ``append``.
        alphabets, method: Store these alphabets, and this method's. With neither, a new database of structures
            gets those of the method ``default``.
        tracks: Letters or vectors computed elsewhere, by the alphabet's name, as ``import_track`` takes them.
        append: Add to the database at ``output`` instead of replacing it.
    """
    inputs = listed(inputs)
    if isinstance(alphabets, str) or not isinstance(alphabets, Iterable | None):
        alphabets = [alphabets]
    references = list(alphabets or ())
    named = [f"{name}={source}" for name, source in (tracks or {}).items() if not isinstance(source, Mapping)]
    try:
        refuse_overwriting_inputs(output, [*inputs, *named, *references, method])
    except InputError as error:
        raise InputError(
            f"{error}. To add to a database, name it only as the output, with --append"
        ) from None
    if Path(output).is_dir():
        raise InputError(f"{output}: expected a file to write, found a folder")
    if has_structure_suffix(str(output)):  # as `createdb -o *.pdb` gives
        raise InputError(f"{output}: that is a structure file's name; choose another for the database")
    if not (tracks or append) and only_structures(inputs):
        _alphabets(references, method)  # a mistyped name stops here, not after the reading
    with _taking_turns(Path(output)) if append else nullcontext():
        existing = [read_database(output)] if append and Path(output).exists() else []
        database = open_database([*existing, *inputs], tracks=tracks, options=options, threads=threads)
        _refuse_mixture(database)
        register_imported(database)
        if method is None and alphabets is None and not existing and database.chains.atoms:
            method = "default"
        stored = _tracks(database, _alphabets(references, method), threads)
        write_database(database.chains, stored, output)
        names = ", ".join(track.name for track in stored) or "none"
        _log.info(
            "%s: %d entries, %d residues; tracks: %s", output, len(database), database.chains.residues, names
        )
        return read_database(output) if Path(output).is_file() else database


@contextmanager
def _taking_turns(output: Path) -> Iterator[None]:
    """Of two jobs that add to one database at once, one would lose its entries. The lock is on the folder,
    because the file gets replaced."""
    import fcntl

    output.resolve().parent.mkdir(parents=True, exist_ok=True)
    folder = os.open(output.resolve().parent, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
        except OSError:
            _log.warning("%s: this file system has no locks, so let only one job add to it at a time", output)
        yield
    finally:
        os.close(folder)


def _alphabets(references: Iterable[AlphabetReference], method: MethodSource | None) -> list[Alphabet]:
    return [
        *map(catalog.get_alphabet, references),
        *(() if method is None else load_method(method).alphabets),
    ]


def _refuse_mixture(database: Database) -> None:
    kinds = {bool(part.chains.atoms): part.origin for part in database.parts}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True]} has coordinates and {kinds[False]} has none; one database cannot hold both"
        )


def _tracks(database: Database, wanted: Sequence[Alphabet], threads: int | None) -> list[StoredTrack]:
    """The wanted tracks, then whatever else the inputs hold. A wanted one replaces an older fit of its name."""

    def made(alphabet: Alphabet) -> StoredTrack:
        rows = database.track(alphabet, threads=threads)
        given = any(track.imported and track.was_made_for(alphabet) for track in held)
        return given_track(alphabet, rows) if given else StoredTrack.of(alphabet, rows)

    held = [track for part in database.parts for track in part.stored]
    tracks = [made(alphabet) for alphabet in {alphabet.fingerprint: alphabet for alphabet in wanted}.values()]
    imported = {alphabet.name: alphabet for alphabet in imported_alphabets([database])}
    tracks = [track for track in tracks if not (track.imported and track.name in imported)]
    replaced = {track.name for track in tracks}
    tracks += map(made, imported.values())
    for name, fingerprint in dict.fromkeys((t.name, t.fingerprint) for t in held if t.fingerprint):
        if name in replaced:
            continue
        copies = [track for track in held if track.fingerprint == fingerprint]
        if len(copies) == len(database.parts) and len({(c.size, c.shape, c.imported) for c in copies}) == 1:
            rows = np.concatenate([copy.load() for copy in copies])
            tracks.append(replace(copies[0], load=rows.view))
        elif name in catalog.names("alphabet") and _can_encode(alphabet := catalog.get_alphabet(name)):
            tracks.append(made(alphabet))
            replaced.add(name)
        elif any(copy.imported for copy in copies):
            raise InputError(
                f"the track '{name}' is missing for some entries, and no alphabet here can encode it"
            )
        else:
            _log.warning("left out the track '%s', which some entries lack; name its model to store it", name)
    return tracks


def _can_encode(alphabet: Alphabet) -> bool:
    return alphabet.has_model or not alphabet.can_fit
