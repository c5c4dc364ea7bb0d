"""Which models of a file are read. By default, of several conformations of one molecule, only the first."""

from collections.abc import Sequence

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.reading.atoms import CA, Atoms, Block, indexes_of

_SHARED = 0.9  # of its residues, a conformation has at least this share in common with the first model
_RIGID, _APART = 0.05, 4  # in Å: how far the distances in a copy differ, and how far it has moved


def chosen_models(block: Block, wanted: str | int | Sequence[int]) -> Sequence[int]:
    """Their places in the file, from 1. ``wanted`` is ``ReadOptions.models``."""
    every = range(1, len(block.edges))
    if isinstance(wanted, tuple):
        return [number for number in every if number in wanted]
    if wanted == "all" or len(every) == 1:
        return every
    first = _residues(block.model(1))
    return every if any(_is_another(_residues(block.model(k)), first) for k in every[1:]) else every[:1]


def _residues(atoms: Atoms) -> tuple[dict[tuple[bytes, ...], int], Array]:
    """The row of each residue's Cα, by its labels; and the coordinates."""
    rows = indexes_of(atoms.kind == CA)
    labels = zip(*(each[rows].tolist() for each in (atoms.chain, atoms.position, atoms.residue)), strict=True)
    return dict(zip(labels, rows.tolist(), strict=True)), atoms.xyz


def _is_another(*models: tuple[dict[tuple[bytes, ...], int], Array]) -> bool:
    """Whether a model is another protein than the first, or a copy of it elsewhere, as in an assembly."""
    (rows, _), (first_rows, _) = models
    shared = list(rows.keys() & first_rows.keys())
    if len(shared) < max(3, _SHARED * len(rows)):
        return len(shared) < len(rows)
    own, first = (xyz[[places[label] for label in sorted(shared)]] for places, xyz in models)
    if 2 * np.count_nonzero(np.linalg.norm(own - first, axis=1) > _APART) < len(shared):
        return False
    own, first = (np.linalg.norm(xyz[:, None] - xyz[[0, len(xyz) // 2, -1]], axis=2) for xyz in (own, first))
    return bool(np.abs(own - first).max() < _RIGID)
