import numpy as np

import alphabetkit as ak
from alphabetkit import geometry
from alphabetkit.fitting.components import fit_alphabet


def test_a_letter_is_the_nearest_code(chains):
    alphabet = ak.get_alphabet("vqvae")
    model = alphabet.model
    hidden = np.maximum(geometry.bin_neighbours(chains).n_hot() @ model["weights0"] + model["bias0"], 0)
    points = hidden @ model["weights1"] + model["bias1"]
    expected = ((points[:, None] - model["codes"]) ** 2).sum(axis=2).argmin(axis=1)
    assert (ak.encode_track(alphabet, chains) == expected).mean() > 0.999 and len(set(expected)) == 20


def test_a_small_network_learns(builtin):
    settings = {"letters": 6, "hidden": 32, "shells": 2, "azimuths": 4, "columns": 20_000}
    alphabet = fit_alphabet(ak.get_alphabet("vqvae"), builtin.training_set(), **settings)
    assert alphabet.model.record["matrices"][0]["mutual_information"] > 0.3
    assert alphabet.model["background"].min() > 0.01
