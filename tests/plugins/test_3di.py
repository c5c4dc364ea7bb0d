import mini3di
import numpy as np
import pytest

import alphabetkit as ak
import plain_geometry as plain


def assert_agrees_with_mini3di(chains):
    encoder = mini3di.Encoder()
    expected = np.concatenate([encoder.encode_atoms(c.ca, c.cb, c.n, c.c).filled() for c in chains])
    assert np.array_equal(ak.encode_track(ak.get_alphabet("3di"), chains), expected)


def test_backbones(chains):
    assert_agrees_with_mini3di(chains)


def test_missing_atoms_and_breaks(chains):
    assert_agrees_with_mini3di(plain.damaged(chains))


@pytest.mark.parametrize(
    "name", ["1aki.cif.gz", "1igy.pdb.gz", "3o5r.cif.gz", "5eil.pdb.gz", "AFDB_P39821.pdb.gz"]
)
def test_the_deposited_cb(shared, name):
    chains = ak.read_chains(shared / "files" / name)
    assert np.isfinite(chains.cb).mean() > 0.8
    assert_agrees_with_mini3di(chains)


def test_chains_too_short_for_a_partner_are_all_d(chains):
    tiny = [ak.Chain("a", "A" * n, {name: xyz[:n] for name, xyz in chains.atoms.items()}) for n in (1, 2, 3)]
    assert ak.encode_track(ak.get_alphabet("3di"), ak.Chains.of(tiny)).tolist() == [2] * 6


def test_the_matrix_is_biotites():
    theirs = pytest.importorskip("biotite.sequence.align").SubstitutionMatrix.std_3di_matrix()
    assert np.array_equal(ak.get_scorer("3di").matrices[0], theirs.score_matrix())
