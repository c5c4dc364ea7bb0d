"""Annotations go wherever their chains go, and a mask selects."""

import pickle

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.storage.files import write_database


@pytest.fixture
def annotated(chains):
    """Numbered from 101. The first chain has no pLDDT, and the second lacks one value."""
    random = np.random.default_rng(0)
    plddt = random.uniform(0, 100, chains.residues)
    plddt[: chains.offsets[1] + 1], plddt[-2:] = np.nan, [0, 100]
    numbers, codes = np.arange(chains.residues) + 101, random.choice([0, 65], chains.residues)
    made = ak.Chains(
        *(chains.names, chains.offsets, chains.sequence, chains.atoms, numbers, codes, plddt),
        descriptions=["", *(f"Protéine {k}" for k in range(1, 12))],
        taxa=np.arange(12) * 1000,
        files=[f"file{k // 2}" for k in range(12)],
    )
    np.testing.assert_allclose(made.plddt, plddt, atol=0.25, rtol=0)
    return made


def stored(chains, path):
    write_database(chains, [], path)
    return ak.open_database(path)


@pytest.mark.parametrize(
    "way",
    [
        lambda chains, _: chains[2::-1],
        lambda chains, _: chains[[2, 1, 0]],
        lambda chains, _: chains[chains.names[2::-1]],
        lambda chains, _: chains.take(np.arange(12) < 3)[::-1],
        lambda chains, _: ak.Chains.of([chains[2], chains[np.int64(1)], chains[-12]]),
        lambda chains, _: ak.Chains.concatenate([chains[2:3], chains[1::-1]]),
        lambda chains, _: pickle.loads(pickle.dumps(chains))[2::-1],
        lambda chains, path: stored(chains, path).take([2, 1, 0]).chains,
        lambda chains, path: pickle.loads(pickle.dumps(stored(chains, path).chains[2::-1])),
    ],
)
def test_annotations_follow_their_chains(annotated, way, tmp_path):
    found = way(annotated, tmp_path / "db")
    for name in ("numbers", "insertions", "plddt"):
        expected = np.concatenate([getattr(annotated, name)[annotated.span(k)] for k in (2, 1, 0)])
        np.testing.assert_array_equal(getattr(found, name), expected, strict=True)
    assert found[2].numbers[0] == 101
    assert found.descriptions == ["Protéine 2", "Protéine 1", ""]
    assert (found.taxa.tolist(), found.files) == ([2000, 1000, 0], ["file1", "file0", "file0"])
    assert (found[0].description, found[0].taxon, found[0].file) == ("Protéine 2", 2000, "file1")


def test_chains_with_no_annotations_have_the_defaults_beside_those_with_some(annotated):
    bare = ak.Chain("bare", "MKV", {})
    for both in (
        ak.Chains.of([bare, annotated[5]]),
        ak.Chains.concatenate([ak.Chains.of([bare]), annotated[5:6]]),
    ):
        assert both[0].numbers.tolist() == [1, 2, 3] and np.isnan(both[0].plddt).all()
        np.testing.assert_array_equal(both[1].plddt, annotated[5].plddt, strict=True)
        assert (both.descriptions, both.taxa.tolist()) == (["", "Protéine 5"], [0, 5000])


def test_a_chain_is_found_by_its_name(chains):
    name = chains.names[3]
    assert chains[name].sequence == chains[3].sequence and name in chains and "other" not in chains
    with pytest.raises(KeyError, match="no chain is named 'other'"):
        chains["other"]


@pytest.mark.parametrize(
    ("given", "message"),
    [({"taxa": [-1]}, "whole numbers"), ({"files": "a"}, "one text"), ({"descriptions": [None]}, "got None")],
)
def test_bad_annotations_of_entries_are_refused(given, message):
    with pytest.raises(ak.InputError, match=message):
        ak.Chains(["x"], [0, 1], [65], {}, **given)


def test_plddt_takes_a_byte_a_residue_and_only_where_there_is_some(chains, tmp_path):
    def size(plddt):
        made = ak.Chains(chains.names, chains.offsets, chains.sequence, chains.atoms, plddt=plddt)
        np.testing.assert_array_equal(stored(made, tmp_path / "db").chains.plddt, made.plddt, strict=True)
        return (tmp_path / "db").stat().st_size

    plddt = np.linspace(0, 100, chains.residues)
    assert size(plddt * np.nan) == size(None)
    last_only = np.where(np.arange(chains.residues) < chains.offsets[-2], np.nan, plddt)
    assert size(plddt) - size(last_only) == pytest.approx(
        chains.offsets[-2], abs=64
    )  # the header's digits vary


@pytest.mark.parametrize(
    ("annotations", "message"),
    [({"plddt": [1, 101]}, "0 to 100"), ({"numbers": [1]}, "each of 2"), ({"pLDDT": [1, 2]}, "got 'pLDDT'")],
)
def test_bad_annotations_are_refused(annotations, message):
    with pytest.raises(ak.InputError, match=message):
        ak.Chains.of([ak.Chain("x", "MK", {}, annotations)])


def test_a_mask_selects(builtin):
    mask = builtin.splits == "test"
    names = np.array(builtin.chains.names)[mask].tolist()
    assert builtin.chains.take(mask.tolist()).names == builtin.database.take(mask).chains.names == names
    subset = builtin.subset(mask)
    assert (subset.chains.names, set(subset.splits)) == (names, {"test"})
    for take in (builtin.chains.take, builtin.database.take, builtin.subset):
        for bad in (mask[1:], [len(mask)], [-len(mask) - 1], [0.5]):
            with pytest.raises(IndexError, match="expected"):
                take(bad)
