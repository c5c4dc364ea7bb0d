import numpy as np
import pytest

import alphabetkit as ak


def alphabet_of(encode, **attributes):
    members = {"name": "test", "needs": ("ca",), "encode": lambda self, chains: encode(chains)}
    return type("Test", (ak.Alphabet,), members | attributes)()


@pytest.mark.parametrize(("size", "dtype"), [(256, np.uint8), (4096, np.uint16)])
@pytest.mark.parametrize("threads", [1, 3])
def test_batches_come_back_in_order_in_the_smallest_type(walks, size, dtype, threads):
    alphabet = alphabet_of(lambda chains: chains.numbers % size, size=size, parallel=True)
    track = ak.encode_track(alphabet, walks, threads=threads)
    assert track.dtype == dtype and not track.flags.writeable
    assert np.array_equal(track, walks.numbers % size)


@pytest.mark.parametrize(
    ("encode", "size", "message"),
    [
        (lambda chains: chains.numbers, 4, "letters from 0 to 3, got 1 to 3000"),
        (lambda chains: -np.ones(chains.residues, int), 4, "got -1 to -1"),
        (lambda chains: np.zeros(chains.residues), 4, "expected integers"),
        (lambda chains: np.zeros(chains.residues - 1, int), 4, "of shape"),
        (lambda chains: chains.cb, None, "expected finite vectors"),
        (lambda chains: np.zeros((chains.residues, len(chains))), None, "different widths"),
        (lambda chains: 1 / 0, 4, "'test' failed: ZeroDivisionError"),
        (lambda chains: chains.numbers, 10**6, "expected 1 to 16384 letters"),
    ],
)
def test_a_broken_contract_is_named(walks, encode, size, message):
    with pytest.raises(ak.PluginError, match=message):
        ak.encode_track(alphabet_of(encode, size=size), walks)


def test_an_alphabet_that_needs_coordinates_is_refused_by_name_without_them():
    letters_only = ak.Chains.of([ak.Chain("a", "ACD", {})])
    with pytest.raises(ak.InputError, match="'test' needs coordinates"):
        ak.encode_track(alphabet_of(lambda chains: chains.numbers, size=4), letters_only)
