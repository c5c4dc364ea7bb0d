"""Labels for structures that have none: choose the pairs that are worth TM-align's time, and link those that match.

The choice uses Cα coordinates alone and no alphabet, so that the groups favour none.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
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
# A heuristic: a fold is mainly α where helices hold over this share of its helix and strand residues, and
# mainly β where strands do.
_MAINLY = 0.7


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


def computed_labels(chains: Chains, pairs: Array, tmscores: Array, thresholds: tuple[float, ...]) -> Array:
    """Labels like ``alpha.3.1.2``. ``thresholds`` are the TM-scores that join a family, superfamily and fold.

    Linkage is single. Unlike an average, it needs no score for the pairs that were skipped, and it never puts
    a pair that is known to be alike in different folds, and thereby splits.
    """
    levels = []
    for threshold in thresholds:
        first, second = pairs[tmscores >= threshold].T
        links = coo_array((np.ones(len(first)), (first, second)), shape=(len(chains), len(chains)))
        levels.append(connected_components(links, directed=False)[1])
    families, superfamilies, folds = levels
    classes = _classes(chains, folds)
    parts = (classes[folds], folds + 1, _numbered(superfamilies, folds), _numbered(families, superfamilies))
    return np.array([".".join(map(str, label)) for label in zip(*parts, strict=True)])


def _numbered(groups: Array, parents: Array) -> Array:
    """Each group's number, from 1, inside its parent."""
    unique, inverse = np.unique(np.column_stack([parents, groups]), axis=0, return_inverse=True)
    return (np.arange(len(unique)) - np.searchsorted(unique[:, 0], unique[:, 0]) + 1)[inverse.ravel()]


def _classes(chains: Chains, folds: Array) -> Array:
    counts = np.zeros((folds.max() + 1, 3))
    for chain, fold in zip(chains, folds, strict=True):
        counts[fold] += np.bincount(conformations(chain.ca)[0], minlength=3)
    most = _MAINLY * (counts[:, HELIX] + counts[:, STRAND])
    return np.select([counts[:, HELIX] > most, counts[:, STRAND] > most], ["alpha", "beta"], "mixed")
