"""Whatever a user gives as queries or targets, as a database."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path

import numpy as np

from alphabetkit.chains import MAX_CHAIN_LENGTH, Chain, Chains, rounded
from alphabetkit.components import catalog
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.components.vectors import ClusteredAlphabet
from alphabetkit.errors import InputError
from alphabetkit.reading import formats
from alphabetkit.reading.atoms import MAX_COORDINATE
from alphabetkit.reading.backbone import with_backbone
from alphabetkit.reading.letters import LetterSource, read_sequences
from alphabetkit.reading.listing import format_at
from alphabetkit.reading.objects import InMemory, Structure, named_structures
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.outcomes import refuse_clashes
from alphabetkit.reading.structures import read_chains
from alphabetkit.storage.database import Database, read_database
from alphabetkit.storage.folders import is_database_folder, refuse_unfinished
from alphabetkit.storage.foldseek.names import is_foldseek
from alphabetkit.storage.imported import Attaching, letters_shard
from alphabetkit.storage.names import names_by_shard, suspects
from alphabetkit.storage.pieces import named_piece, piece_of
from alphabetkit.storage.stored import LookedUp

Input = str | os.PathLike[str] | Chain | Chains | Database | Structure | InMemory
Inputs = Input | Iterable[Input] | Mapping[str, InMemory]
Part = Database | list[str]  # the paths of structures that are not read yet


def open_database(
    source: Inputs,
    *,
    tracks: Mapping[str, LetterSource] | None = None,
    options: ReadOptions | None = None,
    threads: int | None = None,
) -> Database:
    """One database from any of these, or from several in a list.

    - Structure files, folders and archives; ``Chain`` and ``Chains``.
    - A file or folder that ``createdb`` wrote; a ``Database``, which is returned as it is.
    - A Foldseek database.
    - A piece of a file or a database: ``PATH:ENTRY``, ``PATH:10-120`` or ``PATH:ENTRY:10-120``.
    - The structures of biotite, gemmi and Biopython; arrays of coordinates; a mapping of names to those.
    - A FASTA file of amino acids.
    - ``NAME=FILE``: the letters or vectors of the alphabet NAME, for the other inputs' entries if there are any.
      ``NAME.npz`` is short for ``NAME=NAME.npz``, and ``tracks={NAME: FILE}`` is the same.

    Coordinates are rounded to 0.001 Å, so that the results are those of a stored database.

    >>> import alphabetkit as ak
    >>> open_database([ak.Chain("a", "MKV", {}), ak.Chain("b", "GG", {})])
    <Database: 2 entries, 5 residues; stored tracks: none>
    """
    return read_inputs(source, tracks, options, lambda paths: read_structures(paths, options, threads))


def read_structures(paths: list[str], options: ReadOptions | None, threads: int | None) -> Database:
    return Database(read_chains(paths, options=options, threads=threads), (), origin_of(paths))


def read_inputs(
    source: Inputs,
    tracks: Mapping[str, LetterSource] | None,
    options: ReadOptions | None,
    read: Callable[[list[str]], Database],
    prepare: Callable[[Database], Database] = lambda database: database,
) -> Database:
    """``open_database``, with this way to ``read`` structures, and to ``prepare`` the other inputs."""
    parts, letters = sorted_inputs(source, tracks, options)
    return joined(
        [with_letters(read(part), letters) if isinstance(part, list) else prepare(part) for part in parts]
    )


def joined(parts: Sequence[Database]) -> Database:
    """One database, unless two of these have a name in common."""
    if len(parts) == 1:
        return parts[0]
    database = Database([source for part in parts for source in part.sources])
    owners = np.repeat(np.arange(len(parts)), [part.shard_count for part in parts]).tolist()
    found = suspects(lambda: names_by_shard(database.sources), len(database))
    # A name that only one part repeats is that part's own affair.
    refuse_clashes(
        (name, parts[owner].origin)
        for name, owner in dict.fromkeys((name, owners[k]) for k, _, name in found)
    )
    return database


def sorted_inputs(
    source: Inputs, tracks: Mapping[str, LetterSource] | None, options: ReadOptions | None
) -> tuple[list[Part], list[Attaching]]:
    """The inputs in order; and the letters, which the databases among them have been given already."""
    parts: list[Part] = []
    letters = list((tracks or {}).items())
    groups = [(kind, list(group)) for kind, group in groupby(listed(source), _kind)]
    chooses = options and (options.chains is not None or options.models != "first")
    if chooses and all(kind not in ("structures", "objects", "piece") for kind, _ in groups):
        raise InputError("chains and models can be chosen only from structure files, and no input is one")
    for kind, items in groups:
        if kind == "structures":
            parts.append(list(map(str, items)))
        elif kind == "objects":
            parts.append(Database(read_chains(items, options=options)))
        elif kind == "piece":
            parts += [_piece(*named, options) for item in items if (named := named_piece(item))]
        elif kind == "chain":
            parts.append(_in_memory(Chains.of([item for item in items if isinstance(item, Chain)])))
        elif kind == "letters":
            letters += [named for item in items if (named := named_letters(item))]
        else:
            parts += [_one(item, kind) for item in items]
    if not parts and not letters:
        raise InputError("expected at least one input, got none")
    names = [name for name, _ in letters]
    if len(set(names)) < len(names):
        raise InputError(f"expected one file for each track, got the tracks {', '.join(names)}")
    parts = parts or [Database([letters_shard(*letters.pop(0), for_lookup=False)])]
    attaching = [Attaching(letters_shard(*each)) for each in letters]
    for each in attaching:
        if not any(isinstance(part, list) or each.is_for(part) for part in parts):
            raise InputError(
                f"{each.letters.origin}: the track '{each.track.name}' would not be used; expected the name of an "
                f"entry, got names like '{each.letters.chains.names[0]}'"
            )
    return [part if isinstance(part, list) else with_letters(part, attaching) for part in parts], attaching


def with_letters(database: Database, letters: Iterable[Attaching]) -> Database:
    for attach in letters:
        database = attach(database)
    return database


def refuse_unused_tracks(
    inputs: Iterable[Input], databases: Sequence[Database], alphabets: Iterable[Alphabet]
) -> None:
    """Stop if one of the inputs, which these databases were opened from, gives a track that no alphabet reads."""
    alphabets = [
        each.embedding
        if isinstance(each, ClusteredAlphabet) and isinstance(each.embedding, LookedUp)
        else each
        for each in alphabets
    ]
    tracks = [
        track for database in databases for part in database.parts for track in part.stored if track.imported
    ]
    for name, path in filter(None, map(named_letters, inputs)):
        if not any(track.name == name and track.was_made_for(each) for track in tracks for each in alphabets):
            for database, alphabet in product(databases, alphabets):  # a track that is lacking says more
                database.take([0]).track(alphabet)
            raise unused_track(name, path, alphabets)


def unused_track(name: str, origin: str, alphabets: Iterable[Alphabet]) -> InputError:
    names = list(dict.fromkeys(alphabet.name for alphabet in alphabets))
    reason = f"expected a track of {', '.join(names)}" if names else "no track is read here"
    if name in names:
        reason = f"it is taken for the installed '{name}', and another fit of that is in use"
    return InputError(f"{origin}: the track '{name}' would not be used; {reason}")


def origin_of(paths: Sequence[str]) -> str:
    return paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"


def listed(source: Inputs) -> list[Input]:
    return (
        [source]
        if isinstance(source, str | os.PathLike | Chain | Chains | Database)
        else named_structures(source)
    )


def only_structures(inputs: Iterable[Input]) -> bool:
    """Whether no input can bring an alphabet with it, so that a mistyped name can be refused before any is read."""
    return all(_kind(item) == "structures" for item in inputs)


def _kind(item: Input) -> str:
    if isinstance(item, Structure):
        return "objects"
    if not isinstance(item, str | os.PathLike):
        return "chain" if isinstance(item, Chain) else "value"
    if named_letters(item):
        return "letters"
    if named_piece(item):
        return "piece"
    if formats.has_structure_suffix(str(item)):
        return "structures"
    refuse_unfinished(item)
    found = formats.ARROW if is_database_folder(item) else format_at(item)
    if found != formats.ARROW and is_foldseek(item):
        return "foldseek"
    return found if found in (formats.ARROW, formats.FASTA) else "structures"


def named_letters(item: object) -> tuple[str, str] | None:
    """The name and the path in ``NAME=FILE`` or ``NAME.npz``; None for anything else."""
    if not isinstance(item, str | os.PathLike):
        return None
    name, equals, path = str(item).partition("=")
    if equals and catalog.NAME.fullmatch(name) and not os.path.lexists(item):
        return name, os.path.expanduser(path)  # noqa: PTH111 (no shell expands ~ after NAME=)
    return (Path(item).stem, str(item)) if str(item).lower().endswith(".npz") else None


def _piece(path: str, chosen: str, options: ReadOptions | None) -> Database:
    def read_ids(ids: str) -> Database:
        return read_structures([path], replace(options or ReadOptions(), chains=ids), None)

    whole = open_database(path, options=options if _kind(path) == "structures" else None)
    return piece_of(whole, chosen, read_ids if format_at(path) in formats.PARSERS else None)


def _one(item: Input, kind: str) -> Database:
    if isinstance(item, Database):
        return item
    if isinstance(item, Chains):
        return _in_memory(item)
    if not isinstance(item, str | os.PathLike):
        raise InputError(
            f"expected a path, chains, a database, a structure or a NumPy array, got {type(item).__name__}"
        )
    if kind == formats.ARROW:
        return read_database(item)
    if kind == "foldseek":
        from alphabetkit.storage.foldseek.database import FoldseekDatabase

        return Database([FoldseekDatabase(item)])
    sequences = read_sequences(item)
    return Database(Chains(sequences.names, sequences.offsets, sequences.values, {}), (), str(item))


def _in_memory(chains: Chains) -> Database:
    """Chains built by hand have met none of the readers' checks, and kernels make none."""
    if not len(chains):
        raise InputError("expected at least one chain, got none")
    if not 0 < chains.lengths.min() <= chains.lengths.max() <= MAX_CHAIN_LENGTH:
        raise InputError(f"expected chains of 1 to {MAX_CHAIN_LENGTH:,} residues")
    if chains.offsets[-1] != chains.residues or any(
        xyz.shape != (chains.residues, 3) for xyz in chains.atoms.values()
    ):
        raise InputError("expected one row of 3 coordinates for each residue of each chain")
    if chains.atoms and not np.isfinite(chains.ca).all():
        raise InputError("expected a finite Cα for every residue")
    if any((np.abs(xyz) >= MAX_COORDINATE).any() for xyz in chains.atoms.values()):
        raise InputError(f"expected coordinates under {MAX_COORDINATE:,.0f} Å, or NaN for a missing atom")
    return Database(rounded(with_backbone(chains)))
