"""The seeds' kernel against a plain statement of what it computes."""

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.arrays import offsets_of
from alphabetkit.engine import seeds
from alphabetkit.engine.letters import Letters


def plain_seeds(matrices, query, target):
    parts = np.argsort([-matrix.std(dtype=float) for matrix in matrices])
    rows, columns = (np.arange(max(len(chain) - seeds.REACH, 0)) for chain in (query, target))
    bands = np.zeros((len(query) + len(target)) // 16 + 1)
    for pattern in seeds.PATTERNS:
        scores, is_likely = np.float32(0), True
        for place, part in ((place, parts[part]) for place, part in pattern[::-1]):
            cells = np.ix_(query[rows + place, part], target[columns + place, part])
            scores = matrices[part][cells] + scores
            ranks = np.argsort(np.argsort(-matrices[part], kind="stable"))
            is_likely = is_likely & (ranks[cells] < seeds.SUBSTITUTES)
        i, j = np.nonzero(is_likely & (scores >= seeds.LEAST))
        np.add.at(bands, (j + len(query) - i) // 16, np.rint(scores[i, j] - seeds.DISCOUNT))
    return np.convolve(bands, [1, 2, 1]).max()


@pytest.mark.parametrize("count", [1, 17])
def test_seeds_equal_the_plain_ones(builtin, count):
    scorer = ak.get_scorer("3dx")
    track = builtin.database.track(scorer.alphabet)
    real = [track[builtin.chains.span(k)] for k in range(0, 272, 16)]
    repeats = np.tile(real[0][30:32], (150, 1))  # gives long lists, and more hits than can wait
    queries, targets = [repeats, real[1][:2], *real][:count], [*real[:8], repeats, real[0][:1], real[0][5:40]]
    lengths = np.array([len(target) for target in targets])
    index = seeds.Seeds(
        dict(enumerate(scorer.matrices)), np.concatenate(queries), offsets_of([*map(len, queries)])
    )
    found = index.scores(Letters([np.concatenate(targets)]), offsets_of(lengths)[:-1], lengths)
    assert found.tolist() == [[plain_seeds(scorer.matrices, q, t) for t in targets] for q in queries]


def test_only_alphabets_of_many_strong_parts_make_seeds():
    assert seeds.can_seed(ak.get_scorer("3dx").matrices)
    assert not seeds.can_seed(ak.get_scorer("3di").matrices)
    assert not seeds.can_seed(ak.get_scorer("3dx").matrices / 2)
