"""Which models of a file are read. By default, of several conformations of one molecule, only the first."""

from collections.abc import Sequence

import numpy as np

from alphabetkit.reading.atoms import CA, Atoms, Block, indexes_of
from alphabetkit.reading.residue_names import letters_of
from alphabetkit.reading.residues import distances

_SHARED = 0.9  # two conformations have at least this share of their residues in common
_RIGID, _APART = 0.05, 4  # in Å: how far the distances in a copy differ, and how far it has moved


def chosen_models(block: Block, wanted: str | int | Sequence[int]) -> Sequence[int]:
    """Their places in the file, from 1. ``wanted`` is ``ReadOptions.models``."""
    every = range(1, len(block.edges))
    if isinstance(wanted, tuple):
        return [number for number in every if number in wanted]
    if wanted == "all" or len(every) == 1:
        return every
    first = _alphas(block.model(1))
    return every if any(_is_another(_alphas(block.model(k)), first) for k in every[1:]) else every[:1]


def _alphas(atoms: Atoms) -> Atoms:
    return atoms.take(indexes_of(atoms.kind == CA))


def _is_another(model: Atoms, first: Atoms) -> bool:
    """Whether these Cα are of another protein than the first model's, or of a copy elsewhere, as in an assembly."""
    if not (np.array_equal(model.position, first.position) and np.array_equal(model.chain, first.chain)):
        own, other = (
            {
                label: row
                for row, label in enumerate(zip(each.chain.tolist(), each.position.tolist(), strict=True))
            }
            for each in (model, first)
        )
        shared = [label for label in own if label in other]
        if not own or len(shared) < _SHARED * max(len(own), len(other)):
            return bool(own)
        model, first = (
            each.take(np.array([rows[k] for k in shared])) for each, rows in ((model, own), (first, other))
        )
    if (letters_of(model.residue) != letters_of(first.residue)).any():
        return True
    if 2 * np.count_nonzero(distances(model.xyz, first.xyz) > _APART) <= len(model.xyz):
        return False
    inner = [
        np.linalg.norm(xyz[:, None] - xyz[[0, len(xyz) // 2, -1]], axis=2) for xyz in (model.xyz, first.xyz)
    ]
    return bool(np.abs(inner[0] - inner[1]).max() < _RIGID)
