"""The PDB format, read column by column with NumPy.

gemmi's reader merges residues that share a number and reads an overflowed coordinate as 0, and neither can be
seen in its result.
"""

from collections.abc import Callable, Iterator

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.reading.atoms import (
    ATOM_KINDS,
    CA,
    MAX_COORDINATE,
    Atoms,
    BadFile,
    Claim,
    ParsedModel,
    indexes_of,
)
from alphabetkit.reading.plddt import claim_of_pdb
from alphabetkit.reading.residue_names import is_standard

_WIDTH = 54  # an atom's record up to the end of z
_SEGMENT, _BLANKS = 72, np.uint32(0x20202020)  # where the segment id starts, and none
_FIRST_BYTES = np.array([256**count - 1 for count in range(5)], np.uint32)  # masks
_RECORD = np.dtype(
    {
        "names": ["atom", "conformer", "residue", "long_residue", "chain", "long_chain", "position", "xyz"],
        "formats": ["<u4", "u1", "S3", "S4", "S1", "S2", "S5", "V24"],
        "offsets": [12, 16, 17, 17, 21, 20, 22, 30],
    }
)
_ATOM, _HETATM, _MODEL, _ENDMDL, _END, _TER = (
    int.from_bytes(record, "little") for record in (b"ATOM", b"HETA", b"MODE", b"ENDM", b"END", b"TER")
)


def _sorted_table(values: dict[bytes, float], keys: str, dtype: type) -> tuple[Array, Array]:
    packed = np.frombuffer(b"".join(values), keys)
    return np.sort(packed), np.array(list(values.values()), dtype)[packed.argsort()]


_ATOM_NAMES, _KINDS = _sorted_table(
    {
        (" " * indent + name).ljust(4).encode(): kind
        for name, kind in ATOM_KINDS.items()
        for indent in range(5 - len(name))
    },
    "<u4",
    np.int8,
)
# Every way that %8.3f looks with its digits set to 0, and what to divide those digits by.
_SHAPES, _DIVISORS = _sorted_table(
    {
        f"{sign}{'0' * digits}.000".rjust(8).encode(): -1000 if sign else 1000
        for sign in ("", "-")
        for digits in range(1, 5 - len(sign))
    },
    "<u8",
    np.float32,
)
_PLACE_VALUES = np.array([1e6, 1e5, 1e4, 1e3, 0, 100, 10, 1], np.float32)


def parse_pdb(data: bytes, wanted: Callable[[int], bool]) -> Iterator[ParsedModel]:
    """The wanted models of a file."""
    padded = b"".join((b"\n", data, b"\n", b" " * _WIDTH))
    breaks = indexes_of(np.frombuffer(padded, np.uint8) == 10)
    starts = breaks[:-1] + 1
    # A view with one item at every byte, so that indexing by line starts copies each line's head.
    words = np.ndarray(len(padded) - 3, "<u4", padded, strides=(1,))
    records = words[starts]
    hetero = records == _HETATM
    lines = indexes_of(hetero | (records == _ATOM))
    if not len(lines):
        raise BadFile("no ATOM records")
    _refuse_cut_off(data, padded[starts[lines[-1]] :])
    firsts = starts[lines]
    lengths = breaks[lines + 1] - firsts
    short = indexes_of(lengths < _WIDTH)
    if len(short):
        raise BadFile(f"line {lines[short[0]] + 1} ends before its three coordinates; is the file cut off?")
    heads = np.ndarray(len(padded) - _WIDTH + 1, f"V{_WIDTH}", padded, strides=(1,))[firsts].view(_RECORD)
    segments = (words[firsts + _SEGMENT] ^ _BLANKS) & _FIRST_BYTES.take(lengths - _SEGMENT, mode="clip")
    bfactors = np.ndarray(len(padded) - 5, "S6", padded, strides=(1,))[firsts + 60]
    bfactors[lengths < 66] = b""
    claim = claim_of_pdb(padded[: firsts[0]])
    # END and TER may be followed by a space, a line end or, as TER99999, a digit.
    stops = ((records & 0xFFFFFF) == _TER) | ((records & 0xFFFFFF) == _END)
    pieces = indexes_of(stops).searchsorted(lines)
    edges = _model_edges(records, lines, heads)
    for number in range(1, len(edges)):
        if wanted(number):
            rows = slice(edges[number - 1], edges[number])
            yield _model(
                number, heads[rows], lines[rows], hetero, pieces[rows], segments[rows], bfactors[rows], claim
            )


def _model(
    number: int,
    heads: Array,
    lines: Array,
    hetero: Array,
    pieces: Array,
    segments: Array,
    bfactors: Array,
    claim: Claim,
) -> ParsedModel:
    xyz = _coordinates(heads, lines)
    found = _ATOM_NAMES.searchsorted(heads["atom"])
    kinds = _KINDS.take(found, mode="clip")
    backbone = _ATOM_NAMES.take(found, mode="clip") == heads["atom"]
    residue, chain = heads["residue"], heads["chain"]
    text = heads.view(np.uint8).reshape(-1, _WIDTH)
    several = bool((text[:, 21] != text[0, 21]).any())
    # Column 21 is the fourth letter of a force field's residue name, or the first of a two-letter chain id.
    if (wide := text[:, 20] != 32).any():
        names = np.unique(heads["long_residue"][wide & backbone & (kinds == CA)]).tolist()
        if any(is_standard(name[:3]) and not is_standard(name) for name in names):
            chain = heads["long_chain"]
            several = bool((chain != chain[0]).any())
        else:
            residue = heads["long_residue"]
    conformer = heads["conformer"] ^ np.uint8(32)
    atoms = Atoms(
        kinds, xyz, conformer, residue, chain, heads["position"], hetero[lines], pieces, segments, bfactors
    )
    return ParsedModel(number, atoms if backbone.all() else atoms.take(indexes_of(backbone)), several, claim)


def _model_edges(records: Array, lines: Array, heads: Array) -> list[int]:
    """Where each model's atoms start, and where the last one's end."""

    def edges_at(marks: Array) -> list[int]:
        return sorted({0, len(lines), *lines.searchsorted(indexes_of(marks)).tolist()})

    edges = edges_at((records == _MODEL) | (records == _ENDMDL))
    if len(edges) == 2:
        # VMD parts the frames of a trajectory with END alone, but so does `cat` the chains of a complex.
        frames = edges_at((records & 0xFFFFFF) == _END)
        if len(frames) > 2 and len(set(np.diff(frames))) == 1:
            labels = heads[["long_residue", "chain", "position"]].reshape(len(frames) - 1, -1)
            if (labels == labels[0]).all():
                return frames
    return edges


def _coordinates(heads: Array, lines: Array) -> Array:
    text = heads["xyz"].copy().view(np.uint8)
    digits = text - np.uint8(48)
    digits *= digits < 10
    shapes = (text - digits).view("<u8")
    found = _SHAPES.searchsorted(shapes)
    values = digits.reshape(-1, 8).astype(np.float32) @ _PLACE_VALUES  # exact: integers below 2**24
    values /= _DIVISORS.take(found, mode="clip")
    for index in indexes_of(_SHAPES.take(found, mode="clip") != shapes).tolist():
        field = text[8 * index : 8 * index + 8].tobytes().decode("latin-1")
        try:
            value = float(field)
        except ValueError:
            value = np.nan
        if not abs(value) < MAX_COORDINATE:
            first = 31 + 8 * (index % 3)
            raise BadFile(
                f"line {lines[index // 3] + 1}: expected a coordinate in columns {first}-{first + 7}, "
                f"got {field.strip()!r}"
            )
        values[index] = value
    return values.reshape(-1, 3)


def _refuse_cut_off(data: bytes, tail: bytes) -> None:
    """``tail`` runs from the last atom's line to the end. A cut between lines shows only in a deposited file."""
    if b"\nEND" in tail or b"\nTER" in tail:
        return
    if not data.endswith((b"\n", b"\r")):
        before, _, last = (b"\n" + data[-200:]).rpartition(b"\n")
        before = before.rpartition(b"\n")[2].rstrip()
        is_atom = last.strip() and (b"ATOM  ".startswith(last[:6]) or b"HETATM".startswith(last[:6]))
        if is_atom and len(last) < (
            min(len(before), 77) if before.startswith((b"ATOM", b"HETA")) else _WIDTH
        ):
            raise BadFile("cut off: it ends in the middle of an atom's line")
    if data.startswith(b"HEADER") and b"\nSEQRES" in data and b"\nCONECT" not in tail:
        raise BadFile("cut off: it has a deposited entry's header, but no TER or END after its last atom")
