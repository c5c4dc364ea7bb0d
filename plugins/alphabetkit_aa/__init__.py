"""The amino acids, scored by BLOSUM62 (Henikoff and Henikoff, PNAS 89, 1992)."""

from pathlib import Path

import numpy as np

import alphabetkit as ak
from alphabetkit.arrays import Array

_SYMBOLS = "ACDEFGHIKLMNPQRSTVWYX"
_LETTERS = np.full(256, _SYMBOLS.index("X"), np.uint8)
_LETTERS[list(_SYMBOLS.encode())] = np.arange(len(_SYMBOLS))


class AminoAcids(ak.Alphabet):
    """The 20 amino acids, and X for any other residue, scored by BLOSUM62."""

    name = "aa"
    size = len(_SYMBOLS)
    symbols = _SYMBOLS
    needs = ("sequence",)
    parallel = True
    shipped = Path(__file__).with_name("aa.npz")

    def encode(self, chains: ak.Chains) -> Array:
        return _LETTERS[chains.sequence]


@ak.hookimpl
def register_alphabets() -> list[ak.Alphabet]:
    return [AminoAcids()]
