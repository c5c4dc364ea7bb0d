"""Searches that go on from their first hits: with profiles, and with the hits' own hits."""

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.benchmarking.methods import query_sensitivity

COLUMNS = "query,target,bits,cigar"


@pytest.fixture(scope="module")
def family(builtin, tmp_path_factory):
    """A query, its sure relatives as an A3M file, and the names in that."""
    query = builtin.chains[int(np.flatnonzero(builtin.folds == np.bincount(builtin.folds).argmax())[0])]
    path = tmp_path_factory.mktemp("family") / "family.a3m"
    ak.search(query, builtin.database, evalue=0.01, output=path)
    return query, path, [line[1:].split()[0] for line in path.read_text().splitlines() if line[:1] == ">"][1:]


def bits(table):
    return dict(zip(table["target"].to_pylist(), table["bits"].to_pylist(), strict=True))


@pytest.mark.parametrize("options", [{"method": "sensitive"}, {"iterations": 3}], ids=str)
def test_hits_ignore_threads_shards_clusters_and_other_queries(builtin, chains, sharded, cluster, options):
    queries, options = chains[:4], options | {"columns": COLUMNS}
    expected = ak.search(queries, sharded, threads=1, **options).to_pylist()
    assert ak.search(queries, sharded, scheduler=cluster, **options).to_pylist() == expected
    assert [
        hit for one in queries for hit in ak.search(one, sharded, threads=2, **options).to_pylist()
    ] == expected
    assert expected != ak.search(queries, sharded, columns=COLUMNS).to_pylist()


def test_relatives_find_more_than_the_query_alone(builtin):
    queries = builtin.queries("test")
    alone, helped = (
        query_sensitivity(ak.load_method(name), builtin, queries).mean() for name in ("default", "sensitive")
    )
    assert helped > alone


def test_with_no_relatives_sensitive_is_default(builtin):
    unrelated = builtin.chains.take(np.unique(builtin.folds, return_index=True)[1][:6])
    found = ak.search(unrelated[0], unrelated, method="sensitive", columns=COLUMNS)
    assert found.equals(ak.search(unrelated[0], unrelated, columns=COLUMNS))


def test_a_relatives_other_domain_brings_in_nothing(builtin, family):
    query, _, names = family
    stranger = builtin.chains[
        int(np.flatnonzero(builtin.folds == np.argsort(np.bincount(builtin.folds))[-2])[0])
    ]
    fusions = [
        ak.Chain(
            f"fusion{k}",
            one.sequence + stranger.sequence,
            {a: np.vstack([xyz, stranger.atoms[a] + 200]) for a, xyz in one.atoms.items()},
        )
        for k, one in enumerate(builtin.chains[names[:8]])
    ]
    found = bits(ak.search(query, [*fusions, stranger], method="sensitive", evalue=0.01))
    assert set(found) == {fusion.name for fusion in fusions}


@pytest.mark.parametrize("method", ["default", "3di+aa"])
def test_a_saved_profile_favours_its_family(builtin, family, tmp_path, method):
    query, alignment, names = family
    made = ak.profile(alignment, builtin.database, output=tmp_path / "family.db", method=method)
    options = {"method": method, "columns": "target,bits,score", "evalue": np.inf}
    found = ak.search(tmp_path / "family.db", builtin.chains[names], **options)
    assert bits(found) == pytest.approx(bits(ak.search(made, builtin.chains[names], **options)), rel=0.02)
    plain = ak.search(query, builtin.chains[names], **options)
    assert np.median(found["score"]) > np.median(plain["score"])


def test_profiles_name_what_is_wrong(builtin, family, tmp_path):
    query, alignment, _ = family
    with pytest.raises(ak.InputError, match="lack this version of the alphabet '3di'"):
        ak.search(ak.profile(alignment, builtin.database), query, method="3di")
    with pytest.raises(ak.InputError, match="is not an entry"):
        ak.profile(alignment, query)
    (tmp_path / "other.fasta").write_text(f">{query.name}\nWWWWWWWW\n")
    with pytest.raises(ak.InputError, match="expected the amino acids of that entry"):
        ak.profile(tmp_path / "other.fasta", query)
    with pytest.raises(ak.MethodError, match="calibrate"):
        ak.search(query, query, method="3di+dihedral+aa", iterations=2)
