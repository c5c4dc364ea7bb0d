"""Coordinates and annotations in few bytes, with no loss at 0.001 Å.

Coordinates are whole thousandths of an Å. All arithmetic is on int32, which gives the same on every machine and
undoes itself even where it overflows.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array
from alphabetkit.chains import PLDDT_STEP, from_thousandths, thousandths

AROUND_CA = ("c", "n", "o", "cb")  # each is predicted from Cα and from those before it
_ZSTD = pa.Codec("zstd", 1)


def pack_ca(ca: Array, offsets: Array) -> tuple[Array, Array, Array]:
    """Each Cα as a step from the one before it in its chain, the first from the origin.

    Returns:
        The steps' low 16 bits, ``(residues, 3)``; for each step too long for those, its place in its chain and what
        it lacks, ``(jumps, 4)``; and the number of jumps in each chain.
    """
    steps = np.diff(ca, axis=0, prepend=ca[:1])
    steps[offsets[:-1]] = ca[offsets[:-1]]
    short = steps.astype(np.int16)
    steps -= short
    rows = np.unique(np.flatnonzero(steps) // 3)
    owners = offsets.searchsorted(rows, "right") - 1
    jumps = np.column_stack([(rows - offsets[owners]).astype(np.int32), steps[rows]])
    return short, jumps, np.bincount(owners, minlength=len(offsets) - 1)


def unpack_ca(short: Array, jumps: Array, counts: Array, offsets: Array) -> Array:
    """``(residues, 3)`` thousandths, from what ``pack_ca`` gave for these chains."""
    steps, starts = short.astype(np.int32), offsets[:-1]
    steps[np.repeat(starts, counts) + jumps[:, 0]] += jumps[:, 1:]
    if len(starts) > 1:  # back to the origin between chains, so that one sum serves them all
        steps[starts[1:]] -= np.add.reduceat(steps, starts, dtype=np.int32)[:-1]
    return np.cumsum(steps, axis=0, out=steps)


def pack_backbone(atoms: Mapping[str, Array], ca: Array, offsets: Array) -> bytes:
    """The other atoms, as their distances from where ideal geometry puts them. 0 stands for NaN."""
    known, codes = {"ca": _steps(ca, offsets)}, []
    for name in AROUND_CA:
        present = ~np.isnan(atoms[name])
        known[name] = (thousandths(np.where(present, atoms[name], 0)) - ca) * present
        codes.append((_unsigned(known[name] - _expected(name, known)) + 1) * present)
    return _compress(np.stack(codes))


def unpack_backbone(packed: Array, residues: int, rows: Array, ca: Array, offsets: Array) -> dict[str, Array]:
    """The atoms in these ``rows`` of a block of so many ``residues``. They are whole chains, with this ``ca``."""
    known, atoms = {"ca": _steps(ca, offsets)}, {}
    for name, codes in zip(AROUND_CA, _decompress(packed, (len(AROUND_CA), residues, 3)), strict=True):
        codes = codes.take(rows, axis=0)
        known[name] = (_signed(codes - 1) + _expected(name, known)) * (codes > 0)
        atoms[name] = np.where(codes > 0, from_thousandths(known[name] + ca), np.nan)
    return atoms


def pack_labels(numbers: Array, insertions: Array) -> bytes:
    return _compress(np.stack([_unsigned(np.diff(numbers, prepend=np.int32(0))), insertions]))


def unpack_labels(packed: Array, residues: int, rows: Array) -> dict[str, Array]:
    steps, insertions = _decompress(packed, (2, residues))
    numbers = np.cumsum(_signed(steps), dtype=np.int32)
    return {"numbers": numbers[rows], "insertions": insertions[rows].astype(np.uint8)}


def pack_plddt(plddt: Array, offsets: Array) -> tuple[Array, Array]:
    """A byte a residue, with 0 for NaN, of only the chains that have values; and each chain's number of bytes."""
    codes = np.nan_to_num(plddt / PLDDT_STEP + 1).astype(np.uint8)
    lengths, has_values = np.diff(offsets), np.maximum.reduceat(codes, offsets[:-1]) > 0
    return codes[np.repeat(has_values, lengths)], lengths * has_values


def unpack_plddt(codes: Array, counts: Array, offsets: Array) -> Array:
    plddt = np.full(offsets[-1], np.nan, np.float32)
    plddt[np.repeat(counts > 0, np.diff(offsets))] = np.where(codes, (codes - 1) * PLDDT_STEP, np.nan)
    return plddt


def _steps(ca: Array, offsets: Array) -> Array:
    """From each Cα to the next of its chain."""
    steps = np.diff(ca, axis=0, append=ca[-1:])
    steps[offsets[1:] - 1] = 0
    return steps


def _expected(name: str, known: Mapping[str, Array]) -> Array | int:
    """An atom's offset from its Cα, in a flat trans peptide and around a tetrahedral Cα. Weights are in 256ths."""
    if name == "c":
        return 0
    step, c = known["ca"], known["c"]
    # Nothing crosses between chains, so each unpacks alone.
    in_chain = (step[:, :1] | step[:, 1:2] | step[:, 2:]) != 0
    if name == "n":
        return np.roll((-185 * c - 25 * step) * in_chain, 1, axis=0) >> 8
    n = known["n"]
    if name == "o":
        return (650 * c - 232 * step - 268 * np.roll(n, -1, axis=0)) * in_chain >> 8
    return (149 * (np.cross(n, c) // 1000) - 145 * n - 138 * c) >> 8


def _unsigned(values: Array) -> Array:
    """0, -1, 1, -2, ... as 0, 1, 2, 3, ..., so that the high bytes of small values are 0."""
    return ((values << 1) ^ (values >> 31)).view(np.uint32)


def _signed(codes: Array) -> Array:
    return ((codes >> 1) ^ -(codes & 1)).view(np.int32)


def _compress(codes: Array) -> bytes:
    """A Zstandard frame for each byte of each of ``codes``' uint32 arrays, since each has its own statistics."""
    planes = codes.view(np.uint8).reshape(len(codes), -1, 4).swapaxes(1, 2).copy()
    return b"".join(map(_ZSTD.compress, planes.reshape(4 * len(codes), -1)))


def _decompress(packed: Array, shape: tuple[int, ...]) -> Array:
    planes = np.frombuffer(_ZSTD.decompress(packed, 4 * int(np.prod(shape))), np.uint8).reshape(
        shape[0], 4, -1
    )
    return np.stack(list(planes.swapaxes(0, 1)), axis=2).view(np.uint32).reshape(shape)
