import numpy as np
import pytest

import plain_geometry as plain
from alphabetkit import geometry
from alphabetkit.geometry.binning import torsion_classes


@pytest.mark.parametrize(
    ("fast", "slow"),
    [
        (geometry.virtual_cb, plain.cb),
        (geometry.residue_frames, plain.frame),
        (geometry.torsions, plain.torsions),
    ],
)
def test_agrees_with_the_plain_implementation(chains, fast, slow):
    batch = plain.damaged(chains.take([0, 1, 2]))
    expected = [slow(chain, i) for chain in batch for i in range(len(chain))]
    np.testing.assert_allclose(fast(batch), expected, atol=1e-4)


def test_torsions_are_undefined_at_ends_breaks_and_missing_atoms(chains):
    batch = plain.damaged(chains.take([0, 1]))
    phi, psi = np.isnan(geometry.torsions(batch)).T
    last = batch.offsets[1] - 1
    assert phi[[0, 10, 20, 21, 30, last + 1]].all() and psi[[9, 10, 20, 29, last]].all()
    assert not phi[[9, 11, 29, last]].any()


def test_real_helices_are_right_handed(chains):
    shares = np.bincount(torsion_classes(chains)) / chains.residues
    assert shares[2] > 0.2 and shares[0] > 0.2 and shares[1] < 0.1


def test_rotation_and_translation(chains):
    moved = plain.moved(chains)
    np.testing.assert_allclose(geometry.torsion_vectors(moved), geometry.torsion_vectors(chains), atol=1e-3)
    local = [np.einsum("iab,ib->ia", geometry.residue_frames(c), c.ca[::-1] - c.ca) for c in (chains, moved)]
    np.testing.assert_allclose(*local, atol=0.02)
