import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import alphabetkit as ak
from alphabetkit import geometry
from alphabetkit.arrays import offsets_of

LENGTHS = [1, 2, 15, 16, 17, 0, 64, 65, 700, 3]


@pytest.fixture(params=["walk", "scattered", "far-flung"])
def points(request):
    """Whole numbers, so that distances are exact and often tie."""
    random = np.random.default_rng(0)
    steps = random.integers(-3, 4, (sum(LENGTHS), 3))
    points = (np.cumsum(steps, axis=0) if request.param == "walk" else steps * 11).astype(np.float32)
    if request.param == "far-flung":
        points[5::7] += 2**22
    points[random.random(len(points)) < 0.1] = np.nan
    return points


def distances(points):
    chain = np.repeat(np.arange(len(LENGTHS)), LENGTHS)
    squares = cdist(points, points, "sqeuclidean")
    return np.where((chain[:, None] == chain) & ~np.isnan(squares), squares, np.inf)


@pytest.mark.parametrize(("radius", "separation"), [(15, 6), (7, 1), (11, 0), (1000, 2)])
def test_lists_equal_brute_force(points, radius, separation):
    found = geometry.find_neighbours(points, offsets_of(LENGTHS), radius, separation)
    rows = np.arange(len(points))
    owners, others = np.nonzero((distances(points) < radius**2) & (abs(rows[:, None] - rows) >= separation))
    assert np.array_equal(found.owners, owners) and np.array_equal(found.rows, others)


def test_nearest_equals_brute_force(points):
    apart = distances(points)
    np.fill_diagonal(apart, np.inf)
    expected = np.where(np.isinf(apart.min(axis=1)), -1, apart.argmin(axis=1))
    assert np.array_equal(geometry.nearest_neighbour(points, offsets_of(LENGTHS)), expected)


def test_a_chain_of_35000():
    points = np.cumsum(np.random.default_rng(1).integers(-4, 5, (35_000, 3)), axis=0)
    found = geometry.find_neighbours(points, [0, len(points)], 12.5)
    assert np.array_equal(found.counts, KDTree(points).query_ball_point(points, 12.5, return_length=True) - 1)


def test_a_pile_of_atoms_is_cut_short_with_a_warning(caplog):
    found = geometry.find_neighbours(np.zeros((3000, 3)), [0, 3000], 10)
    assert (found.counts == geometry.most_neighbours(10)).all()
    assert "denser than any protein" in caplog.text


@pytest.mark.parametrize(
    ("offsets", "radius"), [([0, 9], 5), ([0, 6, 2, 4], 5), ([0, 4], np.nan), ([0, 4], 0)]
)
def test_bad_arguments_are_refused(offsets, radius):
    with pytest.raises(ak.InputError):
        geometry.find_neighbours(np.zeros((4, 3)), offsets, radius)
