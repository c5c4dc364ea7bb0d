from functools import partial

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.datasets.loading import BUILT_IN
from dataset_folders import LABELS, SPLITS, lines, make_folder
from structure_files import atoms_of, pdb


def test_the_built_in_set_is_small_and_has_queries_in_every_split(builtin):
    assert 250 <= len(builtin) <= 350
    assert sum(path.stat().st_size for path in BUILT_IN.iterdir()) < 3_000_000
    assert len(np.unique(builtin.folds[builtin.queries("test")])) >= 12
    assert len(builtin.queries("train")) and len(builtin.queries("validation"))
    assert builtin.computed and "computed" in str(builtin)
    assert len(set(zip(builtin.folds, builtin.splits, strict=True))) == len(set(builtin.folds))


def test_a_folder_of_pdb_files(tmp_path, chains):
    (make_folder(tmp_path, chains) / "structures.db").unlink()
    (tmp_path / "pdb").mkdir()
    for name, chain in zip(LABELS, chains, strict=False):
        (tmp_path / "pdb" / f"{name}.pdb").write_text(pdb(atoms_of(chain)))
    data = ak.load_dataset(tmp_path)
    assert dict(zip(data.chains.names, data.labels, strict=True)) == LABELS
    assert data.queries().tolist() == [0, 1, 4, 5] and data.queries("Test").tolist() == [0, 1]
    assert data.classes[[0, 4]].tolist() == ["all-α", "all-β"]
    assert not data.notes and not data.computed
    assert ak.load_dataset(data) is data


def test_unmatched_labels_and_unlabelled_structures_are_told_and_enter_no_group(tmp_path, chains, caplog):
    make_folder(tmp_path, chains, LABELS | {"ghost": "a.1.1.1"}, names=[*LABELS, "stray"])
    data = ak.load_dataset(tmp_path)
    assert data.chains.names == list(LABELS)
    assert data.groups.sizes[0].tolist() == [2, 3, 4]
    assert all(name in caplog.text and name in " ".join(data.notes) for name in ("ghost", "stray"))


def test_a_structure_with_no_split_joins_its_fold_or_is_only_a_target(tmp_path, chains):
    splits = {name: split for name, split in SPLITS.items() if name not in ("p0", "p8")}
    data = ak.load_dataset(make_folder(tmp_path, chains, splits=splits))
    assert data.splits[[0, 8]].tolist() == ["test", "none"]
    assert "p0, p8" in data.notes[0]


def test_without_splits_folds_are_dealt_whole(tmp_path, chains):
    data = ak.load_dataset(make_folder(tmp_path, chains, splits=None))
    assert len(data.queries("test")) == len(data.queries("train")) == 2
    assert "dealt" in data.notes[0]


def test_scope_domains_are_never_tested_on_folds_that_shipped_parameters_saw(tmp_path, chains):
    labels = {"d1aaaa_": "b.1.1.1", "d1bbba1": "b.40.1.1", "d1ccc.1": "a.1.1.1"}
    data = ak.load_dataset(make_folder(tmp_path, chains, labels, splits=None))
    assert data.splits.tolist() == ["train", "validation", "test"] and "scope40" in data.notes[0]


def test_a_fold_in_two_splits_rules_out_fitting(tmp_path, chains):
    data = ak.load_dataset(make_folder(tmp_path, chains, splits=SPLITS | {"p4": "test"}))
    assert "b.1" in data.notes[0]
    for fit in (ak.Dataset.training_set, partial(ak.train, "network"), partial(ak.calibrate, "3di")):
        with pytest.raises(ak.InputError, match=r"would leak.*b\.1"):
            fit(data)


def test_what_is_not_a_dataset_is_named(tmp_path, chains, builtin):
    with pytest.raises(ak.InputError, match="no such folder"):
        ak.load_dataset(tmp_path / "absent")
    with pytest.raises(ak.InputError, match="found no pdb/"):
        ak.load_dataset(tmp_path)
    with pytest.raises(ak.InputError, match=r"no alignments\.tsv.*alphabetkit dataset"):
        ak.load_dataset(make_folder(tmp_path, chains)).training_set()
    (tmp_path / "Labels.csv").touch()
    with pytest.raises(ak.InputError, match=r"Labels\.csv or labels\.tsv"):
        ak.load_dataset(tmp_path)
    with pytest.raises(ak.InputError, match="Did you mean 'test'"):
        builtin.indexes("tset")


def with_alignments(folder, chains, *rows):
    header = ("query", "target", "qtmscore", "ttmscore", "rmsd", "cigar")
    (make_folder(folder, chains) / "alignments.tsv").write_text(lines([header, *rows]))
    return ak.load_dataset(folder)


def test_a_training_set_holds_the_close_pairs_inside_its_folds(tmp_path, chains):
    length = chains.lengths

    def row(query, target, tm):
        return f"p{query}", f"p{target}", 0.3, tm, 2, f"1I2M3D1M{length[query] - 4}I{length[target] - 6}D"

    rows = [row(0, 1, 0.9), row(5, 4, 0.6), row(4, 6, 0.59), row(4, 8, 0.9), row(6, 7, 0.7)]
    data = with_alignments(tmp_path, chains, *rows)
    training = data.training_set()
    assert training.chains.names == ["p4", "p5", "p6", "p7"]
    assert training.pairs.tolist() == [[1, 0], [2, 3]] and training.offsets.tolist() == [0, 3, 6]
    starts = np.repeat(training.chains.offsets[training.pairs], 3, axis=0)
    assert (training.columns - starts).tolist() == [[1, 0], [2, 1], [3, 5]] * 2
    assert len(data.training_set("train", "validation", min_tm=0.5).pairs) == 3
    assert data.subset([7, 6, 0]).training_set().pairs.tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("tm", "cigar", "message"),
    [(0.7, "5M", "covers 5 and 5 residues"), (0.7, "5Q", "line 2.*CIGAR"), (70, "5M", "from 0 to 1")],
)
def test_alignments_that_do_not_fit_are_refused(tmp_path, chains, tm, cigar, message):
    with pytest.raises(ak.InputError, match=message):
        with_alignments(tmp_path, chains, ("p4", "p5", tm, tm, 1, cigar)).training_set()


def test_the_shipped_set_starts_with_the_small_one_and_is_not_saturated(builtin):
    shipped = ak.load_dataset(BUILT_IN)
    assert shipped.chains.names[: len(builtin)] == builtin.chains.names
    assert len(np.unique(shipped.folds[shipped.queries("test")])) >= 10
    result = ak.benchmark(shipped, "3di", queries=shipped.queries("test")[::3])
    assert 0.5 < result.interval("3di", "superfamily_corrected").mean < 0.85
    assert not shipped.seen_by([ak.get_alphabet("3dx").model])[shipped.indexes("test")].any()
