"""Chains whose coordinates are fetched atom by atom, when first used."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

from alphabetkit.arrays import Array
from alphabetkit.chains import ATOMS, Chains


class _LazyAtoms(Mapping[str, Array]):
    def __init__(self, load: Callable[[str], Array]) -> None:
        self._load = cache(load)

    def __getitem__(self, name: str) -> Array:
        if name not in ATOMS:
            raise KeyError(name)
        return self._load(name)

    def __contains__(self, name: object) -> bool:
        return name in ATOMS

    def __iter__(self) -> Iterator[str]:
        return iter(ATOMS)

    def __len__(self) -> int:
        return len(ATOMS)


def with_lazy_atoms(chains: Chains, load: Callable[[str], Array] | None) -> Chains:
    """These chains with the coordinates that ``load`` gives for an atom's name, or with none."""
    other = Chains(chains.names, chains.offsets, chains.sequence, {}, chains.numbers, chains.insertions)
    if load:
        other.atoms = _LazyAtoms(load)
    return other
