import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.reading.backbone import REBUILT, with_backbone
from alphabetkit.reading.backbone_fitting import fit_backbone
from structure_files import atoms_of, cif, helix, pdb, save


def trace(chains, ca=None):
    return ak.Chains(chains.names, chains.offsets, chains.sequence, {"ca": chains.ca if ca is None else ca})


def errors(rebuilt, chains):
    return [np.nanmean(np.linalg.norm(rebuilt.atoms[name] - chains.atoms[name], axis=1)) for name in REBUILT]


def test_rebuilt_atoms_lie_near_the_real_ones(chains):
    rebuilt = with_backbone(trace(chains))
    assert np.less(errors(rebuilt, chains), [0.12, 0.15, 0.4]).all()
    assert np.isnan(rebuilt.n[:, 0]).mean() < 0.01
    letters = [ak.encode_track(ak.get_alphabet("3di"), each) for each in (rebuilt, chains)]
    assert np.mean(letters[0] == letters[1]) > 0.85


def test_rebuilding_follows_a_rotation_and_ignores_the_batch(chains):
    rebuilt, turn = with_backbone(trace(chains)), np.array([[0, 0.6, 0.8], [0, 0.8, -0.6], [-1, 0, 0]])
    turned = with_backbone(trace(chains, chains.ca @ turn + 7))
    np.testing.assert_allclose(turned.o, rebuilt.o @ turn + 7, atol=5e-3)
    np.testing.assert_array_equal(with_backbone(trace(chains.take([3]))).n, rebuilt[3].n)


@pytest.mark.parametrize("write", [pdb, cif])
def test_a_file_of_ca_alone_is_rebuilt(tmp_path, chains, write):
    read = ak.read_chains(
        save(tmp_path / "x", write([atom for atom in atoms_of(chains[0]) if atom.name == "CA"]))
    )
    assert read[0].sequence == chains[0].sequence
    np.testing.assert_allclose(read.c, with_backbone(trace(chains.take([0]))).c, atol=0.01)


def test_only_stretches_of_bare_ca_are_rebuilt(tmp_path):
    whole = ak.read_chains(save(tmp_path / "x", pdb(helix())))
    atoms = [atom for atom in helix() if atom.name == "CA" or atom.number not in (3, 10, 11, 12, 13)]
    read = ak.read_chains(save(tmp_path / "x", pdb(atoms)))
    assert np.flatnonzero(np.isnan(read.n[:, 0])).tolist() == [2]
    np.testing.assert_array_equal(read.n[13:], whole.n[13:])
    np.testing.assert_allclose(read.n[9:13], whole.n[9:13], atol=0.15)


def test_fitting_learns_and_repeats(builtin, chains):
    pytest.importorskip("optax")
    data = builtin.training_set()
    model = fit_backbone(data, seed=1, epochs=2)
    assert np.less(errors(with_backbone(trace(chains), model), chains), [0.25, 0.3, 0.8]).all()
    assert model.fingerprint == fit_backbone(data, seed=1, epochs=2).fingerprint
