"""The sketch against a plain statement of what it computes."""

import numpy as np
import pytest

import plain
from alphabetkit.arrays import offsets_of
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.sketch import SHIFT_EXTEND, SHIFT_OPEN, WINDOW, Sketch


def plain_sketch(sketch, query, target):
    rows, columns = (np.arange(max(len(chain) - sketch.places.max(), 0)) for chain in (query, target))
    cells = sum(
        sketch.table.matrices[k][np.ix_(query[rows + at, matrix], target[columns + at, matrix])].astype(int)
        for k, (at, matrix) in enumerate(zip(sketch.places, sketch.dealt, strict=True))
    )
    return min(plain.strided_score(cells, SHIFT_OPEN, SHIFT_EXTEND, WINDOW), 255)


@pytest.mark.parametrize("seed", range(6))
def test_sketches_equal_the_plain_ones(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([2, 5, 16, 20, 64, *[300] * (seed % 2)], [1, 2, 3, 7, 11, 20][seed])
    matrices = [rng.integers(-4, 3, (n, n)) + 4 * np.eye(n) for n in sizes]
    weighted = [(rng.uniform(0.2, 1), matrix) for matrix in matrices]

    def chain(length):
        return np.column_stack([rng.integers(0, n, length) for n in sizes]).astype(np.uint16)

    queries = [chain(length) for length in (3, 90, WINDOW, 12, 1, 45)]
    targets = [chain(length) for length in rng.integers(1, 70, 66)]
    targets += [
        queries[1],
        np.delete(queries[1], [30, 31, 32], axis=0),
        np.insert(queries[5], [20, 20], 0, axis=0),
    ]
    lengths, every = np.array([len(target) for target in targets]), np.concatenate(targets)
    letters = Letters(
        [part.astype(np.min_scalar_type(part.max())) for part in np.split(every, [6], axis=1) if part.size]
    )
    offsets = offsets_of([len(query) for query in queries])
    sketch = Sketch(weighted, np.concatenate(queries), offsets)
    found = sketch.scores(letters, offsets_of(lengths)[:-1], lengths)
    assert found.tolist() == [
        [plain_sketch(sketch, query, target) for target in targets] for query in queries
    ]


def test_a_channel_with_next_to_no_weight_gets_no_place():
    matrix = 5 * np.eye(20) - 1
    assert set(
        Sketch([(1, matrix), (0.01, matrix), (0.7, matrix)], np.zeros((9, 3), int), np.array([0, 9])).dealt
    ) == {0, 2}
