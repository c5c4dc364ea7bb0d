"""Fitting rankers, sharper matrices and calibrations."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

import alphabetkit as ak
from alphabetkit.benchmarking.methods import query_sensitivity
from alphabetkit.engine.pairs import align_pairs
from alphabetkit.fitting import ranking_loss

METHOD = {"gap_open": 10, "gap_extend": 1, "channel": [{"scorer": "3di"}]}


def on_training_folds(method, builtin):
    return query_sensitivity(ak.load_method(method), builtin, builtin.queries("train")).mean()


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


def test_a_fitted_network_beats_the_score_and_belongs_to_its_method(builtin, tmp_path):
    path = tmp_path / "ranker.npz"
    model = ak.train("network", builtin, method=METHOD, output=path)
    assert model.fingerprint == ak.train("network", builtin, method=METHOD, threads=1).fingerprint
    assert (
        on_training_folds(METHOD | {"ranker": str(path)}, builtin) > on_training_folds(METHOD, builtin) + 0.03
    )
    with pytest.raises(ak.MethodError, match="it was fitted for channels"):
        ak.load_method(METHOD | {"ranker": str(path), "channel": [{"scorer": "aa"}]})


def test_an_unfitted_network_says_how_to_fit_it(chains):
    with pytest.raises(ak.PluginError, match="alphabetkit train network"):
        ak.search(chains, chains, method=METHOD | {"ranker": "network"})


def test_sharpened_matrices_stay_symmetric_and_lift_relatives_over_false_hits(builtin):
    scorer, data = ak.get_scorer("3di"), builtin.training_set()
    sharpened = ak.MatrixScorer(scorer.alphabet, ak.sharpen_matrices(scorer, data))
    assert np.array_equal(sharpened.matrices, sharpened.matrices.swapaxes(1, 2))
    pairs = np.argwhere(~np.eye(len(data.chains), dtype=bool))
    true = data.folds[pairs[:, 0]] == data.folds[pairs[:, 1]]

    def loss(scorer):
        method = ak.Method("any", (ak.Channel(scorer),), 10, 1, ak.get_ranker("score"))
        scores = align_pairs(method, ak.Database(data.chains), pairs, ["score"])["score"]
        return ranking_loss(10 * np.log(scores), pairs[:, 0], true, np.ones(len(true)))[0]

    assert loss(sharpened) < loss(scorer)


@pytest.mark.parametrize(
    "more", [{}, {"ranker": "lddt"}, {"ranker": "foldseek", "prefilter": {"candidates": 30}}], ids=str
)
def test_calibrated_pvalues_are_the_share_of_false_pairs(builtin, tmp_path, more):
    ak.calibrate(METHOD | more, builtin, output=tmp_path / "calibrated.toml")
    data = builtin.subset(builtin.indexes("train", "validation"))
    options = {"method": tmp_path / "calibrated.toml", "evalue": np.inf, "columns": "query,target,pvalue"}
    hits = ak.search(data.database, data.database, **options).to_pylist()
    fold = dict(zip(data.chains.names, data.folds, strict=True))
    false = np.array([hit["pvalue"] for hit in hits if fold[hit["query"]] != fold[hit["target"]]])
    for level in (0.003, 0.03, 0.3):
        assert (false <= level).mean() == pytest.approx(level, rel=0.25)


def test_3dx_refits_reproducibly_and_beats_amino_acids(builtin, tmp_path):
    settings = {"parts": 2, "letters": 8, "steps": 60, "sharpen": False}
    model = ak.train("3dx", builtin, output=tmp_path / "small.npz", **settings)
    assert model["matrix"].shape == (2, 8, 8)
    assert model.fingerprint == ak.train("3dx", builtin, **settings).fingerprint
    small, letters = (
        METHOD | {"channel": [{"scorer": name}]} for name in (str(tmp_path / "small.npz"), "aa")
    )
    assert on_training_folds(small, builtin) > on_training_folds(letters, builtin) + 0.1
