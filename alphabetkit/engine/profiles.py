"""Queries that stand for a family: at each residue, how often its members have each letter of each matrix."""

from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, offsets_of, runs
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.compute import dense_layer
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.scoring import Scoring
from alphabetkit.errors import InputError
from alphabetkit.storage.database import Database
from alphabetkit.storage.stored import LookedUp, StoredTrack

_OWN_SHARE = 0.2  # the least that the query's own letter gets, so that no members can take a profile over
# A row is the log of its letters' mean odds. At 0.5 that is the usual profile; at 0 it would be their mean score.
_BITS_PER_STEP = 0.25
_GAIN = 1.1  # averaging flattens the scores, while the gap costs stay
_PREFIX = "profile of "


class _Frequencies(LookedUp):
    """A track of ``(residues, parts × size)`` shares, which makes the entries of a database profiles."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.name = f"{_PREFIX}{alphabet.name} {alphabet.fingerprint[:8]}"


class Profiles(NamedTuple):
    """Some residues of profiles.

    Attributes:
        scores: For each of a method's matrices, ``(residues, size)`` half-bits against each of a target's letters.
        consensus: For each of its scorers, a track of the letters whose own scores come nearest to those.
    """

    scores: list[Array]
    consensus: list[Array]

    def take(self, rows: Array | slice) -> "Profiles":
        return Profiles([each[rows] for each in self.scores], [each[rows] for each in self.consensus])


def profiles_of(scoring: Scoring, queries: Database) -> Profiles | None:
    """None if the entries are plain chains."""
    names = {track.name for part in queries.parts for track in part.stored if track.name.startswith(_PREFIX)}
    if not names:
        return None
    check_profiling(scoring)
    scores, consensus = [], []
    for scorer in scoring.scorers.values():
        if (track := _Frequencies(scorer.alphabet)).name not in names:
            raise InputError(
                f"{queries.origin}: its profiles lack this version of the alphabet '{scorer.alphabet.name}'; "
                f"make them again with --method {scoring.method.name}"
            )
        shares = np.split(queries.track(track), len(scorer.matrices), axis=1)
        own = list(map(_scores, shares, scorer.matrices, strict=True))
        letters = np.column_stack(list(map(_nearest_letters, own, scorer.matrices, strict=True)))
        consensus.append(letters.astype(queries.track(scorer.alphabet).dtype))
        scores += own
    return Profiles(scores, consensus)


def check_profiling(scoring: Scoring) -> None:
    if not scoring.method.sums_matrices:
        raise InputError(
            f"profiles need a weighted sum of substitution matrices, and {scoring.method.name} is not one"
        )


def _scores(shares: Array, matrix: Array) -> Array:
    odds = np.exp2(_BITS_PER_STEP * matrix.astype(np.float32))
    return _GAIN * np.log2(dense_layer(shares, odds, np.zeros(len(odds)))) / _BITS_PER_STEP


def _nearest_letters(scores: Array, matrix: Array) -> Array:
    return dense_layer(scores, 2.0 * matrix.T, -np.square(matrix, dtype=np.float32).sum(axis=1)).argmax(
        axis=1
    )


def profiled(scoring: Scoring, queries: Database, members: Database, alignments: Alignments) -> Database:
    """The queries as profiles of the members that these alignments, which are grouped by query, join them to."""
    check_profiling(scoring)
    sizes = [len(matrix) for _, matrix in scoring.screening]
    starts, ours, theirs = offsets_of(sizes), scoring.letters(queries), scoring.letters(members)
    shares = np.zeros((queries.residues, starts[-1]), np.float32)
    np.put_along_axis(shares, ours[:] + starts[:-1], 1, axis=1)
    for own in runs(alignments.queries):
        chosen, rows = np.arange(own.start, own.stop), queries.chains.span(alignments.queries[own.start])
        owners = np.repeat(chosen, np.diff(alignments.spans[own]).ravel())
        places, in_members = alignments.pairs[alignments.path_rows(chosen)].T
        letters = theirs[members.offsets[alignments.targets[owners]] + in_members] + starts[:-1]
        shares[rows] = _mixed(shares[rows], starts, places, letters, owners - own.start)
    tracks = {
        alphabet.name: StoredTrack.of(alphabet, queries.track(alphabet))
        for alphabet in scoring.method.alphabets
    }
    for scorer, first in zip(scoring.scorers.values(), scoring.first_matrices, strict=True):
        track, columns = (
            _Frequencies(scorer.alphabet),
            slice(starts[first], starts[first + len(scorer.matrices)]),
        )
        tracks[track.name] = StoredTrack.of(track, shares[:, columns].astype(np.float16))
    return Database(queries.chains, tracks.values(), queries.origin)


def _mixed(own: Array, starts: Array, places: Array, letters: Array, owners: Array) -> Array:
    """One query's shares, from its own and its members' ``letters`` at some of its ``places``.

    A member counts for less the more its letters repeat others' (Henikoff and Henikoff's weights).
    """
    cells = places[:, None] * own.shape[1] + letters
    counts = own + np.bincount(cells.ravel(), minlength=own.size).reshape(own.shape)
    kinds = np.add.reduceat(counts > 0, starts[:-1], axis=1, dtype=np.int32)
    rarity = (1 / (counts.ravel()[cells] * kinds[places])).mean(axis=1)
    weights = np.bincount(owners, rarity) / np.maximum(np.bincount(owners), 1)
    theirs = np.bincount(cells.ravel(), weights[owners].repeat(cells.shape[1]), own.size).reshape(own.shape)
    total = np.bincount(places, weights[owners], len(own))[:, None]
    mine = np.maximum(_OWN_SHARE, 1 / (1 + np.bincount(places, minlength=len(own))))[:, None]
    return mine * own + (1 - mine) * theirs / np.maximum(total, 1e-30)
