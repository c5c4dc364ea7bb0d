"""The PDB format, read column by column with NumPy.

gemmi's reader merges residues that share a number and reads an overflowed coordinate as 0, and neither can be
seen in its result.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from itertools import pairwise

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.reading.atoms import (
    CA,
    OTHER,
    Atoms,
    BadFile,
    Block,
    Flaws,
    changes,
    concatenated,
    indexes_of,
    kinds_of,
)
from alphabetkit.reading.decimals import numbers_in, numbers_in_columns
from alphabetkit.reading.headers import Header, pdb_header
from alphabetkit.reading.lookup import Lookup
from alphabetkit.reading.pdb_lines import ShiftedAtom, refuse_cut_off, shifted_atom, uncovered
from alphabetkit.reading.plddt import claim_of_pdb
from alphabetkit.reading.residue_names import NOT_AMINO, is_standard, letter_of
from alphabetkit.reading.text import stretches

_WIDTH, _SHORTEST = 80, 54  # an atom's line in full, and up to the end of z
_FIELDS = {
    **{"record": ("<u4", 0), "name": ("S4", 12), "conformer": ("u1", 16), "residue": ("S3", 17)},
    **{"long_residue": ("S4", 17), "chain": ("S1", 21), "long_chain": ("S2", 20), "position": ("S5", 22)},
    **{"xyz": ("S24", 30), "occupancy": ("S6", 54), "bfactor": ("S6", 60), "segment": ("<u4", 72)},
    **{"element": ("S2", 76), "charge": ("S2", 78), "segment_id": ("S4", 72)},
}
_LINE = np.dtype(_FIELDS)  # type: ignore[call-overload]
_MASKS = {
    name: np.uint64(256 ** _LINE[name].itemsize - 1) for name in ("name", "residue", "position", "bfactor")
}
_ATOM, _HETATM = (int.from_bytes(record, "little") for record in (b"ATOM", b"HETA"))
_MARK = re.compile(
    rb"(?P<model>MODEL[ \t]*\d+(?:[ \t]*\n| {4})|ENDMDL\s)|(?P<end>END\s)|(?P<ter>TER[\s\d])"
    rb"|(?P<header>(?:TITLE |COMPND|SOURCE).{,500})"
)
_may_mark = Lookup(lambda start: start.startswith((b"MODE", b"END", b"TER", b"TITL", b"COMP", b"SOUR")), bool)
_HEADER_LINES = 5000


def parse_pdb(data: bytes, every_atom: bool = False) -> list[Block]:
    reader = _Reader(every_atom)
    parts = [part for text in stretches(data) if (part := reader.read(text))]
    if not parts:
        raise BadFile("no ATOM records")
    refuse_cut_off(data)
    columns, marks, rows = concatenated(parts), reader.marks, reader.rows
    if reader.is_ragged:
        columns |= {name: np.strings.strip(columns[name]) for name in ("residue", "chain")}
    pieces = sorted({0} | marks["ter"] | marks["end"] | marks["header"])
    columns["piece"] = np.arange(len(pieces)).repeat([b - a for a, b in pairwise([*pieces, rows])])
    atoms = Atoms(*map(columns.pop, Atoms._fields))
    edges, frames = (sorted({0, rows} | marks[kind]) for kind in ("model", "end"))
    # VMD parts the frames of a trajectory with END alone, but so does `cat` the chains of a complex.
    if len(edges) == 2 < len(frames) and len(set(np.diff(frames))) == 1:
        labels = (each.reshape(len(frames) - 1, -1) for each in (atoms.residue, atoms.chain, atoms.position))
        if all((each == each[0]).all() for each in labels):
            edges = frames
    # A header holds until END or the next header, since files get joined.
    files = sorted({0} | marks["end"] | marks["header"])
    parsed = {row: pdb_header(lines) for row, lines in reader.headers.items()}

    def header(piece: int) -> Header:
        return parsed.get(files[bisect_right(files, pieces[piece]) - 1], Header())

    claim = claim_of_pdb(data[: max(0, data.find(b"\nATOM", 0, 2**22))])
    return [Block("", atoms, edges, claim, reader.flaws, header, columns)]


def backbone_in_columns(runs: list[Array]) -> Atoms | None:
    """From runs of ATOM lines as ``(atoms, columns)`` bytes, each a ``piece``. None if a line needs more care."""
    edges = offsets_of([len(run) for run in runs])
    codes = np.empty((edges[-1], _WIDTH), np.uint8)
    for run, (start, stop) in zip(runs, pairwise(edges.tolist()), strict=True):
        codes[start:stop, : run.shape[1]], codes[start:stop, run.shape[1] :] = run, 32
    heads = codes.view(_LINE).ravel()
    is_usual = (heads["record"] == _ATOM) & (codes[:, 34] == 46) & (codes[:, 42] == 46) & (codes[:, 50] == 46)
    if not is_usual.all() or codes.min() < 32:
        return None
    kinds, reader = kinds_of(_field(heads, "name")), _Reader(every_atom=False)
    if len(rows := indexes_of(kinds != OTHER)) < len(kinds):
        heads, kinds = heads.view(f"V{_WIDTH}")[rows].view(_LINE), kinds[rows]
    if not len(rows) or (codes[:, 20] != 32).any():
        return None
    columns = reader.columns(heads, kinds, rows, [], [])
    columns["piece"] = np.arange(len(runs)).repeat(np.diff(rows.searchsorted(edges)))
    return None if reader.flaws else Atoms(**columns)


def header_before_atoms(text: bytes) -> Header:
    """From the lines that come before a file's first atom."""
    marks = filter(None, map(_MARK.match, text.split(b"\n")))
    lines = [mark[0] for mark in marks if mark.lastgroup == "header"]
    return pdb_header(lines[:_HEADER_LINES]) if lines else Header()


class _Reader:
    """Takes a file a stretch at a time, so that only the atoms that are kept take memory.

    Attributes:
        marks: For each group of ``_MARK``, the rows that follow such a line.
        headers: The lines that describe the molecules, by the row that follows them.
        is_ragged: Whether lines may differ in how they pad the names of residues and chains.
    """

    def __init__(self, every_atom: bool) -> None:
        self.every_atom, self.flaws = every_atom, Flaws()
        self.marks: dict[str | None, set[int]] = defaultdict(set)
        self.headers: dict[int, list[bytes]] = defaultdict(list)
        self.rows = self.lines = 0
        self.last_chain, self.is_ragged = b"", False

    def read(self, stretch: bytes) -> dict[str, Array]:
        """The columns of ``Atoms``, but for ``piece``; none if there are no atoms."""
        text, starts, lengths, lines, others = _lines(stretch)
        if _may_cover_atoms(text, starts, lengths, others):
            text, starts, lengths, lines, others = _lines(uncovered(stretch))
        heads = _at_each_byte(text, f"V{_WIDTH}")[starts[lines]].view(_LINE)
        codes, widths = heads.view(np.uint8).reshape(-1, _WIDTH), lengths[lines]
        if (narrowest := widths.min(initial=_WIDTH)) < _WIDTH:
            codes[:, narrowest:][np.arange(narrowest, _WIDTH) >= widths[:, None]] = 32
        marks, kinds = _marks(text, starts, others), kinds_of(_field(heads, "name"))

        # Besides the backbone, the first atom of each chain and of each model is kept.
        kept = np.ones(len(kinds), bool) if self.every_atom else kinds != OTHER
        if np.count_nonzero(kept) < len(kept):
            kept[1:] |= changes(heads["long_chain"].view("<u2"))
            kept[[0, *(row for _, row in marks if row < len(kept))]] = True
        shifted = {}
        points = codes[:, 34:51:8].T.copy() == 46
        if narrowest < _SHORTEST or np.count_nonzero(points) < points.size:
            for row in indexes_of(~points.all(axis=0) | (widths < _SHORTEST)).tolist():
                start = starts[lines[row]]
                line = text[start : start + widths[row]]
                if atom := shifted_atom(line, self.last_chain):
                    shifted[row], self.last_chain, kept[row] = atom, atom.chain, True
                elif not re.search(rb"[\d*]", line[22:27]):
                    if re.match(rb"ATOM +\d", line) and letter_of(line[17:20]) != NOT_AMINO:
                        raise BadFile(
                            f"line {self.lines + lines[row] + 1} is not a whole atom; is it cut off?"
                        )
                    kept[row] = False  # a remark that starts with the word, or a piece of a water
                elif len(line) < _SHORTEST:
                    codes[row, 46:] = 32
        places, following = list(shifted), [row for _, row in marks]
        if len(rows := indexes_of(kept)) < len(kept):
            heads, kinds, lines = heads.view(f"V{_WIDTH}")[rows].view(_LINE), kinds[rows], lines[rows]
            places, following = (rows.searchsorted(each).tolist() for each in (places, following))
        for (mark, _), row in zip(marks, following, strict=True):
            self.marks[mark.lastgroup].add(row := self.rows + row)
            if mark.lastgroup == "header" and len(self.headers[row]) < _HEADER_LINES:
                self.headers[row].append(mark[0])
        columns = self.columns(heads, kinds, lines, places, list(shifted.values())) if len(rows) else {}
        self.rows, self.lines = self.rows + len(rows), self.lines + len(starts)
        return columns

    def columns(
        self, heads: Array, kinds: Array, lines: Array, places: list[int], shifted: list[ShiftedAtom]
    ) -> dict[str, Array]:
        """``shifted`` are the atoms at these ``places``, whose ``heads`` do not hold."""
        codes = heads.view(np.uint8).reshape(-1, _WIDTH)
        if shifted:
            self.is_ragged = True
            codes[places, 4:] = 32
            heads["xyz"][places] = b"   0.000" * 3
        names = ["conformer", "residue", "chain", "position", "bfactor"]
        names += ["name", "element", "occupancy", "charge", "segment_id"] if self.every_atom else []
        columns = {name: _field(heads, name) for name in names}
        # Column 21 is the fourth letter of a force field's residue name, or the first of a two-letter chain id.
        if np.count_nonzero(wide := codes[:, 20] != 32):
            found = np.unique(heads["long_residue"][wide & (kinds == CA)]).tolist()
            name = "chain" if any(is_standard(n[:3]) and not is_standard(n) for n in found) else "residue"
            columns[name], self.is_ragged = heads[f"long_{name}"], True
        fields = heads["xyz"].copy().view("S8").reshape(-1, 3)
        xyz = numbers_in_columns(fields.ravel()).reshape(-1, 3)
        if shifted:
            for name in names:
                values = np.array([getattr(atom, name) for atom in shifted])
                columns[name] = columns[name].astype(np.result_type(columns[name], values))
                columns[name][places] = values
            kinds[places] = kinds_of(np.array([atom.name for atom in shifted]))
            fields = fields.astype("S20")
            fields[places] = [atom.xyz for atom in shifted]
            xyz[places] = numbers_in(fields[places].ravel()).reshape(-1, 3)
        self.flaws.note(
            xyz,
            fields,
            lambda row, axis: (
                f"line {self.lines + lines[row] + 1}: expected a coordinate in columns {31 + 8 * axis}-{38 + 8 * axis}"
            ),
        )
        return columns | {
            "kind": kinds,
            "xyz": xyz,
            "conformer": columns["conformer"] * (columns["conformer"] != 32),
            "hetero": heads["record"] == _HETATM,
            "segment": heads["segment"],
        }


def _field(heads: Array, name: str) -> Array:
    """Text is widened to 8 bytes, in which it is compared as an integer."""
    if name not in _MASKS or not len(heads):
        return heads[name]
    words = np.ndarray(len(heads), "<u8", heads, _FIELDS[name][1], (_WIDTH,))
    return (words & _MASKS[name]).view("S8")


def _lines(stretch: bytes) -> tuple[bytes, Array, Array, Array, Array]:
    """The text with padding; each line's start and length; and which lines are atoms, and which not."""
    text = b"".join((b"\n", stretch, b"" if stretch.endswith(b"\n") else b"\n", b" " * _WIDTH))
    breaks = indexes_of(np.frombuffer(text, np.uint8) == 10)
    starts = breaks[:-1] + 1
    records = _at_each_byte(text, "<u4")[starts]
    is_atom = (records == _ATOM) | (records == _HETATM)
    return text, starts, breaks[1:] - starts, indexes_of(is_atom), indexes_of(~is_atom)


def _may_cover_atoms(text: bytes, starts: Array, lengths: Array, others: Array) -> bool:
    if lengths.max() > _WIDTH + 16:
        return True
    long = others[lengths[others] >= _SHORTEST]
    heads = _at_each_byte(text, "V24")[starts[long]].tobytes() if len(long) else b""
    return b"ATOM  " in heads or b"HETATM" in heads


def _marks(text: bytes, starts: Array, others: Array) -> list[tuple[re.Match[bytes], int]]:
    """Each of the ``others`` lines that is a ``_MARK``, and the number of atoms before it."""
    starts, ranks = starts[others], range(len(others))
    if len(others) > 20:  # then it pays to sift them
        ranks = indexes_of(_may_mark(_at_each_byte(text, "S4")[starts])).tolist()
    return [(mark, int(others[k]) - k) for k in ranks if (mark := _MARK.match(text, starts[k]))]


def _at_each_byte(text: bytes, dtype: str) -> Array:
    """A view with one item at every byte, so that indexing by line starts copies each line's head."""
    return np.ndarray(len(text) - _WIDTH, dtype, text, strides=(1,))
