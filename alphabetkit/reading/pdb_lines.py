"""PDB lines that break the format: out of their columns, behind other text, or cut off."""

import re
from typing import NamedTuple

from alphabetkit.reading.atoms import BadFile
from alphabetkit.reading.residue_names import UNLISTED, is_standard, letter_of

# An atom's line that follows another with no line end, or follows an indent or a byte-order mark, but no comment.
_COVERED = re.compile(rb"(?m)^(?:((?:END|TER|ATOM|HETATM).*?)|[^A-Za-z#!;%\n]+)(?=(?:ATOM  |HETATM) *\d)")
_LABELS = re.compile(
    rb"(?:ATOM|HETATM)\s*+\S++\s++(\S++)\s++(\S++)\s++(\S*?)\s*+(-?\d++)([A-Za-z]?)(?=\s++(?:-?\d*\.|\*|-?nan))"
)
# Numbers of three decimals that fill their columns have no space between them.
_NUMBER = re.compile(rb"-?\d+\.\d{3}(?=-|\d+\.)|[^\s-]+|-[^\s-]*")
_IN_COLUMNS = re.compile(rb" *[-+]?\d*\.\d*([eE][-+]?\d+)? *")
_LONGEST = 200  # no atom's line is longer


class ShiftedAtom(NamedTuple):
    name: bytes
    conformer: int
    residue: bytes
    chain: bytes
    position: bytes
    xyz: list[bytes]
    occupancy: bytes
    bfactor: bytes
    element: bytes
    charge: bytes = b""
    segment_id: bytes = b""


def uncovered(text: bytes) -> bytes:
    """The text with every atom at the start of a line."""
    return _COVERED.sub(lambda found: found[1] + b"\n" if found[1] else b"", text)


def shifted_atom(line: bytes, last_chain: bytes) -> ShiftedAtom | None:
    """The atom of a line whose fields are parted by spaces, or pushed along by a long one; None for any other."""
    in_columns = line[27:30].isspace() and all(_IN_COLUMNS.fullmatch(line[k : k + 8]) for k in (30, 38, 46))
    if (in_columns and len(line) >= 54) or not (labels := _LABELS.match(line, 0, _LONGEST)):
        return None
    rest = [*_NUMBER.findall(line, labels.end(), _LONGEST), *[b""] * 6]
    xyz, (occupancy, bfactor, *_) = rest[:3], rest[3:]
    # Were a coordinate missing, the occupancy would take its place; but that has other decimals.
    if len({len(number.partition(b".")[2]) for number in xyz}) > 1:
        if labels.end(4) == 26:
            return None
        xyz = [b" ".join(xyz)] * 3
    name, residue, chain, number, insertion = labels.groups()
    if labels.end(3) == labels.start(4) and last_chain == chain + number[:-4]:  # A1 and 1000, not A and 11000
        chain, number = last_chain, number[-4:]
    conformer = 32
    if len(residue) == 4 and letter_of(residue) == UNLISTED and is_standard(residue[1:]):
        conformer, residue = residue[0], residue[1:]
    position, element = b"%4b%1b" % (number, insertion), line.rsplit(None, 1)[1][:3]
    return ShiftedAtom(name, conformer, residue, chain, position, xyz, occupancy, bfactor, element)


def refuse_cut_off(data: bytes) -> None:
    """A cut between two lines shows only in a file that lists its residues in SEQRES."""
    start = data.rfind(b"\nATOM") + 1
    start = max(start, data.rfind(b"\nHETATM", start) + 1)
    if any(data.find(record, start) >= 0 for record in (b"\nEND", b"\nTER", b"\nCONECT")):
        return
    if not data.endswith(b"\n"):
        before, _, last = (b"\n" + data[-_LONGEST:]).rpartition(b"\n")
        before = before.rpartition(b"\n")[2].rstrip()
        is_atom = last.strip() and (b"ATOM  ".startswith(last[:6]) or b"HETATM".startswith(last[:6]))
        whole = min(len(before), 77) if before.startswith((b"ATOM  ", b"HETATM")) else 54
        if is_atom and len(last) < whole and not _is_spaced_like(last, before):
            raise BadFile("cut off: it ends in the middle of an atom's line")
    if data.startswith(b"HEADER") and b"\nSEQRES" in data and not _reaches_the_end(data, start):
        raise BadFile(
            "cut off: its atoms stop before the last residue of SEQRES, with no TER or END; if it is whole, "
            "add a line END"
        )


def _is_spaced_like(line: bytes, other: bytes) -> bool:
    """Lines of fields parted by single spaces differ in length, but not in how they end."""
    endings = {(len(each.split()), len(re.split(rb"[\s.]", each)[-1])) for each in (line, other)}
    return len(endings) == 1


def _reaches_the_end(data: bytes, start: int) -> bool:
    """Whether the last atom, at ``start``, is of the last residue in SEQRES, or of a water or ligand after it."""
    listed = re.findall(rb"\nSEQRES.{5}(.).{7}(.{3,51})", data)
    names = [name for _, line in listed for name in line.split()]
    last = data[start : start + 27]
    if last.startswith(b"HETATM") and last[17:20].strip() not in names:
        return True
    # The last three residues, lest one agree by chance.
    lines = re.findall(rb"\n(?:ATOM  |HETATM).{11}(.{10})", data[max(0, start - 2**15) : start + 27])
    ending = [label[:3].strip() for label in dict.fromkeys(lines)][-3:]
    return last[21:22] == listed[-1][0] and ending == names[-len(ending) :]
