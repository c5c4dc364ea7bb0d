"""The network's layers against NumPy, at sizes that do not fill the kernels' tiles."""

import numpy as np
import pytest

from alphabetkit.compute import dense_layer, nearest_centre


@pytest.mark.parametrize(("rows", "depth", "width"), [(0, 3, 2), (1, 1, 1), (13, 7, 33), (70, 40, 100)])
def test_a_layer_is_a_matrix_product_and_the_same_in_any_batch(rows, depth, width):
    random = np.random.default_rng(0)
    inputs, weights, bias = (random.normal(size=shape) for shape in [(rows, depth), (depth, width), width])
    outputs = dense_layer(inputs, weights, bias, relu=True)
    assert np.allclose(outputs, np.maximum(inputs @ weights + bias, 0), atol=1e-4)
    assert np.array_equal(outputs[5:], dense_layer(inputs[5:], weights, bias, relu=True))


def test_the_nearest_centre_of_each_part_is_the_first_of_equals():
    random = np.random.default_rng(0)
    points, centres = random.integers(5, size=(131, 2, 3)), random.integers(5, size=(2, 9, 3))
    expected = ((points[:, :, None] - centres) ** 2).sum(axis=3).argmin(axis=2)
    assert np.array_equal(nearest_centre(points.reshape(131, 6), centres), expected)
    assert np.array_equal(nearest_centre(points[:, 1], centres[1]), expected[:, 1])
    with pytest.raises(ValueError, match="6 columns"):
        nearest_centre(points[:, 0], centres)
