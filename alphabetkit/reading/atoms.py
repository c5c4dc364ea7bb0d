"""The backbone atoms of one model, as every format's parser hands them on."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array

N, CA, C, O, CB, OXT = range(6)  # noqa: E741
# The order of chains.ATOMS, then the oxygen that ends a chain. Force fields have their own names for the last two.
ATOM_KINDS = {
    **{"N": N, "CA": CA, "C": C, "O": O, "CB": CB, "OXT": OXT},
    **dict.fromkeys(("OT1", "OC1", "O1"), O),
    **dict.fromkeys(("OT2", "OC2"), OXT),
}
MAX_COORDINATE = 1e6


class BadFile(Exception):
    """Why a file gives no chains. Whoever catches it adds the file's name."""


class Claim(Enum):
    """What a file's header says of where its coordinates come from."""

    NONE, MEASURED, PREDICTED = range(3)


class Atoms(NamedTuple):
    """One row for each backbone atom, in file order. Text is in NumPy byte strings, and may be padded with spaces.

    Attributes:
        kind: A value of ``ATOM_KINDS``.
        xyz: ``(atoms, 3)`` float32, in Å.
        conformer: The alternative location, as an integer; 0 for none.
        residue: The residue's name.
        chain: The author's chain id.
        position: The author's residue number, then one character for the insertion code.
        hetero: Whether the file sets the atom apart from the polymer, as HETATM does.
        piece: A number that changes at each TER, or between mmCIF's subchains.
        segment: The PDB format's segment id, as an integer.
        bfactor: The text in the column of B-factors.
    """

    kind: Array
    xyz: Array
    conformer: Array
    residue: Array
    chain: Array
    position: Array
    hetero: Array
    piece: Array
    segment: Array
    bfactor: Array

    def take(self, rows: Array) -> "Atoms":
        return Atoms(*(column[rows] for column in self))


class ParsedModel(NamedTuple):
    """A model's place in its file (from 1), its atoms, and whether it has several chain ids, protein or not."""

    number: int
    atoms: Atoms
    several_chains: bool
    claim: Claim


def changes(values: Array) -> Array:
    """Whether each value after the first differs from the one before it."""
    if values.dtype.kind == "S" and values.itemsize <= 8:
        values = values.astype("S8", copy=False).view(np.uint64)  # far quicker to compare
    return values[1:] != values[:-1]


def numbers_in(texts: Array) -> Array:
    """float64, and NaN for what is no number."""

    def number(text: bytes) -> float:
        try:
            return float(text.partition(b"(")[0])  # 1.234(5) carries its uncertainty
        except ValueError:
            return np.nan

    try:
        return np.fromiter(map(float, texts.tolist()), float, len(texts))
    except ValueError:
        return np.fromiter(map(number, texts.tolist()), float, len(texts))


def indexes_of(mask: Array) -> Array:
    """``np.flatnonzero`` without its wrappers, which were an eighth of the time to read a peptide."""
    return mask.nonzero()[0]
