import pytest

import alphabetkit as ak
from alphabetkit.benchmarking.methods import query_sensitivity

METHOD = {"gap_open": 10, "gap_extend": 1, "channel": [{"scorer": "3di"}]}


def on_training_folds(method, builtin):
    return query_sensitivity(ak.load_method(method), builtin, builtin.queries("train")).mean()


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
