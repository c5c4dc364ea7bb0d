"""Filters, orders and forms of a search's output."""

import csv
import gzip
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import alphabetkit as ak
from alphabetkit.cli.app import build_app
from alphabetkit.cli.foldseek import refuse_foldseeks_words
from foldseek_files import COLI, foldseek  # noqa: F401

COLUMNS = "query,target,qcov,tcov,fident,lddt,qtmscore,rmsd,evalue,cigar"


@pytest.fixture(scope="module")
def rows(builtin):
    def search(**options):
        options = {"columns": COLUMNS, "evalue": math.inf} | options
        return ak.search(builtin.chains[3], builtin.database, **options).to_pylist()

    return search


@pytest.mark.parametrize(
    ("option", "columns"),
    [
        ("min_coverage", ["qcov", "tcov"]),
        ("min_identity", ["fident"]),
        ("min_lddt", ["lddt"]),
        ("min_tmscore", ["qtmscore"]),
    ],
)
def test_a_filter_applies_before_the_limit(rows, option, columns):
    whole = rows(refine=option == "min_tmscore")
    values = [min(row[name] for name in columns) for row in whole]
    least = sorted(values)[-12]
    expected = [row for row, value in zip(whole, values, strict=True) if value >= least][:10]
    assert rows(max_hits=10, **{option: least}) == expected != whole[:10]


@pytest.mark.parametrize(("column", "sign"), [("qtmscore", -1), ("rmsd", 1)])
def test_sorting_applies_before_the_limit(rows, column, sign):
    whole = rows(refine=column == "qtmscore")
    assert rows(sort=column, max_hits=8) == sorted(whole, key=lambda row: sign * row[column])[:8]


def test_only_refining_changes_an_alignment(rows):
    plain, refined = rows(), rows(refine=True)
    assert [row["cigar"] for row in rows(columns="cigar")] == [row["cigar"] for row in plain]
    assert [row["evalue"] for row in refined] == [row["evalue"] for row in plain]
    assert np.mean([row["qtmscore"] for row in refined]) > np.mean([row["qtmscore"] for row in plain])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_identity": 30}, "min_identity: expected a share from 0 to 1"),
        ({"sort": "qtmscor"}, "Did you mean 'qtmscore'"),
        ({"taxon": "human"}, "taxon: expected NCBI's ids"),
        ({"taxon": 2}, "taxonomy"),
        ({"output": "hits.xlsx"}, "expected a name that ends in"),
        ({"output": "hits.pdb"}, "expected a name that ends in"),
    ],
)
def test_mistakes_are_named(chains, options, message):
    with pytest.raises(ak.InputError, match=message):
        ak.search(chains[0], chains, **options)


def test_a_calibration_for_single_domains_gets_one_warning(chains, caplog):
    for method in ("default", Path(__file__).parents[1] / "data/0.1.0/method/mine.toml"):
        ak.search(chains[:3], chains, method=method, iterations=2)
    (warning,) = [message for message in caplog.messages if "predicted models" in message]
    assert "mine" in warning and "alphabetkit calibrate" in warning


def test_a_rare_taxon_is_not_crowded_out_and_keeps_its_evalues(builtin, chains):
    query, others = chains[0], chains.take(np.arange(1, 12))
    targets = [replace(query, name=f"copy{k}", taxon=562) for k in range(300)]
    targets = ak.open_database([*targets, *(replace(chain, taxon=9606) for chain in others)])
    options = {"columns": "target,taxid,pvalue,evalue", "evalue": math.inf}
    kept = ak.search(query, targets, taxon="9606", max_hits=20, **options)
    assert sorted(kept["target"].to_pylist()) == sorted(others.names)
    assert kept.equals(ak.search(query, targets, taxon="!562", **options))
    assert all(row["evalue"] >= 0.999 * len(targets) * row["pvalue"] for row in kept.to_pylist())


def test_a_clade_takes_in_its_species_and_the_columns_name_them(foldseek):  # noqa: F811
    def rows(**options):
        database, columns = foldseek / "plain", "theader,taxid,taxname,taxlineage"
        table = ak.search(f"{database}:one", database, columns=columns, evalue=math.inf, **options)
        return {row["theader"]: tuple(row.values())[1:] for row in table.to_pylist()}

    whole, bacteria = rows(), rows(taxon=2)
    assert whole["one PROTEIN 0"] == (562, "Escherichia coli", COLI)
    assert list(bacteria) == [name for name in whole if "d_Bacteria" in whole[name][2]] != list(whole)
    assert rows(taxon="!2") == {name: row for name, row in whole.items() if name not in bacteria}
    assert rows(taxon=[2, "!562"]) == {}


def test_the_best_hits_are_written_superposed(chains, tmp_path):
    hits = ak.search(chains[0], chains, evalue=math.inf, superposed=tmp_path / "out", max_superposed=2)
    names = [path.stem.partition("_")[2] for path in sorted(tmp_path.glob("out/*/hit*.cif"))]
    assert names == hits["target"].to_pylist()[:2]


def test_a_cluster_selects_alike(cluster, builtin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"columns": COLUMNS, "min_coverage": 0.5, "sort": "rmsd", "max_hits": 3}
    inputs = builtin.chains[:2], builtin.database
    assert ak.search(*inputs, scheduler=cluster, **options).equals(ak.search(*inputs, **options))


def test_the_suffix_decides_the_form(chains, tmp_path):
    options = {"columns": "query,target,qstart,u,t", "max_hits": 2}
    table = ak.search(chains, chains, **options)
    for name in ("a.tsv", "a.m8", "a.M8.gz", "a.csv", "a.csv.gz", "a.parquet"):
        ak.search(chains, chains, output=tmp_path / name, **options)
    text, commas = (tmp_path / "a.tsv").read_bytes(), (tmp_path / "a.csv").read_bytes()
    assert text == (tmp_path / "a.m8").read_bytes() == gzip.decompress((tmp_path / "a.M8.gz").read_bytes())
    assert commas == gzip.decompress((tmp_path / "a.csv.gz").read_bytes())
    cells = [line.split("\t") for line in text.decode().splitlines()]
    assert list(csv.reader(commas.decode().splitlines())) == [table.column_names, *cells]
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == table.to_pylist()
    assert np.allclose(
        table["u"].to_pylist(), [np.array(row[3].split(","), float) for row in cells], atol=1e-5
    )
    assert np.allclose(table["u"][0].as_py(), np.eye(3).ravel(), atol=1e-4)


def test_users_text_stays_in_its_cell_and_is_no_formula(chains, tmp_path):
    odd = replace(chains[0], name="=1+1", description='a, "b"\tc\r\nd')
    for name in ("a.csv", "a.tsv"):
        ak.search(odd, odd, columns="query,theader,qstart", output=tmp_path / name, header=False)
    assert (tmp_path / "a.tsv").read_text() == '=1+1\t=1+1 a, "b" c  d\t1\n'
    assert list(csv.reader([(tmp_path / "a.csv").read_text()])) == [["'=1+1", '\'=1+1 a, "b" c  d', "1"]]


@pytest.mark.parametrize(
    ("line", "ours"),
    [
        ("easy-search q t out.m8 tmp", "alphabetkit search"),
        ("search q t out.m8 tmp", "-o out.m8"),
        ("search q t --max-seqs=5", "--max-hits"),
        ("search q t --tmscore-threshold 0.5", "--min-tmscore"),
        ("search q t --format-output query,complexqtmscore", "--complexes"),
        ("search q t --format-output=raw", "use score"),
    ],
)
def test_foldseeks_words_name_ours(line, ours):
    app = build_app(("search",))
    refuse_foldseeks_words(["search", "q", "t", "-c", "0.5", "--min-seq-id", "0.3"], app)
    with pytest.raises(ak.InputError, match=ours):
        refuse_foldseeks_words(line.split(), app)
