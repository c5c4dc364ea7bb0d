import io
import math
import multiprocessing
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import alphabetkit as ak
import plain
from alphabetkit.output.columns import COLUMNS
from alphabetkit.searching import plan

BY_SCORE = {
    "gap_open": 10,
    "gap_extend": 1,
    "channel": [{"scorer": "3di", "weight": 2.1}, {"scorer": "aa", "weight": 1.4}],
}
GEOMETRIC = BY_SCORE | {"combiner": "geometric-mean"}


def joined(name, parts):
    """One chain of several domains, side by side."""
    atoms = {
        a: np.concatenate([p.atoms[a] - p.ca.mean(axis=0) + 60 * k for k, p in enumerate(parts)])
        for a in parts[0].atoms
    }
    return ak.Chain(name, "".join(part.sequence for part in parts), atoms)


def shaken(chain, name, rng):
    shift = rng.normal(0, 0.15, chain.ca.shape).astype(np.float32)
    return ak.Chain(name, chain.sequence, {atom: xyz + shift for atom, xyz in chain.atoms.items()})


@pytest.mark.parametrize("method", ["default", "3di+aa", BY_SCORE, GEOMETRIC], ids=str)
def test_hits_do_not_depend_on_threads_symmetry_or_company(builtin, method):
    chains = builtin.chains.take(np.arange(90))
    database, options = (
        ak.Database(chains),
        {"method": method, "max_hits": 20, "columns": "query,target,cigar,bits"},
    )
    together = ak.search(database, database, threads=1, **options)
    assert together.equals(ak.search(database, database, threads=3, **options))
    assert together.equals(ak.search(chains, database, threads=2, **options))
    alone = ak.search(chains[7], database, **options)
    assert alone.to_pylist() == [row for row in together.to_pylist() if row["query"] == chains.names[7]]
    assert list(dict.fromkeys(together["query"].to_pylist())) == chains.names


@pytest.mark.parametrize("method", [BY_SCORE, BY_SCORE | {"ranker": "lddt"}], ids=str)
def test_max_hits_keeps_exactly_the_best(builtin, chains, method, monkeypatch):
    monkeypatch.setattr(plan, "_MATRIX_TASK", (768, 16))
    options = {"method": method, "columns": "target,key"}
    every = ak.search(chains[0], builtin.database, max_hits=None, **options)
    assert ak.search(chains[0], builtin.database, max_hits=5, **options).equals(every.slice(0, 5))
    assert (np.diff(every["key"]) <= 0).all()


def test_ties_put_the_shorter_target_first_then_the_earlier(chains):
    query = chains[0]
    targets = [joined("longer", [query, chains[1]]), joined("b", [query]), joined("a", [query])]
    method = BY_SCORE | {"channel": [{"scorer": "aa"}]}
    assert ak.search(query, targets, method=method)["target"].to_pylist() == ["b", "a", "longer"]


def test_the_geometric_mean_runs_exactly_on_the_grid(chains):
    pair = chains.take([0, 1])
    scorers = [ak.get_scorer(name) for name in ("3di", "aa")]
    a, b = (
        s.score(*np.split(ak.encode_track(s.alphabet, pair), pair.offsets[1:2])).astype(float)
        for s in scorers
    )
    means = 3.5 * np.abs(a) ** 0.6 * np.abs(b) ** 0.4
    cells = np.where((a > 0) & (b > 0), means, 2.1 * np.minimum(a, 0) + 1.4 * np.minimum(b, 0))
    found = ak.search(pair[0], pair[1], method=GEOMETRIC, columns="score")["score"][0].as_py()
    assert found == pytest.approx(plain.best_score(np.rint(100 * cells).astype(int), 1000, 100) / 100)


def test_a_query_with_many_relatives_gets_them_all(builtin, chains):
    rng, query = np.random.default_rng(0), chains[3]
    targets = ak.Database(
        ak.Chains.of([*builtin.chains, *(shaken(query, f"copy{k}", rng) for k in range(1100))])
    )
    found = ak.search(query, targets, max_hits=5000)["target"].to_pylist()
    assert sum(name.startswith("copy") for name in found) == 1100
    assert len(ak.search(query, targets)) == 1000


@pytest.mark.parametrize("method", ["default", "structure", "sensitive"])
def test_a_domain_ranks_the_same_inside_a_longer_chain(builtin, method):
    data = builtin.training_set(min_tm=0.75, homologs_only=True)
    query, relative = (data.chains[k] for k in data.pairs[0])
    others = [data.chains[k] for k in np.flatnonzero(data.folds != data.folds[data.pairs[0, 0]])[[0, -1]]]
    long = joined("long", [others[0], relative, others[1]])
    options = {"method": method, "columns": "key,qstart,qend,tstart,tend,evalue"}
    (alone,), (inside,), (reverse,) = (
        ak.search(a, b, **options).to_pylist() for a, b in ((query, relative), (query, long), (long, query))
    )
    first, last = len(others[0]) - 10, len(others[0]) + len(relative) + 10
    assert (
        first < inside["tstart"] < inside["tend"] < last
        and first < reverse["qstart"] < reverse["qend"] < last
    )
    assert [inside["key"], reverse["key"]] == pytest.approx([alone["key"]] * 2, abs=1, rel=0.1)
    assert max(inside["evalue"], reverse["evalue"]) < 0.01


@pytest.mark.parametrize("method", ["default", "3di+aa"])
def test_evalues_follow_the_order_and_the_size_of_the_database(builtin, chains, method):
    copies = ak.Chains.of([ak.Chain(f"{c.name}-copy", c.sequence, c.atoms) for c in builtin.chains])
    options = {"method": method, "columns": "target,pvalue,evalue,bits,prob"}
    small, large = (
        ak.search(chains[0], t, **options) for t in (builtin.database, [builtin.database, copies])
    )
    assert (np.diff(small["evalue"]) >= 0).all() and (np.diff(small["bits"]) <= 0).all()
    assert (np.diff(small["prob"]) <= 0).all() and max(small["evalue"].to_pylist()) <= 10
    assert large["pvalue"][2].as_py() == small["pvalue"][1].as_py()
    assert large["evalue"][2].as_py() == pytest.approx(2 * small["evalue"][1].as_py())


def test_evalues_count_false_hits_in_folds_that_no_fit_saw(builtin):
    queries = builtin.indexes("test")
    hits = ak.search(builtin.database.take(queries), builtin.database, columns="query,target,evalue")
    fold = dict(zip(builtin.chains.names, builtin.folds, strict=True))
    false = np.array([row["evalue"] for row in hits.to_pylist() if fold[row["query"]] != fold[row["target"]]])
    # The set's folds are computed, and split true folds, so it has more "false" hits than SCOPe would count.
    assert 10 / 3 < len(false) / len(queries) < 10 * 4


def test_an_uncalibrated_method_writes_nan_and_cuts_nothing(chains):
    text = io.BytesIO()
    ak.search(chains[0], chains, method=BY_SCORE, output=text)
    with pytest.raises(ak.MethodError, match="calibrate"):
        ak.search(chains[0], chains, method=BY_SCORE, evalue=1e-9)
    rows = [line.split("\t") for line in text.getvalue().decode().splitlines()]
    assert (
        len(rows) == len(chains)
        and {row[10] for row in rows} == {"nan"}
        and {len(row) for row in rows} == {12}
    )


def test_the_columns_agree_with_each_other(chains):
    for hit in ak.search(
        chains, chains, method="3di+3dn+aa", evalue=math.inf, columns=list(COLUMNS)
    ).to_pylist():
        ours, theirs = hit["qaln"], hit["taln"]
        assert ours.replace("-", "") == hit["qseq"][hit["qstart"] - 1 : hit["qend"]]
        assert theirs.replace("-", "") == hit["tseq"][hit["tstart"] - 1 : hit["tend"]]
        kinds = "".join(
            "D" if a == "-" else "I" if b == "-" else "M" for a, b in zip(ours, theirs, strict=True)
        )
        assert kinds == "".join(kind * int(count) for count, kind in re.findall(r"(\d+)(\D)", hit["cigar"]))
        assert hit["alnlen"] == len(kinds) and hit["gapopen"] == len(re.findall("I+|D+", kinds))
        assert hit["nident"] == sum(a == b for a, b in zip(ours, theirs, strict=True))
        assert hit["mismatch"] == kinds.count("M") - hit["nident"]
        assert hit["fident"] == pytest.approx(hit["nident"] / hit["alnlen"]) == hit["pident"] / 100
        assert hit["tcov"] == pytest.approx((hit["tend"] - hit["tstart"] + 1) / hit["tlen"])


def test_author_numbers_keep_their_insertion_codes(chains):
    one = chains.take([0])
    codes = np.zeros(one.residues, np.uint8)
    codes[-1] = ord("B")
    numbered = ak.Chains(one.names, one.offsets, one.sequence, one.atoms, np.arange(one.residues) - 3, codes)
    hits = ak.search(numbered, one, columns="qauthstart,qauthend,tauthstart")
    assert hits.to_pylist() == [{"qauthstart": "-3", "qauthend": f"{one.residues - 4}B", "tauthstart": "1"}]


def test_text_parquet_and_batches_hold_the_same_hits(chains, tmp_path):
    table = ak.search(chains, chains)
    assert ak.search(chains, chains, output=tmp_path / "hits.parquet") is None
    assert pq.read_table(tmp_path / "hits.parquet").equals(table)
    assert pa.Table.from_batches(ak.search_batches(chains, chains)).equals(table)
    ak.search(chains, chains, output=tmp_path / "hits.tsv", header=True)
    header, *rows = (line.split("\t") for line in (tmp_path / "hits.tsv").read_text().splitlines())
    assert header == table.column_names and [row[1] for row in rows] == table["target"].to_pylist()
    assert [float(row[10]) for row in rows] == pytest.approx(table["evalue"].to_pylist(), rel=1e-3)


def test_a_failed_search_leaves_the_previous_result(chains, tmp_path):
    class Failing(ak.Ranker):
        name, measures = "failing", ("score",)

        def rank(self, measures):
            raise KeyboardInterrupt

    (tmp_path / "hits.tsv").write_text("previous")
    method = ak.Method("failing", ak.load_method(BY_SCORE).channels, 10, 1, Failing())
    with pytest.raises(KeyboardInterrupt):
        ak.search(chains, chains, method=method, output=tmp_path / "hits.tsv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["previous"]


@pytest.mark.parametrize("length", [1, 2, 5])
@pytest.mark.parametrize("method", ["default", "3di+aa"])
def test_a_peptide_is_searched(chains, length, method):
    peptide = ak.Chain(
        "peptide", chains[0].sequence[:length], {a: xyz[:length] for a, xyz in chains[0].atoms.items()}
    )
    (hit,) = ak.search(peptide, peptide, method=method, columns="alnlen,rmsd,evalue").to_pylist()
    assert hit["alnlen"] == length and hit["rmsd"] < 0.01 and 0 < hit["evalue"] <= 1


def test_a_chain_too_long_for_16_bits_finds_itself_exactly(builtin):
    giant = ak.open_database(joined("giant", list(builtin.chains.take(np.arange(90))))).chains
    method, expected = (
        replace(ak.load_method("default"), calibration=None),
        0,
    )  # so it is searched in one piece
    for channel in method.channels:
        letters = ak.encode_track(channel.scorer.alphabet, giant).reshape(giant.residues, -1)
        for matrix, part in zip(channel.scorer.matrices, letters.T, strict=True):
            expected += np.rint(channel.weight * matrix.diagonal().astype(float) / method.grid)[part].sum()
    (hit,) = ak.search(giant, giant, method=method, columns="score,cigar,qtmscore").to_pylist()
    assert giant.residues > 8192 and hit["cigar"] == f"{giant.residues}M"
    assert (hit["score"], hit["qtmscore"]) == pytest.approx((expected * method.grid, 1))


def test_what_needs_coordinates_is_refused_by_name(chains):
    letters = ak.Chains(chains.names, chains.offsets, chains.sequence, {})
    method = BY_SCORE | {"channel": [{"scorer": "aa"}]}
    assert len(ak.search(letters, letters, method=method)) == len(chains) ** 2
    with pytest.raises(ak.InputError, match="the column 'rmsd' needs coordinates"):
        ak.search(letters, letters, method=method, columns="rmsd")
    with pytest.raises(ak.InputError, match="the ranker 'lddt' needs coordinates"):
        ak.search(letters, letters, method="aa")


def test_two_threads_and_a_forked_child_search_at_once(chains):
    expected = ak.search(chains, chains)
    with ThreadPoolExecutor(2) as pool:
        assert all(table.equals(expected) for table in pool.map(ak.search, [chains] * 4, [chains] * 4))
    if "fork" in multiprocessing.get_all_start_methods():
        child = multiprocessing.get_context("fork").Process(
            target=lambda: sys.exit(not ak.search(chains, chains).equals(expected))
        )
        child.start()
        child.join(60)
        assert child.exitcode == 0


def test_the_command_takes_foldseeks_option_and_names_mistakes(chains, tmp_path):
    ak.createdb(chains, tmp_path / "db")

    def run(*options):
        command = [sys.executable, "-m", "alphabetkit", "search", "db", "db", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert run("--format-output", "query,target", "--max-hits", "1").stdout == "".join(
        f"{n}\t{n}\n" for n in chains.names
    )
    assert "Did you mean 'qtmscore'" in run("--columns", "qtmscor").stderr
    refused = run("-o", "db")
    assert refused.returncode == 1 and "overwrite" in refused.stderr and "Traceback" not in refused.stderr


def test_each_short_entry_counts_as_a_chance_of_a_false_hit(chains):
    pieces = [ak.Chain(c.name, c.sequence[:20], {a: xyz[:20] for a, xyz in c.atoms.items()}) for c in chains]
    hit = ak.search(pieces[0], pieces, columns="pvalue,evalue").to_pylist()[0]
    assert hit["evalue"] == pytest.approx(len(pieces) * hit["pvalue"])
