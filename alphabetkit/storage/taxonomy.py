"""The tree of NCBI taxa, or the part of it that a database's entries need."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.errors import InputError

_RANKS = {rank: rank[0] for rank in ("domain", "kingdom", "phylum", "class", "order", "family", "genus")}
_RANKS |= {"superkingdom": "d", "species": "s"}
_DEEPEST = 256  # NCBI's tree is about 40 deep


def label_of(rank: str, name: str) -> str:
    """A taxon as it stands in a lineage."""
    return f"{_RANKS.get(rank, '-')}_{name}"


class Taxonomy:
    """The names and ancestors of taxa. It is false if it has none.

    Args:
        taxa, parents: ``(taxa,)`` ids in ascending order, and each one's parent. The root is its own.
        label: Gives ``label_of`` the taxon at a place; nothing for an old id, whose parent is the id that replaced it.
    """

    def __init__(
        self, taxa: ArrayLike = (), parents: ArrayLike = (), label: Callable[[int], str] = str
    ) -> None:
        self._taxa, self._parents, self._label = np.asarray(taxa, "<i4"), np.asarray(parents, "<i4"), label

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        count = int.from_bytes(data[:4], "little")
        taxa, parents, lengths = np.frombuffer(data[4 : 4 + 12 * count], "<i4").reshape(3, count)
        edges = 4 + 12 * count + offsets_of(lengths)
        return cls(taxa, parents, lambda place: data[edges[place] : edges[place + 1]].decode())

    def to_bytes(self) -> bytes:
        labels = [self._label(place).encode() for place in range(len(self))]
        numbers = np.concatenate([[len(self)], self._taxa, self._parents, list(map(len, labels))])
        return numbers.astype("<i4").tobytes() + b"".join(labels)

    @staticmethod
    def joined(parts: Iterable[Taxonomy]) -> Taxonomy:
        """A taxon that several have is as the first has it."""
        held = list(filter(None, dict.fromkeys(parts)))
        if len(held) < 2:
            return held[0] if held else Taxonomy()
        taxa, firsts = np.unique(np.concatenate([part._taxa for part in held]), return_index=True)
        starts = offsets_of(list(map(len, held)))

        def label(place: int) -> str:
            owner = starts.searchsorted(firsts[place], "right") - 1
            return held[owner]._label(firsts[place] - starts[owner])

        return Taxonomy(taxa, np.concatenate([part._parents for part in held])[firsts], label)

    def name(self, taxon: int) -> str:
        """Its scientific name, or ``unclassified`` if it is unknown."""
        return next((label[2:] for label in map(self._label, self._path(taxon)) if label), "unclassified")

    def lineage(self, taxon: int) -> str:
        """From below the root down to it, as in ``-_cellular organisms;d_Bacteria;p_Bacillota``."""
        path = list(self._path(taxon))
        return ";".join(filter(None, map(self._label, path[-2::-1] or path))) or "unclassified"

    def within(self, taxa: ArrayLike, clades: Sequence[int]) -> Array:
        """For each of ``taxa``, whether it is one of the ``clades`` or descends from one."""
        distinct, inverse = np.unique(np.asarray(taxa, np.int32), return_inverse=True)
        return np.isin(self._climb(distinct), clades).any(axis=0)[inverse]

    def knows(self, taxa: Array) -> Array:
        return self._places(taxa) >= 0

    def only(self, taxa: Array) -> Taxonomy:
        """These taxa and their ancestors."""
        places = self._places(np.unique(self._climb(taxa)))
        places = places[places >= 0]
        return Taxonomy(self._taxa[places], self._parents[places], lambda place: self._label(places[place]))

    def _places(self, taxa: Array) -> Array:
        """-1 for one that is unknown."""
        if not self:
            return np.full(len(taxa), -1)
        places = np.minimum(self._taxa.searchsorted(taxa), len(self) - 1)
        return np.where(self._taxa[places] == taxa, places, -1)

    def _climb(self, taxa: Array) -> Array:
        """``(steps, taxa)``: the taxa, their parents and so on. The root, or an unknown taxon, stays as it is."""
        steps = [np.asarray(taxa, np.int32)]
        while self:
            places = self._places(steps[-1])
            parents = np.where(places < 0, steps[-1], self._parents[places])
            if (parents == steps[-1]).all():
                break
            if len(steps) == _DEEPEST:
                raise _looping(parents[parents != steps[-1]][0])
            steps.append(parents)
        return np.stack(steps)

    def _path(self, taxon: int) -> Iterator[int]:
        """The places of one taxon and of its ancestors, for which arrays would be slow."""
        for _ in range(_DEEPEST):
            place = bisect_left(self._taxa, taxon)
            if place == len(self) or self._taxa[place] != taxon:
                return
            yield place
            if taxon == (taxon := int(self._parents[place])):
                return
        raise _looping(taxon)

    def __len__(self) -> int:
        return len(self._taxa)

    def __reduce__(self) -> tuple[object, ...]:
        return Taxonomy.from_bytes, (self.to_bytes(),)


def _looping(taxon: int) -> InputError:
    return InputError(f"the taxonomy is damaged: the ancestors of {taxon} never reach a root")
