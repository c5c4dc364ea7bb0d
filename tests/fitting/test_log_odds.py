import numpy as np

from alphabetkit import fitting


def test_look_up_clips():
    values = np.array([[-5, -1, -0.1], [0.5, 1, np.nan]])
    assert fitting.look_up(np.array([1, 2, 3, 4]), values, (-1, 1)).tolist() == [[1, 1, 2], [4, 4, 1]]


def test_the_table_is_the_odds_of_being_aligned(builtin):
    data = builtin.training_set().take(np.array([0]))
    first, second = map(data.chains.span, data.pairs[0])
    similarity = np.full(data.chains.lengths[data.pairs[0]], 0.1)
    rows, columns = (data.columns - (first.start, second.start)).T
    similarity[rows[1:], columns[1:]] = 0.9
    table = fitting.log_odds_table(lambda *spans: similarity, data, bins=10)
    chance = len(rows) / similarity.size
    np.testing.assert_allclose(
        table[[0, -1]], 2 * np.log2([1 / (similarity == 0.1).sum() / chance, 1 / chance]), 1e-5
    )


def test_noise_gives_a_monotone_table_near_zero(builtin):
    def noise(first, second):
        return np.random.default_rng(first.start + second.stop).random(
            (first.stop - first.start, second.stop - second.start)
        )

    table = fitting.log_odds_table(noise, builtin.training_set(), pairs=60)
    assert (np.diff(table) >= 0).all() and np.abs(table).max() < 1.5
