import numpy as np
import pytest

import alphabetkit as ak

METHOD = {"gap_open": 10, "gap_extend": 1, "channel": [{"scorer": "3di"}]}


@pytest.mark.parametrize(
    "more", [{}, {"ranker": "lddt"}, {"ranker": "foldseek", "prefilter": {"candidates": 30}}], ids=str
)
def test_calibrated_pvalues_are_the_share_of_false_pairs(builtin, tmp_path, more):
    ak.calibrate(METHOD | more, builtin, output=tmp_path / "calibrated.toml")
    data = builtin.subset(builtin.indexes("train", "validation"))
    options = {
        "method": tmp_path / "calibrated.toml",
        "evalue": np.inf,
        "exhaustive": True,
        "columns": "query,target,pvalue",
    }
    hits = ak.search(data.database, data.database, **options).to_pylist()
    fold = dict(zip(data.chains.names, data.folds, strict=True))
    by_query = {name: [] for name in fold}
    for hit in hits:
        if fold[hit["query"]] != fold[hit["target"]]:
            by_query[hit["query"]].append(hit["pvalue"])
    # The few queries with the best false hits are taken to have relatives in other folds.
    usual = sorted(by_query.values(), key=min)[int(0.04 * (len(by_query) - 1)) :]
    for level in (0.003, 0.03, 0.3):  # hits with few conserved contacts are held back, so a few less may come
        assert 0.6 * level < (np.concatenate(usual) <= level).mean() < 1.25 * level


def test_with_no_dataset_the_false_pairs_are_the_decoys(builtin):
    method = ak.calibrate(METHOD)
    assert method.calibration.model.record["false_pairs"] == 448 * 447
    queries = builtin.queries("test")[::4]
    hits = ak.search(builtin.database.take(queries), builtin.database, method=method, columns="evalue,prob")
    strong = hits["evalue"].to_numpy() < 0.01
    assert strong.sum() > len(queries) and hits["prob"].to_numpy()[strong].min() > 0.5
