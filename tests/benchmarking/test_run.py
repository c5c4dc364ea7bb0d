import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.benchmarking.methods import query_sensitivity
from alphabetkit.benchmarking.results import METRICS, TABLES
from alphabetkit.benchmarking.run import DEFAULT_METHODS
from alphabetkit.cli.app import build_app
from alphabetkit.datasets import loading
from alphabetkit.reports.folder import check_folder
from dataset_folders import renamed


@pytest.fixture(scope="module")
def result(builtin):
    return ak.benchmark(builtin, ["aa", "3di"])


@pytest.fixture(scope="module")
def hits(builtin, tmp_path_factory):
    """The test split's hits by 3di, with the rank key in the third column."""
    path = tmp_path_factory.mktemp("hits") / "hits.tsv"
    queries = builtin.database.take(builtin.indexes("test"))
    method = replace(ak.load_method("3di"), calibration=None)  # as a benchmark runs it
    table = ak.search(queries, builtin.database, method=method, evalue=np.inf, columns="query,target,key")
    path.write_text("".join("{query}\t{target}\t{key!r}\n".format(**row) for row in table.to_pylist()))
    return path


def run(*arguments):
    return CliRunner().invoke(build_app(("benchmark",)), ["benchmark", *map(str, arguments)])


def test_structure_beats_sequence_with_an_interval_that_shows_it(result):
    assert result.difference("3di", "aa").low > 0.05
    assert result.differences.to_pylist()[1]["difference"] == result.difference("3di", "aa").mean
    assert "computed" in str(result) and "Paired differences from 3di" in str(result)


def test_the_tables_agree_with_each_other(result, builtin):
    row, queries = result.summary.to_pylist()[1], builtin.queries("test")
    per_query = result.per_query.slice(len(queries))
    for metric in METRICS:
        assert row[f"{metric}_low"] <= row[metric] <= row[f"{metric}_high"]
        assert row[metric] == pytest.approx(np.mean(per_query[metric]))
    alone = query_sensitivity(ak.load_method("3di"), builtin, queries[::-1], threads=1)[::-1]
    assert np.array_equal(alone[:, 2], per_query["fold"])


def test_reference_alignments_are_better_than_those_of_letters(result):
    means = result.pairs.group_by("method").aggregate([("lddt", "mean")]).sort_by("lddt_mean")
    assert means["method"].to_pylist() == ["aa", "3di", "TM-align"]


def test_a_method_scores_as_its_search_results_do(result, builtin, hits):
    own = result.summary.to_pylist()[1]
    read = ak.benchmark(builtin, hits=ak.HitTable(hits, 3)).summary.to_pylist()[0]
    assert all(read[key] == own[key] for key in (*METRICS, "epq_0.1", "epq_1", "epq_10"))


def test_a_method_with_a_prefilter_scores_as_a_default_search_does(builtin):
    queries = builtin.queries("test")[::4]
    found = ak.search(builtin.database.take(queries), builtin.database, columns="query,target")
    both = ak.benchmark(builtin, "default", hits=found, queries=queries)
    assert all(np.array_equal(both.sensitivity("default", m), both.sensitivity("hits", m)) for m in METRICS)


def test_figures_equal_those_of_the_independent_script(result, hits, shared):
    command = [sys.executable, shared / "scope" / "score.py", loading.BUILT_IN, hits, "--column", "3"]
    words = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    row = result.summary.to_pylist()[1]
    assert len(words) == 14
    for key, value in zip(words[::2], words[1::2], strict=True):
        assert row[key.replace("epq", "epq_")] == pytest.approx(float(value), abs=5e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["aa", "aa"]}, "2 rows.*'aa'"),
        ({"methods": []}, "got none"),
        ({"methods": "aa", "queries": [10_000]}, "expected indexes"),
        ({"methods": "aa", "queries": []}, "There are queries in"),
    ],
)
def test_mistakes_are_named(builtin, arguments, message):
    with pytest.raises(ak.InputError, match=message):
        ak.benchmark(builtin, **arguments)


def test_the_command_with_no_argument_prints_a_row_for_each_default_method():
    output = run().output
    assert all(f"\n{name} " in output for name in DEFAULT_METHODS)


def test_the_command_writes_the_tables_and_the_report(tmp_path, hits):
    assert run("--hits", hits, "--column", 3, "-o", tmp_path).exit_code == 0
    check_folder(tmp_path)  # its own files may be replaced
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", *(f"{t}.parquet" for t in TABLES)}
    assert pq.read_table(tmp_path / "summary.parquet")["method"].to_pylist() == [str(hits)]
    assert "overwrite" in str(run("--hits", tmp_path / "summary.parquet", "-o", tmp_path).exception)


@pytest.mark.parametrize("name", ["report.html", "summary.parquet"])
def test_somebody_elses_file_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("<html>My thesis</html>")
    assert "is not from a benchmark" in str(run("--method", "aa", "-o", tmp_path).exception)
    with pytest.raises(ak.InputError, match="is not from a benchmark"):
        ak.evaluate("3di", output=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["<html>My thesis</html>"]


def test_figures_on_folds_that_a_shipped_model_saw_are_marked(builtin):
    for split, is_marked in {"train": True, "test": False}.items():
        result = ak.benchmark(builtin, ["3dn", "aa"], split, queries=builtin.queries(split)[::10])
        assert result.summary["fitted_on"].to_pylist() == [len(result.queries) * is_marked, 0]
        assert ("* 3dn was fitted on the folds" in str(result)) == ("\n3dn * " in str(result)) == is_marked


@pytest.mark.parametrize("name", ["default", "structure"])
def test_the_shipped_rankers_know_their_folds(builtin, name):
    seen = builtin.seen_by([ak.load_method(name).ranker.model])
    assert np.array_equal(seen, builtin.splits == "train")


def test_every_kind_of_fit_knows_its_folds_under_other_names(builtin):
    class Plain(ak.Combiner):
        name = "plain"

        def fit(self, scores, weights, aligned):
            return ak.Model()

    others = replace(
        builtin, database=ak.Database(renamed(builtin.chains, [f"x{k}" for k in range(len(builtin))]))
    )
    models = [
        ak.train("3di", builtin),
        ak.train("bv", builtin, pairs=5, radius=8),
        ak.train(Plain(), builtin, method="3di"),
        ak.train("network", builtin, method="3di", units=1),
    ]
    for model in models:
        assert np.array_equal(others.seen_by([model]), builtin.splits == "train")
    calibrated = ak.calibrate("3di", builtin.subset(slice(None, None, 2))).calibration.model
    assert (
        others.seen_by([calibrated]).any() and not others.seen_by([calibrated])[builtin.indexes("test")].any()
    )
    swapped = replace(builtin, splits=np.select([builtin.splits == "train"], ["validation"], "train"))
    assert "both figures lean high" in str(ak.tune("3dn", swapped, strategy="local", trials=1))
