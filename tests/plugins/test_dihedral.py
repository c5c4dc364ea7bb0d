import numpy as np
import pytest
from scipy import ndimage

import alphabetkit as ak
import plain_geometry as plain
from alphabetkit.fitting.components import fit_alphabet


def test_a_letter_is_the_region_of_the_angles(chains):
    alphabet, batch = ak.get_alphabet("dihedral"), plain.damaged(chains.take([0]))
    angles = np.degrees([plain.torsions(batch[0], i) for i in range(batch.residues)])
    regions = alphabet.model["regions"]
    expected = [
        18 if np.isnan(pair).any() else regions[tuple(int(a + 180) // 12 for a in pair)] for pair in angles
    ]
    assert ak.encode_track(alphabet, batch).tolist() == expected


def test_each_region_is_one_piece_on_the_torus():
    regions = ak.get_alphabet("dihedral").model["regions"]
    for letter in range(18):
        pieces, _ = ndimage.label(np.tile(regions == letter, (3, 3)))
        assert np.bincount(pieces.ravel())[1:].max() == (regions == letter).sum()


def test_fitting_with_other_settings(builtin):
    data = builtin.training_set()
    alphabet = fit_alphabet(ak.get_alphabet("dihedral"), data, letters=9, divisions=18)
    assert set(ak.encode_track(alphabet, data.chains)) == set(range(9))
    assert (np.diag(alphabet.model["matrix"][0]) > 0).all()
    with pytest.raises(ak.InputError, match="letters"):
        fit_alphabet(alphabet, data, letters=900)
