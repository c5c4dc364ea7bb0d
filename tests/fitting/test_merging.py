from itertools import combinations

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit import fitting


def brute_force(counts, size, adjacency, apart):
    labels = np.arange(len(counts))

    def information(pair):
        members = np.eye(len(counts))[np.where(labels == pair[1], pair[0], labels)]
        return fitting.mutual_information(members.T @ counts @ members)

    while len(set(labels)) > size:
        pairs = list(combinations(sorted(set(labels) - set(apart)), 2))
        touching = [(a, b) for a, b in pairs if adjacency[np.ix_(labels == a, labels == b)].any()]
        kept, gone = max(touching or pairs, key=information)
        labels[labels == gone] = kept
    return np.unique(labels, return_inverse=True)[1]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("density", [1, 0.15, 0.02])
def test_equals_brute_force(seed, density):
    random = np.random.default_rng(seed)
    counts = random.exponential(size=(16, 16)) ** 2 * (random.random((16, 16)) < 0.5)
    counts += counts.T
    adjacency = random.random((16, 16)) < density
    size, apart = 2 + seed, [5] * (seed % 2)
    merged = fitting.merge_letters(counts, size, adjacency=None if density == 1 else adjacency, apart=apart)
    assert np.array_equal(merged, brute_force(counts, size, adjacency | adjacency.T, apart))


@pytest.mark.parametrize(
    ("counts", "size"), [(np.eye(3), 4), (np.eye(3), 0), (np.tri(3), 2), (np.zeros((3, 3)), 2)]
)
def test_bad_arguments_are_refused(counts, size):
    with pytest.raises(ak.InputError):
        fitting.merge_letters(counts, size)
