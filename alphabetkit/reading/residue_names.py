"""What a residue's name and number mean."""

import numpy as np

from alphabetkit.reading.lookup import Lookup

NOT_AMINO, UNLISTED = 0, ord("?")
STANDARD = dict(
    zip(
        "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL".split(),  # noqa: SIM905
        "ARNDCQEGHILKMFPSTWYV",
        strict=True,
    )
)
# Protonation states and disulphides in Amber, CHARMM, GROMACS and OPLS.
_SIMULATED = {
    "H": "HID HIE HIP HSD HSE HSP HISA HISB HISD HISE HISH HISP HIS1",
    "C": "CYX CYM CYS1 CYS2 CYSH",
    "D": "ASH ASPH ASPP",
    "E": "GLH GLUH GLUP",
    "K": "LYN LSN LYP LYSH LYSN",
    "R": "ARN ARGN",
    "Y": "TYM",
}
_LETTERS = STANDARD | {name: letter for letter, names in _SIMULATED.items() for name in names.split()}
_LETTERS |= {
    end + name: letter for name, letter in _LETTERS.items() if len(name) == 3 for end in "NC"
}  # Amber
_LETTERS |= {"UNK": "X", "SEC": "C", "PYL": "K"}
# Caps, cofactors and solvent with an atom that is named like a backbone's.
_LIGANDS = {"NME", "NMA", "NH2", "ACE", "SAH", "SAM", "HOH", "WAT", "SOL"}


def is_standard(name: bytes) -> bool:
    """Whether this is one of the twenty amino acids, under any of its names."""
    return _text(name) in _LETTERS


def letter_of(name: bytes) -> int:
    """The ASCII letter of a residue or of its parent; ``NOT_AMINO``; or ``UNLISTED``, for geometry to decide."""
    text = _text(name)
    if text in _LETTERS:
        return ord(_LETTERS[text])
    if text in _LIGANDS:
        return NOT_AMINO
    import gemmi

    known = gemmi.find_tabulated_residue(text) if text.isascii() and text.isalnum() else None
    if known is None or not known.found():
        return UNLISTED
    if not known.is_amino_acid():
        return NOT_AMINO
    letter = known.one_letter_code.upper()
    return ord(letter if letter in STANDARD.values() else "X")


def code_of(position: bytes) -> int:
    """256 times the residue's number, plus its ASCII insertion code. An unreadable number counts as 0."""
    if position[-1:].isdigit():  # a fifth digit spills into the insertion code's column
        position += b" "
    digits, insertion = position[:-1].strip().removesuffix(b".0"), position[-1:]
    if digits.removeprefix(b"-").isdigit() and len(digits) < 10:
        number = int(digits)
    elif len(digits) == 4 and digits.isalnum():  # hybrid-36: A000 follows 9999, and a000 follows ZZZZ
        number = int(digits, 36) - 10 * 36**3 + 10_000 + (26 * 36**3 if digits[:1].islower() else 0)
    else:
        number = 0
    return number * 256 + (insertion[0] if insertion.isalpha() else 0)


def _text(name: bytes) -> str:
    return name.decode("latin-1").strip().upper()


letters_of, codes_of = Lookup(letter_of, np.uint8), Lookup(code_of, np.int64)
