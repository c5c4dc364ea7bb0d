import zlib

import numpy as np
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.cli.app import build_app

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
    evaluation = ak.evaluate(ak.alphabet(20, name="x")(function), builtin, trials=4)
    assert list(evaluation.methods) == ["x", "3di", "3di+x", "3di+aa", "3di+aa+x"]
    assert [verdict.adds for verdict in evaluation.verdicts] == [False, False]
    assert "x adds nothing to 3di" in str(evaluation.verdicts[0])
    assert "x adds nothing to 3di+aa" in str(evaluation)
    assert all(abs(verdict.gain_over_controls.mean) < 0.02 for verdict in evaluation.verdicts)
    assert set(np.unique_counts(evaluation.trials["method"]).counts) == {4}
    assert {method.ranker.name for method in evaluation.methods.values()} == {"coverage"}


def test_structure_adds_to_amino_acids_also_when_its_letters_come_from_a_file(builtin, tmp_path):
    np.savez(tmp_path / "codes.npz", **{chain.name: copy_of_3di(chain) for chain in builtin.chains})
    evaluation = ak.evaluate(f"tokens={tmp_path / 'codes.npz'}", builtin, baselines="aa", trials=2)
    [verdict] = evaluation.verdicts
    assert verdict.adds and str(verdict).startswith("tokens adds to aa: superfamily sensitivity +0.")


def test_the_command_writes_methods_that_reproduce_its_figures(builtin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "idea.py").write_text(SCRIPT)
    arguments = ["evaluate", "idea.py", "--letters", "16", "--trials", "2", "--baseline", "3di"]
    result = CliRunner().invoke(build_app(("evaluate",)), arguments, catch_exceptions=False)
    folder = tmp_path / "idea-evaluation"
    [verdict] = [line for line in result.output.splitlines() if line.startswith("spans-16 adds")]
    assert verdict in (folder / "report.html").read_text("utf-8")
    assert len(pq.read_table(folder / "trials.parquet")) == 6
    written = pq.read_table(folder / "summary.parquet").to_pylist()[-1]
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


def test_mistakes_are_named_before_any_work(builtin, tmp_path):
    (tmp_path / "two.py").write_text(SCRIPT + SCRIPT.replace("spans", "more"))
    (tmp_path / "3di.toml").write_text("mine")
    for name, options, message in [
        (tmp_path / "two.py", {}, "one alphabet or scorer, got more, spans"),
        (tmp_path / "absent.py", {}, "no such script"),
        ("3dj", {}, "Did you mean '3d"),
        ("3di", {"letters": 8}, "gives letters already"),
        ("3di", {"output": tmp_path / "two.py"}, "expected a folder"),
        ("3dn", {"output": tmp_path}, r"3di\.toml exists, and is not from an evaluation"),
        ("3di", {"dataset": builtin.subset(builtin.indexes("train", "validation"))}, "in the test split"),
    ]:
        with pytest.raises(ak.AlphabetkitError, match=message):
            ak.evaluate(name, **options)
