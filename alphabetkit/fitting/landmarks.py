"""Letters from vectors, as in the 3Dn paper: communities of a nearest-neighbour graph, and their medians."""

import random
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.network import dense_layer
from alphabetkit.compute.overlap import jaccard, pack_vectors
from alphabetkit.compute.threads import ordered_map
from alphabetkit.errors import InputError, import_extra, suggest
from alphabetkit.fitting.sampling import sample_vectors
from alphabetkit.progress import progress

Similarity = Callable[[Array, Array], Array]
_TRIALS = 8
_BLOCK_CELLS = 2**23


def find_landmarks(
    vectors: Array,
    count: int,
    *,
    similarity: Literal["jaccard", "cosine"] | Similarity = "jaccard",
    sample: int = 20_000,
    neighbours: int = 20,
    floor: float = 0.0,
    algorithm: Literal["leiden", "louvain"] = "leiden",
    seed: int = 0,
    threads: int | None = None,
) -> Array:
    """``(count, d)`` landmarks of ``(rows, d)`` vectors. A vector's letter is then its most similar landmark.

    Args:
        similarity: A name, or a function that gives the matrix between two arrays of vectors.
        sample: How many vectors make the graph.
        neighbours, floor: Each is joined to so many of its most similar, if they are more similar than this.
    """
    # What is wrong or missing is said before the long work.
    _check_count(count, min(len(vectors), sample))
    _libraries(algorithm)
    vectors = sample_vectors(vectors, sample, seed)
    prepared, compare = _prepared(vectors, similarity)
    edges, weights = similarity_graph(prepared, compare, neighbours, floor=floor, threads=threads)
    members = find_communities(edges, weights, len(vectors), count, algorithm=algorithm, seed=seed)
    return np.stack([np.median(vectors[members == community], axis=0) for community in range(count)])


def similarity_graph(
    vectors: Array, similarity: Similarity, neighbours: int, *, floor: float = 0.0, threads: int | None = None
) -> tuple[Array, Array]:
    """The ``(edges, 2)`` undirected edges from each vector to its most similar others, and their similarities."""
    if not 1 <= neighbours < len(vectors) or floor < 0:
        raise InputError(
            f"expected 1 to {len(vectors) - 1} neighbours and a floor of 0 or more, got {neighbours}, {floor}"
        )
    step = max(1, _BLOCK_CELLS // len(vectors))

    def nearest(start: int) -> tuple[Array, Array]:
        block = np.array(similarity(vectors[start : start + step], vectors), np.float32)
        np.fill_diagonal(block[:, start:], -np.inf)
        # Not argpartition, whose choice among equals depends on the processor.
        rows, columns = np.nonzero(block >= np.partition(block, -neighbours, axis=1)[:, [-neighbours]])
        order = np.lexsort((-block[rows, columns], rows))
        kept = order[np.arange(len(rows)) - np.searchsorted(rows, rows) < neighbours]
        return np.column_stack([start + rows[kept], columns[kept]]), block[rows[kept], columns[kept]]

    found = list(ordered_map(nearest, range(0, len(vectors), step), threads))
    edges, weights = (np.concatenate(parts) for parts in zip(*found, strict=True))
    edges, first = np.unique(np.sort(edges[weights > floor], axis=1), axis=0, return_index=True)
    return edges, weights[weights > floor][first]


def find_communities(
    edges: Array, weights: Array, nodes: int, count: int, *, algorithm: str = "leiden", seed: int = 0
) -> Array:
    """Each node's community, of exactly ``count``, by modularity.

    A few resolutions are tried. If none gives ``count``, the nearest above it is merged down.
    """
    _check_count(count, nodes)
    if not len(edges):
        raise InputError("no two vectors are similar enough to be joined; lower the floor")
    graph = _libraries(algorithm)[0].Graph(nodes, edges, edge_attrs={"weight": weights.tolist()})
    low, high, resolution, best = 0.0, np.inf, count / 14, np.arange(nodes)
    with progress("Finding communities", None):
        for trial in range(4 * _TRIALS):
            members = _partition(graph, algorithm, resolution, seed)
            found = members.max() + 1
            if count <= found <= best.max():
                best = members
            if found == count or (trial >= _TRIALS and best.max() + 1 < nodes):
                break
            low, high = (resolution, high) if found < count else (low, resolution)
            resolution *= (count / found) ** 1.5
            if not low < resolution < high:
                resolution = (low * high) ** 0.5
    return _merge_down(best, edges, weights, count)


def _check_count(count: int, nodes: int) -> None:
    if not 1 <= count <= nodes:
        raise InputError(f"expected 1 to {nodes} letters for a sample of {nodes}, got {count}")


def _libraries(algorithm: str) -> list[Any]:
    needed = {"leiden": ["igraph", "leidenalg"], "louvain": ["igraph"]}
    if algorithm not in needed:
        raise InputError(f"no algorithm is named '{algorithm}'. {suggest(algorithm, needed)}")
    return [import_extra(name, "train") for name in needed[algorithm]]


def _partition(graph: Any, algorithm: str, resolution: float, seed: int) -> Array:
    igraph, *others = _libraries(algorithm)
    if algorithm == "leiden":
        modularity = others[0].RBConfigurationVertexPartition
        options = {"weights": "weight", "resolution_parameter": resolution, "seed": seed % 2**31}
        return np.array(others[0].find_partition(graph, modularity, **options).membership)
    igraph.set_random_number_generator(random.Random(seed))
    try:
        return np.array(graph.community_multilevel("weight", resolution=resolution).membership)
    finally:
        igraph.set_random_number_generator(random)


def _merge_down(members: Array, edges: Array, weights: Array, count: int) -> Array:
    """The smallest community joins the one that it is most tied to for its size, until ``count`` are left."""
    for _ in range(members.max() + 1 - count):
        sizes = np.bincount(members).astype(float)
        sizes[sizes == 0] = np.inf
        smallest, ends = sizes.argmin(), members[edges]
        leaving = (ends[:, 0] == smallest) != (ends[:, 1] == smallest)
        ties = np.bincount(ends[leaving].sum(axis=1) - smallest, weights[leaving], len(sizes))
        sizes[smallest] = np.inf
        members[members == smallest] = ((ties + 1e-9) / sizes).argmax()
    return np.unique(members, return_inverse=True)[1]


def _prepared(vectors: Array, similarity: str | Similarity) -> tuple[Array, Similarity]:
    if callable(similarity):
        return vectors, similarity
    if similarity == "cosine":
        units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return units, lambda first, second: dense_layer(second, first.T, np.zeros(len(first))).T
    if similarity != "jaccard":
        raise InputError(
            f"no similarity is named '{similarity}'. {suggest(similarity, ['jaccard', 'cosine'])}"
        )
    if vectors.min() < 0:
        raise InputError("the Jaccard similarity needs vectors with no negative entry; try 'cosine'")
    return pack_vectors(vectors, float(vectors.max()) or 1.0), jaccard
