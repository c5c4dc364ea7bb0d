"""Floors under the sensitivity of ``default``, a little below what it reaches."""

import numpy as np
import pyarrow.parquet as pq
import pytest

import alphabetkit as ak
from alphabetkit.arrays import offsets_of
from alphabetkit.benchmarking.methods import query_sensitivity
from alphabetkit.datasets.alignments import SCHEMA


@pytest.fixture(scope="module")
def scope(shared):
    """The SCOPe domains of the validation split, among a fifth of those of the training split."""
    rows = pq.read_table(shared / "scope" / "domains.parquet").to_pylist()
    rows = [
        r for k, r in enumerate(rows) if r["split"] == "validation" or (r["split"] == "train" and not k % 5)
    ]
    xyz = np.hstack([np.reshape(row["backbone"], (3, -1)) for row in rows]).T.reshape(-1, 4, 3) / 100
    chains = ak.Chains(
        list(map(str, range(len(rows)))),
        offsets_of([len(row["sequence"]) for row in rows]),
        np.frombuffer("".join(row["sequence"] for row in rows).encode(), np.uint8),
        dict(zip(("n", "ca", "c", "o"), xyz.transpose(1, 0, 2), strict=True)),
    )
    labels, splits = (np.array([row[key] for row in rows]) for key in ("sccs", "split"))
    return ak.Dataset("scope", ak.open_database(chains), labels, splits, SCHEMA.empty_table)


def reached(data, split):
    return query_sensitivity(ak.load_method(), data, data.queries(split)).mean(axis=0)


def test_default_on_the_built_in_set(builtin):
    assert (reached(builtin, "test") >= [0.98, 0.61, 0.42]).all()


def test_default_on_scope(scope):
    assert (reached(scope, "validation") >= [0.925, 0.695, 0.33]).all()
