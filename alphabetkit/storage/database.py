"""Chains together with the tracks that alphabets have made of them."""

import logging
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from alphabetkit.arrays import Array, batches, chosen_indexes, gathered_rows
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.components.tracks import encode_track
from alphabetkit.errors import InputError
from alphabetkit.storage.stored import LookedUp, StoredTrack, installed_fingerprint

_log = logging.getLogger(__name__)
_SPOT_CHECK_LENGTH = 150
_UNPACKED_RESIDUES = 2**19  # at once, while a shard of a large database is encoded


@dataclass
class TrackMemory:
    """What the shards of one database have found out about its tracks, so that only one of them has to.

    Attributes:
        room: The bytes of encoded tracks that may still be kept; None for a database that is not large.
        verdicts: By fingerprint, an alphabet and whether it gives the stored rows today.
        notices: Those that were logged.
    """

    room: int | None = None
    verdicts: dict[str, tuple[Alphabet, bool]] = field(default_factory=dict)
    notices: set[str] = field(default_factory=set)


class Database:
    """Chains and their tracks. Keep one open to search it many times.

    A large one is read through ``shard`` and ``take``; its ``chains`` and ``track`` load all of it.

    Attributes:
        chains: The entries.
        stored: The tracks that came with them, from a file or by import.
        origin: Where they came from, for messages.
        path: The resolved path if this is exactly a stored database, or else None.
    """

    path: Path | None = None

    def __init__(
        self,
        chains: Chains,
        stored: Iterable[StoredTrack] = (),
        origin: str = "the given chains",
        memory: TrackMemory | None = None,
    ) -> None:
        self.chains, self.origin = chains, origin
        self.stored = list(stored)
        self._memory = memory or TrackMemory()
        self._ready: dict[str, tuple[Alphabet, Array]] = {}
        self._encoded: dict[str, Array] = {}

    @property
    def residues(self) -> int:
        """The number in all entries."""
        return self.chains.residues

    @property
    def has_coordinates(self) -> bool:
        """False for entries that are only sequences or letters."""
        return bool(self.chains.atoms)

    @property
    def offsets(self) -> Array:
        """``(entries + 1,)`` int64: where each entry's rows start in a track."""
        return self.chains.offsets

    @property
    def lengths(self) -> Array:
        """``(entries,)`` int64, in residues."""
        return self.chains.lengths

    @property
    def starts(self) -> Array:
        """``(shards + 1,)`` int64: the first entry of each shard, and then the number of entries."""
        return np.array([0, len(self)])

    def shard(self, index: int) -> "Database":
        """The entries from ``starts[index]`` to ``starts[index + 1]``, whose tracks fit in memory."""
        return [self][index]

    @property
    def parts(self) -> Sequence["Database"]:
        """The databases that this one joins, or just itself."""
        return [self]

    def track(self, alphabet: Alphabet, *, threads: int | None = None) -> Array:
        """The alphabet's rows for all residues: the stored ones if that same alphabet made them, or else encoded."""
        rows = self._known(alphabet)
        if rows is None and (rows := self._stored_rows(alphabet)) is None:
            rows = self._encode(alphabet, threads)
            if not self._has_room(rows):
                return rows
            self._encoded[alphabet.fingerprint] = rows
        self._ready[alphabet.fingerprint] = (alphabet, rows)
        return rows

    def take(self, indexes: ArrayLike) -> "Database":
        """The entries at these indexes, in that order, with their tracks. Only they are read or encoded."""
        return _Subset(self, self._checked(indexes))

    def imported_alphabets(self) -> list[Alphabet]:
        """An alphabet for each imported track that belongs to no plugin."""
        from alphabetkit.storage.imported import imported_alphabets

        return list(imported_alphabets([self]))

    def _checked(self, indexes: ArrayLike) -> Array:
        return chosen_indexes(indexes, len(self))

    def _chains_at(self, indexes: Array) -> Chains:
        return self.chains.take(indexes)

    def _rows_at(self, track: StoredTrack, indexes: Array) -> Array:
        return gathered_rows([track.load()], self.offsets, indexes)

    def _known(self, alphabet: Alphabet) -> Array | None:
        maker, rows = self._ready.get(alphabet.fingerprint, (None, None))
        if maker is alphabet:
            return rows
        # Another object with this fingerprint may still have other code, as after an edit in a notebook.
        rows = self._encoded.get(alphabet.fingerprint)
        if rows is None or isinstance(alphabet, LookedUp):
            return None
        return rows if self._agrees(alphabet, partial(gathered_rows, [rows], self.offsets)) else None

    def _stored_rows(self, alphabet: Alphabet) -> Array | None:
        for stored in (track for track in self.stored if track.was_made_for(alphabet)):
            try:
                if stored.imported or self._is_current(stored, alphabet):
                    return stored.rows_for(alphabet)
            except InputError as error:
                if stored.imported:
                    raise InputError(f"{self.origin}: {error}") from error
                self._say_once(logging.WARNING, str(error))
        return None

    def _is_current(self, stored: StoredTrack, alphabet: Alphabet) -> bool:
        judged, verdict = self._memory.verdicts.get(alphabet.fingerprint, (None, False))
        if judged is not alphabet:
            verdict = self._agrees(alphabet, partial(self._rows_at, stored))
            self._memory.verdicts[alphabet.fingerprint] = (alphabet, verdict)
        return verdict

    def _agrees(self, alphabet: Alphabet, rows_at: Callable[[Array], Array]) -> bool:
        """Whether the encoder gives these rows today, judged by two chains of a usual length."""
        misfit = np.abs(self.lengths - _SPOT_CHECK_LENGTH)
        chosen = np.argpartition(misfit, min(1, len(misfit) - 1))[:2]
        fresh, kept = encode_track(alphabet, self._chains_at(chosen), threads=1), rows_at(chosen)
        if (fresh.shape, fresh.dtype) != (kept.shape, kept.dtype):
            return False
        if fresh.dtype.kind == "f":  # another processor may round differently
            return np.allclose(fresh, kept, rtol=1e-3, atol=1e-4)
        return np.array_equal(fresh, kept)

    def _encode(self, alphabet: Alphabet, threads: int | None) -> Array:
        self._report_missing(alphabet)
        if self._memory.room is None:
            return encode_track(alphabet, self.chains, threads=threads)
        stretches = (np.arange(run.start, run.stop) for run in batches(self.lengths, _UNPACKED_RESIDUES))
        tracks = [encode_track(alphabet, self._chains_at(each), threads=threads) for each in stretches]
        return gathered_rows(tracks, self.offsets)

    def _has_room(self, rows: Array) -> bool:
        if self._memory.room is None:
            return True
        self._memory.room -= rows.nbytes
        return self._memory.room >= 0

    def _report_missing(self, alphabet: Alphabet) -> None:
        name = alphabet.name
        if not self.has_coordinates and {"ca", "backbone"} & set(alphabet.needs):
            raise InputError(
                f"the alphabet '{name}' needs coordinates, and {self.origin} has none; "
                f"if a file holds its letters, give that as {name}=FILE"
            )
        if (
            not self.has_coordinates
            and "sequence" in alphabet.needs
            and (self.chains.sequence == ord("X")).all()
        ):
            raise InputError(f"the alphabet '{name}' needs amino acids, and {self.origin} has none")
        outdated = any(stored.name == name for stored in self.stored)
        if outdated or self._memory.room is not None:
            held = f"the letters of another version of '{name}'" if outdated else f"no letters of '{name}'"
            reference = name if installed_fingerprint(name) == alphabet.fingerprint else "MODEL"
            command = f"alphabetkit createdb -o {shlex.quote(self.origin)} --append --alphabet {reference}"
            self._say_once(
                logging.INFO, f"{self.origin} holds {held}, so they are encoded now; to store them: {command}"
            )

    def _say_once(self, level: int, notice: str) -> None:
        if notice not in self._memory.notices:
            self._memory.notices.add(notice)
            _log.log(level, "%s", notice)

    def __len__(self) -> int:
        return len(self.chains)

    def __repr__(self) -> str:
        tracks = ", ".join(dict.fromkeys(track.name for part in self.parts for track in part.stored))
        return f"<Database: {len(self)} entries, {self.residues} residues; stored tracks: {tracks or 'none'}>"


class _Subset(Database):
    """Some entries of one shard, which answers for whether its tracks are up to date."""

    def __init__(self, whole: Database, indexes: Array) -> None:
        stored = [replace(track, load=partial(whole._rows_at, track, indexes)) for track in whole.stored]
        super().__init__(whole._chains_at(indexes), stored, whole.origin)
        self._whole, self._indexes = whole, indexes

    def _known(self, alphabet: Alphabet) -> Array | None:
        rows = super()._known(alphabet)
        if rows is None and (rows := self._whole._known(alphabet)) is not None:
            return gathered_rows([rows], self._whole.offsets, self._indexes)
        return rows

    def _is_current(self, stored: StoredTrack, alphabet: Alphabet) -> bool:
        return self._whole._is_current(self._whole.stored[self.stored.index(stored)], alphabet)

    def _report_missing(self, alphabet: Alphabet) -> None:
        self._whole._report_missing(alphabet)


class WithTrack(Database):
    """One shard with a track from elsewhere, in the place of any of that name."""

    def __init__(self, shard: Database, track: StoredTrack) -> None:
        kept = [stored for stored in shard.stored if stored.name != track.name]
        super().__init__(shard.chains, [*kept, track], shard.origin, shard._memory)
        self._shard = shard

    def _chains_at(self, indexes: Array) -> Chains:
        return self._shard._chains_at(indexes)
