import numpy as np
import pytest

from alphabetkit.benchmarking.intervals import fold_interval, mean_over_folds, paired_interval


def test_intervals_cover_the_truth_with_few_folds():
    rng, folds = np.random.default_rng(0), np.repeat(np.arange(10), 8)
    intervals = [
        fold_interval(rng.normal(size=10)[folds] + rng.normal(size=80) / 3, folds) for _ in range(300)
    ]
    assert 0.91 < np.mean([low < 0 < high for _, low, high in intervals]) < 0.99


def test_pairing_removes_what_two_methods_share():
    values, folds = np.random.default_rng(0).random(40), np.arange(40) // 5
    assert paired_interval(values + 0.01, values, folds) == pytest.approx((0.01, 0.01, 0.01))


def test_one_fold_gives_no_interval_and_folds_can_weigh_alike():
    mean, low, high = fold_interval([0, 1], [3, 3])
    assert mean == 0.5 and np.isnan([low, high]).all()
    assert mean_over_folds([0, 0, 0, 1], [5, 5, 5, 9]) == 0.5
