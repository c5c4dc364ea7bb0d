import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit import fitting
from alphabetkit.fitting.landmarks import similarity_graph


@pytest.fixture(scope="module")
def blobs():
    """Six centres, and 100 points round each."""
    centres = 0.2 + np.kron(np.eye(6), np.full(4, 3))
    return centres, np.repeat(centres, 100, axis=0) + np.random.default_rng(0).uniform(-0.2, 0.2, (600, 24))


def assert_recovered(found, centres):
    assert np.abs(found[:, None] - centres).max(axis=2).min(axis=0).max() < 0.1


def test_kmeans_finds_the_centres_with_any_threads(blobs):
    centres, points = blobs
    found = fitting.kmeans(points + 1e4, 6, threads=1)
    assert_recovered(found - 1e4, centres)
    assert np.array_equal(found, fitting.kmeans(points + 1e4, 6, threads=2))


def test_kmeans_with_fewer_distinct_points_than_clusters():
    assert set(fitting.kmeans(np.repeat([[0.0], [2.0]], 8, axis=0), 5).round(4).ravel()) == {0, 2}
    with pytest.raises(ak.InputError, match="3 points"):
        fitting.kmeans(np.eye(3), 4)


@pytest.mark.parametrize("algorithm", ["leiden", "louvain"])
@pytest.mark.parametrize("similarity", ["jaccard", "cosine", lambda first, second: first @ second.T])
def test_landmarks_are_the_centres(blobs, algorithm, similarity):
    centres, points = blobs
    assert_recovered(fitting.find_landmarks(points, 6, algorithm=algorithm, similarity=similarity), centres)


@pytest.mark.parametrize("algorithm", ["leiden", "louvain"])
@pytest.mark.parametrize("count", [1, 4, 7, 53, 200])
def test_any_count_is_hit_exactly_and_reproducibly(blobs, algorithm, count):
    first, again = (
        fitting.find_landmarks(
            blobs[1], count, sample=200, neighbours=8, algorithm=algorithm, threads=threads
        )
        for threads in (1, 2)
    )
    assert len(np.unique(first, axis=0)) == count and np.array_equal(first, again)


def test_the_graph_joins_each_to_its_most_similar():
    places = np.array([0, 1, 3, 7, 20.0])
    edges, weights = similarity_graph(places, lambda a, b: 10 - abs(a[:, None] - b), 1)
    assert edges.tolist() == [[0, 1], [1, 2], [2, 3]] and weights.tolist() == [9, 8, 6]


@pytest.mark.parametrize("cluster", [fitting.kmeans, fitting.find_landmarks])
def test_undefined_values_are_refused(cluster):
    with pytest.raises(ak.InputError, match="NaN"):
        cluster(np.where(np.eye(30), np.nan, 1), 2)
