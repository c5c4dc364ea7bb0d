"""What a multiple alignment says of its members' shapes: each column's lDDT, a superposition, distances and a tree."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from alphabetkit.arrays import Array
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.compute.threads import ordered_map
from alphabetkit.engine.lddt import RADIUS
from alphabetkit.engine.measures import Measures
from alphabetkit.families.columns import Columns
from alphabetkit.progress import progress
from alphabetkit.storage.database import Database

_PARTNERS = 32  # in a larger family, a column's lDDT compares each member with a sample of so many


def column_lddt(columns: Columns, members: Database, family: Array, threads: int | None) -> Array:
    """Over the pairs of the ``family`` that both have a column, the mean lDDT of its residue; NaN with no such pair."""
    ca, step = members.chains.ca, -(-len(family) // _PARTNERS)

    def sums_of(place: int) -> Array:
        query, partners = family[place], family[place % step :: step]
        paths, sums = columns.implied(query, partners[partners != query]), np.zeros((2, columns.width))
        starts = members.offsets[paths.targets]
        _add_lddt(
            ca[members.chains.span(query)], ca, starts, paths.spans, paths.pairs, columns.of(query), sums
        )
        return sums

    totals, counts = sum(ordered_map(sums_of, range(len(family)), threads), np.zeros((2, columns.width)))
    return np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)


@compiled
def _add_lddt(
    ours: Array, ca: Array, starts: Array, spans: Array, pairs: Array, columns: Array, sums: Array
) -> None:
    """The engine sums lDDT over a whole alignment; this keeps each residue's. An unaligned neighbour counts as lost."""
    facing = np.full((len(starts), len(ours)), -1)
    for target in range(len(starts)):
        for k in range(spans[target, 0], spans[target, 1]):
            facing[target, pairs[k, 0]] = starts[target] + pairs[k, 1]
    near, distances = np.empty(len(ours), np.int64), np.empty(len(ours), np.float32)
    for i in range(len(ours)):
        count = 0
        for j in range(len(ours)):
            near[count], distances[count] = j, _distance(ours, i, j)
            count += j != i and distances[count] < RADIUS
        for theirs in facing:
            if theirs[i] >= 0 and count:
                kept = 0
                for k in range(count):
                    if theirs[near[k]] >= 0:
                        change = abs(_distance(ca, theirs[i], theirs[near[k]]) - distances[k])
                        kept += int(change < 0.5) + int(change < 1) + int(change < 2) + int(change < 4)
                sums[0, columns[i]] += kept / (4 * count)
                sums[1, columns[i]] += 1


@inlined
def _distance(ca: Array, i: int, j: int) -> float:
    return math.sqrt((ca[i, 0] - ca[j, 0]) ** 2 + (ca[i, 1] - ca[j, 1]) ** 2 + (ca[i, 2] - ca[j, 2]) ** 2)


def motions_onto(centre: int, columns: Columns, members: Database) -> Array:
    """``(members, 3, 4)``. A member that shares no column with the centre stays where it is."""
    paths = columns.implied(centre, np.arange(len(members)))
    motions, rows = np.tile(np.eye(3, 4), (len(members), 1, 1)), np.flatnonzero(np.diff(paths.spans))
    rows = rows[rows != centre]
    motions[rows] = Measures(paths.take(rows), members, members)["motion"]
    return motions


def distances_of(columns: Columns, members: Database, threads: int | None) -> Array:
    """1 − the TM-score by the shorter chain; with no coordinates, 1 − its share of identical amino acids."""
    count, order = len(members), np.argsort(members.lengths, kind="stable")

    def row(place: int) -> Array:
        measures = Measures(columns.implied(order[place], order[place + 1 :]), members, members)
        if members.has_coordinates:
            return measures["qtmscore"]
        return measures["identities"] / measures["query_length"]

    distances = np.zeros((count, count))
    with progress(f"Measuring {count * (count - 1) // 2:,} distances", count * (count - 1) / 2) as advance:
        for place, likeness in enumerate(ordered_map(row, range(count - 1), threads)):
            distances[order[place], order[place + 1 :]] = np.maximum(1 - likeness, 0)
            advance(len(likeness))
    return distances + distances.T


def joins_of(distances: Array) -> Array:
    """SciPy's average linkage (UPGMA): row ``k`` joins two nodes at a distance, and makes the node ``members + k``."""
    return linkage(squareform(distances, checks=False), "average") if len(distances) > 1 else np.empty((0, 4))


def newick(distances: Array, names: Sequence[str]) -> str:
    """Every name is quoted: bare, an underscore would read as a space, and a bracket or a comma as syntax."""
    nodes = {k: ("'" + name.replace("'", "''") + "'", 0.0) for k, name in enumerate(names)}
    for node, (first, second, distance, _) in enumerate(joins_of(distances), len(names)):
        children = nodes.pop(int(first)), nodes.pop(int(second))
        branches = ",".join(f"{text}:{distance / 2 - height:.5f}" for text, height in children)
        nodes[node] = f"({branches})", distance / 2
    return nodes.popitem()[1][0] + ";\n"
