"""An alphabet's letters for some structures, as FASTA or as arrays."""

import gzip
import os
import zipfile
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.atomic import replacing
from alphabetkit.components.catalog import get_alphabet
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.errors import InputError
from alphabetkit.models import Model
from alphabetkit.reading.options import ReadOptions
from alphabetkit.storage.imported import register_imported
from alphabetkit.storage.opening import (
    Inputs,
    listed,
    only_structures,
    open_database,
    refuse_overwriting_inputs,
)
from alphabetkit.storage.stored import symbols_of

AlphabetReference = str | os.PathLike[str] | Model | Alphabet


def encode(
    inputs: Inputs,
    alphabet: AlphabetReference,
    *,
    output: str | os.PathLike[str] | BinaryIO | None = None,
    options: ReadOptions | None = None,
    threads: int | None = None,
) -> dict[str, str | Array]:
    """Each entry's letters by its name: a string where a character stands for a residue, and otherwise an array.

    Args:
        inputs: Anything that ``open_database`` takes.
        alphabet: A name, a model or its path, or an ``Alphabet``.
        output: Where to write FASTA, or arrays if the name ends in ``.npz``. ``import_track`` reads both back.
    """
    inputs = listed(inputs)
    path = output if isinstance(output, str | os.PathLike) else None
    refuse_overwriting_inputs(path, [*inputs, alphabet])
    if only_structures(inputs):
        alphabet = get_alphabet(alphabet)
    database = open_database(inputs, options=options, threads=threads)
    register_imported(database)
    chosen = get_alphabet(alphabet)
    as_arrays = str(path).lower().endswith(".npz")
    if chosen.size is None and output is not None and not as_arrays:
        raise InputError(
            f"the alphabet '{chosen.name}' gives vectors, which FASTA cannot hold; write to a .npz file"
        )
    chains, track = database.chains, database.track(chosen, threads=threads)
    arrays = {name: track[chains.span(index)] for index, name in enumerate(chains.names)}
    letters: dict[str, str | Array] = dict(arrays)
    if chosen.parts == 1 and (symbols := symbols_of(chosen)):
        text = np.frombuffer(symbols.encode("utf-32-le"), "<u4")[track].tobytes().decode("utf-32-le")
        letters = {name: text[chains.span(index)] for index, name in enumerate(chains.names)}
    if isinstance(output, str | os.PathLike):
        with replacing(output) as stream:
            if as_arrays:
                _write_npz(arrays, stream)
            elif str(output).lower().endswith(".gz"):
                with gzip.GzipFile("", "wb", compresslevel=1, fileobj=stream, mtime=0) as compressed:
                    _write_fasta(letters, compressed)
            else:
                _write_fasta(letters, stream)
    elif output is not None:
        _write_fasta(letters, output)
    return letters


def _write_fasta(letters: Mapping[str, str | Array], stream: BinaryIO | gzip.GzipFile) -> None:
    """Letters with no characters are numbers: spaces between residues, and colons between a residue's parts."""
    for name, line in letters.items():
        if not isinstance(line, str):
            line = " ".join([":".join(["%d"] * line[0].size)] * len(line)) % tuple(line.ravel().tolist())
        stream.write(f">{name}\n{line}\n".encode())


def _write_npz(arrays: Mapping[str, Array], stream: BinaryIO) -> None:
    with zipfile.ZipFile(stream, "w") as archive:  # np.savez cannot take an entry named "file"
        for name, rows in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.save(member, rows, allow_pickle=False)
