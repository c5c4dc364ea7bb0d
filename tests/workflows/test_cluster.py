import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.building import jobs
from alphabetkit.clustering import covering
from alphabetkit.clustering.links import Links


def owners(inputs, **options):
    table = ak.cluster(inputs, **options).to_pydict()
    assert len(set(table["member"])) == len(table["member"])
    return dict(zip(table["member"], table["representative"], strict=True))


def groups(found):
    return {frozenset(name for name in found if found[name] == owner) for owner in found.values()}


def shaken(chain, name, rng):
    shift = 0.5 * np.sin(chain.ca @ rng.normal(0, 0.06, (3, 3)) + rng.uniform(0, 7, 3))
    return ak.Chain(name, chain.sequence, {atom: xyz + shift for atom, xyz in chain.atoms.items()})


def fused(name, *parts):
    atoms = {
        atom: np.concatenate(
            [p.atoms[atom] - p.ca.mean(axis=0) + [70 * k, 0, 0] for k, p in enumerate(parts)]
        )
        for atom in ("n", "ca", "c", "o")
    }
    return ak.Chain(name, "".join(part.sequence for part in parts), atoms)


def tail(length, seed):
    """An extended stretch."""
    rng, steps = np.random.default_rng(seed), np.arange(length)
    ca = np.column_stack([0 * steps, 3.3 * steps, 1.9 * (steps % 2)]) + rng.normal(0, 0.1, (length, 3))
    shifts = {"n": [0.5, -1.2, 0], "ca": [0, 0, 0], "c": [0.5, 1.2, 0], "o": [1.7, 1.3, 0]}
    sequence = "".join(rng.choice(list("ADEGKNPQRST"), length))
    return ak.Chain("tail", sequence, {atom: ca + shift for atom, shift in shifts.items()})


@pytest.fixture(scope="module")
def unrelated(builtin):
    usual = np.flatnonzero((builtin.chains.lengths > 90) & (builtin.chains.lengths < 150))
    return list(builtin.chains.take(usual[np.unique(builtin.folds[usual], return_index=True)[1][:8]]))


@pytest.fixture(scope="module")
def copies(unrelated):
    """Families of 40, 5, 2 and 1, each named by its letter."""
    rng, sizes = np.random.default_rng(0), {"a": 40, "b": 5, "c": 2, "d": 1}
    families = zip(unrelated, sizes.items(), strict=False)
    return [shaken(chain, f"{letter}{k}", rng) for chain, (letter, size) in families for k in range(size)]


@pytest.fixture(scope="module")
def some(builtin):
    """Real relatives, close and remote."""
    return builtin.chains.take(np.argsort(builtin.labels, kind="stable")[:40])


def is_by_letter(found):
    return groups(found) == groups({name: name[0] for name in found})


def test_set_cover_takes_the_entry_that_covers_most_and_does_not_chain():
    pairs = np.array([(10, 11), (11, 12), (11, 13), (13, 14), (14, 15), (14, 16), (15, 16)])
    chosen, _ = covering._set_cover(np.arange(10, 18), Links(pairs, np.array([9, 9, 9, 1, 1, 1, 5.0])))
    assert chosen.tolist() == [11, 15, 17]


@pytest.mark.parametrize("method", ["default", "3di+3dn+aa", "3di+dihedral+aa"])
def test_a_family_larger_than_an_entrys_candidates_is_one_cluster(copies, method):
    found = owners(copies, method=method)
    assert is_by_letter(found)
    assert found["d0"] == "d0"


def test_a_large_family_is_not_compared_all_against_all(copies, monkeypatch):
    pools, representatives = [], covering._representatives
    monkeypatch.setattr(covering, "POOL", 8)
    monkeypatch.setattr(
        covering, "_representatives", lambda *a: pools.append(len(a[1])) or representatives(*a)
    )
    assert is_by_letter(owners(copies))
    assert sum(pools) <= 16


@pytest.mark.parametrize("communities", [False, True])
def test_order_threads_shards_and_workers_change_nothing(some, communities, cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(covering, "POOL", 24)
    monkeypatch.setattr(jobs, "SHARD_RESIDUES", some.residues // 3)
    table = ak.cluster(some, communities=communities, threads=1)
    assert 1 < len(set(table["representative"].to_pylist())) < len(some)
    shuffled = ak.createdb(some.take(np.random.default_rng(0).permutation(len(some))), "db")
    assert ak.cluster(shuffled, communities=communities, threads=3) == table
    assert ak.cluster(shuffled, communities=communities, scheduler=cluster) == table


@pytest.mark.parametrize(
    ("options", "column", "sign"),
    [
        ({"min_tmscore": 0.8}, "qtmscore", 1),
        ({"min_identity": 0.25}, "fident", 1),
        ({"evalue": 1e-9}, "evalue", -1),
    ],
)
def test_each_member_passes_the_thresholds_with_its_representative(some, options, column, sign):
    found, (limit,) = owners(some, **options), options.values()
    assert len(groups(owners(some))) < len(groups(found)) < len(some)
    hits = ak.search(some, some, columns=["query", "target", column]).to_pydict().values()
    passing = {frozenset(pair) for *pair, value in zip(*hits, strict=True) if sign * value >= sign * limit}
    assert all({member, owner} in passing for member, owner in found.items() if member != owner)


def test_communities_are_wider_and_keep_folds_apart(builtin, some):
    found, folds = owners(some, communities=True), dict(zip(builtin.chains.names, builtin.folds, strict=True))
    assert len(groups(found)) < len(groups(owners(some)))
    assert np.mean([folds[member] == folds[owner] for member, owner in found.items()]) > 0.9


def test_an_input_of_one_family_is_one_community(builtin):
    families = builtin.groups.families
    family = builtin.chains.take(families == np.bincount(families).argmax())
    assert len(groups(owners(family, min_bits=36))) > len(groups(owners(family, communities=True))) == 1


def test_copies_that_fill_every_list_of_candidates_do_not_split_a_community(some):
    hits = ak.search(some, some, min_coverage=0.85, columns="query,target,bits").to_pylist()
    remote = min(hits, key=lambda hit: abs(hit["bits"] - 22))
    pair, rng = [c for c in some if c.name in (remote["query"], remote["target"])], np.random.default_rng(0)
    assert len(groups(owners(pair, communities=True))) == 1 < len(groups(owners(pair)))
    many = [shaken(chain, f"{chain.name}{k}", rng) for chain in pair for k in range(20)]
    assert len(groups(owners(many, communities=True))) == 1


@pytest.mark.parametrize("communities", [False, True])
def test_a_shared_domain_or_disorder_links_nothing_and_tails_part_nothing(unrelated, communities):
    a, b, c, d, e, f, g, h = unrelated
    chains = [
        *(
            fused("p1", a, b, c),
            fused("p2", a, b, c),
            fused("q", a, d, e),
            fused("r", f, g, c),
            fused("s", a),
        ),
        *(fused("t", b, tail(200, 0)), fused("u", d, tail(200, 1)), fused("v", tail(150, 2))),
        *(fused("w1", h, tail(200, 3)), fused("w2", h), fused("x", tail(150, 4))),
    ]
    assert is_by_letter(owners(chains, communities=communities))


def test_new_entries_join_stored_representatives_or_form_clusters(copies, tmp_path):
    old = [chain for chain in copies if chain.name in ("a0", "a1", "b0", "d0")]
    before = owners(old, representatives=tmp_path / "old.db")
    assert set(ak.open_database(tmp_path / "old.db").chains.names) == set(before.values())
    new = [chain for chain in copies if chain.name not in before]
    after = owners(new, assign_to=tmp_path / "old.db", representatives=tmp_path / "new.db")
    assert set(after) == {chain.name for chain in new}
    assert is_by_letter(before | after)
    assert set(ak.open_database(tmp_path / "new.db").chains.names) == set((before | after).values())


def test_sequences_alone(copies, tmp_path):
    (tmp_path / "s.fasta").write_text("".join(f">{chain.name}\n{chain.sequence}\n" for chain in copies))
    method = {"gap_open": 11, "gap_extend": 1, "ranker": "score", "channel": [{"scorer": "aa"}]}
    assert is_by_letter(owners(tmp_path / "s.fasta", method=method, min_identity=0.9))
    with pytest.raises(ak.InputError, match="min_identity"):
        ak.cluster(tmp_path / "s.fasta", method=method)


def test_the_command_writes_two_columns_with_each_representative_first(copies, tmp_path):
    ak.createdb(copies[-8:], tmp_path / "db")
    subprocess.run(
        [sys.executable, "-m", "alphabetkit", "cluster", "db", "-o", "c.tsv"], cwd=tmp_path, check=True
    )
    rows = [line.split("\t") for line in (tmp_path / "c.tsv").read_text().splitlines()]
    assert list(Counter(owner for owner, _ in rows).values()) == [5, 2, 1]
    assert [k for k, (owner, member) in enumerate(rows) if owner == member] == [0, 5, 7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_coverage": 80}, "min_coverage: expected a share"),
        ({"evalue": -1}, "evalue: expected 0 or more"),
        ({"min_bits": 20, "method": "3di+dihedral+aa"}, "needs a calibrated method"),
        ({"communities": True, "assign_to": "db"}, "not to communities"),
        ({"assign_to": "db"}, "d0"),
        ({"output": "db"}, "would overwrite"),
        ({"representatives": "db"}, "would overwrite"),
        ({"representatives": "same", "output": "same"}, "another for the representatives"),
    ],
)
def test_bad_requests_are_refused(copies, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ak.createdb(copies[-1], "db")
    with pytest.raises(ak.AlphabetkitError, match=message):
        ak.cluster("db", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["db"]


def test_communities_name_their_extra_before_reading_anything(monkeypatch):
    monkeypatch.setitem(sys.modules, "leidenalg", None)
    with pytest.raises(ak.AlphabetkitError, match="'communities' extra"):
        ak.cluster("absent.pdb", communities=True)
