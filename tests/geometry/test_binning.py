import numpy as np
import pytest

import alphabetkit as ak
import plain_geometry as plain
from alphabetkit import geometry


def listed(found):
    return set(zip(found.owners.tolist(), found.rows.tolist(), found.bins.tolist(), strict=True))


@pytest.mark.parametrize(
    "settings",
    [{}, {"radius": 11, "shells": 2, "azimuths": 7, "polars": 3, "separation": 2}, {"azimuths": 1}],
)
def test_bins_agree_with_the_plain_implementation(chains, settings):
    batch = plain.damaged(chains.take([0, 1, 2]))
    expected = {
        (start + i, start + j, index)
        for start, chain in zip(batch.offsets.tolist(), batch, strict=False)
        for (i, j), index in plain.bins(chain, **settings).items()
    }
    found = geometry.bin_neighbours(batch, geometry.Grid(**settings))
    assert len(listed(found) ^ expected) <= 2 and len(expected) > 2000  # one may lie on an edge
    assert found.counts[[10, 20]].tolist() == [0, 0]


def test_rotation_and_translation(chains):
    before, after = (listed(geometry.bin_neighbours(each)) for each in (chains, plain.moved(chains)))
    assert len(before ^ after) < 1e-3 * len(before)


@pytest.mark.parametrize("dtype", [np.float32, np.int16, np.uint16])
def test_a_table_multiplies_n_hot_vectors(chains, dtype):
    found = geometry.bin_neighbours(chains).take([50, 3, 200, 50])
    table = np.random.default_rng(0).integers(0, 99, (1001, 150)).astype(dtype)
    sums = geometry.BinTable(table[:-1], table[-1]).sums(found.offsets, found.bins)
    assert np.array_equal(sums[:, :150], found.n_hot() @ table[:-1] + table[-1])
    assert not sums[:, 150:].any() and np.array_equal(found.n_hot().sum(axis=1), found.counts)


@pytest.mark.parametrize("settings", [{"radius": 100}, {"shells": 0}, {"azimuths": 500}])
def test_a_bad_grid_names_its_setting(settings):
    with pytest.raises(ak.InputError, match=next(iter(settings))):
        geometry.Grid(**settings)
