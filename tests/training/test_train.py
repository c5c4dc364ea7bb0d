import sys

import numpy as np
import pytest
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit import fitting, geometry
from alphabetkit.cli.app import build_app
from alphabetkit.fitting.components import fit_alphabet
from plugin_tools import forget_registrations  # noqa: F401


class Burial(ak.Alphabet):
    """Quartiles of the number of neighbours, at two radii."""

    name, size, parts, needs = "burial", 4, 2, ("ca",)

    def counts(self, chains, radius):
        return [geometry.find_neighbours(chains.ca, chains.offsets, r).counts for r in (radius, 2 * radius)]

    def fit(self, data, *, seed=0, radius: float = 6.0):
        return ak.Model(
            {"edges": np.quantile(self.counts(data.chains, radius), [0.25, 0.5, 0.75], 1).T}, {"r": radius}
        )

    def encode(self, chains):
        counts = self.counts(chains, self.model.settings["r"])
        return np.column_stack([np.digitize(*each) for each in zip(counts, self.model["edges"], strict=True)])


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(
        build_app(("train",)), ["train", *line.split()], catch_exceptions=False
    )


def test_a_third_partys_model_is_named_by_its_path(run, tmp_path, chains):
    ak.register(Burial())
    assert 'scorer = "burial.npz"' in run("burial --set radius=7").output
    model = ak.Model.load("burial.npz")
    assert model.settings == {"r": 7.0} and model["matrix"].shape == (2, 4, 4)
    assert model.record["settings"] == {"radius": 7} and model.record["dataset"] and model.record["pairs"]
    (tmp_path / "m.toml").write_text('gap_open = 10\ngap_extend = 1\n[[channel]]\nscorer = "burial.npz"\n')
    assert ak.search(chains[3], chains, method="m.toml")["target"][0].as_py() == chains.names[3]


def test_a_seed_gives_the_same_bytes_with_any_threads(run, tmp_path):
    settings = "--set sample=500 --set letters=7 --set shells=2 --set algorithm=louvain"
    for name, options in {"a": "--threads 1", "b": "--threads 2", "c": "--seed 1"}.items():
        run(f"3dn -o {name}.npz {options} {settings}")
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    first, other = ak.get_alphabet("a.npz"), ak.get_alphabet("c.npz")
    assert first.size == 7 and first.blur.grid.shells == 2 and first.fingerprint != other.fingerprint


def test_an_alphabet_with_no_fit_keeps_its_letters_and_gets_a_new_matrix(chains):
    shipped, refitted = ak.get_alphabet("3di"), ak.get_alphabet(ak.train("3di"))
    assert np.array_equal(ak.encode_track(refitted, chains), ak.encode_track(shipped, chains))
    assert 0.8 < np.corrcoef(refitted.model["matrix"].ravel(), shipped.model["matrix"].ravel())[0, 1] < 0.999


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("3dn --set raduis=12", "Did you mean 'radius'"),
        ("3dn --set radius=wide", "'radius': expected a valid number"),
        ("3dn --set radius=NaN", "'radius': expected a finite number"),
        ("3dn --set letters=2.5", "'letters': expected a valid integer"),
        ("3dn --set letters=0", "expected 1 to"),
        ("3dn --set algorithm=best", "'leiden' or 'louvain'"),
        ("3dn --set radius", "KEY=VALUE"),
        ("3dn --set radius=9 --set radius=10", "twice"),
        ("3dn --set seed=1", "an option"),
        ("aa --set radius=12", "It has none"),
        ("aa --method 3di", "only a ranker"),
        ("aa -o labels.tsv", "ends in .npz"),
    ],
)
def test_mistakes_are_named_and_write_nothing(run, tmp_path, line, message):
    with pytest.raises(ak.InputError, match=message):
        run(line)
    assert not list(tmp_path.iterdir())


def test_a_model_is_replaced_only_when_named(run, tmp_path):
    (tmp_path / "aa.npz").write_text("mine")
    assert "Wrote aa-2.npz" in run("aa").output
    assert (tmp_path / "aa.npz").read_text() == "mine"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "leidenalg", None)
    with pytest.raises(ak.AlphabetkitError, match="'train' extra"):
        fitting.find_landmarks(np.eye(30), 2)


def test_a_fit_that_breaks_its_contract_is_named():
    with pytest.raises(ak.PluginError, match=r"'burial'.*expected a Model"):
        ak.train(type("Broken", (Burial,), {"fit": lambda self, data: {}})())


def test_no_alignments(builtin):
    with pytest.raises(ak.InputError, match="no reference alignments"):
        fit_alphabet(Burial(), builtin.training_set().take(np.array([], int)))


def test_letters_from_a_file_which_is_never_overwritten(run, builtin):
    track = ak.encode_track(ak.get_alphabet("3di"), builtin.chains)
    np.savez(
        "codes.npz",
        **dict(zip(builtin.chains.names, np.split(track, builtin.chains.offsets[1:-1]), strict=True)),
    )
    with pytest.raises(ak.InputError, match="overwrite the input"):
        run("tokens=codes.npz -o codes.npz")
    run("tokens=codes.npz")
    assert np.array_equal(ak.Model.load("tokens.npz")["matrix"], ak.train("3di")["matrix"])
