"""The backbone atoms of a file, as every format's parser hands them on."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.reading.headers import Header
from alphabetkit.reading.lookup import Lookup, as_words

N, CA, C, O, CB, OXT, OTHER = range(7)  # noqa: E741
# The order of chains.ATOMS, then the oxygen that ends a chain. Force fields have their own names for the last two.
_KINDS = {
    **{"N": N, "CA": CA, "C": C, "O": O, "CB": CB, "OXT": OXT},
    **dict.fromkeys(("OT1", "OC1", "O1"), O),
    **dict.fromkeys(("OT2", "OC2"), OXT),
}
kinds_of = Lookup(lambda name: _KINDS.get(name.decode("latin-1").strip(" "), OTHER), np.int8)
MAX_COORDINATE = 1e6


class BadFile(Exception):
    """Why a file gives no chains. Whoever catches it adds the file's name."""


class Claim(Enum):
    """What a file's header says of where its coordinates come from."""

    NONE, MEASURED, PREDICTED = range(3)


class Atoms(NamedTuple):
    """In file order, a row for each backbone atom and for the first atom of each chain, protein or not.

    Text is in NumPy byte strings, and may be padded with spaces.

    Attributes:
        kind: From ``kinds_of``.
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

    def take(self, rows: Array | slice) -> Atoms:
        return Atoms(*(column[rows] for column in self))


class Flaws(list[str]):
    """What is wrong with each atom whose coordinates cannot be read, which matters only if it is in a chain.

    Such an atom is put past ``MAX_COORDINATE``, by its place in this list.
    """

    def note(self, xyz: Array, texts: Array, expected: Callable[[int, int], str]) -> None:
        """``xyz`` were read from ``texts``. ``expected`` starts the message for a row and an axis."""
        if np.count_nonzero(good := np.abs(xyz) < MAX_COORDINATE) == good.size:
            return
        bad = ~good
        for row in indexes_of(bad.any(axis=1)).tolist():
            axis = int(bad[row].argmax())
            found = np.asarray(texts[row, axis]).astype("S20").item().decode("latin-1").strip()
            xyz[row] = MAX_COORDINATE + len(self)
            self.append(f"{expected(row, axis)}, got {found!r}")

    def refuse(self, xyz: Array) -> None:
        if self and len(bad := xyz[xyz >= MAX_COORDINATE]):
            raise BadFile(self[int(bad.min() - MAX_COORDINATE)])


class Block(NamedTuple):
    """A file, or one of mmCIF's blocks of data.

    Attributes:
        edges: The row at which each model starts, and the end of the last.
        header: Gives the header that holds for a ``piece``.
        details: Each atom's name, element, occupancy, charge and segment id as text, if every atom was asked for.
    """

    name: str
    atoms: Atoms
    edges: list[int]
    claim: Claim
    flaws: Flaws
    header: Callable[[int], Header]
    details: dict[str, Array]

    def model(self, number: int) -> Atoms:
        """By its place in the file, from 1."""
        return (
            self.atoms
            if len(self.edges) == 2
            else self.atoms.take(slice(*self.edges[number - 1 : number + 1]))
        )


def concatenated(parts: list[dict[str, Array]]) -> dict[str, Array]:
    """Columns end to end. This empties the parts as it goes."""
    return (
        parts[0]
        if len(parts) == 1
        else {k: np.concatenate([p.pop(k) for p in parts]) for k in list(parts[0])}
    )


def changes(values: Array) -> Array:
    """Whether each value after the first differs from the one before it."""
    if values.dtype.kind == "S" and values.itemsize <= 8:  # far quicker to compare as integers
        values = values.view(np.uint8) if values.itemsize == 1 else as_words(values)
    return values[1:] != values[:-1]


def indexes_of(mask: Array) -> Array:
    """``np.flatnonzero`` without its wrappers, which were an eighth of the time to read a peptide."""
    return mask.nonzero()[0]
