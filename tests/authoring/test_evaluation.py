import zlib
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.cli.app import build_app
from alphabetkit.components import catalog
from alphabetkit.datasets.loading import annotated
from alphabetkit.reports import page

SCRIPT = """
import numpy as np
import alphabetkit as ak

@ak.alphabet()
def spans(chain):
    others = np.clip(np.arange(len(chain))[:, None] + [-4, -3, -2, 2, 3, 4], 0, len(chain) - 1)
    return np.linalg.norm(chain.ca[others] - chain.ca[:, None], axis=2)
"""


@pytest.fixture(scope="module")
def small(builtin):
    """Three folds with queries from each split."""
    folds = [
        np.unique(builtin.folds[builtin.queries(split)])[:3] for split in ("train", "validation", "test")
    ]
    return builtin.subset(np.flatnonzero(np.isin(builtin.folds, folds)))


def random_letters(chain):
    return np.random.default_rng(zlib.crc32(chain.name.encode())).integers(20, size=len(chain))


def copy_of_3di(chain):
    return ak.get_alphabet("3di").encode(ak.Chains.of([chain]))


@pytest.mark.parametrize("function", [random_letters, copy_of_3di])
def test_letters_with_nothing_new_add_nothing(builtin, function):
    evaluation = ak.evaluate(ak.alphabet(20, name="x")(function), builtin, baselines="3di+aa", trials=2)
    assert list(evaluation.methods) == ["x", "3di+aa", "3di+aa+x"]
    assert not evaluation.verdicts[0].adds
    assert all(abs(verdict.gain_over_controls.mean) < 0.02 for verdict in evaluation.verdicts)
    assert set(np.unique_counts(evaluation.trials["method"]).counts) == {2}
    assert {method.ranker.name for method in evaluation.methods.values()} == {"coverage"}


def test_structure_adds_to_amino_acids_also_when_its_letters_come_from_a_file(builtin, tmp_path):
    np.savez(tmp_path / "codes.npz", **{chain.name: copy_of_3di(chain) for chain in builtin.chains})
    evaluation = ak.evaluate(f"tokens={tmp_path / 'codes.npz'}", builtin, baselines="aa", trials=2)
    [verdict] = evaluation.verdicts
    assert verdict.adds and str(verdict).startswith("tokens adds to aa: superfamily sensitivity +0.")


def test_the_command_writes_methods_that_reproduce_its_figures(builtin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "idea.py").write_text(SCRIPT)
    monkeypatch.setattr(page, "_picture", lambda *_: None)  # slow to draw, and tested with the report
    arguments = ["evaluate", "idea.py", "--letters", "16", "--trials", "2", "--baseline", "3di"]
    result = CliRunner().invoke(build_app(("evaluate",)), arguments, catch_exceptions=False)
    folder = tmp_path / "idea-evaluation"
    [verdict] = [line for line in result.output.splitlines() if "spans-16 adds" in line]
    assert verdict in (folder / "report.html").read_text("utf-8")
    assert len(pq.read_table(folder / "trials.parquet")) == 6
    written = pq.read_table(folder / "summary.parquet").to_pylist()[-1]
    catalog._registered.clear()  # as in a new process
    again = ak.benchmark(builtin, folder / "3di+spans-16.toml").summary.to_pylist()[0]
    assert written["method"] == "3di+spans-16" and written["fold"] == again["fold"]


def test_an_embedding_is_scored_directly(small):
    exec(SCRIPT, {})
    evaluation = ak.evaluate("spans", small, baselines="3di", trials=1)
    assert not evaluation.methods["3di+spans"].sums_matrices
    assert evaluation.benchmark.interval("spans", "family").mean > 0.5


def test_an_alphabet_of_a_baseline_gets_a_row_of_its_own(small):
    assert list(ak.evaluate("3di", small, baselines="3di", trials=1).methods) == [
        "3di-new",
        "3di",
        "3di+3di-new",
    ]


def test_a_verdict_leaves_out_the_folds_that_a_model_was_fitted_on(builtin, tmp_path):
    seen = np.unique(builtin.folds[builtin.queries("test")])[:5]
    leaky = replace(builtin, splits=np.where(np.isin(builtin.folds, seen), "train", builtin.splits))
    ak.train("3di", leaky, output=tmp_path / "leaky.npz")
    evaluation = ak.evaluate(tmp_path / "leaky.npz", builtin, baselines="aa", trials=1)
    [verdict], results = evaluation.verdicts, evaluation.benchmark
    fair = ~np.isin(results.folds, seen)
    assert (verdict.left_out, verdict.folds) == (5, len(set(results.folds[fair]))) and "Left out" in str(
        verdict
    )
    gains = results.sensitivity("aa+3di") - results.sensitivity("aa")
    assert verdict.gain.mean == pytest.approx(gains[fair].mean()) and "aa+3di *" in str(evaluation)
    everything = replace(builtin, splits=np.full(len(builtin), "train"))
    fitted = ak.get_scorer(ak.train("3di", everything))
    assert "cannot be told from 0" in str(ak.evaluate(fitted, builtin, baselines="aa", trials=1).verdicts[0])


def test_default_keeps_its_stages_and_is_refitted_on_both_sides(builtin, tmp_path):
    evaluation, default = ak.evaluate("dihedral", builtin, baselines="default", trials=1), ak.load_method()
    without, added = (evaluation.methods[name] for name in ("default", "default+dihedral"))
    assert without.alignment_settings() == default.alignment_settings()
    assert [channel.scorer.name for channel in added.channels] == ["3dx", "aa", "dihedral"]
    for method in (without, added):
        assert (method.prefilter, method.realign, method.gap_open) == (default.prefilter, default.realign, 5)
        assert (
            method.ranker.model.record["dataset"]
            == method.calibration.model.record["dataset"]
            == builtin.name
        )
    assert evaluation.verdicts[0].baseline == "default" and not evaluation.verdicts[0].adds
    ak.save_method(added, tmp_path / "added.toml")
    assert (
        ak.search(builtin.chains[0], builtin.chains[:9], method=tmp_path / "added.toml")["evalue"][0].as_py()
        < 1e-3
    )


def test_letters_need_no_coordinates_and_no_reference_alignments(builtin, tmp_path):
    (tmp_path / "sequences.fasta").write_text("".join(f">{c.name}\n{c.sequence}\n" for c in builtin.chains))
    for name, values in {"labels": builtin.labels, "splits": builtin.splits}.items():
        rows = zip(builtin.chains.names, values, strict=True)
        (tmp_path / f"{name}.tsv").write_text("".join(f"{chain}\t{value}\n" for chain, value in rows))
    ak.encode(builtin.chains, "3di", output=tmp_path / "codes.fasta")
    evaluation = ak.evaluate(f"codes={tmp_path / 'codes.fasta'}", tmp_path, trials=2)
    assert "codes adds to aa" in str(evaluation) and evaluation.methods["codes"].ranker.name == "score"
    learned, published = (
        evaluation.methods["codes"].channels[0].scorer.matrices,
        ak.get_scorer("3di").matrices,
    )
    assert np.corrcoef(learned.ravel(), published.ravel())[0, 1] > 0.6


@pytest.mark.parametrize("parts", [2, 3])
def test_labels_may_have_two_or_three_levels(builtin, parts):
    """Superfamily and family; or fold, superfamily and family."""
    labels = {
        name: f"f{label.split('.', 1)[1]}".replace(".", "-", 3 - parts)
        for name, label in zip(builtin.chains.names, builtin.labels, strict=True)
    }
    splits = dict(zip(builtin.chains.names, builtin.splits, strict=True))
    data = annotated("short", builtin.database, labels, splits, lambda: builtin.alignments)
    evaluation = ak.evaluate("3di", data, baselines="aa", trials=1)
    assert evaluation.verdicts[0].adds and "nan" not in str(evaluation)
    assert np.isnan(evaluation.benchmark.interval("3di", "fold").mean) == (parts == 2)


def test_mistakes_are_named_before_any_work(builtin, tmp_path):
    (tmp_path / "two.py").write_text(SCRIPT + SCRIPT.replace("spans", "more"))
    (tmp_path / "3di.toml").write_text("mine")
    for name, options, message in [
        (tmp_path / "two.py", {}, "one alphabet or scorer, got more, spans"),
        (tmp_path / "absent.py", {}, "no such script"),
        ("3dj", {}, "Did you mean '3d"),
        ("3di", {"letters": 80}, "fewer letters than the 20"),
        ("3di", {"output": tmp_path / "two.py"}, "expected a folder"),
        ("3dn", {"output": tmp_path}, r"3di\.toml exists, and is not from an evaluation"),
        ("3di", {"dataset": builtin.subset(builtin.indexes("train", "validation"))}, "in the test split"),
    ]:
        with pytest.raises(ak.AlphabetkitError, match=message):
            ak.evaluate(name, **options)
