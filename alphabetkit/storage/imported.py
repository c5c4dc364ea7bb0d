"""Reading letters and embeddings that were computed elsewhere, and giving them to the entries that they are for."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.chains import Chains
from alphabetkit.components import catalog
from alphabetkit.components.interfaces import MAX_ALPHABET_SIZE, Alphabet
from alphabetkit.errors import InputError
from alphabetkit.reading.letters import LetterSource, read_letters
from alphabetkit.storage.database import Database
from alphabetkit.storage.folders import shards_in
from alphabetkit.storage.lookup import ImportedAlphabet
from alphabetkit.storage.names import names_by_shard
from alphabetkit.storage.shard import Shard
from alphabetkit.storage.stored import LookedUp, StoredTrack, symbols_of


def import_track(
    name: str, source: LetterSource, *, size: int | None = None, symbols: str | None = None
) -> Alphabet:
    """Register letters or embeddings as the alphabet ``name``, which finds each chain's rows by the chain's name.

    Args:
        source: FASTA, ``.npz``, a folder of ``.npy``, or a mapping from names to strings or arrays.
        size: For integers, the number of letters. By default the largest plus 1; above 64, the next multiple of 64.
        symbols: For characters, all of the alphabet's, in order. By default those that occur, sorted.
    """
    if _plugin_alphabet(name):
        raise InputError(
            f"an alphabet is already named '{name}'; choose another name for the imported letters"
        )
    return catalog.register(ImportedAlphabet(name, [letters_shard(name, source, size=size, symbols=symbols)]))


def letters_shard(
    name: str,
    source: LetterSource,
    *,
    size: int | None = None,
    symbols: str | None = None,
    for_lookup: bool = True,
) -> Shard:
    """Entries that have one imported track and nothing else. Under a plugin's name, these are its letters.

    Args:
        for_lookup: Name FASTA records by their whole headers, since a chain's name may have spaces.
    """
    if not catalog.NAME.fullmatch(name):
        raise InputError(f"a track's name: expected letters, digits, - and _, got '{name}'")
    letters = read_letters(source, whole_headers=for_lookup)
    origin = "the given letters" if isinstance(source, Mapping) else str(source)
    rows = frozen(letters.values)
    needed = None if rows.dtype.kind == "f" else int(rows.max()) + 1
    if needed and needed > 64 and not letters.symbols:
        needed += -needed % 64  # a tokeniser's last few codes may not occur
    track = StoredTrack(name, needed, letters.symbols, "", True, rows.shape[1:], rows.view)
    chains = Chains(letters.names, letters.offsets, np.full(len(rows), ord("X")), {})
    shard = Shard(chains, [track], origin)
    if plugin := _plugin_alphabet(name):
        shard = Shard(chains, [replace(track, fingerprint=plugin.fingerprint)], origin)
        return Shard(chains, [given_track(plugin, shard.track(plugin))], origin)
    if size is None and symbols is None:
        return shard
    if symbols is not None and (len(set(symbols)) != len(symbols) or size not in (None, len(symbols))):
        raise InputError(f"symbols: expected {size or 'some'} different characters, got '{symbols}'")
    declared = ImportedAlphabet(name, [shard])
    declared.symbols, declared.size = symbols, size if symbols is None else len(symbols)
    if not 1 <= (declared.size or 0) <= MAX_ALPHABET_SIZE:
        raise InputError(f"size: expected 1 to {MAX_ALPHABET_SIZE:,} letters, got {declared.size}")
    if letters.symbols and symbols is None:
        raise InputError(f"{origin} holds characters, so give the alphabet's symbols instead of its size")
    return Shard(chains, [StoredTrack.of(declared, shard.track(declared))], origin)


def given_track(alphabet: Alphabet, rows: Array) -> StoredTrack:
    """Rows that the user supplied for this alphabet."""
    symbols = alphabet.symbols if isinstance(alphabet, LookedUp) else symbols_of(alphabet)
    return replace(
        StoredTrack.of(alphabet, rows), imported=True, symbols=symbols if alphabet.parts == 1 else None
    )


class Attaching:
    """Gives databases the one track of ``letters``, whose entries are matched to their own by name."""

    def __init__(self, letters: Shard) -> None:
        self.letters, (self.track,) = letters, letters.stored
        self._lookup = ImportedAlphabet(self.track.name, [letters])

    def is_for(self, database: Database) -> bool:
        """A database that has such a track, and none of these names, is only being added to."""
        holds_one = any(stored.name == self.track.name for part in database.parts for stored in part.stored)
        return not holds_one or any(
            any(map(self._lookup.has, names)) for names in names_by_shard(database.sources)
        )

    def __call__(self, database: Database) -> Database:
        return (
            Database(list(map(self._attached, shards_in(database.sources))))
            if self.is_for(database)
            else database
        )

    def _attached(self, shard: Shard) -> Shard:
        return shard.with_track(replace(self.track, load=frozen(self._lookup.encode(shard.chains)).view))


def _plugin_alphabet(name: str) -> Alphabet | None:
    known = catalog.get_alphabet(name) if name in catalog.names("alphabet") else None
    return None if isinstance(known, LookedUp) else known
