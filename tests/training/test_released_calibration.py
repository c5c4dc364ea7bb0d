"""A calibrated method that 0.1.0 saved, with the P-values that 0.1.0 gave. The files must never be made again."""

from pathlib import Path

import pytest

import alphabetkit as ak

FOLDER = Path(__file__).parents[1] / "data" / "0.1.0" / "method"


def test_it_keeps_its_pvalues(builtin):
    rows = [line.split("\t") for line in (FOLDER / "pvalues.tsv").read_text().splitlines()]
    queries, targets = (builtin.chains[sorted({row[k] for row in rows})] for k in (0, 1))
    hits = ak.search(
        queries, targets, method=FOLDER / "mine.toml", evalue=float("inf"), columns="query,target,pvalue"
    )
    found = {(hit["query"], hit["target"]): hit["pvalue"] for hit in hits.to_pylist()}
    assert found == pytest.approx({(query, target): float(p) for query, target, p in rows}, rel=0.01, abs=0)
