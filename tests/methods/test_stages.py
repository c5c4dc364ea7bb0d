"""A prefilter's own channels, and gap costs that vary by residue."""

import numpy as np
import pytest

import alphabetkit as ak
import plain

METHOD = {"gap_open": 10, "gap_extend": 1, "grid": 1, "channel": [{"scorer": "aa"}]}
OWN = {"candidates": 8, "channel": [{"scorer": "3dx", "weight": 0.2}]}


@ak.alphabet(needs=("sequence",))
def loose_at_glycine(chain):
    return [[0.2 if letter in "GP" else 1.5] for letter in chain.sequence]


def test_gaps_open_at_the_cost_of_their_residue(chains, tmp_path):
    ak.save_method(ak.load_method(METHOD | {"gap_factor": "loose_at_glycine"}), tmp_path / "mine.toml")
    scorer, query = ak.get_scorer("aa"), chains[0]
    openings = [2 if letter in "GP" else 15 for letter in query.sequence]
    hits = ak.search(query, chains, method=tmp_path / "mine.toml", columns="target,score", max_hits=4)
    expected = {}
    for target in chains:
        cells = scorer.score(
            *(ak.encode_track(scorer.alphabet, chains[[each.name]]) for each in (query, target))
        )
        expected[target.name] = plain.best_score(np.rint(cells).astype(int), openings, 1)
    assert hits["score"].to_pylist() == sorted(expected.values())[::-1][:4]
    assert hits["score"] != ak.search(query, chains, method=METHOD, columns="score", max_hits=4)["score"]


def test_a_gap_factor_must_be_numbers():
    with pytest.raises(ak.MethodError, match="gap_factor: expected an alphabet of vectors"):
        ak.load_method(METHOD | {"gap_factor": "3di"})


@pytest.mark.parametrize("scorer", ["aa", "bv"])
def test_the_prefilters_channels_choose_the_candidates_and_not_their_scores(builtin, tmp_path, scorer):
    whole, query = METHOD | {"channel": [{"scorer": scorer}]}, builtin.chains[0]
    ak.save_method(
        ak.calibrate(whole | {"prefilter": OWN}, builtin)
        if scorer == "aa"
        else ak.load_method(whole | {"prefilter": OWN}),
        tmp_path / "mine.toml",
    )
    staged = ak.search(
        query, builtin.database, method=tmp_path / "mine.toml", columns="target,score", evalue=np.inf
    )
    every = ak.search(query, builtin.database, method=whole, columns="target,score").to_pylist()
    assert all(hit in every for hit in staged.to_pylist())
    if scorer == "aa":
        best = ak.search(query, builtin.database, method=METHOD | {"channel": OWN["channel"]}, max_hits=4)
        assert (
            set(best["target"].to_pylist()) <= set(staged["target"].to_pylist())
            and len(staged) < len(every) / 2
        )
