"""Writing a database's entries as structure files or FASTA."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from alphabetkit.atomic import STRUCTURE, Output, naming, suffix_of, writing_to
from alphabetkit.building.managing import entry_columns, listed_names
from alphabetkit.building.structure_text import entry_text
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError
from alphabetkit.progress import progress
from alphabetkit.storage.database import Database, pieces_of
from alphabetkit.storage.guard import check_output
from alphabetkit.storage.opening import Inputs, listed, open_database
from alphabetkit.storage.pieces import entries_named

_FORMATS = {"pdb": "pdb", "cif": "cif", "mmcif": "cif"} | dict.fromkeys(
    ("fasta", "fa", "faa", "fas"), "fasta"
)
_PIECE_RESIDUES = 2**18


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
    chosen = opened if names is None else entries_named(opened, listed_names(names))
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
    for path in (_path_in(folder, name, format) for each in entry_columns(database) for name in each["name"]):
        if os.path.lexists(path):
            raise InputError(f"{path}: it exists, and export replaces no file in a folder; choose another")
    for name, text in _texts(database, format):
        path = _path_in(folder, name, format)
        path.parent.mkdir(parents=True, exist_ok=True)
        with naming(path), path.open("xb") as stream:
            stream.write(text)


def _path_in(folder: Path, name: str, format: str) -> Path:
    """A name such as ``job1/model`` keeps its folders, and none leads out of ``folder``."""
    *above, last = (f"_{part}" if part[:1] in ("", ".") else part for part in name.split("/"))
    return folder.joinpath(*above, f"{last}.{format}")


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
