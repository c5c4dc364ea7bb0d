import gzip

import pytest

import alphabetkit as ak
from alphabetkit.datasets.annotations import match_labels, match_splits
from alphabetkit.datasets.groups import Groups, class_names
from alphabetkit.datasets.names import MISSING, NameIndex
from dataset_folders import LABELS, SPLITS, lines
from structure_files import mutations

NAMES = list(LABELS)
FORMS = {
    "commas": lambda rows, heading: lines(rows, ",").encode(),
    "semicolons under a header": lambda rows, heading: lines([("Domain", heading), *rows], ";").encode(),
    "an unknown header": lambda rows, heading: lines([("which", "what"), *rows]).encode(),
    "columns swapped": lambda rows, heading: lines(row[::-1] for row in [("name", heading), *rows]).encode(),
    "swapped, with no header": lambda rows, heading: lines(row[::-1] for row in rows).encode(),
    "numbered rows": lambda rows, heading: lines((k, *row) for k, row in enumerate(rows)).encode(),
    "a title and blank lines": lambda rows, heading: (
        "My set, 2nd try\n\n" + lines(rows) + "\n\t\n"
    ).encode(),
    "Excel": lambda rows, heading: lines(rows, ",").replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda rows, heading: lines(rows).encode("utf-16"),
    "upper case": lambda rows, heading: lines(rows).upper().encode(),
    "spaces": lambda rows, heading: lines(rows, "   ").encode(),
    "file names": lambda rows, heading: lines((f"pdb/{name}.pdb", value) for name, value in rows).encode(),
    "repeated rows": lambda rows, heading: lines(rows * 2).encode(),
    "gzip": lambda rows, heading: gzip.compress(lines(rows).encode()),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("match", "values", "heading"), [(match_labels, LABELS, "SCCS"), (match_splits, SPLITS, "Set")]
)
def test_tables_as_people_save_them(tmp_path, form, match, values, heading):
    (tmp_path / "table").write_bytes(FORMS[form](list(values.items()), heading))
    matched = match(tmp_path / "table", NAMES)
    assert matched.values.tolist() == list(values.values()) and not matched.notes


def test_other_words_for_splits():
    matched = match_splits({"p0": "Val", "p1": "training", "p2": "N/A"}, NAMES[:3])
    assert matched.values.tolist() == ["validation", "train", ""]


def test_scope_dir_cla(tmp_path):
    rows = [(name, "1abc", "A:1-9,B:", label, 7, "cl=1,cf=2,sf=3,fa=4") for name, label in LABELS.items()]
    (tmp_path / "cla").write_text("# dir.cla.scope.txt\n# SCOPe release\n" + lines(rows))
    assert match_labels(tmp_path / "cla", NAMES).values.tolist() == list(LABELS.values())


def test_cath_domain_list(tmp_path):
    numbers = {"1aaaA00": (1, 10, 8, 10, 1), "1bbbA01": (1, 10, 8, 10, 2), "1cccB00": (1, 10, 8, 20, 1)}
    numbers["1dddA00"] = (1, 10, 9, 10, 1)
    rows = [(name, *levels, 1, 1, 1, 1, 59, "1.000") for name, levels in numbers.items()]
    (tmp_path / "list").write_text("#-----\n# FILE NAME: CathDomainList\n" + lines(rows, "    "))
    labels = match_labels(tmp_path / "list", list(numbers)).values
    assert Groups.of(labels).sizes[0].tolist() == [1, 2, 3]
    assert class_names(labels)[0] == "mainly α"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("p0", "globin"), ("p1", "a.1.1.1")], r"p0: expected a label like a\.1\.1\.2"),
        ([("p0", "3.40.50.300"), ("p1", "3.40.30.10"), ("p2", "2.102.10.10")], "CATH superfamilies"),
        ([("p0", "a.1.1.1"), ("p1", "a.1.1.1.1")], "equally many parts"),
        ([("p0", "a.1.1.1"), ("p0", "a.1.1.2")], "p0 is listed both as"),
        ([("p0", "3.40.50.300")], "CATH superfamilies"),
        ([("x", "a.1.1.1")], "no row names a structure. It lists x; the structures are p0"),
        ([], "empty"),
    ],
)
def test_labels_that_cannot_be_used(tmp_path, rows, message):
    (tmp_path / "labels").write_text(lines(rows))
    with pytest.raises(ak.InputError, match=message):
        match_labels(tmp_path / "labels", NAMES)


def test_ecod_has_x_groups_for_folds_and_no_classes(tmp_path):
    groups = ["1.1.1.1", "1.1.1.1", "1.1.2", "1.2.1.1", "101.1.1.1"]
    rows = [(f"00{k}", f"p{k}", "AUTO_NONREP", group) for k, group in enumerate(groups)]
    (tmp_path / "ecod").write_text(lines([("#uid", "ecod_domain_id", "manual_rep", "f_id"), *rows]))
    labels = match_labels(tmp_path / "ecod", NAMES[:5]).values
    assert Groups.of(labels).sizes[0].tolist() == [2, 3, 4] and set(class_names(labels)) == {"all"}


@pytest.mark.parametrize(
    ("shorten", "reading", "sizes"),
    [
        (lambda label: label.replace(".", "", 1), "fold.superfamily.family", [2, 3, 4]),
        (lambda label: label.replace(".", "", 2), "superfamily.family", [2, 3, 3]),
        (lambda label: label[:-2], "class.fold.superfamily", [1, 3, 4]),
    ],
)
def test_labels_of_fewer_levels(shorten, reading, sizes):
    matched = match_labels({name: shorten(label) for name, label in LABELS.items()}, NAMES)
    groups = Groups.of(matched.values)
    assert groups.sizes[0].tolist() == sizes and groups.is_query[0] and not groups.is_query[-1]
    assert matched.notes[0].endswith(f"are read as {reading}.")


def test_a_row_that_only_resembles_a_listed_structure_is_about_another():
    matched = match_labels({"1abc_a": "b.1.1.1", "1abc_A": "a.1.1.1"}, ["1abc_A"])
    assert matched.values.tolist() == ["a.1.1.1"] and "1abc_a" in matched.notes[0]


def test_names_as_other_tools_write_them():
    index = NameIndex(["d1o7d.1", "1abc_A", "1abc_a", "model", "d1dlwa_"], absent=["model_B"])
    found = {"d1o7d.1.pdb": 0, "1abc.cif.gz_A": 1, "1abc_a": 2, "C:\\x\\MODEL.PDB": 3, "d1dlwa__A": 4}
    found |= dict.fromkeys(("1ABC_A", "1abc", "model_B", "model_2", "d1o7d"), MISSING)
    assert {name: index.find(name) for name in found} == found


@pytest.mark.parametrize(("match", "values"), [(match_labels, LABELS), (match_splits, SPLITS)])
def test_damaged_tables_give_a_result_or_a_clear_error(tmp_path, match, values):
    outcomes = set()
    for data in mutations(lines(values.items()).encode(), 300, seed=0):
        (tmp_path / "table").write_bytes(data)
        try:
            outcomes.add(len(match(tmp_path / "table", NAMES).values))
        except ak.InputError as error:
            outcomes.add(str(error).startswith(str(tmp_path)))
    assert outcomes == {len(NAMES), True}
