"""Protein chains as arrays: what every alphabet takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, frozen, offsets_of, rows_of
from alphabetkit.errors import InputError

ATOMS = ("n", "ca", "c", "o", "cb")
MAX_CHAIN_LENGTH = 100_000


class _Atoms:
    """Named access to coordinates: each is ``(residues, 3)`` float32, in Å, NaN where the atom is missing."""

    atoms: Mapping[str, Array]

    def _atom(self, name: str) -> Array:
        if not self.atoms:
            raise InputError("this needs coordinates, and the entries hold only letters")
        return self.atoms[name]

    @property
    def n(self) -> Array:
        """The backbone's nitrogen."""
        return self._atom("n")

    @property
    def ca(self) -> Array:
        """Never NaN: a residue with no Cα is not read."""
        return self._atom("ca")

    @property
    def c(self) -> Array:
        """The carbonyl carbon."""
        return self._atom("c")

    @property
    def o(self) -> Array:
        """The carbonyl oxygen."""
        return self._atom("o")

    @property
    def cb(self) -> Array:
        """The deposited Cβ, so NaN for glycine and in backbone-only files."""
        return self._atom("cb")


@dataclass(frozen=True, eq=False)
class Chain(_Atoms):
    """One chain: its name, its one-letter sequence and read-only views of its coordinates."""

    name: str
    sequence: str
    atoms: Mapping[str, Array]

    def __len__(self) -> int:
        return len(self.sequence)


class Chains(_Atoms):
    """A batch of chains, their residues end to end. All arrays are read-only.

    Chain ``k`` is rows ``offsets[k]:offsets[k + 1]`` of every per-residue array, and of every track.

    Attributes:
        names: One for each chain.
        offsets: ``(chains + 1,)`` int64, from 0.
        sequence: ``(residues,)`` uint8, upper-case ASCII, ``X`` where unknown.
        atoms: Coordinates for each name in ``ATOMS``; empty for entries that came without any.
        numbers: ``(residues,)`` int32, the authors' residue numbers. By default 1, 2, 3, ...
        insertions: ``(residues,)`` uint8, ASCII insertion codes, 0 for none.
    """

    def __init__(
        self,
        names: Sequence[str],
        offsets: ArrayLike,
        sequence: ArrayLike,
        atoms: Mapping[str, ArrayLike],
        numbers: ArrayLike | None = None,
        insertions: ArrayLike | None = None,
    ) -> None:
        self.names = list(names)
        self.offsets = frozen(offsets, np.int64)
        self.sequence = frozen(sequence, np.uint8)
        residues = len(self.sequence)
        self.atoms: Mapping[str, Array] = {
            name: frozen(atoms[name] if name in atoms else np.full((residues, 3), np.nan), np.float32)
            for name in (ATOMS if atoms else ())
        }
        if numbers is None:
            numbers = np.arange(1, residues + 1) - np.repeat(self.offsets[:-1], self.lengths)
        self.numbers = frozen(numbers, np.int32)
        self.insertions = frozen(np.zeros(residues, np.uint8) if insertions is None else insertions, np.uint8)

    @classmethod
    def of(cls, chains: Sequence[Chain]) -> "Chains":
        """A batch of single chains, which may be built by hand."""
        names = [name for name in ATOMS if chains and all(name in chain.atoms for chain in chains)]
        return cls(
            [chain.name for chain in chains],
            offsets_of([len(chain) for chain in chains]),
            np.frombuffer("".join(chain.sequence for chain in chains).upper().encode("ascii"), np.uint8),
            {name: np.concatenate([chain.atoms[name] for chain in chains]) for name in names},
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Chains"]) -> "Chains":
        """One batch from several. It has coordinates if all of them do."""
        if len(parts) == 1:
            return parts[0]
        names = ATOMS if all(part.atoms for part in parts) else ()
        return cls(
            [name for part in parts for name in part.names],
            offsets_of(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.sequence for part in parts]),
            {name: np.concatenate([part.atoms[name] for part in parts]) for name in names},
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.insertions for part in parts]),
        )

    @cached_property
    def lengths(self) -> Array:
        """``(chains,)`` int64, in residues."""
        return frozen(np.diff(self.offsets))

    @property
    def residues(self) -> int:
        """The number in all chains."""
        return len(self.sequence)

    def span(self, index: int) -> slice:
        """The rows of one chain."""
        return slice(int(self.offsets[index]), int(self.offsets[index + 1]))

    def take(self, chosen: ArrayLike | slice) -> "Chains":
        """The chains at these indexes. A slice of neighbours copies nothing."""
        indexes = self._indexes(chosen)
        rows: Array | slice
        if len(indexes) and (np.diff(indexes) == 1).all():
            rows = slice(self.offsets[indexes[0]], self.offsets[indexes[-1] + 1])
        else:
            rows = rows_of(self.offsets, indexes)
        return Chains(
            [self.names[index] for index in indexes],
            offsets_of(self.lengths[indexes]),
            self.sequence[rows],
            {name: xyz[rows] for name, xyz in self.atoms.items()},
            self.numbers[rows],
            self.insertions[rows],
        )

    def _indexes(self, chosen: ArrayLike | slice) -> Array:
        if isinstance(chosen, slice):
            return np.arange(*chosen.indices(len(self)))
        indexes = np.asarray(chosen, np.int64)
        return np.where(indexes < 0, indexes + len(self), indexes)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Chain:
        rows = self.span(range(len(self))[index])
        atoms = {name: xyz[rows] for name, xyz in self.atoms.items()}
        return Chain(self.names[index], self.sequence[rows].tobytes().decode("ascii"), atoms)

    def __iter__(self) -> Iterator[Chain]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Chains: {len(self)} chains, {self.residues} residues>"
