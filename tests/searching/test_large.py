"""Databases of several shards, and the screen that large ones get."""

from collections import Counter
from dataclasses import replace
from functools import partialmethod

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.engine.seeds import Seeds
from alphabetkit.engine.sketch import Sketch
from alphabetkit.output.columns import COLUMNS
from alphabetkit.searching import plan, prefilter

BY_SCORE = {"gap_open": 10, "gap_extend": 1, "channel": [{"scorer": "3di"}, {"scorer": "aa", "weight": 0.7}]}


def pairs(table):
    return set(zip(table["query"].to_pylist(), table["target"].to_pylist(), strict=True))


@pytest.fixture
def screened(monkeypatch):
    """The pairs that each kind of screen has scored."""
    counts = Counter()

    def counting(screen, *targets, scores):
        counts[type(screen)] += (found := scores(screen, *targets)).size
        return found

    for kind in (Seeds, Sketch):
        monkeypatch.setattr(kind, "scores", partialmethod(counting, scores=kind.scores))
    return counts


@pytest.fixture
def few_survivors(monkeypatch):
    """A tenth of the built-in set."""
    monkeypatch.setattr(prefilter, "FEWEST_SURVIVORS", 27)


@pytest.mark.parametrize(
    "method", ["default", "3di+aa", BY_SCORE, BY_SCORE | {"combiner": "geometric-mean"}], ids=str
)
def test_shards_give_the_hits_of_one_piece_and_are_never_joined(builtin, sharded, method, monkeypatch):
    whole = ak.Database.chains

    def chains(database):
        assert database.is_one_shard, "read whole"
        return whole.__get__(database)

    monkeypatch.setattr(ak.Database, "chains", property(chains))
    queries, options = (
        builtin.database.take([200, 3, 90]),
        {
            "method": method,
            "max_hits": 30,
            "columns": [name for name in COLUMNS if name not in ("evalue", "pvalue", "prob")],
        },
    )
    first, second = (
        str(ak.search(queries, each, **options).to_pylist()) for each in (sharded, builtin.database)
    )
    assert first == second  # as text, since NaN equals nothing


def test_queries_in_shards_come_out_in_order(sharded, chains, monkeypatch):
    monkeypatch.setattr(plan, "_QUERIES_AT_HAND", 100)
    options = {"method": BY_SCORE, "max_hits": 2, "columns": "query,target,bits"}
    assert ak.search(sharded, chains, **options).equals(ak.search(sharded.chains, chains, **options))


def test_default_screens_a_large_database_by_itself_and_keeps_its_hits(builtin, large, chains, screened):
    ak.search(chains, builtin.database)
    every = ak.search(chains, large, exhaustive=True, evalue=1)
    assert not screened
    assert len(pairs(every) & pairs(ak.search(chains, large, evalue=1))) >= 0.98 * len(every) > 50
    assert screened[Seeds] > len(large) < screened[Sketch]


def test_the_screen_tells_relatives_from_strangers_of_their_length(
    builtin, bent_copies, screened, few_survivors
):
    queries = builtin.database.take(builtin.indexes("test"))
    targets = ak.open_database([builtin.chains, bent_copies])
    method = ak.load_method()
    method = replace(method, prefilter=method.prefilter.model_copy(update={"candidates": 8, "share": 0.05}))
    scoring_all = replace(method, prefilter=method.prefilter.model_copy(update={"share": 0.99}))
    every = ak.search(queries, targets, method=scoring_all, evalue=0.1)
    assert len(every) > 4 * len(queries)
    assert len(pairs(every) & pairs(ak.search(queries, targets, method=method, evalue=0.1))) >= 0.95 * len(
        every
    )
    assert screened[Seeds] > 10 * len(targets) < screened[Sketch]


@pytest.mark.parametrize("scorers", [["3di"], ["3dx", "aa"], ["3di", "3dn-256", "aa"]], ids="+".join)
def test_any_letters_can_be_screened(builtin, sharded, screened, few_survivors, scorers):
    weights = {"3dx": 0.2, "3di": 0.6, "3dn-256": 0.4, "aa": 0.45}
    channels = [{"scorer": scorer, "weight": weights[scorer]} for scorer in scorers]
    method = {"gap_open": 6, "gap_extend": 0.5, "channel": channels, "prefilter": {"candidates": 4}}
    queries, options = (
        builtin.database.take(range(0, 272, 8)),
        {"method": method, "max_hits": 4, "columns": "query,target,bits"},
    )
    every = ak.search(queries, builtin.database, exhaustive=True, **options)
    assert not screened
    found = ak.search(queries, builtin.database, threads=1, **options)
    assert screened.total() > 20 * 272 and len(pairs(every) & pairs(found)) >= 0.9 * len(every)
    assert found.equals(ak.search(queries, sharded, threads=3, **options))
    alone = ak.search(queries.take([5]), sharded, **options).to_pylist()
    assert alone == [row for row in found.to_pylist() if row["query"] == queries.chains.names[5]]


@pytest.mark.parametrize("length", [5, 12, 20, 30])
def test_a_short_query_does_not_fall_through(large, chains, length):
    rows = slice(20, 20 + length)
    piece = ak.Chain("short", chains[3].sequence[rows], {a: xyz[rows] for a, xyz in chains[3].atoms.items()})
    options = {"evalue": np.inf, "max_hits": 5}
    assert ak.search(piece, large, **options).equals(ak.search(piece, large, exhaustive=True, **options))


def test_relatives_past_the_share_that_survives_are_all_found(builtin, chains, screened, few_survivors):
    query = ak.Chain("query", chains[3].sequence[:70], {a: xyz[:70] for a, xyz in chains[3].atoms.items()})
    copies = [ak.Chain(f"copy{k}", query.sequence, query.atoms) for k in range(300)]
    method = ak.load_method()
    method = replace(method, prefilter=method.prefilter.model_copy(update={"candidates": 4}))
    found = ak.search(query, [builtin.database, *copies], method=method)["target"].to_pylist()
    assert (
        screened and len(found) == len(set(found)) and sum(name.startswith("copy") for name in found) == 300
    )
