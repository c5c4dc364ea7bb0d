"""An author edits a component and runs again. Nothing that was fitted or measured before may be used wrongly."""

import logging
from dataclasses import replace

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.methods.fits import check_fits
from alphabetkit.methods.loading import registry

SCRIPT = """
import numpy as np
import alphabetkit as ak

def spans(ca):
    return np.linalg.norm(ca - np.roll(ca, 4, axis=0), axis=1)

class Bends(ak.Alphabet):
    name, size, needs = "bends", 6, ("ca",)

    def encode(self, chains):
        letters = np.concatenate([np.digitize(spans(c.ca), [6.5, 8, 10, 11.5, 13]) for c in chains])
        return letters  # a comment

@ak.alphabet(4, needs=("ca",), version=1)
def turns(chain):
    return np.digitize(spans(chain.ca), [6.4, 9, 12])

class Near(ak.Scorer):
    name, alphabet = "near", ak.get_alphabet("3di")

    def fit(self, data, *, seed=0):
        return ak.Model({"match": np.array(5.0)})

    def score(self, first, second):
        return np.where(first[:, None] == second, self.model["match"], -1.0)

class Mixed(ak.Combiner):
    name, floor = "mixed", -30.0

    def combine(self, scores, weights):
        return np.maximum(sum(w * s for w, s in zip(weights, scores)), self.floor)

class Fitted(ak.Combiner):
    name = "fitted"

    def fit(self, scores, weights, aligned, *, seed=0):
        return ak.Model({"gains": np.array([s[aligned].mean() - s[~aligned].mean() for s in scores])})

    def combine(self, scores, weights):
        return sum(g * s for g, s in zip(self.model["gains"] / self.model["gains"].sum(), scores))

class Mine(ak.Ranker):
    name, measures = "mine", ("score", "lddt_query")

    def rank(self, measures):
        return measures["score"] * measures["lddt_query"]

for kind in (Bends, Near, Mixed, Fitted, Mine):
    ak.register(kind())
"""
METHOD = {
    "gap_open": 10,
    "gap_extend": 1,
    "combiner": "mine.py:mixed",
    "ranker": "mine.py:mine",
    "channel": [{"scorer": "3di"}],
}
EDITS = {
    "bends": ("return letters", "return 5 - letters"),
    "turns": ("[6.4, 9, 12]", "[6.1, 9, 12]"),
    "near": ("-1.0)", "-2.0)"),
    "fitted": ("return sum(g", "return -sum(g"),
    "mixed": ("-30.0", "-3.0"),
    "mine": ('return measures["score"]', 'return -measures["score"]'),
}


@pytest.fixture
def edit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def edit(old="a comment", new="another comment"):
        (tmp_path / "mine.py").write_text(SCRIPT.replace(old, new))

    edit("", "")
    return edit


@pytest.fixture(scope="module")
def small(builtin):
    folds = [np.unique(builtin.folds[builtin.queries(s)])[:3] for s in ("train", "validation", "test")]
    return builtin.subset(np.isin(builtin.folds, folds))


@pytest.mark.parametrize("name", ["bends", "turns", "near", "fitted"])
def test_a_model_outlives_a_comment_but_not_other_results(edit, small, name):
    is_combiner = name == "fitted"
    ak.train(f"mine.py:{name}", small, output="model.npz", method="3di+aa" if is_combiner else None)
    channels = [{"scorer": "3di"}, {"scorer": "aa" if is_combiner else "mine.py:model.npz"}]
    method = METHOD | {"channel": channels} | ({"combiner": "mine.py:model.npz"} if is_combiner else {})
    edit()
    assert (
        ak.search(small.chains[0], small.chains[:3], method=method)["target"][0].as_py()
        == small.chains.names[0]
    )
    edit(*EDITS[name])
    with pytest.raises(ak.MethodError, match=f"'{name}' gives other"):
        ak.load_method(method)


@pytest.mark.parametrize("name", ["mixed", "mine"])
def test_trials_and_a_calibration_likewise(edit, small, name, caplog):
    caplog.set_level(logging.INFO)

    def tuned(output="tuned.toml"):
        caplog.clear()
        return ak.tune(METHOD, small, output=output, strategy="local", trials=1).before

    tuned()
    ak.calibrate(METHOD, small, output="calibrated.toml")
    edit()
    assert tuned() and "resuming" in caplog.text and ak.load_method("calibrated.toml").calibration
    edit(*EDITS[name])
    again = tuned()
    assert "was edited" in caplog.text and "resuming" not in caplog.text and again == tuned("fresh.toml")
    with pytest.raises(ak.MethodError, match=f"calibration: the .* '{name}' gives other results"):
        ak.load_method("calibrated.toml")


def test_a_calibration_outlives_other_bytecode_for_the_same_letters(edit, small):
    """As under another version of Python."""
    edit(", version=1", "")
    ak.calibrate("mine.py:turns", small, output="calibrated.toml")
    edit(", version=1)\ndef turns(chain):", ')\ndef turns(chain):\n    """Described."""\n    len(chain)')
    assert ak.load_method("calibrated.toml").calibration


def test_a_fitted_ranker_is_tied_to_its_combiner(edit, small):
    method = METHOD | {"combiner": "mine.py:mixed"}
    ak.train("network", small, method=method, output="ranker.npz", units=2)
    assert ak.load_method(method | {"ranker": "ranker.npz"}).ranker.has_model
    edit(*EDITS["mixed"])
    with pytest.raises(ak.MethodError, match="ranker: the combiner 'mixed'"):
        ak.load_method(method | {"ranker": "ranker.npz"})


def test_a_stored_track_is_encoded_again(edit, chains):
    ak.createdb(chains, "x.db", alphabets=["mine.py:bends"])
    before = ak.encode("x.db", "mine.py:bends")
    edit(*EDITS["bends"])
    assert ak.encode("x.db", "mine.py:bends") == ak.encode(chains, "mine.py:bends") != before


def test_a_matrix_is_tied_to_imported_letters_but_serves_other_proteins(small, chains):
    letters = {
        chain.name: ak.encode_track(ak.get_alphabet("3di"), ak.Chains.of([chain])) for chain in small.chains
    }
    model = ak.train(ak.import_track("tokens", letters, size=20), small)
    ak.import_track("tokens", {"other": np.arange(20)}, size=20)
    assert ak.get_scorer(model).matrices.shape == (1, 20, 20)
    ak.import_track("tokens", {name: (rows + 1) % 20 for name, rows in letters.items()}, size=20)
    with pytest.raises(ak.PluginError, match="other letters"):
        ak.get_scorer(model)


def test_parameters_in_a_method_file_are_checked_and_saved(edit):
    method = ak.load_method(METHOD | {"combiner": {"name": "mine.py:mixed", "floor": -2}})
    ak.save_method(method, "out/method.toml")
    assert ak.load_method("out/method.toml").combiner.floor == -2
    assert ak.load_method(METHOD).combiner.fingerprint != method.combiner.fingerprint
    for parameters, message in [
        ({"flor": 1}, "Did you mean 'floor'"),
        ({"floor": "low"}, "a value like -30"),
    ]:
        with pytest.raises(ak.MethodError, match=message):
            ak.load_method(METHOD | {"combiner": {"name": "mine.py:mixed", **parameters}})


@pytest.mark.parametrize("name", list(registry()))
def test_the_shipped_fits_are_for_todays_code(name):
    check_fits(replace(ak.load_method(name)))  # raises if not


def test_the_order_of_names_does_not_matter():
    for typed, listed in [("aa+3di", "3di+aa"), ("AA+3Dn+3Di", "3di+3dn+aa")]:
        assert ak.load_method(typed).ranking_settings() == ak.load_method(listed).ranking_settings()


def test_constant_letters_are_named_with_their_cause(builtin):
    @ak.alphabet(4)
    def reach(chain):
        return np.digitize(np.linalg.norm(chain.cb - np.roll(chain.cb, 3, axis=0), axis=1), [6, 8, 10])

    assert "reads Cβ" in ak.check(reach)["alphabet reach: varied_letters"]
    with pytest.raises(ak.InputError, match="reads Cβ"):
        ak.evaluate(reach, builtin)
    with pytest.raises(ak.InputError, match="every residue the same letter"):
        ak.evaluate(ak.alphabet(2, name="flat")(lambda chain: [0] * len(chain)), builtin)


def test_many_tokens_merge_into_few_letters(builtin, tmp_path):
    known = ak.encode_track(ak.get_alphabet("3di"), builtin.chains)
    tokens = known.astype(int) * 40 + np.random.default_rng(0).integers(40, size=len(known))
    ak.import_track(
        "tokens", {name: tokens[builtin.chains.span(k)] for k, name in enumerate(builtin.chains.names)}
    )
    ak.train("tokens", builtin, letters=12, output=tmp_path / "few.npz")
    few = ak.get_alphabet(tmp_path / "few.npz")
    assert few.size == 12 and few.model.record["matrices"][0]["mutual_information"] > 0.6
