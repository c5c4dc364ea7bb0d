"""Wider groups: those that the Leiden algorithm finds in the links between clusters."""

from types import ModuleType

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.clustering.comparing import Depth
from alphabetkit.clustering.defaults import COMMUNITY_BITS
from alphabetkit.clustering.links import Linker, Links
from alphabetkit.errors import import_extra

_NEIGHBOURS = Depth(48, 16)
# Two groups join if their links have more than so many bits for each pair of their clusters. Unlike modularity, that
# does not depend on what else is in the input, so a set that is one superfamily is not split.
_RESOLUTION = 0.3
_UNCALIBRATED_BITS = 20
_USUAL_CLUSTERS = (
    4096  # twice as many give each twice the chances of a false link, which one more bit offsets
)


def libraries() -> list[ModuleType]:
    return [import_extra(name, "communities") for name in ("igraph", "leidenalg")]


def communities(linker: Linker, owners: Array, is_calibrated: bool, by_default_bits: bool) -> Array:
    """New ``owners``. A community has the representative of its largest cluster.

    Two clusters are joined by the best link between any of their members that ``linker`` has met. The members of a
    large cluster met only each other, so the representatives are compared as well.
    """
    igraph, leidenalg = libraries()
    nodes, places = linker.ordered(np.unique(owners)), np.zeros_like(owners)
    places[nodes] = np.arange(len(nodes))
    places = places[owners]
    linker.among(nodes, _NEIGHBOURS)
    pairs, bits = Links.joined(linker.met)
    pairs, bits = np.sort(places[pairs]), np.where(is_calibrated, bits, _UNCALIBRATED_BITS)
    least = COMMUNITY_BITS + np.log2(len(nodes) / _USUAL_CLUSTERS) if by_default_bits else 0
    useful = (pairs[:, 0] != pairs[:, 1]) & (bits >= least)
    edges, which = np.unique(pairs[useful], axis=0, return_inverse=True)  # in an order of their own
    weights = np.zeros(len(edges))
    np.maximum.at(weights, which.ravel(), bits[useful])
    partition = leidenalg.find_partition(
        igraph.Graph(len(nodes), edges.tolist()),
        leidenalg.CPMVertexPartition,
        weights=weights.tolist(),
        resolution_parameter=_RESOLUTION,
        seed=0,
    )
    groups, largest_first = np.array(partition.membership), np.argsort(-np.bincount(places), kind="stable")
    leaders = nodes[largest_first[np.unique(groups[largest_first], return_index=True)[1]]]
    return leaders[groups[places]]
