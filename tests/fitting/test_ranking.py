import numpy as np
import pytest
from scipy.optimize import approx_fprime

from alphabetkit.fitting import ranking_loss


def test_the_ranking_loss_has_the_right_gradient():
    rng = np.random.default_rng(0)
    keys, queries, true, weights = (
        rng.normal(size=40),
        rng.integers(0, 9, 40),
        rng.random(40) < 0.5,
        rng.random(40),
    )
    numeric = approx_fprime(keys, lambda x: ranking_loss(x, queries, true, weights)[0])
    assert ranking_loss(keys, queries, true, weights)[1] == pytest.approx(numeric, abs=1e-5)
