import numpy as np
import pytest

import alphabetkit as ak


def assembled(name, *parts):
    """One chain of some (chain, first, end, place), each at its place far from the others."""
    atoms = {
        atom: np.concatenate([c.atoms[atom][a:b] - c.ca.mean(0) + 80 * place for c, a, b, place in parts])
        for atom in parts[0][0].atoms
    }
    return ak.Chain(name, "".join(c.sequence[a:b] for c, a, b, _ in parts), atoms)


def check(rows, expected):
    assert [(row["domain"], row["target"]) for row in rows] == [each[:2] for each in expected]
    found = np.array([(row["qstart"], row["qend"]) for row in rows])
    assert np.abs(found - [each[2:] for each in expected]).max() <= 6
    assert (found[1:, 0] > found[:-1, 1]).all()


@pytest.fixture(scope="module")
def two(chains):
    return chains[0], chains[6]


def test_each_copy_of_a_repeated_domain_is_a_domain(two, chains):
    (a, b), (m, n) = two, map(len, two)
    query = assembled("abab", *((c, 0, len(c), k) for k, c in enumerate([a, b, a, a])))
    ends = np.cumsum([0, m, n, m, m])
    expected = [(k + 1, c.name, ends[k] + 1, ends[k + 1]) for k, c in enumerate([a, b, a, a])]
    check(ak.annotate(query, chains).to_pylist(), expected)


def test_a_domain_with_another_inside_has_a_row_for_each_side(two, chains):
    (a, b), (m, n) = two, map(len, two)
    half = m // 2
    query = assembled("inserted", (a, 0, half, 0), (b, 0, n, 1), (a, half, m, 0))
    rows = ak.annotate(query, chains, columns="domain,target,qstart,qend,tstart,tend,qaln").to_pylist()
    check(rows, [(1, a.name, 1, half), (2, b.name, half + 1, half + n), (1, a.name, half + n + 1, m + n)])
    assert rows[0]["tend"] < rows[2]["tstart"]
    assert all(r["qaln"].replace("-", "") == query.sequence[r["qstart"] - 1 : r["qend"]] for r in rows)


@pytest.mark.parametrize(
    ("row", "label"),
    [
        ("{}\t1abc\tA:\ta.1.1.2\t113449\tcl=46456", "a.1.1.2"),
        ("000000001\t{}\tAUTO_NONREP\t1.1.2.1", "1.1.2.1"),
        ("{},3.40.50.300", "3.40.50.300"),
        ("{}\tProtein Kinase", "Protein Kinase"),
    ],
)
def test_labels_come_from_a_file_and_are_kept_as_written(chains, tmp_path, row, label):
    (tmp_path / "labels.txt").write_text("".join(row.format(name) + "\n" for name in chains.names[:-1]))
    table = ak.annotate(chains.take([0, -1]), chains, labels=tmp_path / "labels.txt")
    assert table["label"].to_pylist() == [label, ""]


def test_a_query_with_no_hit_has_no_row(chains, tmp_path):
    ak.annotate(chains[0], chains[6], evalue=1e-9, output=tmp_path / "domains.tsv")
    (header,) = (tmp_path / "domains.tsv").read_text().splitlines()
    assert header.startswith("query\tdomain\tqstart\tqend\ttarget\tlabel")
