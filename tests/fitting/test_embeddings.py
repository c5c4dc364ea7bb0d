import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.fitting.embeddings import fit_embedding
from alphabetkit.methods.saving import save_method
from plugin_tools import forget_registrations  # noqa: F401


class Spans(ak.Alphabet):
    """Distances along the chain, on very different scales, and a constant."""

    name, needs = "spans", ("ca",)

    def fit(self, data, *, seed=0, reach: int = 4):
        return ak.Model({"steps": np.r_[-reach:-1, 2 : reach + 1]})

    def encode(self, chains):
        steps, rows = self.model["steps"], []
        for chain in chains:
            others = np.clip(np.arange(len(chain))[:, None] + steps, 0, len(chain) - 1)
            rows.append(np.linalg.norm(chain.ca[others] - chain.ca[:, None], axis=2) * 10.0**steps)
        return np.pad(np.concatenate(rows), ((0, 0), (0, 1)), constant_values=7)


@pytest.fixture
def spans():
    return ak.register(Spans())


@pytest.mark.parametrize("options", [{}, {"letters": 16}, {"letters": 8, "parts": 4, "reach": 5}])
def test_aligned_residues_of_unseen_folds_score_above_others_and_the_model_reloads(
    spans, builtin, tmp_path, options
):
    fitted = fit_embedding(spans, builtin.training_set(), **options)
    scorer, held_out = ak.get_scorer(fitted), builtin.training_set("test")
    assert isinstance(scorer, ak.MatrixScorer) == ("letters" in options)
    rows = scorer.prepare(ak.encode_track(scorer.alphabet, held_out.chains))
    first, second = held_out.columns[:: len(held_out.columns) // 500].T
    scores = scorer.score(rows[first], rows[second])
    assert np.diagonal(scores).mean() > 0.5 and scores.mean() < -0.5
    assert set(ak.check(fitted).values()) == {None}

    fitted.model.save(tmp_path / "model.npz")
    method = ak.load_method(
        {"gap_open": 6, "gap_extend": 1, "channel": [{"scorer": str(tmp_path / "model.npz")}]}
    )
    save_method(method, tmp_path / "again.toml")
    assert ak.load_method(tmp_path / "again.toml").channels[0].scorer.fingerprint == scorer.fingerprint


def test_a_method_may_name_an_embedding_and_train_clusters_it(spans, chains):
    hits = ak.search(chains, chains, method="spans", max_hits=1)
    assert hits["query"] == hits["target"]
    model = ak.train("spans", letters=12)
    assert model.name == "spans-12" and ak.get_alphabet(model).size == 12
    assert model.fingerprint == ak.train("spans", letters=12, threads=1).fingerprint


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"letters": 0}, "letters: expected"),
        ({"letters": 4, "parts": 9}, "7 dimensions"),
        ({"parts": 2}, "letters too"),
    ],
)
def test_bad_options_are_named(spans, builtin, options, message):
    with pytest.raises(ak.InputError, match=message):
        fit_embedding(spans, builtin.training_set(), **options)


def test_vectors_of_another_width_are_refused(builtin, chains):
    ak.alphabet(name="points", version=1)(lambda chain: chain.ca)
    model = fit_embedding(ak.get_alphabet("points"), builtin.training_set(), letters=4).model
    ak.alphabet(name="points", version=1)(lambda chain: chain.ca[:, :2])
    with pytest.raises(ak.PluginError, match="other letters than when its model was fitted"):
        ak.encode_track(ak.get_alphabet(model), chains)
