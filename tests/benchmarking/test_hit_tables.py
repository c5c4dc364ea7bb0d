import gzip

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import alphabetkit as ak
from dataset_folders import lines, make_folder
from structure_files import mutations

# p0 finds its family and superfamily before the false p4; p1 finds only its family.
ROWS = [
    ("p0", "p0", 99.5),
    ("p0", "p1", 50.5),
    ("p0", "p2", 40.5),
    ("p0", "p4", 30.5),
    ("p0", "p3", 20.5),
    ("p1", "p0", 50.5),
    ("p1", "p8", 45.5),
    ("p1", "p2", 10.5),
    ("p2", "p0", 40.5),
    ("p3", "p3", 99.5),
]
HEADER = ("query", "target", "score")
FOLDSEEK = [(query, target, *[1] * 8, 10**-score, score) for query, target, score in ROWS]
FORMS = {
    "in order": (lines(ROWS), None),
    "in order under a header": (lines([HEADER, *ROWS], ","), None),
    "shuffled": (lines(ROWS[::-1]), 3),
    "title and header": ("Run 3\n\n" + lines([HEADER, *ROWS], ","), "Score"),
    "a commented header": ("#" + lines([HEADER, *ROWS]), "score"),
    "other column order": (lines(row[::-1] for row in [HEADER, *ROWS]), 1),
    "decimal commas": (lines(ROWS, ";").replace(".", ","), "3"),
    "file names and chains": (lines((f"{q}.pdb", f"{t}_A", s) for q, t, s in ROWS), 3),
    "a pair twice": (lines([*ROWS, ("p0", "p3", 9.0)]), 3),
    "bits": (lines(FOLDSEEK), "bits"),
    "a padded title and a last tab": (lines((*row, "") for row in [("Run", *[""] * 11), *FOLDSEEK]), "bits"),
    "E-values by name": (lines(FOLDSEEK), "evalue"),
    "E-values by number": (lines(FOLDSEEK), 11),
}


@pytest.fixture(scope="module")
def data(tmp_path_factory, chains):
    return ak.load_dataset(make_folder(tmp_path_factory.mktemp("set"), chains))


def scored(data, source, *arguments):
    return ak.benchmark(data, hits={"tool": ak.HitTable(source, *arguments)})


def assert_right(result, keyed):
    row = result.summary.to_pylist()[0]
    assert [row[key] for key in ("family", "superfamily", "superfamily_corrected", "fold")] == [
        1,
        0.25,
        0.5,
        0,
    ]
    assert [row["epq_0.1"], row["epq_1"]] == pytest.approx(
        [2 / 6, 5 / 6] if keyed else [np.nan] * 2, nan_ok=True
    )
    assert not result.notes


@pytest.mark.parametrize("form", FORMS)
def test_text_as_people_save_it(tmp_path, data, form):
    text, column = FORMS[form]
    (tmp_path / "hits").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig")))
    assert_right(scored(data, tmp_path / "hits", column), keyed=column is not None)


def test_text_is_streamed_so_its_size_has_no_limit(tmp_path, data, monkeypatch):
    monkeypatch.setattr("alphabetkit.reading.text.MAX_FILE_BYTES", 50)
    monkeypatch.setattr("alphabetkit.reading.tables._BATCH_ROWS", 3)
    (tmp_path / "hits").write_text(lines([HEADER, *ROWS[::-1]]))
    assert_right(scored(data, tmp_path / "hits", "score"), keyed=True)


def test_arrow_and_parquet(tmp_path, data):
    table = pa.table(list(zip(*ROWS, strict=True)), HEADER)
    pq.write_table(table, tmp_path / "hits.parquet")
    assert_right(ak.benchmark(data, hits=table), keyed=False)
    assert_right(scored(data, tmp_path / "hits.parquet", "score"), keyed=True)


def test_a_column_that_runs_backwards_is_not_taken_silently(tmp_path, data):
    (tmp_path / "hits").write_text(lines((query, target, -score) for query, target, score in ROWS))
    with pytest.raises(ak.InputError, match="--ascending"):
        scored(data, tmp_path / "hits", 3)
    assert_right(scored(data, tmp_path / "hits", 3, True), keyed=True)


@pytest.mark.parametrize(
    ("file", "column", "figure", "note"),
    [
        ("best_first", "bits", 1, None),
        ("best_first", None, 1, None),
        ("repeated_pair", "bits", 1, None),
        ("by_name", "bits", 1, None),
        ("by_name", None, 0, "--column"),
        ("ties_true_first", "bits", 0, "ties with their first false hit"),
        ("ties_false_first", "bits", 0, "ties with their first false hit"),
    ],
)
def test_the_order_of_rows_decides_nothing_in_silence(shared, file, column, figure, note):
    folder = shared / "files" / "faults" / "benchmark"
    result = scored(folder / "set", folder / f"{file}.tsv", column)
    row = result.summary.to_pylist()[0]
    assert [row[f"{level}_corrected"] for level in ("family", "superfamily", "fold")] == [figure] * 3
    assert note in str(result) if note else "tool" not in " ".join(result.notes)


def test_unknown_names_and_silent_queries_are_told(tmp_path, data, caplog):
    (tmp_path / "hits").write_text(lines([("p0", "ghost", 1), *ROWS[:5]]))
    result = scored(data, tmp_path / "hits")
    assert result.sensitivity("tool", "family").tolist() == [1, 0]
    assert all(names in str(result) and names in caplog.text for names in ("(ghost)", "(p1, p2, p3)"))


@pytest.mark.parametrize(
    ("rows", "column", "message"),
    [
        (ROWS, 4, "expected 4 columns or more, got 3"),
        (ROWS, 0, "numbered from 1"),
        (ROWS, "bits", "no header"),
        ([HEADER, *ROWS], "scor", "Did you mean 'score'"),
        ([*ROWS, ("p0", "p5", "nan")], 3, "line 11.*nan"),
        ([("p0", "p5", "n/a"), *ROWS], 3, "line 1: expected a number"),
        ([("which", "what", "score"), ("p0", "p5", "n/a"), *ROWS], 3, "line 2: expected a number"),
        ([*ROWS, ("p0",)], None, "line 11"),
        ([("x", "y", 1)], None, "it names x, y"),
        ([("p4", "p5", 1)], None, "try the split 'all'"),
        ([], 3, "empty"),
    ],
)
def test_tables_that_cannot_be_scored(tmp_path, data, rows, column, message):
    (tmp_path / "hits").write_text(lines(rows))
    with pytest.raises(ak.InputError, match=message):
        scored(data, tmp_path / "hits", column)


def test_damaged_tables_give_a_result_or_a_clear_error(tmp_path, data):
    outcomes = set()
    for count, damaged in enumerate(mutations(lines([HEADER, *ROWS]).encode(), 120, seed=0)):
        (tmp_path / "hits").write_bytes(damaged)
        try:
            outcomes.add(len(scored(data, tmp_path / "hits", (None, 3, "score")[count % 3]).queries))
        except ak.InputError as error:
            outcomes.add(str(tmp_path) in str(error))
    assert outcomes == {2, True}
