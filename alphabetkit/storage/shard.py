"""Chains with their tracks, few enough to hold in memory. A track is read if it is stored, and else encoded."""

import logging
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import Array, batches, gathered_rows, offsets_of, runs
from alphabetkit.chains import Chains, gathered
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.components.tracks import encode_track
from alphabetkit.errors import InputError
from alphabetkit.storage.container import MappedColumns
from alphabetkit.storage.stored import LookedUp, StoredTrack, installed_fingerprint
from alphabetkit.storage.taxonomy import Taxonomy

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


class Some(NamedTuple):
    """Some entries of a shard. Their chains are unpacked once, however many alphabets must encode them."""

    indexes: Array
    chains: Chains


class Source:
    """Where some of a database's shards come from.

    Attributes:
        sizes: The number of entries in each.
        stored: The tracks that came with the chains, from a file or by import.
        origin: Where they came from, for messages.
        taxonomy: Gives the tree of their taxa, which is not read until then.
        path, digest: Its resolved path if it is exactly what ``createdb`` stored, and a hash of what is on disk.
        is_foreign: Whether it is another program's, which is slow to read more than once.
    """

    sizes: list[int]
    residues: int
    has_coordinates: bool
    stored: list[StoredTrack]
    origin: str
    taxonomy: Callable[[], Taxonomy]
    path: Path | None = None
    digest: str | None = None
    is_foreign = False

    @property
    def parts(self) -> Sequence[Source]:
        """Its entries, in groups that have the same tracks."""
        return [self]

    def shard(self, index: int) -> Shard:
        raise NotImplementedError

    def check_unchanged(self) -> None:
        raise NotImplementedError


class Shard(Source):
    """Chains and their tracks. Where entries can be chosen, None stands for all.

    Attributes:
        chains_at: Gives the chains at some indexes, and reads no others.
    """

    def __init__(
        self,
        chains: Chains,
        stored: Iterable[StoredTrack],
        origin: str,
        chains_at: Callable[[Array], Chains] | None = None,
        file: MappedColumns | None = None,
        memory: TrackMemory | None = None,
        taxonomy: Callable[[], Taxonomy] = Taxonomy,
    ) -> None:
        self.chains, self.stored, self.origin = chains, list(stored), origin
        self.chains_at: Callable[[Array], Chains] = chains_at or partial(gathered, [chains])
        self.sizes, self.residues, self.has_coordinates = [len(chains)], chains.residues, bool(chains.atoms)
        self._file, self._memory, self.taxonomy = file, memory or TrackMemory(), taxonomy
        self._ready: dict[str, tuple[Alphabet, Array]] = {}

    def shard(self, index: int) -> Shard:
        """Itself, so that it can stand where a folder of shards does."""
        self._check_file()
        return self

    def check_unchanged(self) -> None:
        self._check_file()

    def with_track(self, track: StoredTrack) -> Shard:
        """With a track from elsewhere, in the place of any of that name."""
        kept = [stored for stored in self.stored if stored.name != track.name]
        return Shard(
            self.chains, [*kept, track], self.origin, self.chains_at, self._file, self._memory, self.taxonomy
        )

    def track(self, alphabet: Alphabet, some: Some | None = None, threads: int | None = None) -> Array:
        """The alphabet's rows for these entries. Those of all entries are kept."""
        self._check_file()
        if (rows := self._known(alphabet)) is not None:
            return rows if some is None else gathered_rows([rows], self.chains.offsets, some.indexes)
        rows, has_room = self._fetch(alphabet, some, threads)
        if some is None and has_room:
            self._ready[alphabet.fingerprint] = (alphabet, rows)
        return rows

    def stored_rows(self, track: StoredTrack, indexes: Array | None) -> Array:
        if indexes is None:
            return track.load()
        if track.load_some:
            return track.load_some(indexes)
        return gathered_rows([track.load()], self.chains.offsets, indexes)

    def _check_file(self) -> None:
        if self._file:
            self._file.check_unchanged()

    def _known(self, alphabet: Alphabet) -> Array | None:
        maker, rows = self._ready.get(alphabet.fingerprint, (None, None))
        if rows is None or maker is alphabet:
            return rows
        is_stored = any(track.was_made_for(alphabet) for part in self.parts for track in part.stored)
        if is_stored or isinstance(alphabet, LookedUp):
            return None
        # Another object with this fingerprint may still have other code, as after an edit in a notebook.
        if not self._agrees(alphabet, partial(gathered_rows, [rows], self.chains.offsets)):
            return None
        self._ready[alphabet.fingerprint] = (alphabet, rows)
        return rows

    def _fetch(self, alphabet: Alphabet, some: Some | None, threads: int | None) -> tuple[Array, bool]:
        """The rows, and whether there is room to keep them."""
        for stored in (track for track in self.stored if track.was_made_for(alphabet)):
            try:
                if stored.imported or self._is_current(stored, alphabet):
                    return stored.rows_for(
                        alphabet, self.stored_rows(stored, some.indexes if some else None)
                    ), True
            except InputError as error:
                self._check_file()  # no other file's chains are to be encoded
                if stored.imported:
                    raise InputError(f"{self.origin}: {error}") from error
                self._say_once(logging.WARNING, str(error))
        self._report_missing(alphabet)
        if some or self._memory.room is None:
            return encode_track(alphabet, (some or self).chains, threads=threads), True
        stretches = (np.r_[run] for run in batches(self.chains.lengths, _UNPACKED_RESIDUES))
        tracks = [encode_track(alphabet, self.chains_at(each), threads=threads) for each in stretches]
        self._memory.room -= sum(rows.nbytes for rows in tracks)
        return gathered_rows(tracks, self.chains.offsets), self._memory.room >= 0

    def _is_current(self, stored: StoredTrack, alphabet: Alphabet) -> bool:
        judged, verdict = self._memory.verdicts.get(alphabet.fingerprint, (None, False))
        if judged is not alphabet:
            verdict = self._agrees(alphabet, partial(self.stored_rows, stored))
            self._memory.verdicts[alphabet.fingerprint] = (alphabet, verdict)
        return verdict

    def _agrees(self, alphabet: Alphabet, rows_at: Callable[[Array], Array]) -> bool:
        """Whether the encoder gives these rows today, judged by two chains of a usual length."""
        misfit = np.abs(self.chains.lengths - _SPOT_CHECK_LENGTH)
        chosen = np.argpartition(misfit, min(1, len(misfit) - 1))[:2]
        fresh, kept = encode_track(alphabet, self.chains_at(chosen), threads=1), rows_at(chosen)
        if (fresh.shape, fresh.dtype) != (kept.shape, kept.dtype):
            return False
        if fresh.dtype.kind == "f":  # another processor may round differently
            return np.allclose(fresh, kept, rtol=1e-3, atol=1e-4)
        return np.array_equal(fresh, kept)

    def _report_missing(self, alphabet: Alphabet) -> None:
        name, needs = alphabet.name, () if self.has_coordinates else alphabet.needs
        if "ca" in needs or "backbone" in needs:
            raise InputError(
                f"the alphabet '{name}' needs coordinates, and {self.origin} has none; "
                f"if a file holds its letters, give that as {name}=FILE"
            )
        if "sequence" in needs and (self.chains.sequence == ord("X")).all():
            raise InputError(f"the alphabet '{name}' needs amino acids, and {self.origin} has none")
        outdated = any(stored.name == name for stored in self.stored)
        if outdated or (self._file and self._memory.room is not None):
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

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy in memory, which needs no file."""
        stored = [replace(track, load=track.load().view, load_some=None) for track in self.stored]
        taxonomy = partial(Taxonomy.joined, [self.taxonomy().only(self.chains.taxa)])
        state = {"path": self.path, "digest": self.digest, "taxonomy": taxonomy}
        return Shard, (self.chains, stored, self.origin), state


class Selection(Shard):
    """Entry ``k`` is entry ``entries[k]`` of the shard ``shard_at(owners[k])``, which supplies its rows."""

    def __init__(self, shard_at: Callable[[int], Shard], owners: Array, entries: Array) -> None:
        self._shard_at, self._owners, self._entries = shard_at, owners, entries
        grouped = np.argsort(owners, kind="stable")
        groups = [(int(owners[grouped[run.start]]), entries[grouped[run]]) for run in runs(owners[grouped])]
        pieces: list[tuple[Shard, Some]] = []
        for owner, indexes in groups or [(0, entries)]:
            shard = shard_at(owner)
            pieces.append((shard, Some(indexes, shard.chains_at(indexes))))
        self._pieces = pieces
        order = None if (np.diff(owners) >= 0).all() else np.argsort(grouped)
        chains = [some.chains for _, some in pieces]
        offsets = offsets_of(np.concatenate([each.lengths for each in chains]))
        self._in_order = in_order = partial(gathered_rows, offsets=offsets, indexes=order)

        def load(track: StoredTrack) -> Array:
            return in_order(
                [s.stored_rows(s.stored[s.stored.index(track)], some.indexes) for s, some in pieces]
            )

        shared = [track for track in pieces[0][0].stored if all(track in s.stored for s, _ in pieces[1:])]
        super().__init__(
            gathered(chains, order),
            [replace(track, load=cache(partial(load, track)), load_some=None) for track in shared],
            ", ".join(dict.fromkeys(shard.origin for shard, _ in pieces)),
            lambda indexes: Selection(shard_at, owners[indexes], entries[indexes]).chains,
            taxonomy=lambda: Taxonomy.joined(shard.taxonomy() for shard, _ in pieces),
        )

    @property
    def parts(self) -> Sequence[Shard]:
        if len(self._pieces) == 1:
            return [self]
        return [self._narrowed(self._owners == owner) for owner in np.unique(self._owners)]

    def check_unchanged(self) -> None:
        for shard, _ in self._pieces:
            shard.check_unchanged()

    def _fetch(self, alphabet: Alphabet, some: Some | None, threads: int | None) -> tuple[Array, bool]:
        if some:
            return self._narrowed(some.indexes)._fetch(alphabet, None, threads)
        return self._in_order(tracks_of(self._pieces, alphabet, threads)), True

    def _narrowed(self, chosen: Array) -> Selection:
        return Selection(self._shard_at, self._owners[chosen], self._entries[chosen])

    def __reduce__(self) -> tuple[Any, ...]:
        if len(self._pieces) == 1:
            return super().__reduce__()
        sizes = [len(some.indexes) for _, some in self._pieces]  # each part keeps its own tracks
        places = np.argsort(np.argsort(self._owners, kind="stable"))
        owners = np.repeat(np.arange(len(sizes)), sizes)[places]
        return Selection, (self.parts.__getitem__, owners, places - offsets_of(sizes)[owners])


def tracks_of(
    pieces: Iterable[tuple[Shard, Some | None]], alphabet: Alphabet, threads: int | None
) -> list[Array]:
    """The rows of these entries of each shard, which fit end to end."""
    tracks = [(shard.track(alphabet, some, threads), shard.origin) for shard, some in pieces]
    if len(widths := {rows.shape[1:]: origin for rows, origin in tracks}) > 1:
        raise InputError(
            f"the vectors of '{alphabet.name}' have different widths in {', '.join(widths.values())}"
        )
    return [rows for rows, _ in tracks]
