"""Files from many programs that break the formats' rules, and what a header says of its molecules."""

import csv
from itertools import groupby

import pytest

import alphabetkit as ak
from structure_files import sequences


def test_each_collected_fault_gives_its_chains(shared):
    pytest.importorskip("foldcomp")
    folder = shared / "files/faults"
    with (folder / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for file, group in groupby(rows, lambda row: row["file"]):
        expected = {row["entry"]: row["sequence"] for row in group}
        if "error" in expected:
            with pytest.raises(ak.InputError, match="cut off"):
                sequences(folder / file)
        else:
            assert sequences(folder / file) == expected, file
    assert ak.read_chains(folder / "foldcomp/negative.fcz").numbers.tolist() == list(range(-3, 27))
