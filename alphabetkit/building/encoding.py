"""An alphabet's letters for some structures, as FASTA or as arrays."""

import zipfile
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, overload

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.atomic import ARRAYS, Output, writing_to
from alphabetkit.building.recipe import AlphabetReference
from alphabetkit.building.temporary import opened
from alphabetkit.components.catalog import get_alphabet
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.errors import InputError
from alphabetkit.progress import progress
from alphabetkit.reading.options import ReadOptions
from alphabetkit.storage.database import Database, pieces_of
from alphabetkit.storage.guard import check_output
from alphabetkit.storage.opening import Inputs, listed, only_structures, refuse_unused_tracks
from alphabetkit.storage.stored import symbols_of

Entries = Iterable[tuple[str, str | Array]]
_PIECE_RESIDUES = 2**17


@overload
def encode(
    inputs: Inputs,
    alphabet: AlphabetReference,
    *,
    options: ReadOptions | None = ...,
    threads: int | None = ...,
) -> dict[str, str | Array]: ...
@overload
def encode(
    inputs: Inputs,
    alphabet: AlphabetReference,
    *,
    output: Output,
    options: ReadOptions | None = ...,
    threads: int | None = ...,
) -> None: ...
def encode(
    inputs: Inputs,
    alphabet: AlphabetReference,
    *,
    output: Output | None = None,
    options: ReadOptions | None = None,
    threads: int | None = None,
) -> dict[str, str | Array] | None:
    """Each entry's letters by its name: a string where a character stands for a residue, and otherwise an array.

    Args:
        inputs: Anything that ``open_database`` takes.
        alphabet: A name, a model or its path, or an ``Alphabet``.
        output: Where to stream them instead: as FASTA, or as arrays if the name ends in ``.npz``.
            ``import_track`` reads both back.

    >>> import alphabetkit as ak
    >>> encode(ak.Chain("short", "MKV", {}), "aa")
    {'short': 'MKV'}
    """
    inputs = listed(inputs)
    as_arrays = str(output).lower().endswith(".npz")
    check_output(output, [*inputs, alphabet], ARRAYS if as_arrays else None)
    known = [get_alphabet(alphabet)] if only_structures(inputs) else []
    with opened(inputs, alphabets=known, options=options, threads=threads) as database:
        chosen = known[0] if known else get_alphabet(alphabet, imported=database.imported_alphabets())
        refuse_unused_tracks(inputs, [database], [chosen])
        entries = _entries(
            database, chosen, None if as_arrays or chosen.parts > 1 else symbols_of(chosen), threads
        )
        if output is None:
            return dict(entries)
        if chosen.size is None and not as_arrays:
            raise InputError(
                f"the alphabet '{chosen.name}' gives vectors, which FASTA cannot hold; write to a .npz file"
            )
        with writing_to(output) as stream:
            if as_arrays:
                _write_npz(entries, stream)
            else:
                stream.writelines(_fasta(entries))
    return None


def _entries(database: Database, alphabet: Alphabet, symbols: str | None, threads: int | None) -> Entries:
    with progress(f"Encoding {alphabet.name}", database.residues) as advance:
        for piece in pieces_of(database, _PIECE_RESIDUES):
            letters: Any = piece.track(alphabet, threads=threads)
            if symbols:
                letters = (
                    np.frombuffer(symbols.encode("utf-32-le"), "<u4")[letters].tobytes().decode("utf-32-le")
                )
            yield from ((name, letters[piece.chains.span(k)]) for k, name in enumerate(piece.chains.names))
            advance(piece.residues)


def _fasta(entries: Entries) -> Iterator[bytes]:
    """Letters with no characters are numbers: spaces between residues, and colons between a residue's parts."""
    for name, line in entries:
        if not isinstance(line, str):
            line = " ".join([":".join(["%d"] * line[0].size)] * len(line)) % tuple(line.ravel().tolist())
        yield f">{name}\n{line}\n".encode()


def _write_npz(entries: Entries, stream: BinaryIO) -> None:
    with zipfile.ZipFile(stream, "w") as archive:  # np.savez cannot take an entry named "file"
        for name, rows in entries:
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, rows, allow_pickle=False)
