import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.benchmarking.disorder import coils
from alphabetkit.datasets.curated import read_curated
from structure_files import atoms_of, pdb, save


def write_chain(chain, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    save(path, pdb(atoms_of(chain)))


@pytest.fixture(scope="module")
def curated(builtin, tmp_path_factory):
    """Six of the built-in set's references as families, in two collections. The first aligned pair is left out."""
    folder, rows, used = tmp_path_factory.mktemp("curated"), [], set()
    data = builtin.training_set("test")
    for k in range(0, len(data.pairs), 20):
        if len(used) == 12 or used & set(data.pairs[k]):
            continue
        used |= set(data.pairs[k])
        family, pair = (
            f"{'ab'[len(used) % 4 // 2]}/family{k}",
            [data.chains[index] for index in data.pairs[k]],
        )
        columns = data.columns[data.offsets[k] + 1 : data.offsets[k + 1]] - data.chains.offsets[data.pairs[k]]
        lines, done = ["", ""], np.zeros(2, int)
        for column in [*columns, np.array([len(chain) for chain in pair])]:
            for side, chain in enumerate(pair):
                skipped = chain.sequence[done[side] : column[side]].lower().ljust((column - done).max(), "-")
                lines[side] += skipped + chain.sequence[column[side] : column[side] + 1]
            done = column + 1
        for chain, line in zip(pair, lines, strict=True):
            write_chain(chain, folder / family / f"{chain.name}.pdb")
            rows.append(f"{family}\t{chain.name}\t{line}\n")
        (folder / family / "aligned.fasta").write_text(
            "".join(f">{c.name}\n{x}\n" for c, x in zip(pair, lines, strict=True))
        )
    (folder / "references.tsv").write_text("".join(rows))
    return folder


@pytest.fixture(scope="module")
def result(builtin, curated):
    queries = builtin.queries("test")[::4]
    return ak.benchmark(
        builtin, ["aa", "3di", "default"], queries=queries, references=curated / "references.tsv"
    )


def test_better_methods_align_better(result):
    rows = [row for row in result.accuracy.to_pylist() if row["references"] == "TM-align"]
    for figure in ("recall", "f1", "lddt"):
        assert 0 < rows[0][figure] < rows[1][figure] < rows[2][figure] < 1
    assert "precision" in str(result) and len(result.accuracy) == 9


def test_the_figures_equal_those_of_the_independent_script(result, curated, shared, tmp_path):
    files, columns = sorted(curated.rglob("*.pdb")), "query,target,qstart,tstart,cigar"
    ak.search(files, files, evalue=np.inf, columns=columns, output=tmp_path / "hits.tsv")
    command = [sys.executable, shared / "real" / "score.py", "pairs", curated, tmp_path / "hits.tsv"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    own = {row["references"]: row for row in result.accuracy.to_pylist() if row["method"] == "default"}
    assert len(lines) == 2
    for collection, *words in map(str.split, lines):
        assert [f"{own[collection][key]:.3f}" for key in words[::2]] == words[1::2]


def test_fasta_files_and_a_saved_spreadsheet_give_what_the_table_does(curated):
    table, folder = read_curated(curated / "references.tsv")["a"], read_curated(curated / "a")["a"]
    assert sorted(np.diff(table.offsets)) == sorted(np.diff(folder.offsets))
    rows = ["folder\tname\talignment", *(curated / "references.tsv").read_text().splitlines()]
    (curated / "saved.csv").write_text(
        "".join('"' + row.replace("\t", '";"') + '"\r\n' for row in rows), "utf-8-sig"
    )
    assert np.array_equal(read_curated(curated / "saved.csv")["a"].columns, table.columns)


@pytest.mark.parametrize(
    ("fasta", "message"),
    [
        (">x\nAAA\n>z\nAAA\n", "a structure file for 'z'"),
        (">x\nAAA\n>y\nAA\n", "rows of one length"),
        (">x\nAAA\n>y\nA1A\n", "expected amino acids"),
        (">x\nAAA\n>y\nAAA\n", "expected the 3 residues of its row"),
    ],
)
def test_a_faulty_family_is_named(chains, tmp_path, fasta, message):
    for name in "xy":
        write_chain(chains[0], tmp_path / f"{name}.pdb")
    (tmp_path / "family.fasta").write_text(fasta)
    with pytest.raises(ak.InputError, match=message):
        read_curated(tmp_path)


def test_disorder_fools_a_ranking_by_lddt_and_not_default(result, builtin):
    rows = {row["method"]: row for row in result.disorder.to_pylist()}
    assert rows["3di"]["share"] > 0.1 and np.isnan(rows["3di"]["hits"])
    assert rows["default"]["share"] < 0.01 and rows["default"]["hits"] < 0.1
    assert all(
        np.allclose(np.linalg.norm(np.diff(c.ca, axis=0), axis=1), 3.8, atol=0.01) for c in coils().chains
    )
    relatives = builtin.database.take(
        np.flatnonzero(builtin.families == np.bincount(builtin.families).argmax())
    )
    assert replace(result, disordered=relatives).disorder["share"][2].as_py() > 0.9
