"""Letters and embeddings that were computed elsewhere: FASTA, ``.npz``, or a folder of ``.npy`` files."""

import os
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.chains import MAX_CHAIN_LENGTH
from alphabetkit.components.interfaces import MAX_ALPHABET_SIZE
from alphabetkit.errors import InputError
from alphabetkit.reading.entries import printable
from alphabetkit.reading.formats import ZIP
from alphabetkit.reading.listing import files_in, format_at
from alphabetkit.reading.text import blaming, read_text, refuse_past_limit

LetterSource = str | os.PathLike[str] | Mapping[str, str | ArrayLike]
_NUMBERS = re.compile(r"[\d\s,:-]+")
_SEPARATED = re.compile(r"\d[ \t,:]+-?\d")


@dataclass(frozen=True)
class Letters:
    """Named entries end to end.

    Attributes:
        values: Integers ``(residues,)`` or ``(residues, parts)``, or vectors ``(residues, d)``.
        symbols: For entries that came as text, the characters that occur, which ``values`` index.
    """

    names: list[str]
    offsets: Array
    values: Array
    symbols: str | None = None


def read_letters(source: LetterSource, *, whole_headers: bool = False) -> Letters:
    """From a file or folder, or from a mapping of names to strings or arrays. See also ``read_fasta``."""
    if isinstance(source, Mapping):
        return _joined(list(source.items()), "the given letters")
    if Path(source).is_dir():
        files = [Path(file) for file in files_in(source) if file.lower().endswith(".npy")]
        return _joined([(file.stem, _load_array(file)) for file in files], source)
    if str(source).lower().endswith(".npy"):
        return _joined([(Path(source).stem, _load_array(Path(source)))], source)
    if format_at(source) == ZIP or str(source).lower().endswith(".npz"):
        return _joined(list(_npz_arrays(source)), source)
    records = read_fasta(source, whole_headers)
    bodies = [body for _, body in records]
    if all(map(_NUMBERS.fullmatch, bodies)) and any(map(_SEPARATED.search, bodies)):
        return _joined([(name, _integers(body, f"{source}: '{name}'")) for name, body in records], source)
    return _joined([(name, _unspaced(body)) for name, body in records], source)


def read_sequences(path: str | os.PathLike[str]) -> Letters:
    """A FASTA file of amino acids, as upper-case ASCII. A closing ``*`` is dropped."""
    entries: list[tuple[str, ArrayLike]] = []
    for name, body in read_fasta(path):
        sequence = _unspaced(body).upper().removesuffix("*")
        if stray := re.search(r"[^A-Z]", sequence):
            raise InputError(
                f"{path}: '{name}' holds {stray[0]!r}, which is no amino acid. Remove any gaps; or, if these are "
                f"the letters of an alphabet, give them as NAME={path}"
            )
        entries.append((name, np.frombuffer(sequence.encode(), np.uint8)))
    return _joined(entries, path)


def read_fasta(path: str | os.PathLike[str], whole_headers: bool = False) -> list[tuple[str, str]]:
    """Each record's name and its lines. Names are the headers' first words, unless two records share one."""
    text = read_text(path, without=r"(?m)^\ufeff*+([;#].*|\s*\n)|\ufeff")
    starts = (found.end() for found in re.finditer(r"(?m)^[ \t]*+>", text))
    edges = pairwise(chain([0], starts, [len(text) + 1]))
    parts = (text[start : stop - 1] for start, stop in edges)
    before, records = next(parts).strip(), {}
    for number, record in enumerate(() if before else parts, 1):
        header, _, body = record.partition("\n")
        if not (header := re.sub(r"[^\S ]", " ", header.strip())):
            raise InputError(f"{path}: record {number} has no name after its '>'")
        if ">" in body:
            raise InputError(
                f"{path}: '{header}' holds a '>'; were two files joined with no line end between?"
            )
        if header in records:
            raise InputError(f"{path}: two entries are named '{header}'")
        records[header] = body
    if not records:
        found = f"it starts with {before[:40]!r}" if before else "it is empty"
        raise InputError(f"{path}: expected FASTA, whose first line starts with '>'; {found}")
    names = [header.partition(" ")[0] for header in records]
    return list(
        zip(
            records if whole_headers or len(set(names)) < len(names) else names, records.values(), strict=True
        )
    )


def _unspaced(body: str) -> str:
    return "".join(body.split(None, MAX_CHAIN_LENGTH))  # with more words, it is refused as too long


def _integers(body: str, subject: str) -> Array:
    try:
        tokens = body.replace(",", " ").split(None, MAX_CHAIN_LENGTH)
        return np.array([token.split(":") for token in tokens], np.int64)
    except ValueError, OverflowError:
        raise InputError(
            f"{subject}: expected a whole number for each of up to {MAX_CHAIN_LENGTH:,} residues, "
            "or as many joined by ':'"
        ) from None


def _load_array(path: Path) -> Array:
    with blaming(path, "not a NumPy file of numbers"), path.open("rb") as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)


def _npz_arrays(path: str | os.PathLike[str]) -> Iterator[tuple[str, Array]]:
    with (
        blaming(path, "not a .npz file with an array of numbers for each entry"),
        zipfile.ZipFile(path) as archive,
    ):
        for member in archive.infolist():
            refuse_past_limit(member.file_size, f"{path}/{member.filename}")
            with archive.open(member) as stream:
                yield (
                    member.filename.removesuffix(".npy"),
                    np.lib.format.read_array(stream, allow_pickle=False),
                )


def _joined(entries: list[tuple[str, str | ArrayLike]], origin: object) -> Letters:
    if not entries:
        raise InputError(f"{origin}: no entries")
    names = [printable(str(name)) for name, _ in entries]
    is_text = all(isinstance(value, str) for _, value in entries)
    arrays = [
        np.frombuffer(str(value)[: MAX_CHAIN_LENGTH + 1].encode("utf-32-le"), "<u4")
        if is_text
        else _checked(value, f"{origin}: '{name}'")
        for name, value in entries
    ]
    seen = set()
    for name, array in zip(names, arrays, strict=True):
        if name in seen:
            raise InputError(f"{origin}: two entries are named '{name}'")
        seen.add(name)
        if not 1 <= len(array) <= MAX_CHAIN_LENGTH:
            found = "too many" if len(array) else 0
            raise InputError(f"{origin}: '{name}' has {found} residues; expected 1 to {MAX_CHAIN_LENGTH:,}")
        if (array.shape[1:], array.dtype.kind == "f") != (arrays[0].shape[1:], arrays[0].dtype.kind == "f"):
            raise InputError(
                f"{origin}: '{name}' is {array.dtype} {array.shape}, unlike '{names[0]}', "
                f"which is {arrays[0].dtype} {arrays[0].shape}"
            )
    values, symbols = np.concatenate(arrays), None
    if is_text:
        present = np.bincount(values) > 0
        symbols = "".join(map(chr, np.flatnonzero(present)))
        if len(symbols) > MAX_ALPHABET_SIZE:
            raise InputError(f"{origin}: past the limit of {MAX_ALPHABET_SIZE:,} different letters")
        values = (np.cumsum(present) - 1).astype(np.uint16)[values]
    if values.dtype.kind != "f":
        values = values.astype(np.uint8 if values.max() < 256 else np.uint16)
    return Letters(names, offsets_of([len(array) for array in arrays]), values, symbols)


def _checked(value: str | ArrayLike, subject: str) -> Array:
    array = np.asarray(value)
    if array.ndim == 3 and len(array) == 1:  # a network's batch of one
        array = array[0]
    if array.dtype.kind == "f" and array.ndim == 2 and array.shape[1]:
        with np.errstate(over="ignore"):
            array = array.astype(np.float16 if array.itemsize == 2 else np.float32, copy=False)
        if not np.isfinite(array).all():
            raise InputError(f"{subject}: expected finite vectors, found NaN or infinity")
        return array
    if array.dtype.kind not in "iu" or array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise InputError(
            f"{subject}: expected integers (residues,) or (residues, parts), or floats (residues, d); "
            f"got {array.dtype} {array.shape}"
        )
    if array.size and not 0 <= array.min() <= array.max() < MAX_ALPHABET_SIZE:
        raise InputError(
            f"{subject}: expected letters from 0 to the limit of {MAX_ALPHABET_SIZE - 1:,}, "
            f"found {array.min()} to {array.max()}"
        )
    array = array.astype(np.uint16)
    return array[:, 0] if array.shape[1:] == (1,) else array
