"""Compiling, before the first search, all that any search by substitution matrices can need.

Which kernels a search reaches depends on its alphabets, its scores and the size of its inputs. Compiled on demand,
they would keep interrupting later searches.
"""

from contextlib import suppress

import numpy as np

from alphabetkit.arrays import offsets_of
from alphabetkit.chains import Chains
from alphabetkit.components.tracks import encode_track
from alphabetkit.compute.jit import awaits_caching
from alphabetkit.engine import sketch
from alphabetkit.engine.lanes import scan_scores, trace_paths
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.measures import MEASURES
from alphabetkit.engine.scoring import Scoring
from alphabetkit.engine.tables import MatrixScores
from alphabetkit.errors import AlphabetkitError
from alphabetkit.methods.loading import load_method, registry
from alphabetkit.searching.decoys import decoys
from alphabetkit.searching.shortlists import Shortlists
from alphabetkit.searching.stages import Stages
from alphabetkit.storage.database import Database


def rehearse() -> None:
    """Run every kernel on a tiny input, unless the cache has the last of them, or there is no cache."""
    if awaits_caching(sketch._sketch):
        with suppress(AlphabetkitError):  # a broken plugin fails only whoever asks for it
            _encode(decoys().chains.take([0]))
            _measure(Database(decoys().chains.take([0])))
        _align_in_every_width()


def _measure(database: Database) -> None:
    first = np.zeros(1, np.int64)
    measures = Stages(Scoring(load_method()), database, database).measured(first, first)
    measures.pick(list(MEASURES))
    measures.alignments.take(first)
    Shortlists(1, 1).offer(first, first[None], first)


def _encode(chains: Chains) -> None:
    methods = [method for method in map(load_method, registry()) if method.sums_matrices]
    for alphabet in {alphabet for method in methods for alphabet in method.alphabets}:
        encode_track(alphabet, chains, threads=1)


def _align_in_every_width() -> None:
    """With a matrix that is large enough to be transposed by a kernel."""
    letters, matrix = np.zeros((sketch.WINDOW, 1), np.uint16), np.eye(100, dtype=np.int8)
    offsets = offsets_of([len(letters)])
    targets = Letters([letters]), offsets[:1], offsets[1:]
    for weight in (1, 1000):  # matrices of 8 and of 16 bits
        scores = MatrixScores([(weight, matrix)], 1, 1, 1)
        for width in range(len(scores.widths)):
            scan_scores(scores, letters, offsets, *targets, width)
    scores.widths = [np.int32]
    trace_paths(scores, letters, *targets)
    sketch.Sketch([(1, matrix)]).scores(letters, offsets, *targets)
