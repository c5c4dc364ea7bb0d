import numpy as np
import pytest

import alphabetkit as ak


def test_letters_and_blosum62():
    alphabet = ak.get_alphabet("aa")
    track = ak.encode_track(alphabet, ak.Chains.of([ak.Chain("a", "ACWYXUB", {})]))
    assert "".join(alphabet.symbols[letter] for letter in track) == "ACWYXXX"
    blosum = pytest.importorskip("biotite.sequence.align").SubstitutionMatrix.dict_from_db("BLOSUM62")
    expected = [[blosum[a, b] for b in alphabet.symbols] for a in alphabet.symbols]
    assert np.array_equal(ak.get_scorer("aa").matrices[0], expected)
