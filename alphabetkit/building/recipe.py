"""Which tracks a new database gets, and making them for a few entries at a time."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alphabetkit.components import catalog
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.errors import InputError
from alphabetkit.models import Model
from alphabetkit.storage.database import Database
from alphabetkit.storage.imported import given_track
from alphabetkit.storage.lookup import imported_alphabets
from alphabetkit.storage.shard import Source
from alphabetkit.storage.stored import StoredTrack, installed_fingerprint

AlphabetReference = str | os.PathLike[str] | Model | Alphabet
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wanted:
    """One track to store.

    Attributes:
        alphabet: What gives its rows; None for a track that every input holds, and that is only copied.
        imported: Whether the user supplied rows of it.
    """

    name: str
    fingerprint: str
    alphabet: Alphabet | None = None
    imported: bool = False

    def keeps(self, track: StoredTrack) -> bool:
        """Whether the rows of this track are the ones that are stored."""
        return track.was_made_for(self.alphabet) if self.alphabet else track.fingerprint == self.fingerprint

    def made(self, entries: Database) -> StoredTrack:
        if self.alphabet is None:
            return next(filter(self.keeps, entries.stored))
        rows = entries.track(self.alphabet, threads=1)
        return (given_track if self.imported else StoredTrack.of)(self.alphabet, rows)


def choose_tracks(
    alphabets: Sequence[Alphabet], inputs: Sequence[Sequence[Source]], existing: Database | None = None
) -> list[Wanted]:
    """These alphabets' tracks, and whatever else the inputs hold. One that is asked for replaces an older fit.

    Args:
        inputs: For each input, what holds tracks of its entries.
        existing: The input that the new database replaces, and so must not lose a track.
    """

    def encoded(alphabet: Alphabet) -> Wanted:
        given = any(track.imported and track.was_made_for(alphabet) for track in held)
        return Wanted(alphabet.name, alphabet.fingerprint, alphabet, given)

    holders = [holder for each in inputs for holder in each]
    held = [track for holder in holders for track in holder.stored]
    imported = {alphabet.name: alphabet for alphabet in imported_alphabets(holders)}
    tracks = [encoded(alphabet) for alphabet in {each.fingerprint: each for each in alphabets}.values()]
    tracks = [track for track in tracks if not (track.imported and track.name in imported)]
    replaced = {track.name for track in tracks}
    tracks += map(encoded, imported.values())
    for name, fingerprint in dict.fromkeys((t.name, t.fingerprint) for t in held if t.fingerprint):
        if name in replaced:
            continue
        copies = [track for track in held if track.fingerprint == fingerprint]
        if len(copies) == len(inputs) and len({(c.size, c.shape, c.imported) for c in copies}) == 1:
            tracks.append(Wanted(name, fingerprint))
        elif (
            existing
            and fingerprint != installed_fingerprint(name)
            and any(copy in existing.stored and not copy.imported for copy in copies)
        ):
            raise InputError(
                f"{existing.origin} holds the track '{name}' of a fit that is not installed, which the new entries "
                "would lack; give --alphabet with its model file, or with the alphabet that is to replace it"
            )
        elif installed_fingerprint(name):
            tracks.append(encoded(catalog.get_alphabet(name)))
            replaced.add(name)
        elif any(copy.imported for copy in copies):
            raise InputError(
                f"the track '{name}' is missing for some entries, and no alphabet here can encode it"
            )
        else:
            _log.warning("left out the track '%s', which some entries lack; name its model to store it", name)
    # In the order that the inputs have them, so that their shards can stay as they are.
    order = [track.name for track in held] + [track.name for track in tracks]
    return sorted(tracks, key=lambda track: order.index(track.name))


def has_tracks(database: Database, tracks: Sequence[Wanted]) -> bool:
    """Whether the database holds just what would be stored for it, judged by a few entries."""
    sample = database.shard(0).take(slice(8))
    made = [track.made(sample) for track in tracks]
    return [track.description for track in made] == [track.description for track in sample.stored] and all(
        np.array_equal(new.load(), old.load()) for new, old in zip(made, sample.stored, strict=True)
    )
