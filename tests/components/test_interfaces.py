from functools import cached_property

import numpy as np
import pytest

import alphabetkit as ak


class Pairs(ak.Alphabet):
    name, size, parts = "pairs", 3, 2

    @cached_property
    def doubled(self):
        return 2 * self.model["x"]


def test_using_gives_a_copy_that_drops_what_came_from_the_old_model():
    first = Pairs().using(ak.Model({"x": np.array(1)}))
    assert first.doubled == 2
    second = first.using(ak.Model({"x": np.array(5)}))
    assert (first.doubled, second.doubled) == (2, 10)
    assert first.fingerprint != second.fingerprint


def test_the_version_is_part_of_the_fingerprint():
    newer = Pairs()
    newer.version = 2
    assert Pairs().fingerprint == Pairs().fingerprint != newer.fingerprint


def test_an_unfitted_component_says_how_to_fit_it():
    with pytest.raises(ak.PluginError, match="alphabetkit train pairs"):
        _ = Pairs().model


def test_can_fit_means_a_fit_of_its_own():
    class Learner(Pairs):
        def fit(self, data, *, seed=0):
            return ak.Model()

    assert Learner().can_fit and not Pairs().can_fit


def test_a_matrix_scorer_sums_its_parts_with_rows_for_the_query():
    matrices = np.arange(18).reshape(2, 3, 3)
    scores = ak.MatrixScorer(Pairs(), matrices).score(np.array([[0, 2]]), np.array([[1, 0], [2, 2]]))
    assert scores.tolist() == [[1 + 15, 2 + 17]]


@pytest.mark.parametrize("matrix", [np.zeros((3, 3)), np.zeros((2, 4, 4)), np.full((2, 3, 3), np.nan)])
def test_a_matrix_must_fit_its_alphabet(matrix):
    with pytest.raises(ak.PluginError, match=r"finite scores of shape \(2, 3, 3\)"):
        ak.MatrixScorer(Pairs(), matrix)


def test_the_weighted_sum_leaves_its_input_alone():
    scores = [np.full((1, 2), value, np.float32) for value in (2, -4)]
    assert ak.WeightedSum().combine(scores, [1, 0.25]).tolist() == [[1, 1]]
    assert scores[0].tolist() == [[2, 2]]
