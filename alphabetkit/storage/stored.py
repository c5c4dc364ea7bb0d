"""A track as a database keeps it, and the check that it suits the alphabet that asks for it."""

import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.components import catalog
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.errors import InputError

_DEFAULT_SYMBOLS = string.ascii_uppercase + string.ascii_lowercase


def symbols_of(alphabet: Alphabet) -> str | None:
    """A character for each letter: the alphabet's own, or A-Z then a-z. None if there are too few."""
    if alphabet.size is None:
        return None
    symbols = alphabet.symbols or _DEFAULT_SYMBOLS
    return symbols[: alphabet.size] if alphabet.size <= len(symbols) else None


def installed_fingerprint(name: str) -> str | None:
    """That of the alphabet with this name, if there is one that is ready to encode."""
    alphabet = catalog.get_alphabet(name) if name in catalog.names("alphabet") else None
    return alphabet.fingerprint if alphabet and (alphabet.has_model or not alphabet.can_fit) else None


class LookedUp(Alphabet):
    """An alphabet with no encoder. Its letters are data, so a database's own copy is the one that counts."""

    needs = ()


@dataclass(frozen=True)
class StoredTrack:
    """One alphabet's rows for all chains of a database.

    Attributes:
        name, size, symbols: Those of the alphabet.
        fingerprint: That of the alphabet; empty for imported letters that belong to no plugin.
        imported: Whether the rows came from the user, so that they cannot be checked against an encoder.
        shape: That of one row.
        load: Gives the rows, which are not touched until then.
        load_some: Gives those of the entries at some indexes, where that is cheaper than loading all.
    """

    name: str
    size: int | None
    symbols: str | None
    fingerprint: str
    imported: bool
    shape: tuple[int, ...]
    load: Callable[[], Array] = field(compare=False)
    load_some: Callable[[Array], Array] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, alphabet: Alphabet, rows: Array) -> StoredTrack:
        imported = isinstance(alphabet, LookedUp)
        fingerprint = "" if imported else alphabet.fingerprint
        return cls(
            alphabet.name, alphabet.size, alphabet.symbols, fingerprint, imported, rows.shape[1:], rows.view
        )

    @classmethod
    def described(
        cls,
        description: Mapping[str, Any],
        load: Callable[[], Array],
        load_some: Callable[[Array], Array] | None = None,
    ) -> "StoredTrack":
        fields: Any = {**description, "shape": tuple(description["shape"])}
        return cls(**fields, load=load, load_some=load_some)

    @property
    def description(self) -> dict[str, Any]:
        """All but the rows, as JSON holds it."""
        return {key: value for key, value in vars(self).items() if not key.startswith("load")} | {
            "shape": list(self.shape)
        }

    def was_made_for(self, alphabet: Alphabet) -> bool:
        if isinstance(alphabet, LookedUp):
            return self.imported and self.name == alphabet.name
        # A new matrix does not change the letters.
        if self.imported and self.fingerprint and not alphabet.can_fit:
            return self.name == alphabet.name
        return self.fingerprint == alphabet.fingerprint

    def rows_for(self, alphabet: Alphabet, rows: Array) -> Array:
        """Its rows in the alphabet's own numbering, in range and of its shape, since kernels check neither."""
        subject = f"the track '{self.name}'"
        expected = "vectors" if alphabet.size is None else f"{alphabet.parts} letters a residue"
        found = "vectors" if self.size is None else f"{int(np.prod(self.shape))} letters a residue"
        if expected != found:
            raise InputError(f"{subject}: expected {expected}, found {found}")
        if alphabet.size is None:
            return frozen(rows)
        if self.imported and self.symbols and self.symbols != symbols_of(alphabet):
            rows = _renumbering(self.symbols, symbols_of(alphabet), subject)[rows]
        if (largest := rows.max(initial=0)) >= alphabet.size:
            raise InputError(f"{subject}: expected letters from 0 to {alphabet.size - 1}, found {largest}")
        return frozen(rows, np.uint8 if alphabet.size <= 256 else np.uint16)


def _renumbering(old: str, new: str | None, subject: str) -> Array:
    if new is None:
        raise InputError(f"{subject}: expected letters as numbers, found characters")
    if len(set(new.upper())) == len(new):  # case tells no two letters apart, so ignore it
        old, new = old.upper(), new.upper()
    if strangers := [symbol for symbol in old if symbol not in new]:
        raise InputError(f"{subject}: expected letters from {new}, found {''.join(strangers)!r}")
    return np.array([new.index(symbol) for symbol in old], np.uint16)
