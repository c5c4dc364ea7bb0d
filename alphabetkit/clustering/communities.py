"""Wider groups: clusters that the Leiden algorithm joins, by the links between their representatives."""

from types import ModuleType

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.clustering.comparing import Depth
from alphabetkit.clustering.links import Linker
from alphabetkit.errors import import_extra

_NEIGHBOURS = Depth(96, 32)
_RESOLUTION = 4


def libraries() -> list[ModuleType]:
    return [import_extra(name, "communities") for name in ("igraph", "leidenalg")]


def communities(linker: Linker, owners: Array, is_weighted: bool) -> Array:
    """New ``owners``. A community has the representative of its largest cluster."""
    igraph, leidenalg = libraries()
    nodes, places = linker.ordered(np.unique(owners)), np.zeros_like(owners)
    places[nodes] = np.arange(len(nodes))
    links = linker.among(nodes, _NEIGHBOURS)
    edges, rows = np.unique(places[links.pairs], axis=0, return_index=True)  # in an order of their own
    groups = leidenalg.find_partition(
        igraph.Graph(len(nodes), edges.tolist()),
        leidenalg.RBConfigurationVertexPartition,
        weights=np.maximum(links.bits[rows], 1).tolist() if is_weighted else None,
        resolution_parameter=_RESOLUTION,
        seed=0,
    ).membership
    groups, largest_first = np.array(groups), np.argsort(-np.bincount(places[owners]), kind="stable")
    leaders = nodes[largest_first[np.unique(groups[largest_first], return_index=True)[1]]]
    return leaders[groups[places[owners]]]
