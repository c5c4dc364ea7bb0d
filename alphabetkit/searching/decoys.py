"""A fixed panel of structures, no two of one fold, that shows how well a query matches proteins by chance.

Stored calibrations depend on the panel, so it must never change.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.letters import Encoded
from alphabetkit.engine.profiles import Profiles
from alphabetkit.engine.scoring import Scoring
from alphabetkit.models import Model
from alphabetkit.searching.prefilter import Queries, Scanner
from alphabetkit.searching.ranking import measured, rank_keys
from alphabetkit.storage.database import Database
from alphabetkit.storage.stored import StoredTrack

PANEL = Path(__file__).with_name("decoys.npz")
LETTERS = PANEL.with_name("decoy_letters.npz")  # by fingerprint; encoding them takes longer than one query
ATOMS = ("n", "ca", "c", "o")
UNITS = 100  # steps of the stored coordinates in 1 Å

# A query's baseline is the mean of its best keys in the panel, less the first two, which may be true relatives.
_BASELINE_HITS = slice(2, 8)
_CANDIDATES, _FLOOR_PLACE = 32, 16


@cache
def decoys() -> Database:
    stored = Model.load(PANEL)
    xyz = (
        stored["steps"].cumsum(axis=1, dtype=np.int32).astype(np.float32).T.reshape(-1, len(ATOMS), 3) / UNITS
    )
    atoms = {name: xyz[:, k] for k, name in enumerate(ATOMS)}
    letters = Model.load(LETTERS)
    tracks = [
        StoredTrack("", letters.settings[fingerprint], None, fingerprint, False, rows.shape[1:], rows.view)
        for fingerprint, rows in letters.arrays.items()
    ]
    return Database(Chains(stored.settings["names"], stored["offsets"], stored["sequence"], atoms), tracks)


class Chance(NamedTuple):
    """What each of some queries reaches in the panel.

    Attributes:
        baselines: Keys; −inf for a query with too few hits.
        floors: The prefilter's scores that few unrelated targets reach; 0 with no prefilter.
    """

    baselines: Array
    floors: Array


def chance(scoring: Scoring, queries: Encoded, chosen: Array, profiles: Profiles | None = None) -> Chance:
    """The panel searched with the chosen ones of the queries."""
    method, panel = scoring.method, decoys()
    lists, floors = [np.arange(len(panel))] * len(chosen), np.zeros(len(chosen))
    if method.prefilter or (method.ranker.follows_score and method.sums_matrices):
        depth = _CANDIDATES if method.prefilter else _BASELINE_HITS.stop
        found = Scanner(scoring, panel).shortlists(
            Queries.of(scoring, queries, False, profiles).take(chosen), depth
        )
        lists = found.targets()
        if method.prefilter:
            floors[:] = np.sort(found.heaps[:, :, 0])[:, -_FLOOR_PLACE]
    aligner = Aligner(scoring, queries, panel, 1, profiles)
    measures = measured(aligner, np.repeat(chosen, len(lists[0])), np.concatenate(lists))
    keys = np.where(measures["score"] > 0, rank_keys(method.ranker, measures), -np.inf).reshape(
        len(chosen), -1
    )
    return Chance(np.array([np.sort(own)[::-1][_BASELINE_HITS].mean() for own in keys]), floors)


def save_letters(alphabets: Sequence[Alphabet]) -> None:
    tracks = {alphabet.fingerprint: decoys().track(alphabet) for alphabet in alphabets}
    Model(tracks, {alphabet.fingerprint: alphabet.size for alphabet in alphabets}, "decoys", "letters").save(
        LETTERS
    )
