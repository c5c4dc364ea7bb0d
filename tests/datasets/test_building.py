from itertools import combinations

import numpy as np
import pytest
from typer.testing import CliRunner

import alphabetkit as ak
from alphabetkit.cli.app import build_app
from alphabetkit.datasets import building, folder, references
from alphabetkit.datasets.computed import computed_labels, likely_pairs
from alphabetkit.datasets.groups import Groups
from alphabetkit.datasets.splits import dealt_splits, straddling
from dataset_folders import LABELS, lines, make_folder

pytest.importorskip("tmtools")


@pytest.fixture(scope="module")
def families(builtin):
    """Two short members each of three families in different folds."""
    chosen = {}
    for index in np.argsort(builtin.chains.lengths, kind="stable"):
        members = np.flatnonzero(builtin.families == builtin.families[index])
        if len(members) == 2:
            chosen.setdefault(builtin.folds[index], members)
    return builtin.chains.take(np.concatenate(list(chosen.values())[:3]))


def test_computed_groups_are_written_and_read_back(tmp_path, families):
    made = ak.dataset(families, tmp_path / "set", thresholds=(0.7, 0.65, 0.6))
    loaded = ak.load_dataset(tmp_path / "set")
    assert (made.groups.sizes == 2).all() and (made.families[::2] == made.families[1::2]).all()
    assert loaded.computed and loaded.labels.tolist() == made.labels.tolist()
    assert loaded.splits.tolist() == made.splits.tolist() and loaded.alignments == made.alignments
    assert np.array_equal(loaded.chains.ca, families.ca)
    assert len(loaded.training_set("all").pairs) == 3


def test_a_computed_fold_is_never_divided_by_given_splits(families, caplog):
    splits = dict(zip(families.names, ["test", "train", "test", "test", "val", "test"], strict=True))
    made = ak.dataset(families, splits=splits, thresholds=(0.7, 0.65, 0.6))
    assert made.splits.tolist() == ["train", "train", "test", "test", "validation", "validation"]
    assert families.names[0] in caplog.text


def test_the_command_keeps_given_labels_and_aligns_only_inside_their_folds(tmp_path, families):
    ak.createdb(families, tmp_path / "db", alphabets=["aa"])
    labels = ["a.1.1.1", "a.1.1.1", "b.1.1.1", "b.2.1.1", "c.1.1.1"]
    (tmp_path / "labels.csv").write_text(lines(zip(families.names, labels, strict=False), ","))
    arguments = [tmp_path / "db", "--labels", tmp_path / "labels.csv", "-o", tmp_path / "set"]
    result = CliRunner().invoke(build_app(("dataset",)), ["dataset", *map(str, arguments)])
    assert "5 structures in 4 folds" in result.output
    made = ak.load_dataset(tmp_path / "set")
    assert made.labels.tolist() == labels and not made.computed
    assert made.alignments["query"].to_pylist() == families.names[:1]


def test_a_users_files_are_never_replaced(tmp_path, chains, families):
    make_folder(tmp_path, chains)
    with pytest.raises(ak.InputError, match="already holds"):
        ak.dataset(families, tmp_path)
    assert ak.load_dataset(tmp_path).labels.tolist() == list(LABELS.values())


def test_an_interrupted_folder_is_no_dataset_and_can_be_written_again(tmp_path, families, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(folder, "write_alignments", full_disk)
        with pytest.raises(OSError, match="No space"):
            ak.dataset(families.take([0, 1]), tmp_path)
    with pytest.raises(ak.InputError, match="found no labels"):
        ak.load_dataset(tmp_path)
    ak.dataset(families.take([0, 1]), tmp_path)
    assert len(ak.load_dataset(tmp_path)) == 2


def test_chains_too_short_to_align_stand_alone(chains):
    peptides = [ak.Chain(f"x{n}", "A" * n, {"ca": chains.ca[:n]}) for n in (1, 2, 4)]
    made = ak.dataset(peptides)
    assert len(set(made.folds)) == 3 and not len(made.alignments)


def test_bad_settings_and_long_chains_are_refused(families, monkeypatch):
    with pytest.raises(ak.InputError, match="three falling"):
        ak.dataset(families, thresholds=(0.5, 0.6, 0.7))
    monkeypatch.setattr(references, "MAX_LENGTH", 20)
    monkeypatch.setattr(building, "likely_pairs", lambda *_: pytest.fail("the long part has started"))
    with pytest.raises(ak.InputError, match="past the limit of 20"):
        ak.dataset(families)


def test_other_processes_give_the_same_alignments(families, monkeypatch):
    pairs = np.array([[0, 1], [3, 2]])
    monkeypatch.setattr(references, "_BATCH_CELLS", 1)
    assert references.tm_align(families, pairs, 2) == references.tm_align(families, pairs, 1)


def test_a_few_likely_pairs_hold_nearly_all_close_ones(builtin):
    likely = {tuple(pair) for pair in likely_pairs(builtin.chains, 10, 0.5).tolist()}
    close = builtin.training_set("all", min_tm=0.75).pairs.tolist()
    assert len(likely) <= 10 * len(builtin)
    assert np.mean([tuple(pair) in likely for pair in close]) > 0.9


def test_computed_levels_nest(chains):
    pairs, tmscores = np.array([[0, 1], [1, 2], [2, 3], [3, 4]]), np.array([0.8, 0.7, 0.55, 0.54])
    labels = computed_labels(chains.take(range(5)), pairs, tmscores, (0.8, 0.65, 0.55))
    assert [label.partition(".")[2] for label in labels] == ["1.1.1", "1.1.1", "1.1.2", "1.2.1", "2.1.1"]


def test_pairs_in_folds_are_complete_or_a_sample():
    folds = np.array([1, 0, 1, 2, 1, 1] + [3] * 100)
    pairs = [tuple(pair) for pair in references.pairs_in_folds(folds, 0).tolist()]
    assert sorted(pairs[:6]) == list(combinations([0, 2, 4, 5], 2))
    assert len(set(pairs[6:])) == references.PAIRS_PER_FOLD
    assert all(6 <= first < second for first, second in pairs[6:])


def test_dealing_keeps_folds_whole_and_gives_each_split_queries(builtin):
    splits = dealt_splits(builtin.labels, 1)
    assert not straddling(builtin.labels, splits)
    assert set(splits[Groups.of(builtin.labels).is_query]) == {"train", "validation", "test"}
    assert 0.45 < np.mean(splits == "train") < 0.75
    assert (
        splits.tolist()
        == dealt_splits(builtin.labels, 1).tolist()
        != dealt_splits(builtin.labels, 2).tolist()
    )
