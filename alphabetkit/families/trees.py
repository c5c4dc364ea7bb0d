"""Trees of members, by average linkage (UPGMA)."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from alphabetkit.arrays import Array


def joins_of(distances: Array) -> Array:
    """SciPy's linkage: row ``k`` joins two nodes at a distance, and makes the node ``members + k``."""
    return linkage(squareform(distances, checks=False), "average") if len(distances) > 1 else np.empty((0, 4))


def newick(distances: Array, names: Sequence[str]) -> str:
    """Every name is quoted: bare, an underscore would read as a space, and a bracket or a comma as syntax."""
    nodes = {k: ("'" + name.replace("'", "''") + "'", 0.0) for k, name in enumerate(names)}
    for node, (first, second, distance, _) in enumerate(joins_of(distances), len(names)):
        children = nodes.pop(int(first)), nodes.pop(int(second))
        branches = ",".join(f"{text}:{distance / 2 - height:.5f}" for text, height in children)
        nodes[node] = f"({branches})", distance / 2
    return nodes.popitem()[1][0] + ";\n"
