"""A fixed panel of structures, no two of one fold, that shows how well a query matches proteins by chance.

Stored calibrations depend on the panel, so it must never change.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.chains import Chains
from alphabetkit.components.interfaces import Alphabet
from alphabetkit.engine.scoring import Scoring
from alphabetkit.models import Model
from alphabetkit.searching.prefilter import Queries, Scanner
from alphabetkit.searching.ranking import ranked
from alphabetkit.storage.database import Database
from alphabetkit.storage.stored import StoredTrack

PANEL = Path(__file__).with_name("decoys.npz")
LETTERS = PANEL.with_name("decoy_letters.npz")  # by fingerprint; encoding them takes longer than one query
ATOMS = ("n", "ca", "c", "o")
UNITS = 100  # steps of the stored coordinates in 1 Å

# A query's baseline is the mean of its best keys in the panel, less the first two, which may be true relatives.
BASELINE_HITS = slice(2, 8)
CANDIDATES = 32
_PEPTIDE_LENGTH = 50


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


def baselines(scoring: Scoring, queries: Database, panel: Database) -> Array:
    """The key that each query reaches by chance; −inf if it has too few hits."""
    method, lists = scoring.method, [np.arange(len(panel))] * len(queries)
    if method.prefilter or (method.ranker.follows_score and method.sums_matrices):
        depth = CANDIDATES if method.prefilter else BASELINE_HITS.stop
        lists = Scanner(scoring, panel).shortlists(Queries.of(scoring, queries), depth).targets()
    ours = np.repeat(np.arange(len(queries)), len(lists[0]))
    hits = ranked(scoring, queries, panel, ours, np.concatenate(lists))
    keys = np.where(hits.alignments.scores > 0, hits.keys, -np.inf).reshape(len(queries), -1)
    return np.array([np.sort(own)[::-1][BASELINE_HITS].mean() for own in keys])


def panel_like(targets: Database) -> Database:
    """Peptides match each other by chance far better than they match domains, so they have a panel of their own."""
    return _peptides() if targets.residues < _PEPTIDE_LENGTH * len(targets) else decoys()


@cache
def _peptides() -> Database:
    """10 to 40 residues from the middle of each decoy."""
    whole = decoys().chains
    lengths = np.minimum(10 + np.arange(len(whole)) % 31, whole.lengths)
    offsets, firsts = offsets_of(lengths), whole.offsets[:-1] + (whole.lengths - lengths) // 2
    rows = np.repeat(firsts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return Database(
        Chains(whole.names, offsets, whole.sequence[rows], {a: whole.atoms[a][rows] for a in ATOMS})
    )


def save_letters(alphabets: Sequence[Alphabet]) -> None:
    tracks = {alphabet.fingerprint: decoys().track(alphabet) for alphabet in alphabets}
    Model(tracks, {alphabet.fingerprint: alphabet.size for alphabet in alphabets}, "decoys", "letters").save(
        LETTERS
    )
