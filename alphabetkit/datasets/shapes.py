"""Cheap descriptions of a chain's shape, which say which pairs are worth TM-align's time.

They use Cα coordinates alone and no alphabet, so that the groups built on them favour none.
"""

import numpy as np
from scipy.spatial import KDTree

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains

HELIX, LOOP, STRAND = range(3)
# A heuristic: from residue i − 2 to i + 2 is under 7 Å in a helix, and over 11.5 Å in a strand.
_STRETCH_EDGES = (7.0, 11.5)
_CONTACT_DISTANCE = 12.0
# Each end's conformation, the angle and the hand of the crossing, and log₂ of the distance along the chain.
_CONTACT_KINDS = (3, 3, 4, 2, 6)
_BLOCK = 512


def conformations(ca: Array) -> tuple[Array, Array]:
    """For each residue, ``HELIX``, ``LOOP`` or ``STRAND``, and the chain's direction as a unit vector."""
    at = np.arange(len(ca))
    stretch = ca[np.minimum(at + 2, len(ca) - 1)] - ca[np.maximum(at - 2, 0)]
    length = np.linalg.norm(stretch, axis=1)
    return np.digitize(length, _STRETCH_EDGES), stretch / np.maximum(length, 1e-6)[:, None]


def contact_profile(ca: Array) -> Array:
    """A unit vector: the square root of the share of each kind of contact."""
    state, direction = conformations(ca)
    contacts = KDTree(ca).query_pairs(_CONTACT_DISTANCE, output_type="ndarray")
    i, j = contacts[contacts[:, 1] - contacts[:, 0] >= 4].T
    angle = np.digitize((direction[i] * direction[j]).sum(axis=1), (-0.5, 0, 0.5))
    hand = (np.cross(direction[i], direction[j]) * (ca[j] - ca[i])).sum(axis=1) > 0
    separation = np.log2(j - i).astype(int) - 2
    kinds = np.ravel_multi_index((state[i], state[j], angle, hand, separation), _CONTACT_KINDS, mode="clip")
    return np.sqrt(np.bincount(kinds, minlength=np.prod(_CONTACT_KINDS)) / max(len(kinds), 1))


def likely_pairs(chains: Chains, neighbours: int, min_tm: float) -> Array:
    """``(pairs, 2)``: each chain with the ``neighbours`` whose contacts are most like its own.

    A TM-score over the longer chain cannot pass the ratio of the lengths, so pairs below ``min_tm`` in that
    ratio are left out.
    """
    profiles = np.array([contact_profile(chain.ca) for chain in chains], np.float32)
    lengths, found = chains.lengths, []
    for start in range(0, len(chains), _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, len(chains)))
        ratio = np.minimum.outer(lengths[rows], lengths) / np.maximum.outer(lengths[rows], lengths)
        likeness = np.where(ratio >= min_tm, profiles[rows] @ profiles.T, -1)
        likeness[rows - start, rows] = -1
        nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :neighbours]
        row, column = np.nonzero(np.take_along_axis(likeness, nearest, axis=1) >= 0)
        found.append(np.column_stack([rows[row], nearest[row, column]]))
    return np.unique(np.sort(np.concatenate(found), axis=1), axis=0)
