"""Wider groups: those that the Leiden algorithm finds in the links between representatives of close relatives."""

from types import ModuleType

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.clustering.comparing import Depth
from alphabetkit.clustering.links import Linker
from alphabetkit.errors import import_extra

_NEIGHBOURS = Depth(96, 32)
# Two groups join if their links have more than so many bits for each pair of their entries. Unlike modularity, that
# does not depend on what else is in the input, so a set that is one superfamily is not split.
_RESOLUTION = 0.3
_UNCALIBRATED_BITS = 20


def libraries() -> list[ModuleType]:
    return [import_extra(name, "communities") for name in ("igraph", "leidenalg")]


def communities(linker: Linker, owners: Array, is_calibrated: bool) -> Array:
    """New ``owners``. A community has the representative that has most close relatives."""
    igraph, leidenalg = libraries()
    nodes, places = linker.ordered(np.unique(owners)), np.zeros_like(owners)
    places[nodes] = np.arange(len(nodes))
    links = linker.among(
        nodes, _NEIGHBOURS, upwards=True
    )  # the shorter of a pair has the more telling baseline
    edges, rows = np.unique(places[links.pairs], axis=0, return_index=True)  # in an order of their own
    groups = leidenalg.find_partition(
        igraph.Graph(len(nodes), edges.tolist()),
        leidenalg.CPMVertexPartition,
        weights=np.where(is_calibrated, links.bits[rows], _UNCALIBRATED_BITS).tolist(),
        resolution_parameter=_RESOLUTION,
        seed=0,
    ).membership
    groups, largest_first = np.array(groups), np.argsort(-np.bincount(places[owners]), kind="stable")
    leaders = nodes[largest_first[np.unique(groups[largest_first], return_index=True)[1]]]
    return leaders[groups[places[owners]]]
