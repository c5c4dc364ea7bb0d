"""Chains together with the tracks that alphabets have made of them."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, frozen, rows_of
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.components.tracks import encode_track
from alphabetkit.errors import InputError
from alphabetkit.storage.lazy import with_lazy_atoms
from alphabetkit.storage.stored import LookedUp, StoredTrack

_log = logging.getLogger(__name__)
_SPOT_CHECK_LENGTH = 150


class Database:
    """Chains and their tracks. Keep one open to search it many times.

    Attributes:
        chains: The entries.
        stored: The tracks that came with them, from a file or by import.
        origin: Where they came from, for messages.
    """

    def __init__(
        self, chains: Chains, stored: Iterable[StoredTrack] = (), origin: str = "the given chains"
    ) -> None:
        self.chains, self.origin = chains, origin
        self.stored = list(stored)
        self._tracks: dict[str, tuple[Alphabet, Array]] = {}

    def track(self, alphabet: Alphabet, *, threads: int | None = None) -> Array:
        """The alphabet's track: the stored one if that same alphabet made it, or else encoded on first use."""
        maker, rows = self._tracks.get(alphabet.fingerprint, (None, None))
        # Another object with this fingerprint may still have other code, as after an edit in a notebook.
        if rows is None or (maker is not alphabet and not self._agrees(alphabet, rows)):
            rows = self._find(alphabet, threads)
        self._tracks[alphabet.fingerprint] = (alphabet, rows)
        return rows

    def take(self, indexes: ArrayLike) -> "Database":
        """The entries at these indexes, with the tracks known so far."""
        indexes = np.asarray(indexes, np.int64)
        rows = rows_of(self.chains.offsets, indexes)

        def load(track: StoredTrack) -> Array:
            return frozen(track.load()[rows])

        stored = [replace(track, load=cache(partial(load, track))) for track in self.stored]
        subset = Database(self.chains.take(indexes), stored, self.origin)
        subset._tracks = {
            key: (maker, frozen(track[rows])) for key, (maker, track) in list(self._tracks.items())
        }
        return subset

    def imported_alphabets(self) -> list[Alphabet]:
        """An alphabet for each imported track that belongs to no plugin."""
        from alphabetkit.storage.imported import imported_alphabets

        return list(imported_alphabets([self]))

    @property
    def parts(self) -> Sequence["Database"]:
        """The databases that this one joins, or just itself."""
        return [self]

    def _find(self, alphabet: Alphabet, threads: int | None) -> Array:
        for stored in self.stored:
            if stored.was_made_for(alphabet):
                try:
                    rows = stored.rows_for(alphabet)
                    if stored.imported or self._agrees(alphabet, rows):
                        return rows
                except InputError as error:
                    if stored.imported:
                        raise InputError(f"{self.origin}: {error}") from error
                    _log.warning("%s", error)
        self._refuse_missing(alphabet)
        if any(stored.name == alphabet.name for stored in self.stored):
            _log.info(
                "%s holds the letters of another version of '%s'; encoding again", self.origin, alphabet.name
            )
        return encode_track(alphabet, self.chains, threads=threads)

    def _agrees(self, alphabet: Alphabet, rows: Array) -> bool:
        """Whether the encoder gives these rows today, judged by two chains of a usual length."""
        is_given = any(track.imported and track.was_made_for(alphabet) for track in self.stored)
        if is_given or isinstance(alphabet, LookedUp):
            return False  # nothing to judge by, and finding them again costs little
        misfit = np.abs(self.chains.lengths - _SPOT_CHECK_LENGTH)
        chosen = np.argpartition(misfit, min(1, len(misfit) - 1))[:2]
        fresh = encode_track(alphabet, self._sample(chosen), threads=1)
        kept = rows[rows_of(self.chains.offsets, chosen)]
        if (fresh.shape, fresh.dtype) != (kept.shape, kept.dtype):
            return False
        if fresh.dtype.kind == "f":  # another processor may round differently
            return np.allclose(fresh, kept, rtol=1e-3, atol=1e-4)
        return np.array_equal(fresh, kept)

    def _sample(self, indexes: Array) -> Chains:
        return self.chains.take(indexes)

    def _refuse_missing(self, alphabet: Alphabet) -> None:
        if self.chains.atoms:
            return
        if {"ca", "backbone"} & set(alphabet.needs):
            raise InputError(
                f"the alphabet '{alphabet.name}' needs coordinates, and {self.origin} has none; "
                f"if a file holds its letters, give that as {alphabet.name}=FILE"
            )
        if "sequence" in alphabet.needs and (self.chains.sequence == ord("X")).all():
            raise InputError(f"the alphabet '{alphabet.name}' needs amino acids, and {self.origin} has none")

    def __len__(self) -> int:
        return len(self.chains)

    def __repr__(self) -> str:
        tracks = (
            ", ".join(dict.fromkeys(track.name for part in self.parts for track in part.stored)) or "none"
        )
        return f"<Database: {len(self)} entries, {self.chains.residues} residues; stored tracks: {tracks}>"


class JoinedDatabase(Database):
    """Several databases as one. Each supplies its own stored tracks, and encodes only what it lacks."""

    def __init__(self, parts: Sequence[Database]) -> None:
        self._parts = [part for joined in parts for part in joined.parts]
        origin = ", ".join(part.origin for part in self._parts)
        chains = Chains.concatenate([with_lazy_atoms(part.chains, None) for part in self._parts])
        batches = [part.chains for part in self._parts]
        if all(batch.atoms for batch in batches):
            chains = with_lazy_atoms(
                chains, lambda name: frozen(np.concatenate([b.atoms[name] for b in batches]))
            )
        super().__init__(chains, (), origin)

    @property
    def parts(self) -> Sequence[Database]:
        return self._parts

    def take(self, indexes: ArrayLike) -> Database:
        indexes = np.asarray(indexes, np.int64)
        starts = np.cumsum([0, *map(len, self._parts)])
        owners = starts.searchsorted(indexes, "right") - 1
        runs = np.split(np.arange(len(indexes)), np.flatnonzero(np.diff(owners)) + 1)
        parts = [
            self._parts[owners[run[0]]].take(indexes[run] - starts[owners[run[0]]])
            for run in runs
            if len(run)
        ]
        return JoinedDatabase(parts) if parts else super().take(indexes)

    def _find(self, alphabet: Alphabet, threads: int | None) -> Array:
        tracks = [part.track(alphabet, threads=threads) for part in self._parts]
        if len({track.shape[1:] for track in tracks}) > 1:
            raise InputError(f"the vectors of '{alphabet.name}' have different widths in {self.origin}")
        return frozen(np.concatenate(tracks))

    def _agrees(self, alphabet: Alphabet, rows: Array) -> bool:
        return False  # the parts judge their own
