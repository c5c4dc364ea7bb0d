import numpy as np

import alphabetkit as ak
from alphabetkit.components.catalog import get_ranker
from alphabetkit.engine.pairs import align_pairs
from alphabetkit.fitting import ranking_loss


def test_sharpened_matrices_stay_symmetric_and_lift_relatives_over_false_hits(builtin):
    scorer, data = ak.get_scorer("3di"), builtin.training_set()
    sharpened = ak.MatrixScorer(scorer.alphabet, ak.sharpen_matrices(scorer, data))
    assert np.array_equal(sharpened.matrices, sharpened.matrices.swapaxes(1, 2))
    pairs = np.argwhere(~np.eye(len(data.chains), dtype=bool))
    true = data.folds[pairs[:, 0]] == data.folds[pairs[:, 1]]

    def loss(scorer):
        method = ak.Method("any", (ak.Channel(scorer),), 10, 1, get_ranker("score"))
        scores = align_pairs(method, ak.Database(data.chains), pairs, ["score"])["score"]
        return ranking_loss(10 * np.log(scores), pairs[:, 0], true, np.ones(len(true)))[0]

    assert loss(sharpened) < loss(scorer)
