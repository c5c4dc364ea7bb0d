"""Letters and embeddings computed elsewhere, as alphabets that look their entries up by name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from alphabetkit.arrays import Array, frozen
from alphabetkit.chains import Chains
from alphabetkit.components import catalog
from alphabetkit.components.interfaces import MAX_ALPHABET_SIZE, Alphabet, Scorer
from alphabetkit.errors import InputError
from alphabetkit.models import Model
from alphabetkit.reading.formats import stem_of
from alphabetkit.reading.letters import LetterSource, read_letters
from alphabetkit.storage.database import Database, WithTrack
from alphabetkit.storage.joined import JoinedDatabase, names_by_shard, shards_of
from alphabetkit.storage.names import NamePlaces
from alphabetkit.storage.stored import LookedUp, StoredTrack, symbols_of
from alphabetkit.storage.unfitted import CosineScorer, identity_matrix_scorer
from alphabetkit.training_set import TrainingSet

_UNKNOWN = ord("X")
# What of a record's name a chain's may be, best first. Tools add descriptions, and name entries by their files' paths.
_KEYS: tuple[Callable[[str], str], ...] = (
    lambda name: name,
    lambda name: name.partition(" ")[0],
    lambda name: stem_of(name.rpartition("/")[2]),
    lambda name: stem_of(name.partition(" ")[0].rpartition("/")[2]),
)


class ImportedAlphabet(LookedUp):
    """Letters or vectors that were computed elsewhere, found by the entry's name."""

    def __init__(self, name: str, holders: Sequence[Database]) -> None:
        self.name, self._holders = name, holders
        self._indexes: dict[object, NamePlaces] = {}
        tracks = [track for holder in holders for track in holder.stored if track.was_made_for(self)]
        if len({(track.size is None, track.symbols is None, track.shape) for track in tracks}) > 1:
            places = " and ".join(holder.origin for holder in holders)
            raise InputError(f"the track '{name}' is not of one kind and width in {places}")
        if tracks[0].symbols:
            symbols = [str(track.symbols) for track in tracks]
            self.symbols = symbols[0] if len(set(symbols)) == 1 else "".join(sorted(set("".join(symbols))))
            self.size = len(self.symbols)
        elif tracks[0].size is not None:
            self.size = max(track.size or 0 for track in tracks)
            self.parts = int(np.prod(tracks[0].shape))

    def encode(self, chains: Chains) -> Array:
        return np.concatenate([self._rows(chains, index) for index in range(len(chains))])

    def has(self, name: str) -> bool:
        """Whether there is an entry for a chain of this name."""
        return bool(self._places(name))

    def fit(self, data: TrainingSet, *, seed: int = 0) -> Model:
        """Nothing is learned, but a matrix must remember which letter each of its rows is for."""
        return Model(settings={"size": self.size, "symbols": self.symbols})

    def using(self, model: Model) -> Self:
        other = super().using(model)
        other.size, other.symbols = (
            model.settings.get(key, getattr(self, key)) for key in ("size", "symbols")
        )
        return other

    def identity_scorer(self) -> Scorer:
        """A scorer that needs no fitting: of equal letters, or of similar vectors."""
        if self.size is not None:
            return identity_matrix_scorer(self, self.size)
        return CosineScorer(self, max(self._holders, key=lambda holder: holder.residues).shard(0).track(self))

    @cached_property
    def _shards(self) -> JoinedDatabase:
        return JoinedDatabase(self._holders)

    def _places(self, name: str) -> list[int]:
        for key in _KEYS:
            if key not in self._indexes:
                self._indexes[key] = NamePlaces(
                    list(map(key, names)) for names in names_by_shard(self._shards)
                )
            if places := self._indexes[key].of(name):
                return places
        return []

    def _rows(self, chains: Chains, index: int) -> Array:
        name, sequence = chains.names[index], chains.sequence[chains.span(index)]
        origins = " or ".join(holder.origin for holder in self._holders)
        subject = f"the track '{self.name}' of {origins}"
        found, failure = [], ""
        for place in self._places(name):
            number = int(self._shards.starts.searchsorted(place, "right")) - 1
            shard = self._shards.shard(number)
            span = shard.chains.span(place - self._shards.starts[number])
            known = shard.chains.sequence[span]
            if len(known) != len(sequence):
                hint = "; remove the start and end tokens" if len(known) == len(sequence) + 2 else ""
                failure = f"{subject} has {len(known)} residues for '{name}', and its chain has {len(sequence)}{hint}"
            elif ((known != sequence) & (known != _UNKNOWN) & (sequence != _UNKNOWN)).any():
                failure = f"{subject} has an entry named '{name}', but for another sequence"
            else:
                found.append(shard.track(self)[span])
        if not found:
            example = self._shards.take([0]).chains.names[0]
            raise InputError(
                failure or f"{subject} has no entry named '{name}'; its names are like '{example}'"
            )
        if not all(np.array_equal(rows, found[0]) for rows in found[1:]):
            raise InputError(f"{subject} has several different entries for '{name}'; rename one")
        return found[0]


class _Stored(ImportedAlphabet):
    """Letters or vectors that a database holds."""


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
    return catalog.register(
        ImportedAlphabet(name, [letters_database(name, source, size=size, symbols=symbols)])
    )


def letters_database(
    name: str,
    source: LetterSource,
    *,
    size: int | None = None,
    symbols: str | None = None,
    for_lookup: bool = True,
) -> Database:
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
    track = StoredTrack(name, needed, letters.symbols, "", True, rows.shape[1:], lambda: rows)
    chains = Chains(letters.names, letters.offsets, np.full(len(rows), _UNKNOWN), {})
    database = Database(chains, [track], origin)
    if plugin := _plugin_alphabet(name):
        database = Database(chains, [replace(track, fingerprint=plugin.fingerprint)], origin)
        return Database(chains, [given_track(plugin, database.track(plugin))], origin)
    if size is None and symbols is None:
        return database
    if symbols is not None and (len(set(symbols)) != len(symbols) or size not in (None, len(symbols))):
        raise InputError(f"symbols: expected {size or 'some'} different characters, got '{symbols}'")
    declared = ImportedAlphabet(name, [database])
    declared.symbols, declared.size = symbols, size if symbols is None else len(symbols)
    if not 1 <= (declared.size or 0) <= MAX_ALPHABET_SIZE:
        raise InputError(f"size: expected 1 to {MAX_ALPHABET_SIZE:,} letters, got {declared.size}")
    if letters.symbols and symbols is None:
        raise InputError(f"{origin} holds characters, so give the alphabet's symbols instead of its size")
    return Database(chains, [StoredTrack.of(declared, database.track(declared))], origin)


def given_track(alphabet: Alphabet, rows: Array) -> StoredTrack:
    """Rows that the user supplied for this alphabet."""
    symbols = alphabet.symbols if isinstance(alphabet, LookedUp) else symbols_of(alphabet)
    return replace(
        StoredTrack.of(alphabet, rows), imported=True, symbols=symbols if alphabet.parts == 1 else None
    )


class Attaching:
    """Gives databases the one track of ``letters``, whose entries are matched to their own by name."""

    def __init__(self, letters: Database) -> None:
        self.letters, (self._track,) = letters, letters.stored
        self._lookup = ImportedAlphabet(self._track.name, [letters])

    def __call__(self, database: Database) -> Database:
        holds_one = any(stored.name == self._track.name for part in database.parts for stored in part.stored)
        if holds_one and not any(any(map(self._lookup.has, names)) for names in names_by_shard(database)):
            return database  # the letters are for entries that are being added to it
        shards = [self._attached(shard) for shard in shards_of(database)]
        return shards[0] if len(shards) == 1 else JoinedDatabase(shards)

    def _attached(self, shard: Database) -> Database:
        rows = frozen(self._lookup.encode(shard.chains))
        return WithTrack(shard, replace(self._track, load=lambda: rows))


def imported_alphabets(databases: Iterable[Database]) -> list[ImportedAlphabet]:
    """An alphabet for each name among the imported tracks that belong to no plugin, with the letters of them all."""
    holders: dict[str, list[Database]] = {}
    for part in dict.fromkeys(part for database in databases for part in database.parts):
        for track in part.stored:
            if track.imported and not track.fingerprint:
                holders.setdefault(track.name, []).append(part)
    return [_Stored(name, parts) for name, parts in holders.items()]


def register_imported(*databases: Database) -> None:
    """Let methods name the imported tracks of these databases. An alphabet that has such a name keeps it."""
    for alphabet in imported_alphabets(databases):
        if alphabet.name not in catalog.names("alphabet") or isinstance(
            catalog.get_alphabet(alphabet.name), _Stored
        ):
            catalog.register(alphabet)


def _plugin_alphabet(name: str) -> Alphabet | None:
    known = catalog.get_alphabet(name) if name in catalog.names("alphabet") else None
    return None if isinstance(known, LookedUp) else known
