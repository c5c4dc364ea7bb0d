"""Looking into a database, and taking entries out of it."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from alphabetkit.arrays import runs
from alphabetkit.atomic import STRUCTURE, Output, naming, suffix_of, writing_to
from alphabetkit.building import jobs
from alphabetkit.building.checking import without_entries
from alphabetkit.building.exporting import entry_text, path_in
from alphabetkit.building.output import is_database, put_in_place, working_folder
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError
from alphabetkit.progress import progress
from alphabetkit.storage.database import Database, read_database
from alphabetkit.storage.guard import check_output
from alphabetkit.storage.joined import pieces_of, shards_of
from alphabetkit.storage.opening import Inputs, listed, open_database
from alphabetkit.storage.pieces import entries_named, indexes_of

if TYPE_CHECKING:
    import pyarrow as pa

ENTRY_COLUMNS = {"name": str, "length": int, "file": str, "taxid": int, "taxname": str, "description": str}
_FORMATS = {"pdb": "pdb", "cif": "cif", "mmcif": "cif"} | dict.fromkeys(
    ("fasta", "fa", "faa", "fas"), "fasta"
)
_PIECE_RESIDUES = 2**18
_log = logging.getLogger(__name__)


def info(database: Inputs) -> dict[str, Any]:
    """What a database holds, in a few figures. No coordinates are read.

    >>> import alphabetkit as ak
    >>> info(ak.load_dataset().chains[:3])["entries"]
    3
    """
    opened = open_database(database)
    shortest, longest, described, classified = [], [], 0, 0
    for shard in shards_of(opened):
        chains = shard.take(slice(None)).chains  # which the shard does not keep
        shortest.append(int(chains.lengths.min()))
        longest.append(int(chains.lengths.max()))
        described += sum(map(bool, chains.descriptions))
        classified += int(np.count_nonzero(chains.taxa))
    return {
        "entries": len(opened),
        "residues": opened.residues,
        "shortest": min(shortest),
        "longest": max(longest),
        "shards": opened.shard_count,
        "coordinates": opened.has_coordinates,
        "tracks": list(dict.fromkeys(track.name for part in opened.parts for track in part.stored)),
        "with a description": described,
        "with a taxon": classified,
        "taxonomy": bool(opened.taxonomy),
    }


def entries(database: Inputs) -> "pa.Table":
    """A row for each entry: its ``name``, ``length``, ``file``, ``taxid``, ``taxname`` and ``description``.

    >>> import alphabetkit as ak
    >>> entries(ak.Chain("short", "MKV", {}))["length"].to_pylist()
    [3]
    """
    import pyarrow as pa

    return pa.concat_tables(map(pa.table, entry_columns(open_database(database))))


def entry_columns(database: Database) -> Iterator[dict[str, list[Any]]]:
    """``entries`` a shard at a time."""
    for shard in shards_of(database):
        chains, taxonomy = shard.take(slice(None)).chains, database.taxonomy
        taxa = chains.taxa.tolist()
        named = {taxon: taxonomy.name(taxon) if taxon and taxonomy else "" for taxon in set(taxa)}
        values = chains.names, chains.lengths.tolist(), chains.files, taxa, [named[taxon] for taxon in taxa]
        yield dict(zip(ENTRY_COLUMNS, (*values, chains.descriptions), strict=True))


def export(
    database: Inputs, output: Output, *, names: str | Iterable[str] | None = None, format: str | None = None
) -> None:
    """Write a database's entries as structure files, or as amino acids.

    Args:
        output: A folder, which gets a file for each entry; a ``.pdb`` or ``.cif`` file, for one entry; a ``.fasta``
            file; or a binary stream.
        names: Only these entries, or the chains of these files.
        format: ``pdb``, ``cif`` or ``fasta``. By default a file's suffix decides, a folder gets ``pdb``, and a stream
            gets ``fasta``.

    >>> import io, alphabetkit as ak
    >>> export(ak.Chain("short", "MKV", {}), stream := io.BytesIO())
    >>> stream.getvalue()
    b'>short\\nMKV\\n'
    """
    inputs, (format, folder) = listed(database), _destination(output, format)
    opened = open_database(inputs)
    chosen = opened if names is None else entries_named(opened, _listed(names))
    if format != "fasta" and not chosen.has_coordinates:
        raise InputError(f"{opened.origin} has no coordinates; write its amino acids to a .fasta file")
    if folder:
        _fill(folder, chosen, format)
    elif format != "fasta" and len(chosen) > 1:
        raise InputError(
            f"a structure file takes one entry, and there are {len(chosen):,}; name one, or write to a folder"
        )
    else:
        check_output(output, inputs, None if format == "fasta" else STRUCTURE)
        with writing_to(output) as stream:
            stream.writelines(text for _, text in _texts(chosen, format))


def _destination(output: Output, format: str | None) -> tuple[str, Path | None]:
    """The format, and the output if it is a folder."""
    if format not in (None, *_FORMATS.values()):
        raise InputError(f"format: expected pdb, cif or fasta, got '{format}'")
    if not isinstance(output, str | os.PathLike):
        return format or "fasta", None
    path, suffix = Path(output), suffix_of(output)[1:]
    if path.is_dir() or not (suffix.isalpha() or path.exists()):
        return format or "pdb", path
    if suffix not in _FORMATS or format not in (None, _FORMATS[suffix]):
        endings = f".{format}" if format else ".pdb, .cif or .fasta"
        raise InputError(f"{output}: expected a folder, or a name that ends in {endings}")
    return _FORMATS[suffix], None


def _fill(folder: Path, database: Database, format: str) -> None:
    """A backbone must not take the place of the file that it came from, so nothing is replaced."""
    for path in (path_in(folder, name, format) for each in entry_columns(database) for name in each["name"]):
        if os.path.lexists(path):
            raise InputError(f"{path}: it exists, and export replaces no file in a folder; choose another")
    for name, text in _texts(database, format):
        path = path_in(folder, name, format)
        path.parent.mkdir(parents=True, exist_ok=True)
        with naming(path), path.open("xb") as stream:
            stream.write(text)


def _texts(database: Database, format: str) -> Iterator[tuple[str, bytes]]:
    with progress("Exporting entries", len(database)) as advance:
        for piece in pieces_of(database, _PIECE_RESIDUES):
            chains = piece.chains
            if format == "fasta":  # for which no coordinates are unpacked
                chains = Chains(
                    chains.names, chains.offsets, chains.sequence, {}, descriptions=chains.descriptions
                )
            yield from ((chain.name, entry_text(chain, format)) for chain in chains)
            advance(len(piece))


def remove(database: str | os.PathLike[str], names: str | Iterable[str]) -> Database:
    """Take these entries out of a database that ``createdb`` wrote, and return it opened.

    A file's name stands for all its chains. If one of the names is not there, nothing is removed.

    >>> import alphabetkit as ak
    >>> database = ak.createdb([ak.Chain("a", "MKV", {}), ak.Chain("b", "GG", {})], "db")
    >>> remove("db", "a").chains.names
    ['b']
    """
    target, names = Path(database).resolve(), _listed(names)
    if not is_database(target):
        raise InputError(f"{database}: expected a database that createdb wrote")
    with working_folder(target) as work:
        opened = read_database(database)
        indexes = np.sort(indexes_of(opened, names))
        if len(indexes) == len(opened):
            raise InputError(f"{database}: that would leave no entries; delete the database instead")
        owners = opened.starts.searchsorted(indexes, "right") - 1
        places = indexes - opened.starts[owners]
        dropped = {int(owners[run.start]): places[run] for run in runs(owners)}
        kept = without_entries([shard.path for shard in shards_of(opened) if shard.path], dropped, work)
        put_in_place(kept, target, work, jobs.SHARD_RESIDUES, opened.taxonomy)
        left = read_database(database)
    _log.info("%s: removed %d of %d entries", database, len(indexes), len(opened))
    return left


def _listed(names: str | Iterable[str]) -> list[str]:
    if not (found := [names] if isinstance(names, str) else list(names)):
        raise InputError("expected the name of at least one entry, got none")
    return found
