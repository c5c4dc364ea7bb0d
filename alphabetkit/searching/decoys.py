"""A fixed panel of structures, no two of one fold, that shows how well a query matches proteins by chance.

Stored calibrations depend on the panel, so it must never change.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.letters import Encoded
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.profiles import Profiles
from alphabetkit.engine.scoring import Scoring
from alphabetkit.models import Model
from alphabetkit.searching.prefilter import Queries, Scanner
from alphabetkit.searching.ranking import measured, rank_keys
from alphabetkit.searching.regions import share_half
from alphabetkit.storage.database import Database
from alphabetkit.storage.stored import StoredTrack

PANEL = Path(__file__).with_name("decoys.npz")
LETTERS = PANEL.with_name("decoy_letters.npz")  # by fingerprint; encoding them takes longer than one query
ATOMS = ("n", "ca", "c", "o")
UNITS = 100  # steps of the stored coordinates in 1 Å

# A query's baseline is the mean of its best keys in the panel, less the first two, which may be true relatives.
_BASELINE_HITS = slice(2, 8)
_CANDIDATES, _FLOOR_PLACE = 32, 16
# Where a query's best decoys lie elsewhere, a stretch's own are taken to be as good as this one.
_UNSEEN_PLACE = 24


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


class Chance:
    """What each of some queries reaches in the panel.

    Attributes:
        keys: ``(queries, 32)``: its best, falling; −inf where it has too few hits.
        spans: The first and last position in the query of each of those hits.
        floors: The prefilter's scores that few unrelated targets reach; 0 with no prefilter.
    """

    def __init__(self, count: int) -> None:
        self.keys, self.floors = np.zeros((count, _CANDIDATES)), np.zeros(count)
        self.spans = np.zeros((count, _CANDIDATES, 2), np.int64)

    def measure(
        self, scoring: Scoring, queries: Encoded, chosen: Array, profiles: Profiles | None = None
    ) -> None:
        """Search the panel with the chosen ones of the queries."""
        method, panel = scoring.method, decoys()
        lists = [np.arange(len(panel))] * len(chosen)
        if method.prefilter or (method.ranker.follows_score and method.scan_is_exact):
            letters = Queries.of(scoring, queries, profiles).take(chosen)
            found = Scanner(scoring, panel).shortlists(letters, _CANDIDATES)
            lists = found.targets()
            if method.prefilter:
                self.floors[chosen] = np.sort(found.heaps[:, :, 0])[:, -_FLOOR_PLACE]
        aligner = Aligner(scoring, queries, panel, 1, profiles)
        measures = measured(aligner, np.repeat(chosen, len(lists[0])), np.concatenate(lists))
        keys = np.where(measures["score"] > 0, rank_keys(method.ranker, measures), -np.inf)
        best = np.argsort(-keys.reshape(len(chosen), -1), kind="stable")[:, :_CANDIDATES]
        best += len(lists[0]) * np.arange(len(chosen))[:, None]
        self.keys[chosen], self.spans[chosen] = keys[best], query_spans(measures)[best]

    @property
    def baselines(self) -> Array:
        return self.keys[:, _BASELINE_HITS].mean(axis=1)

    def baselines_at(self, queries: Array, spans: Array) -> Array:
        """For some stretches, from the hits that lie there. One part of a query may be far more common than another."""
        is_there = share_half(self.spans[queries], spans[:, None])
        keys = np.where(is_there, self.keys[queries], self.keys[queries, _UNSEEN_PLACE, None])
        return np.sort(keys)[:, ::-1][:, _BASELINE_HITS].mean(axis=1)


def query_spans(measures: Measures) -> Array:
    return np.column_stack([measures["query_start"], measures["query_start"] + measures["query_span"] - 1])


def save_letters(alphabets: Sequence[Alphabet]) -> None:
    tracks = {alphabet.fingerprint: decoys().track(alphabet) for alphabet in alphabets}
    Model(tracks, {alphabet.fingerprint: alphabet.size for alphabet in alphabets}, "decoys", "letters").save(
        LETTERS
    )
