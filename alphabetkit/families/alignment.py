"""A family's multiple alignment, and the files that it can be written as."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.atomic import Output, suffix_of, writing_to
from alphabetkit.building.recipe import AlphabetReference
from alphabetkit.components.catalog import get_alphabet
from alphabetkit.errors import InputError, suggest
from alphabetkit.families import geometry
from alphabetkit.families.columns import Columns
from alphabetkit.output.a3m import a3m_row
from alphabetkit.storage.database import Database
from alphabetkit.storage.stored import symbols_of

_PAGES = (".html", ".htm")
_OTHER_FORMATS = (
    ".sto",
    ".stk",
    ".phy",
    ".nex",
    ".msf",
    ".pdb",
    ".cif",
    ".tsv",
    ".zip",
    ".bz2",
    ".xz",
    ".zst",
)


@dataclass(frozen=True, eq=False, repr=False)
class MultipleAlignment:
    """Members in columns, in the order of the input. ``print`` shows it as FASTA. Measures are made when first read.

    Attributes:
        members: Their chains and tracks.
        is_related: False for each member that is not connected by significant hits to the largest group.
        centre: The member that is most like the rest, on which they are superposed.
    """

    members: Database
    _columns: Columns
    is_related: Array
    centre: int
    _threads: int | None = None

    @property
    def names(self) -> list[str]:
        """The members' names."""
        return self.members.chains.names

    @property
    def unrelated(self) -> list[str]:
        """The names of those that are not related. They have no say in how the others are aligned."""
        return [self.names[member] for member in np.flatnonzero(~self.is_related)]

    def columns(self, name: str) -> Array:
        """The column of each of a member's residues, from 0."""
        if name not in self.names:
            raise InputError(f"no member is named '{name}'. {suggest(name, self.names)}")
        return self._columns.of(self.names.index(name))

    def rows(self, alphabet: AlphabetReference | None = None) -> dict[str, str]:
        """By name, each member's amino acids, or its letters in this alphabet, with ``-`` for a gap."""
        codes, rows = codes_of(self.members, alphabet, self._threads), {}
        for member, name in enumerate(self.names):
            row = np.full(self._columns.width, ord("-"), "<u4")
            row[self._columns.of(member)] = codes[self.members.chains.span(member)]
            rows[name] = row.tobytes().decode("utf-32-le")
        return rows

    @cached_property
    def occupancy(self) -> Array:
        """For each column, the share of the related members that have a residue in it."""
        own = self._columns.of_residues[self.is_related.repeat(self.members.lengths)]
        return np.bincount(own, minlength=self._columns.width) / self.is_related.sum()

    @cached_property
    def lddt(self) -> Array:
        """For each column, the mean lDDT between the related members that have it; NaN where fewer than two do."""
        require_coordinates(self.members, "lDDT")
        return geometry.column_lddt(
            self._columns, self.members, np.flatnonzero(self.is_related), self._threads
        )

    @cached_property
    def motions(self) -> Array:
        """``(members, 3, 4)``: ``motion[:, :3] @ x + motion[:, 3]`` moves a member onto the centre."""
        require_coordinates(self.members, "superposing")
        return geometry.motions_onto(self.centre, self._columns, self.members)

    @cached_property
    def distances(self) -> Array:
        """``(members, members)``: 1 − the TM-score by the shorter chain, or with no coordinates 1 − identity."""
        return geometry.distances_of(self._columns, self.members, self._threads)

    @property
    def tree(self) -> str:
        """The average-linkage tree of ``distances``, in Newick."""
        return geometry.newick(self.distances, self.names)

    def write(self, output: Output, alphabet: AlphabetReference | None = None) -> None:
        """As A3M or a page if the name ends in ``.a3m`` or ``.html``, and otherwise as FASTA, in any ``alphabet``."""
        check_form(output, alphabet)
        with writing_to(output) as stream:
            if suffix_of(output) in _PAGES:
                from alphabetkit.output import page

                motions = self.motions if self.members.has_coordinates else None
                summary = f"Not related to the others: {', '.join(self.unrelated)}" if self.unrelated else ""
                page.write_family(self.members.chains, list(self.rows().values()), motions, stream, summary)
            else:
                rows = self._a3m_rows() if suffix_of(output) == ".a3m" else self.rows(alphabet)
                stream.write(_fasta(rows).encode())

    def _a3m_rows(self) -> dict[str, str]:
        """In the columns of the first member that is related, which comes first."""
        chains, places = self.members.chains, np.full(self._columns.width, -1)
        first = int(self.is_related.argmax())
        places[self._columns.of(first)] = np.arange(length := int(chains.lengths[first]))
        return {
            self.names[k]: a3m_row(chains.sequence[chains.span(k)], places[self._columns.of(k)], length)
            for k in sorted(range(len(chains)), key=lambda k: k != first)
        }

    def __str__(self) -> str:
        return _fasta(self.rows()).rstrip()

    def __repr__(self) -> str:
        return f"<MultipleAlignment: {len(self.members)} members, {self._columns.width} columns>"


def _fasta(rows: dict[str, str]) -> str:
    return "".join(f">{name}\n{row}\n" for name, row in rows.items())


def codes_of(members: Database, reference: AlphabetReference | None, threads: int | None) -> Array:
    """The code point of each residue's amino acid, or of its letter in an alphabet."""
    if reference is None:
        return members.chains.sequence
    alphabet = get_alphabet(reference, imported=members.imported_alphabets())
    if alphabet.parts > 1 or not (symbols := symbols_of(alphabet)) or "-" in symbols:
        raise InputError(
            f"the alphabet '{alphabet.name}': expected one character for each residue, and '-' free for gaps, "
            "as in 3di, 3dn or dihedral"
        )
    return np.frombuffer(symbols.encode("utf-32-le"), "<u4")[members.track(alphabet, threads=threads)]


def check_form(output: Output | None, alphabet: object) -> None:
    if suffix_of(output) in _OTHER_FORMATS:
        raise InputError(f"{output}: expected a name that ends in .fasta, .a3m or .html, with or without .gz")
    if alphabet is not None and suffix_of(output) in (".a3m", *_PAGES):
        raise InputError(f"{output}: only FASTA holds another alphabet's letters; write a .fasta file")


def require_coordinates(members: Database, subject: str) -> None:
    if not members.has_coordinates:
        raise InputError(f"{subject} needs coordinates, and some entries hold only letters")
