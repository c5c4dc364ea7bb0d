"""k-means. It avoids BLAS, so a seed gives the same centres with any number of threads."""

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute.network import nearest_centre
from alphabetkit.compute.threads import ordered_map
from alphabetkit.errors import InputError
from alphabetkit.fitting.sampling import sample_indexes, sample_vectors

_SEEDING_ROUNDS = 64


def assign_clusters(points: Array, centres: Array, *, threads: int | None = 1) -> Array:
    """``(rows,)``: the nearest of ``(k, d)`` centres to each of ``(rows, d)`` points, in bounded memory."""
    step = max(256, 2**19 // len(centres))
    blocks = (points[start : start + step] for start in range(0, len(points), step))
    return np.concatenate(list(ordered_map(lambda block: nearest_centre(block, centres), blocks, threads)))


def kmeans(
    points: Array,
    count: int,
    *,
    seed: int = 0,
    iterations: int = 30,
    sample: int = 100_000,
    threads: int | None = None,
) -> Array:
    """``(count, d)`` float32 centres of ``(rows, d)`` points, fitted on at most ``sample`` of them."""
    from scipy.sparse import csr_array

    if not 1 <= count <= len(points):
        raise InputError(f"expected 1 to {len(points)} clusters for {len(points)} points, got {count}")
    random = np.random.default_rng(seed)
    points = sample_vectors(points, max(sample, count), random).astype(np.float32)
    mean = points.mean(axis=0, dtype=np.float64).astype(np.float32)
    points -= mean  # distances come from dot products, which lose digits far from the origin
    centres = _spread_centres(
        points[sample_indexes(len(points), max(4096, 8 * count), random)], count, random
    )
    previous = np.full(len(points), -1)
    for _ in range(iterations):
        clusters = assign_clusters(points, centres, threads=threads)
        if (clusters != previous).mean() < 1e-3:
            break
        previous, sizes = clusters, np.bincount(clusters, minlength=count)
        shares = (1 / sizes[clusters]).astype(np.float32)
        centres = csr_array((shares, (clusters, np.arange(len(points)))), (count, len(points))) @ points
        centres[sizes == 0] = points[random.choice(len(points), (sizes == 0).sum(), replace=False)]
    return centres + mean


def _spread_centres(points: Array, count: int, random: np.random.Generator) -> Array:
    """k-means++, which draws points in proportion to their squared distance from those drawn already."""
    chosen: list[Array] = []
    gaps = np.full(len(points), 1e30)
    for group in np.array_split(np.arange(count), min(count, _SEEDING_ROUNDS)):
        weights = gaps + 1e-30
        new = points[random.choice(len(points), len(group), replace=False, p=weights / weights.sum())]
        gaps = np.minimum(gaps, ((points - new[assign_clusters(points, new)]) ** 2).sum(axis=1))
        chosen.append(new)
    return np.concatenate(chosen)
