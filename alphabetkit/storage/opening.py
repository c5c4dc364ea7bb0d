"""Whatever a user gives as queries or targets, as a database."""

import os
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path

import numpy as np

from alphabetkit.atomic import refuse_overwriting
from alphabetkit.chains import MAX_CHAIN_LENGTH, Chain, Chains
from alphabetkit.errors import InputError
from alphabetkit.reading import formats
from alphabetkit.reading.backbone import with_backbone
from alphabetkit.reading.letters import LetterSource, read_sequences
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.sources import files_in, format_at
from alphabetkit.reading.structures import read_chains, refuse_clashes
from alphabetkit.storage.database import Database, JoinedDatabase
from alphabetkit.storage.files import read_database
from alphabetkit.storage.imported import TRACK_NAME, attached, letters_database

Input = str | os.PathLike[str] | Chain | Chains | Database
Inputs = Input | Iterable[Input]


def open_database(
    source: Inputs,
    *,
    tracks: Mapping[str, LetterSource] | None = None,
    options: ReadOptions | None = None,
    threads: int | None = None,
) -> Database:
    """One database from any of these, or from several in a list.

    - Structure files, folders and archives; ``Chain`` and ``Chains``.
    - A file that ``createdb`` wrote; a ``Database``, which is returned as it is.
    - A FASTA file of amino acids.
    - ``NAME=FILE``: the letters or vectors of the alphabet NAME, for the other inputs' entries if there are any.
      ``NAME.npz`` is short for ``NAME=NAME.npz``, and ``tracks={NAME: FILE}`` is the same.
    """
    parts: list[Database] = []
    letters = [letters_database(name, rows) for name, rows in (tracks or {}).items()]
    groups = [(kind, list(group)) for kind, group in groupby(listed(source), _kind)]
    chooses = options and (options.chains is not None or options.models != "first")
    if chooses and all(kind != "structures" for kind, _ in groups):
        raise InputError("chains and models can be chosen only from structure files, and no input is one")
    for kind, items in groups:
        if kind == "structures":
            origin = str(items[0]) if len(items) == 1 else f"{items[0]} and {len(items) - 1} more"
            parts.append(Database(read_chains(map(str, items), options=options, threads=threads), (), origin))
        elif kind == "chain":
            parts.append(_in_memory(Chains.of([item for item in items if isinstance(item, Chain)])))
        elif kind == "letters":
            letters += [letters_database(*named) for item in items if (named := named_letters(item))]
        else:
            parts += [_one(item, kind) for item in items]
    if not parts and not letters:
        raise InputError("expected at least one input, got none")
    names = [each.stored[0].name for each in letters]
    if len(set(names)) < len(names):
        raise InputError(f"expected one file for each track, got the tracks {', '.join(names)}")
    parts = parts or [letters.pop(0)]
    for each in letters:
        parts = [attached(part, each) for joined in parts for part in joined.parts]
    if len(parts) == 1:
        return parts[0]
    refuse_clashes((name, part.origin) for part in parts for name in dict.fromkeys(part.chains.names))
    return JoinedDatabase(parts)


def listed(source: Inputs) -> list[Input]:
    return [source] if isinstance(source, str | os.PathLike | Chain | Chains | Database) else list(source)


def only_structures(inputs: Iterable[Input]) -> bool:
    """Whether no input can bring an alphabet with it, so that a mistyped name can be refused before any is read."""
    return all(_kind(item) == "structures" for item in inputs)


def refuse_overwriting_inputs(output: str | os.PathLike[str] | None, inputs: Iterable[object]) -> None:
    """Stop if ``output`` is an input: one that is named, an open database, or a structure in a named folder."""
    if output is None or not Path(output).is_file():
        return
    is_read = formats.has_structure_suffix(str(output)) or format_at(output) in (
        *formats.PARSERS,
        formats.TAR,
    )
    for item in inputs:
        if isinstance(item, Database):
            refuse_overwriting(output, [part.origin for part in item.parts])
        elif named := named_letters(item):
            refuse_overwriting(output, files_in(named[1]) if Path(named[1]).is_dir() else [named[1]])
        elif is_read and isinstance(item, str | os.PathLike) and Path(item).is_dir():
            refuse_overwriting(output, files_in(item))
        else:
            refuse_overwriting(output, [item])


def _kind(item: Input) -> str:
    if not isinstance(item, str | os.PathLike):
        return "chain" if isinstance(item, Chain) else "value"
    if named_letters(item):
        return "letters"
    found = None if formats.has_structure_suffix(str(item)) else format_at(item)
    return found if found in (formats.ARROW, formats.FASTA) else "structures"


def named_letters(item: object) -> tuple[str, str] | None:
    """The name and the path in ``NAME=FILE`` or ``NAME.npz``; None for anything else."""
    if not isinstance(item, str | os.PathLike):
        return None
    name, equals, path = str(item).partition("=")
    if equals and TRACK_NAME.fullmatch(name) and not os.path.lexists(item):
        return name, os.path.expanduser(path)  # noqa: PTH111 (no shell expands ~ after NAME=)
    return (Path(item).stem, str(item)) if str(item).lower().endswith(".npz") else None


def _one(item: Input, kind: str) -> Database:
    if isinstance(item, Database):
        return item
    if isinstance(item, Chains):
        return _in_memory(item)
    if not isinstance(item, str | os.PathLike):
        raise InputError(f"expected a path, Chain, Chains or Database, got {type(item).__name__}")
    if kind == formats.ARROW:
        return read_database(item)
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
    return Database(with_backbone(chains))
