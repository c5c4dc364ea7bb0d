from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.stats import spearmanr
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.benchmarking.methods import query_sensitivity
from alphabetkit.cli.app import build_app
from alphabetkit.engine.pairs import align_pairs
from alphabetkit.training import tuning_trials
from alphabetkit.training.tuning_grid import alignment_quality, grid_pairs, paper_grid, shortlist
from alphabetkit.training.tuning_search import local_search, optuna_search
from alphabetkit.training.tuning_trials import Settings, Trials, without_test


@pytest.fixture(scope="module")
def small(builtin):
    """The validation split, with a third of the training folds."""
    return builtin.subset(np.flatnonzero((builtin.splits != "train") | (builtin.folds % 3 == 0)))


@pytest.fixture
def searches(monkeypatch):
    """The methods that tuning searched with. Ctrl-C comes once there are ``stop_at`` of them."""

    class Searches(list):
        stop_at = None

    def search(method, *args, **options):
        if len(seen) == seen.stop_at:
            raise KeyboardInterrupt
        seen.append(Settings.of(method))
        return query_sensitivity(method, *args, **options)

    seen = Searches()
    monkeypatch.setattr(tuning_trials, "query_sensitivity", search)
    return seen


class Bowl(Trials):
    """Sensitivity with one known peak, to test a search on its own."""

    peak = 4.24

    def sensitivity(self, settings):
        weights = np.log2(settings.weights)
        wanted = np.where(np.arange(len(weights)) % 2, -2, 0)
        value = -np.var(weights - wanted) - np.log2(settings.gap_open / self.peak) ** 2
        return self.results.setdefault(settings, {"superfamily": value})["superfamily"]


def repeated(count):
    return ak.load_method({"gap_open": 6, "gap_extend": 1, "channel": [{"scorer": "3di"}] * count})


def test_the_grid_is_the_papers():
    assert [len(paper_grid(channels)) for channels in (1, 2, 3)] == [68, 340, 1020]
    assert sorted({s.weights[0] for s in paper_grid(2)}) == [0.3, 0.4, 0.5, 0.6, 0.7]
    assert Settings((0.4, 0.2, 0.4), 2, 0.5) in paper_grid(3)
    assert all(s.gap_extend <= s.gap_open and min(s.weights) >= 0.2 for s in paper_grid(3))


def test_the_shortlist_is_a_rectangle_or_else_all_near_either_best():
    grid = paper_grid(2)

    def chosen(first, second, near):
        quality = np.full((len(grid), 2), 0.5)
        quality[grid.index(first), 0] = quality[grid.index(second), 1] = 0.8
        quality[grid.index(near), 1] = 0.798
        quality[0, 0] = 0.797
        return set(shortlist(grid, quality))

    first, near, even = Settings((0.6, 0.4), 4, 1), Settings((0.7, 0.3), 20, 3), (0.5, 0.5)
    rectangle = {Settings((0.6, 0.4), cost, extend) for cost in (4, 6, 8) for extend in (0.5, 1)}
    assert chosen(first, Settings((0.6, 0.4), 8, 0.5), near) == rectangle
    assert chosen(first, Settings(even, 8, 0.5), near) == {first, Settings(even, 8, 0.5), near}


def test_the_first_stage_measures_pairs_that_hold_no_query(builtin):
    data, settings = without_test(builtin), Settings((1.0,), 8.0, 1.0)
    trials = Trials(ak.load_method("3di"), data, None)
    pairs, reference = grid_pairs(data)
    assert len(pairs) >= 50 and not np.isin(pairs, data.queries("validation")).any()
    assert (data.folds[pairs[:, 0]] == data.folds[pairs[:, 1]]).all() and "test" not in data.splits
    lddt = align_pairs(trials.method_with(settings), data.database, pairs)["lddt_query"]
    assert alignment_quality(trials, [settings])[0] == pytest.approx(
        [lddt.mean(), spearmanr(lddt, reference)[0]]
    )


def test_the_command_writes_the_best_method_and_its_trials(tmp_path, builtin):
    result = CliRunner().invoke(build_app(("tune",)), ["tune", "3di", "-o", str(tmp_path / "best.toml")])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["best.toml", "best.trials.parquet"], (
        result.output
    )
    trials, data = pq.read_table(tmp_path / "best.trials.parquet"), without_test(builtin)
    assert len(trials["lddt"].drop_null()) == 68 < len(trials) and trials["superfamily"].null_count
    best, given = (
        query_sensitivity(ak.load_method(method), data, data.queries("validation"))[:, 1].mean()
        for method in (tmp_path / "best.toml", "3di")
    )
    assert best == pytest.approx(max(trials["superfamily"].drop_null().to_pylist()))
    assert best >= given and f"{best:.3f}, from {given:.3f}" in result.output


def test_the_local_search_finds_a_peak_within_its_budget(small):
    trials = Bowl(repeated(2), small, None)
    best = local_search(trials, 10)
    assert len(trials.results) == 10
    assert (best.weights[0] / best.weights[1], best.gap_open) == pytest.approx((4, 4.24), rel=0.05)


def test_the_local_search_has_no_edge_and_can_go_on_from_given_settings(small):
    trials = Bowl(repeated(2), small, None)
    trials.peak = 0.75
    best = local_search(trials, 30)
    assert best.gap_open == pytest.approx(0.75, rel=0.05)
    doubled = Settings(tuple(2 * weight for weight in best.weights), 2 * best.gap_open, 2 * best.gap_extend)
    again = local_search(trials, 2, [doubled])
    assert [*again.weights, *again[1:]] == pytest.approx([*best.weights, *best[1:]], abs=0.011)


def test_optuna_copes_with_ten_channels(small):
    trials = Bowl(repeated(10), small, None)
    best = optuna_search(trials, 100, seed=0)
    centre = next(iter(trials.results))
    assert trials.sensitivity(best) > trials.sensitivity(centre) / 2
    assert sum(best.weights[::2]) > 2 * sum(best.weights[1::2])


@pytest.mark.parametrize(("strategy", "trials"), [("optuna", 13), ("local", 5)])
def test_an_interrupted_run_resumes_to_the_same_result(small, tmp_path, searches, strategy, trials):
    options = {"strategy": strategy, "trials": trials, "ranker": "score"}
    whole = ak.tune("3di+aa", small, **options)
    expected, output = searches.copy(), tmp_path / "tuned.toml"
    output.write_text("the previous result")
    searches.clear()
    searches.stop_at = 4
    with pytest.raises(KeyboardInterrupt):
        ak.tune("3di+aa", small, output=output, **options)
    assert output.read_text() == "the previous result" and not (tmp_path / "tuned.trials.parquet").exists()
    searches.stop_at = None
    resumed = ak.tune("3di+aa", small, output=output, **options)
    assert searches == expected and resumed.trials.equals(whole.trials)
    assert Settings.of(ak.load_method(output)) == Settings.of(whole.method)
    assert not list(tmp_path.glob("*.unfinished"))


def test_results_are_reused_only_for_the_same_job(small, tmp_path, searches):
    options = {"output": tmp_path / "tuned.toml", "strategy": "local", "trials": 1}
    for method, data, more, count in [
        ("3di", small, {}, 2),
        ("3di", small, {"trials": 2}, 1),
        ("3di", small, {"ranker": "score"}, 2),
        ("aa", small, {"ranker": "score"}, 2),
        ("aa", small.subset(np.delete(small.indexes(), small.indexes("train")[0])), {"ranker": "score"}, 2),
    ]:
        searches.clear()
        ak.tune(method, data, **options | more)
        assert len(searches) == count


def test_parts_fitted_for_the_old_settings_are_left_out(small, tmp_path):
    ak.tune("default", small, output=tmp_path / "tuned.toml", strategy="local", trials=2)
    tuned = ak.load_method(tmp_path / "tuned.toml")
    assert tuned.calibration is None and tuned.ranker.name == "coverage" and tuned.prefilter


def test_mistakes_are_named_before_any_work(small, tmp_path, searches):
    (tmp_path / "mine.toml").write_text('gap_open = 6\ngap_extend = 1\n[[channel]]\nscorer = "3di"\n')
    (tmp_path / "other.trials.parquet").write_text("notes")
    for method, options, message in [
        (tmp_path / "mine.toml", {"output": tmp_path / "mine.toml"}, "would overwrite"),
        ("3di", {"output": tmp_path / "tuned"}, r"\.toml file"),
        ("3di", {"output": tmp_path / "other.toml"}, "not a table of trials"),
        ("3di", {"strategy": "optima"}, "Did you mean 'optuna'"),
        (repeated(4), {"strategy": "grid"}, "up to 3 channels"),
        ("3di", {"dataset": replace(small, splits=np.full(len(small), "train"))}, "validation split"),
    ]:
        with pytest.raises(ak.InputError, match=message):
            ak.tune(method, **{"dataset": small} | options)
    assert not searches


def test_the_command_does_not_replace_an_earlier_result_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tuned.toml").write_text("earlier")
    CliRunner().invoke(build_app(("tune",)), ["tune", "3di", "--strategy", "local", "--trials", "1"])
    assert (tmp_path / "tuned.toml").read_text() == "earlier"
    assert ak.load_method("tuned-2.toml").channels[0].scorer.name == "3di"
