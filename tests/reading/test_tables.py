import gzip

import pytest

import alphabetkit as ak
from alphabetkit.reading.tables import read_table
from alphabetkit.reading.text import read_text
from structure_files import save

COLUMNS = {"name": ("id", "domain"), "label": ("sccs",)}
SAME = {
    "tabs": "d1\ta.1\nd2\tb.2\n",
    "commas": "d1, a.1\nd2, b.2",
    "semicolons": "d1;a.1;0,5\nd2;b.2;1,5\n",
    "spaces": "  d1    a.1\n  d2    b.2\n",
    "quotes": '"d1","a.1","x, ""y""\nz"\n"d2","b.2",""\n',
    "header": "Name\tLabel\nd1\ta.1\nd2\tb.2\n",
    "unknown header": "protein\tfamily\nd1\ta.1\nd2\tb.2\n",
    "other order": "note,SCCS,Domain\nx,a.1,d1\ny,b.2,d2\n",
    "other order, one unknown": "sccs,protein\na.1,d1\nb.2,d2\n",
    "row numbers": ",name,label\n0,d1,a.1\n1,d2,b.2\n",
    "title": "My labels, third try\n\nname;label\nd1;a.1\nd2;b.2\n",
    "comments": "# made today\n#label\tname\na.1\td1\n# checked\nb.2\td2\n",
    "commented header": "# label name\na.1 d1\nb.2 d2\n",
    "blank rows": "\nd1,a.1\n,\n\nd2,b.2\n , \n",
    "separator line": "sep=;\nd1;a.1\nd2;b.2\n",
    "joined": "name,label\nd1,a.1\nname,label\nd2,b.2\n",
    "windows": "d1\ta.1\r\nd2\tb.2\r\n".encode("utf-8-sig"),
    "utf-16": "d1\ta.1\r\nd2\tb.2\r\n".encode("utf-16"),
    "old mac": "d1\ta.1\rd2\tb.2\r",
    "gzip": gzip.compress(b"d1\ta.1\nd2\tb.2\n"),
}


def labels(path):
    return read_table(path, COLUMNS, is_data=lambda row: "." in row["label"])


@pytest.mark.parametrize("name", SAME)
def test_the_same_as_the_plain_table(tmp_path, name):
    table = labels(save(tmp_path / "labels", SAME[name]))
    assert (table["name"], table["label"]) == (["d1", "d2"], ["a.1", "b.2"])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("d1\ta.1\n\nd2\nd3\tc.3\n", "line 3: expected 2 columns"),
        ('d1,a.1\n"d2,b.2\nd3,c.3\n', "quotation mark"),
        ("", "it is empty"),
        ("d1\nd2\n", "expected rows of name, label"),
        ("d1,a.1\nd\xe9,b.2\n".encode("cp1252"), "line 2: not UTF-8"),
        pytest.param(b"d1,a.1\n" * 9000 + b"\xe9", "line 9001: not UTF-8", id="late"),
        (b"PK\x03\x04....", "workbook"),
    ],
)
def test_a_bad_table_names_its_cause(tmp_path, contents, message):
    with pytest.raises(ak.InputError, match=f"labels.*{message}"):
        labels(save(tmp_path / "labels", contents))


def test_the_row_under_a_header_is_data_whatever_it_holds(tmp_path):
    assert labels(save(tmp_path / "labels", "name,label\nd1,\nd2,b.2\n"))["label"] == ["", "b.2"]


def test_positions_and_lines_past_one_batch(tmp_path):
    path = save(tmp_path / "hits", "# hits\n" + "q\tx\tt\n" * 70_000)
    places = {"query": 0, "target": 2}
    table = read_table(path, dict.fromkeys(places, ()), positions=places)
    assert (len(table), set(table["target"])) == (70_000, {"t"})
    assert str(table.error(69_999, "odd")).endswith("line 70001: odd")


def test_numbers(tmp_path):
    def numbers(text):
        return read_table(save(tmp_path / "t", text), {"name": (), "score": ()}).numbers("score").tolist()

    assert numbers("a;1.5\nb;2E-3\n") == numbers("a;1,5\nb;0,002\n") == [1.5, 0.002]
    with pytest.raises(ak.InputError, match=r"line 2: .*'1,234'"):
        numbers("a;15\nb;1,234\n")


def test_text_has_one_kind_of_line_end_and_no_mark(tmp_path):
    assert (
        read_text(save(tmp_path / "x.toml", "a = 'é'\r\nb = 2\r\n".encode("utf-8-sig"))) == "a = 'é'\nb = 2\n"
    )
    with pytest.raises(ak.InputError, match="absent: No such file"):
        read_text(tmp_path / "absent")
