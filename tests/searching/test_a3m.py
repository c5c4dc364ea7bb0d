import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.output.a3m import a3m_row, as_a3m, refuse_several_queries
from alphabetkit.searching.plan import Job
from alphabetkit.searching.running import run_job
from alphabetkit.searching.selection import Selection


def a3m_of(query, targets, evalue):
    job = Job(ak.load_method("default"), query, targets, Selection(evalue=evalue))
    return b"".join(run_job(job, as_a3m, threads=1)).decode().splitlines()


def test_a_row_has_a_capital_or_a_dash_in_each_column():
    sequence = np.frombuffer(b"ACDEFG", np.uint8)
    assert a3m_row(sequence, np.array([-1, 1, -1, -1, 4, -1]), 6) == "a-Cde--Fg-"


def test_the_rows_are_the_alignments_of_the_table(chains):
    query, targets = ak.open_database(chains[:1]), ak.open_database(chains)
    lines = a3m_of(query, targets, 100)
    hits = ak.search(query, targets, evalue=100, columns="target,qstart,qend,qaln,taln", threads=1)
    assert lines[:2] == [f">{chains.names[0]}", chains[0].sequence]
    assert len(hits) > 3
    for header, row, hit in zip(lines[2::2], lines[3::2], hits.to_pylist(), strict=True):
        assert header.startswith(f">{hit['target']} tstart=")
        facing = "".join(t for q, t in zip(hit["qaln"], hit["taln"], strict=True) if q != "-")
        expected = ("-" * (hit["qstart"] - 1) + facing).ljust(len(chains[0]), "-")
        assert "".join(letter for letter in row if not letter.islower()) == expected
        assert row.replace("-", "").upper() == hit["taln"].replace("-", "")


def test_a_query_with_no_hits_stands_alone(chains):
    assert len(a3m_of(ak.open_database(chains[:1]), ak.open_database(chains[5:7]), 0)) == 2


def test_several_queries_are_refused(chains):
    with pytest.raises(ak.InputError, match="one query, and this has 12"):
        refuse_several_queries(ak.open_database(chains))
