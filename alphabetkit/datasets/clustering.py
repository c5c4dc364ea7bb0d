"""Labels for structures that have none, from their TM-scores."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.datasets.shapes import HELIX, STRAND, conformations

# A heuristic: a fold is mainly α where helices hold over this share of its helix and strand residues, and
# mainly β where strands do.
_MAINLY = 0.7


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
