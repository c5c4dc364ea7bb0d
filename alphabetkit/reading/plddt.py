"""Whether a file's column of B-factors holds pLDDT.

A search ignores the structure of a residue of low pLDDT, so a doubtful column counts as none.
"""

import re
from collections.abc import Sequence

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.reading.atoms import CA, Atoms, Claim, changes
from alphabetkit.reading.decimals import number_in
from alphabetkit.reading.lookup import Lookup
from alphabetkit.reading.residues import Residues

# A predictor's unit cell, if it writes one, is a cube of 1 Å.
_MEASURED_PDB = re.compile(
    rb"\n(EXPDTA(?!.*THEOR)|REMARK   [23] (RESOLUTION. +\d|REFINEMENT)|CRYST1(?! +[01]\.0))"
)
_PREDICTED_PDB = re.compile(
    rb"\n(PARENT N/A|TITLE +((ALPHA|ESM|COLAB|OPEN)FOLD.{0,20} PREDICTION|AF-\w+-F\d|MGYP\d))", re.IGNORECASE
)
_MEASURED_CIF = re.compile(
    rb'exptl[."][^#}]{0,400}?(?i:DIFFRACTION|MICROSCOPY|CRYSTALLOGRAPHY|NMR|SCATTERING)'
)

_LOWEST_MEDIAN = 20  # even a wholly disordered model is above it; estimates of error in Å are below
_LOWEST_PEAK = 60
_FEWEST_VALUES = 8  # fewer are flags, or the B-factors of whole domains
_NEIGHBOUR = 12  # Å between Cα
_SAMPLED = 128  # about so many residues are counted as neighbours
# The evidence needed with one value for each residue, which few experiments have, and with one for each atom.
_NEEDED_BY_RESIDUE, _NEEDED_BY_ATOM = 3, 5
_numbers_in = Lookup(number_in, np.float32)


def claim_of_pdb(header: bytes) -> Claim:
    """Only the records that say so count: a crystal's title or remarks may name a predicted starting model."""
    header = b"\n" + header
    if _MEASURED_PDB.search(header):
        return Claim.MEASURED
    return Claim.PREDICTED if _PREDICTED_PDB.search(header) else Claim.NONE


def claim_of_cif(text: bytes) -> Claim:
    """From mmCIF or mmJSON, of which the atoms may be left out."""
    if _MEASURED_CIF.search(text):
        return Claim.MEASURED
    is_model = b"ma_qa_metric" in text and b"pLDDT" in text and b"\n_refine." not in text
    return Claim.PREDICTED if is_model else Claim.NONE


def plddt_of(chains: Sequence[Residues], atoms: Atoms, claim: Claim) -> list[Array | None]:
    """For each chain of one model, its residues' pLDDT from 0 to 100, or None. ``atoms`` are the model's."""
    values = [None if claim == Claim.MEASURED else _in_range(chain.bfactor) for chain in chains]
    if claim == Claim.PREDICTED or all(each is None for each in values):
        return values
    evidence = [
        0 if each is None else _evidence(each, c.xyz[:, CA]) for each, c in zip(values, chains, strict=True)
    ]
    residues = np.count_nonzero(atoms.kind == CA)
    by_residue = np.count_nonzero(changes(atoms.bfactor)) < residues < len(atoms.kind) / 2
    needed = _NEEDED_BY_RESIDUE if by_residue else _NEEDED_BY_ATOM
    # The chains are judged together, since a peptide shows little; but a model may be docked to a crystal.
    is_model = sum((own - needed) * len(chain.code) for own, chain in zip(evidence, chains, strict=True)) > 0
    return [each if is_model and own > -1 else None for each, own in zip(values, evidence, strict=True)]


def _in_range(column: Array) -> Array | None:
    """The values on the scale of 100, if they vary and could be pLDDT."""
    if not np.count_nonzero(changes(column)):
        return None
    values = _numbers_in(column)
    low, high = values.min(), values.max()
    if high <= 1:
        values *= 100
    is_possible = 0 <= low < high <= 100 and 2 * np.count_nonzero(values >= _LOWEST_MEDIAN) > len(values)
    return values if is_possible else None


def _evidence(values: Array, ca: Array) -> float:
    """Above 0 for pLDDT, which rises with burial and has a tail of low values. B-factors do the opposite."""
    if (
        values.max() < _LOWEST_PEAK
        or values.min() == 0
        or np.count_nonzero(changes(np.sort(values))) + 1 < _FEWEST_VALUES
    ):
        return 0
    ca, count = ca - ca[len(ca) // 2], len(ca)
    squares, sample = np.einsum("ij,ij->i", ca, ca) / 2, slice(None, None, max(1, count // _SAMPLED))
    closeness = ca[sample] @ ca.T
    closeness -= squares[sample, None]
    burial = (closeness > squares - _NEIGHBOUR**2 / 2).sum(axis=0, dtype=np.int16)
    scores, burial = _standardised(values), _standardised(burial)
    correlation, skew = scores @ burial / count, (scores * scores) @ scores / count
    return float(correlation * count**0.5 - max(skew, -2))


def _standardised(values: Array) -> Array:
    values = values - values.sum() / len(values)
    return values / ((values @ values / len(values)) ** 0.5 or 1)
