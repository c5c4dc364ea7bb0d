"""Protein chains as arrays: what every alphabet takes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, chosen_indexes, frozen, gathered_rows, offsets_of
from alphabetkit.errors import InputError

ATOMS = ("n", "ca", "c", "o", "cb")
MAX_CHAIN_LENGTH = 100_000
PLDDT_STEP = 0.5  # so that a database holds a value in one byte
# Each annotation of residues, and what a chain of some length has where it was given none.
_ANNOTATIONS: dict[str, Callable[[int], Array]] = {
    "numbers": lambda length: np.arange(1, length + 1, dtype=np.int32),
    "insertions": lambda length: np.zeros(length, np.uint8),
    "plddt": lambda length: np.full(length, np.nan, np.float32),
}
# Each annotation of entries, and its name in a single ``Chain``.
ENTRY_ANNOTATIONS = {"descriptions": "description", "taxa": "taxon", "files": "file"}
MAX_TAXON = 2**31 - 1


class _Residues:
    """Named access to annotations, and to coordinates: ``(residues, 3)`` float32 in Å, NaN for a missing atom."""

    atoms: Mapping[str, Array]

    def _annotation(self, name: str) -> Array:
        raise NotImplementedError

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

    @cached_property
    def numbers(self) -> Array:
        """``(residues,)`` int32, the authors' residue numbers. By default 1, 2, 3, ..."""
        return self._annotation("numbers")

    @cached_property
    def insertions(self) -> Array:
        """``(residues,)`` uint8, ASCII insertion codes, 0 for none."""
        return self._annotation("insertions")

    @cached_property
    def plddt(self) -> Array:
        """``(residues,)`` float32, a predicted model's confidence from 0 to 100 in steps of 0.5, NaN for none."""
        return self._annotation("plddt")


@dataclass(frozen=True, eq=False, repr=False)
class Chain(_Residues):
    """One chain: its name, its one-letter sequence, and read-only views of its coordinates and annotations."""

    name: str
    sequence: str
    atoms: Mapping[str, Array]
    annotations: Mapping[str, Array] = field(default_factory=dict)
    description: str = ""
    taxon: int = 0
    file: str = ""

    def _annotation(self, name: str) -> Array:
        return self.annotations[name] if name in self.annotations else _ANNOTATIONS[name](len(self))

    def __len__(self) -> int:
        return len(self.sequence)

    def __repr__(self) -> str:
        return f"<Chain {self.name}: {len(self)} residues>"


class Chains(_Residues):
    """A batch of chains, their residues end to end. All arrays are read-only.

    Chain ``k`` is rows ``offsets[k]:offsets[k + 1]`` of every per-residue array, and of every track.
    ``chains[k]`` and ``chains[name]`` are a ``Chain``; a slice, a mask or a list of indexes or names gives ``Chains``.
    Both keep the annotations.

    Attributes:
        names: One for each chain.
        offsets: ``(chains + 1,)`` int64, from 0.
        sequence: ``(residues,)`` uint8, upper-case ASCII, ``X`` where unknown.
        atoms: Coordinates for each name in ``ATOMS``; empty for entries that came without any.
        annotations: Those of ``numbers``, ``insertions`` and ``plddt`` that were given.
        entry_annotations: Those of ``descriptions``, ``taxa`` and ``files`` that some chain has.

    >>> chains = Chains.of([Chain("a", "MKV", {}, taxon=9606), Chain("b", "GG", {})])
    >>> chains["b"].sequence, chains[chains.taxa == 9606].names
    ('GG', ['a'])
    """

    def __init__(
        self,
        names: Sequence[str],
        offsets: ArrayLike,
        sequence: ArrayLike,
        atoms: Mapping[str, ArrayLike],
        numbers: ArrayLike | None = None,
        insertions: ArrayLike | None = None,
        plddt: ArrayLike | None = None,
        *,
        descriptions: Sequence[str] | None = None,
        taxa: ArrayLike | None = None,
        files: Sequence[str] | None = None,
    ) -> None:
        self.names = list(names)
        self.offsets = frozen(offsets, np.int64)
        self.sequence = frozen(sequence, np.uint8)
        residues = len(self.sequence)
        self.atoms: Mapping[str, Array] = {
            name: frozen(atoms[name] if name in atoms else np.full((residues, 3), np.nan), np.float32)
            for name in (ATOMS if atoms else ())
        }
        given = {"numbers": numbers, "insertions": insertions, "plddt": _stepped(plddt)}
        self.annotations: Mapping[str, Array] = {
            name: frozen(values, _ANNOTATIONS[name](0).dtype)
            for name, values in given.items()
            if values is not None
        }
        for name, values in self.annotations.items():
            if values.shape != (residues,):
                raise InputError(
                    f"{name}: expected a value for each of {residues} residues, got {values.shape}"
                )
        of_entries: dict[str, Any] = {"descriptions": descriptions, "taxa": taxa, "files": files}
        self.entry_annotations: Mapping[str, Any] = {
            name: checked
            for name, values in of_entries.items()
            if values is not None and any(checked := _of_entries(name, values, len(self.names)))
        }

    @classmethod
    def of(cls, chains: Sequence[Chain]) -> Chains:
        """A batch of single chains, which may be built by hand."""
        names = [name for name in ATOMS if chains and all(name in chain.atoms for chain in chains)]
        held = {name for chain in chains for name in chain.annotations}
        if unknown := held - set(_ANNOTATIONS):
            raise InputError(f"annotations: expected some of {', '.join(_ANNOTATIONS)}, got '{min(unknown)}'")
        annotations: dict[str, Any] = {
            **{name: np.concatenate([getattr(chain, name) for chain in chains]) for name in held},
            **{name: [getattr(chain, own) for chain in chains] for name, own in ENTRY_ANNOTATIONS.items()},
        }
        return cls(
            [chain.name for chain in chains],
            offsets_of([len(chain) for chain in chains]),
            np.frombuffer("".join(chain.sequence for chain in chains).upper().encode("ascii"), np.uint8),
            {name: np.concatenate([chain.atoms[name] for chain in chains]) for name in names},
            **annotations,
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Chains]) -> Chains:
        """One batch from several. It has coordinates if all of them do."""
        return parts[0] if len(parts) == 1 else gathered(parts).with_atoms()

    @cached_property
    def lengths(self) -> Array:
        """``(chains,)`` int64, in residues."""
        return frozen(self.offsets[1:] - self.offsets[:-1])

    @cached_property
    def descriptions(self) -> list[str]:
        """What each chain is, in words; empty where that is unknown."""
        return self.entry_annotations.get("descriptions", [""] * len(self))

    @cached_property
    def taxa(self) -> Array:
        """``(chains,)`` int32, each chain's NCBI taxon, 0 for none."""
        return self.entry_annotations.get("taxa", frozen(np.zeros(len(self), np.int32)))

    @cached_property
    def files(self) -> list[str]:
        """The name of each chain's file, which the chains of a complex share; empty where that is unknown."""
        return self.entry_annotations.get("files", [""] * len(self))

    @property
    def residues(self) -> int:
        """The number in all chains."""
        return len(self.sequence)

    def span(self, index: int) -> slice:
        """The rows of one chain."""
        return slice(int(self.offsets[index]), int(self.offsets[index + 1]))

    def take(self, chosen: ArrayLike | slice) -> Chains:
        """The chains at these indexes, or where this mask is true. A slice of neighbours copies nothing."""
        return gathered([self], chosen_indexes(chosen, len(self))).with_atoms()

    def with_atoms(self, **atoms: ArrayLike) -> Chains:
        """The same chains, all in memory, with these coordinates in the place of their own."""
        annotations = {**self.annotations, **self.entry_annotations}
        return Chains(self.names, self.offsets, self.sequence, {**self.atoms, **atoms}, **annotations)

    def index(self, name: str) -> int:
        """The place of the first chain with this name."""
        if name not in self._places:
            raise KeyError(f"no chain is named '{name}'")
        return self._places[name]

    @cached_property
    def _places(self) -> dict[str, int]:
        return dict(zip(reversed(self.names), reversed(range(len(self))), strict=True))

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def _annotation(self, name: str) -> Array:
        if name in self.annotations:
            return self.annotations[name]
        return frozen(np.concatenate([_ANNOTATIONS[name](length) for length in (0, *self.lengths.tolist())]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, chosen: int | np.integer[Any] | str) -> Chain: ...
    @overload
    def __getitem__(self, chosen: slice | Sequence[int] | list[str] | Array) -> Chains: ...
    def __getitem__(self, chosen: Any) -> Chain | Chains:
        if isinstance(chosen, str):
            chosen = self.index(chosen)
        elif isinstance(chosen, slice):
            return self.take(chosen)
        elif np.ndim(chosen):
            are_names = all(isinstance(each, str) for each in chosen)
            return self.take(list(map(self.index, chosen)) if are_names else chosen)
        if not -len(self) <= chosen < len(self):
            raise IndexError(f"expected a chain from 0 to {len(self) - 1}, got {chosen}")
        rows = self.span(chosen % len(self))
        atoms, annotations = (
            {k: v[rows] for k, v in each.items()} for each in (self.atoms, self.annotations)
        )
        sequence = self.sequence[rows].tobytes().decode("ascii")
        own = self.descriptions[chosen], int(self.taxa[chosen]), self.files[chosen]
        return Chain(self.names[chosen], sequence, atoms, annotations, *own)

    def __iter__(self) -> Iterator[Chain]:
        return (self[index] for index in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        annotations: dict[str, Any] = {**self.annotations, **self.entry_annotations}
        return partial(Chains, **annotations), (self.names, self.offsets, self.sequence, dict(self.atoms))

    def __repr__(self) -> str:
        return f"<Chains: {len(self)} chains, {self.residues} residues>"


def _of_entries(name: str, values: Any, count: int) -> Any:
    if isinstance(values, str) or len(values) != count:
        found = "one text" if isinstance(values, str) else len(values)
        raise InputError(f"{name}: expected a value for each of {count} chains, got {found}")
    if name != "taxa":
        if others := [value for value in values if not isinstance(value, str)]:
            raise InputError(f"{name}: expected text, got {others[0]!r}")
        return list(values)
    taxa = np.asarray(values)
    if count and not (taxa.dtype.kind in "iu" and 0 <= taxa.min() <= taxa.max() <= MAX_TAXON):
        raise InputError(f"taxa: expected whole numbers from 0 to {MAX_TAXON:,}, got {taxa}")
    return frozen(taxa, np.int32)


def _stepped(plddt: ArrayLike | None) -> Array | None:
    """At the precision of a database, so that files and their database give the same results."""
    if plddt is None or np.isnan(values := np.asarray(plddt, np.float32)).all():
        return None
    if not 0 <= (low := np.nanmin(values)) <= (high := np.nanmax(values)) <= 100:
        raise InputError(f"plddt: expected values from 0 to 100, or NaN, got {low:g} to {high:g}")
    return np.rint(values / PLDDT_STEP) * PLDDT_STEP


class LazyChains(Chains):
    """Chains whose names, sequence, atoms and annotations are each fetched by ``load`` when first used."""

    def __init__(
        self, offsets: Array, load: Callable[[str], Any], has_coordinates: bool, annotations: Iterable[str]
    ) -> None:
        self._offsets, self._load = offsets, cache(load)
        self.atoms = _LazyArrays(ATOMS if has_coordinates else (), self._load)
        held = set(annotations)
        self.annotations = _LazyArrays(filter(held.__contains__, _ANNOTATIONS), self._load)
        self.entry_annotations = _LazyArrays(filter(held.__contains__, ENTRY_ANNOTATIONS), self._load)

    def __getattr__(self, name: str) -> Any:
        if name not in ("names", "sequence"):
            raise AttributeError(name)
        return self._load(name)

    @cached_property
    def offsets(self) -> Array:  # type: ignore[override]
        """A file's are narrower, and a search keeps many files open that need no copy of theirs."""
        return frozen(self._offsets, np.int64)

    @property
    def residues(self) -> int:
        return int(self._offsets[-1])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def take(self, chosen: ArrayLike | slice) -> Chains:
        return gathered([self], chosen_indexes(chosen, len(self)))


def gathered(parts: Sequence[Chains], indexes: Array | None = None) -> Chains:
    """These batches end to end, or the chains at these indexes of that. Nothing is copied until it is used."""
    if len(parts) == 1 and indexes is None:
        return parts[0]
    whole = parts[0].offsets if len(parts) == 1 else offsets_of(np.concatenate([p.lengths for p in parts]))

    def load(field: str) -> Any:
        held = [getattr(part, field) for part in parts]
        if field == "taxa":
            return frozen(np.concatenate(held)[slice(None) if indexes is None else indexes])
        if field not in ("names", *ENTRY_ANNOTATIONS):
            return gathered_rows(held, whole, indexes)
        texts = held[0] if len(parts) == 1 else [text for each in held for text in each]
        return texts if indexes is None else [texts[index] for index in indexes.tolist()]

    offsets = whole if indexes is None else offsets_of(whole[indexes + 1] - whole[indexes])
    annotations = {name for part in parts for name in (*part.annotations, *part.entry_annotations)}
    return LazyChains(offsets, load, all(part.atoms for part in parts), annotations)


class _LazyArrays(Mapping[str, Array]):
    def __init__(self, names: Iterable[str], load: Callable[[str], Array]) -> None:
        self._names, self._load = tuple(names), load

    def __getitem__(self, name: str) -> Array:
        if name not in self._names:
            raise KeyError(name)
        return self._load(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def thousandths(xyz: Array) -> Array:
    """Finite coordinates in Å as int32 thousandths, which is how a database keeps them."""
    return _scaled(xyz).astype(np.int32)


def from_thousandths(values: Array) -> Array:
    """float32 in Å: the same number that parsing three decimals gives."""
    return np.divide(values, 1000.0, out=np.empty(values.shape, np.float32), casting="unsafe")


def rounded(chains: Chains) -> Chains:
    """The chains as a database would give them back: at 0.001 Å, the precision of the archives' files."""
    # Adding 0 turns -0.0 into 0.0.
    atoms = {name: from_thousandths(_scaled(xyz) + 0) for name, xyz in chains.atoms.items()}
    return chains.with_atoms(**atoms)


def _scaled(xyz: Array) -> Array:
    scaled = np.multiply(xyz, 1000, dtype=np.float64)
    return np.rint(scaled, out=scaled)
