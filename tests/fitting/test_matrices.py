import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit import fitting


def fitted(aligned, size):
    """The matrix and background of aligned letters, dealt into 30 pairs of 30 folds."""
    pairs, offsets = np.arange(60).reshape(30, 2), np.linspace(0, len(aligned), 31).astype(int)
    data = ak.TrainingSet(None, np.arange(60) // 2, pairs, offsets, np.arange(aligned.size).reshape(-1, 2))
    return fitting.substitution_matrix(aligned.ravel(), data, size)


def test_scores_are_the_formula():
    aligned = np.repeat([[0, 0], [0, 1], [1, 1], [2, 2], [1, 2]], [4000, 500, 3000, 2000, 500], axis=0)
    matrix, background = fitted(aligned, 4)
    np.testing.assert_allclose(background, [0.425, 0.35, 0.225, 0])
    # 0 and 2 never meet, so they get the lowest score; 3 is never seen.
    assert matrix.tolist() == [[2, -5, -5, 0], [-5, 3, -3, 0], [-5, -3, 4, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize("size", [1, 20, 300, 4096])
def test_random_letters_score_nothing(size):
    matrix, _ = fitted(np.random.default_rng(0).integers(size, size=(30_000, 2)), size)
    assert (matrix != 0).mean() < 0.01


def test_a_large_alphabet_generalises_to_pairs_never_seen():
    random = np.random.default_rng(0)
    aligned = 8 * random.integers(128, size=(30_000, 2)) + random.integers(8, size=(30_000, 1))
    matrix, _ = fitted(aligned, 1024)
    unseen, kin = fitting.count_pairs(aligned, 1024) == 0, np.equal.outer(*[np.arange(1024) % 8] * 2)
    assert np.array_equal(matrix, matrix.T)
    assert abs(matrix[unseen & kin].mean() - 6) < 1 and matrix[~kin].mean() < -10


def test_a_single_column_gives_finite_scores():
    data = ak.TrainingSet(None, np.zeros(2, int), np.array([[0, 1]]), np.array([0, 1]), np.array([[0, 1]]))
    assert not fitting.substitution_matrix(np.array([3, 5]), data, 20)[0].any()


def test_mutual_information():
    assert fitting.mutual_information(np.eye(8)) == pytest.approx(3)
    assert fitting.mutual_information(np.outer([1, 2, 0], [3, 1])) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("step", [1, 3])
def test_lambda_and_k_equal_the_closed_form(step):
    """Scores of +1 with chance p and -1 with chance q have λ = ln(q / p) and K = (q - p)² / q."""
    constants = fitting.karlin_altschul(step * (2 * np.eye(4) - 1), np.full(4, 0.25))
    assert constants == pytest.approx((np.log(3) / step, 1 / 3), rel=1e-5)


def test_lambda_needs_a_negative_expected_score():
    with pytest.raises(ak.InputError, match="negative"):
        fitting.karlin_altschul(np.eye(4), np.full(4, 0.25))
