"""Disorder, long chains, fragments and peptides."""

import numpy as np
import pyarrow.parquet as pq
import pytest

import alphabetkit as ak
from alphabetkit.arrays import runs
from alphabetkit.geometry.domains import foldings
from structure_files import helix, pdb

ATOMS = ("n", "ca", "c", "o")


def hits(queries, targets, columns="query,target,evalue", **options):
    return ak.search(queries, targets, columns=columns, **options).to_pylist()


def piece(chain, first, end, name=None):
    atoms = {atom: xyz[first:end] for atom, xyz in chain.atoms.items()}
    return ak.Chain(name or chain.name, chain.sequence[first:end], atoms)


def joined(name, parts):
    """Domains that lie apart in space; one that comes in two pieces stays in its place."""
    places = {part.name: 70 * k for k, part in enumerate(parts)}
    centres = {n: np.concatenate([p.ca for p in parts if p.name == n]).mean(axis=0) for n in places}
    atoms = {a: np.concatenate([p.atoms[a] - centres[p.name] + places[p.name] for p in parts]) for a in ATOMS}
    return ak.Chain(name, "".join(part.sequence for part in parts), atoms)


@pytest.fixture(scope="module")
def domains(builtin):
    """Three compact chains of different folds, each with many relatives."""
    folds = np.argsort(-np.bincount(builtin.folds), kind="stable")
    single = [len(each.domains) == 1 for each in foldings(builtin.chains)]
    chosen = [np.flatnonzero((builtin.folds == fold) & single)[0] for fold in folds[:3]]
    return list(builtin.chains.take(chosen))


@pytest.fixture(scope="module")
def tails(shared):
    """The longest stretch under pLDDT 50 of some predicted models, with no pLDDT."""
    found = []
    for row in pq.read_table(
        shared / "real" / "structures.parquet", filters=[("folder", "=", "predicted")]
    ).to_pylist():
        low = np.array(row["plddt"]) < 5000
        longest = max(
            (run for run in runs(low) if low[run.start]), key=lambda r: r.stop - r.start, default=None
        )
        if longest and 60 <= longest.stop - longest.start <= 300:
            xyz = np.reshape(row["backbone"], (3, -1)).T.reshape(-1, 4, 3)[longest] / 100
            found.append(
                ak.Chain(
                    row["name"], row["sequence"][longest], dict(zip(ATOMS, xyz.swapaxes(0, 1), strict=True))
                )
            )
    return ak.open_database(found[:60])


@pytest.mark.parametrize("method", ["default", "structure", "sensitive", "3di+aa"])
def test_disordered_tails_match_nothing_but_their_own_sequence(tails, method):
    found = hits(tails, tails, method=method, evalue=0.01)
    assert sum(hit["query"] != hit["target"] for hit in found) <= 0.05 * len(tails)
    if method != "structure":
        assert sum(hit["query"] == hit["target"] for hit in found) >= 0.9 * len(tails)


@pytest.mark.parametrize("method", ["default", "structure", "3di+aa"])
def test_a_lone_helix_gets_no_confident_hit(builtin, tmp_path, method):
    for name, sequence in {"poly": "A" * 80, "charged": "EAAAK" * 12}.items():
        (tmp_path / f"{name}.pdb").write_text(pdb(helix(sequence)))
    assert not hits(tmp_path, builtin.database, method=method, evalue=0.5)
    assert not hits(builtin.database.take(np.arange(0, 270, 9)), tmp_path, method=method, evalue=0.01)


def test_each_domain_keeps_its_hits_in_a_chain_even_when_it_is_split(builtin, domains):
    first, second, third = domains
    half = len(first.sequence) // 2
    chain = joined("long", [piece(first, 0, half), second, piece(first, half, None), third])
    alone = {hit["target"] for hit in hits(domains, builtin.database, evalue=1e-4)}
    inside = {hit["target"] for hit in hits(chain, builtin.database, evalue=0.01)}
    as_target = {hit["query"] for hit in hits(builtin.chains[sorted(alone)], chain, evalue=1e-3)}
    assert len(alone) > 10 and min(len(alone & inside), len(as_target)) >= 0.9 * len(alone)


def test_max_hits_counts_for_each_domain(builtin, domains):
    found = {hit["target"] for hit in hits(joined("long", domains), builtin.database, max_hits=1)}
    assert {domain.name for domain in domains} <= found and len(found) <= 4


def test_a_whole_relative_gets_one_whole_alignment(domains):
    chain = joined("long", domains)
    best = hits(chain, chain, "cigar,evalue", hits_per_pair=5, evalue=1e-3)
    assert [hit["cigar"] for hit in best] == [f"{len(chain.sequence)}M"]


def test_further_hits_of_a_pair_find_each_copy(domains):
    first, second, _ = domains
    chain = joined("long", [first, second, piece(first, 0, None, "copy")])
    starts = [1, len(first.sequence) + len(second.sequence) + 1]
    for pair, column in (((chain, first), "qstart"), ((first, chain), "tstart")):
        assert len(hits(*pair)) == 1
        assert sorted(hit[column] for hit in hits(*pair, column, hits_per_pair=5, evalue=1e-3)) == starts


def test_a_fragment_finds_its_parent(builtin):
    fragments = [piece(chain, 20, 50) for chain in builtin.chains.take(np.arange(0, 270, 9))]
    assert sum(hit["query"] == hit["target"] for hit in hits(fragments, builtin.database)) == len(fragments)


@pytest.mark.parametrize("length", [5, 8, 12, 30])
def test_unrelated_peptides_get_few_hits(builtin, length):
    chosen = np.unique(builtin.folds, return_index=True)[1]
    peptides = [piece(chain, 10, 10 + length) for chain in builtin.chains.take(chosen)]
    assert len(hits(peptides[::3], peptides[1::3] + peptides[2::3], evalue=1)) <= 3 * len(peptides[::3])


def test_a_pvalue_depends_on_its_pair_alone(builtin, domains):
    chain, columns = joined("long", domains), "target,pvalue,cigar"
    peptides = [piece(each, 0, 10, f"peptide{k}") for k, each in enumerate(builtin.chains)]
    for hit in hits(chain, builtin.database, columns)[::7]:
        target = builtin.chains[hit["target"]]
        assert hits(chain, target, columns) == [hit]
        assert hit in hits(chain, [target, *peptides], columns)


@pytest.mark.parametrize("options", [{}, {"method": "sensitive"}, {"iterations": 2}], ids=str)
def test_looser_limits_only_add_hits(builtin, domains, options):
    loose = hits(domains[0], builtin.database, evalue=1000, **options)
    assert hits(domains[0], builtin.database, evalue=1, **options) == [
        hit for hit in loose if hit["evalue"] <= 1
    ]
    assert hits(domains[0], builtin.database, max_hits=5, **options) == loose[:5]
