"""Compiling, before the first search, all that any search by substitution matrices can need.

Which kernels a search reaches depends on its alphabets, its scores and the size of its inputs. Compiled on demand,
they would keep interrupting later searches.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import numpy as np

from alphabetkit.arrays import offsets_of
from alphabetkit.components.tracks import encode_track
from alphabetkit.compute.jit import awaits_caching
from alphabetkit.compute.threads import thread_count
from alphabetkit.engine import seeds, sketch
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.lanes import scan_scores, trace_paths
from alphabetkit.engine.letters import Letters
from alphabetkit.engine.measures import MEASURES, Measures
from alphabetkit.engine.scoring import Scoring
from alphabetkit.engine.tables import MatrixScores
from alphabetkit.errors import AlphabetkitError
from alphabetkit.methods.loading import load_method, registry
from alphabetkit.searching.decoys import decoys
from alphabetkit.searching.shortlists import Shortlists
from alphabetkit.storage.database import Database

_LETTERS = np.zeros((sketch.WINDOW, 1), np.uint16)
_OFFSETS = offsets_of([len(_LETTERS)])
_ALIGNED = _LETTERS, _OFFSETS, Letters([_LETTERS]), _OFFSETS[:1], _OFFSETS[1:]  # a query, then a target


def rehearse() -> None:
    """Run every kernel on a tiny input, unless there is no cache, or it has the sketch and so has seen this before.

    numba compiles on one core. So a second process takes the steps backwards, and each loads what the other has done.
    """
    if not awaits_caching(sketch._sketch):
        return
    with ExitStack() as stack:
        if thread_count() > 1:
            with suppress(OSError):
                stack.callback(stack.enter_context(_start_backwards()).kill)
        _run(_steps())


def _start_backwards() -> subprocess.Popen[bytes]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    silent: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen([sys.executable, "-P", "-m", __name__], env=environment, **silent)


def _steps() -> list[Callable[[], object]]:
    """The short ones stand in the middle, where the two processes meet and may both take the same."""
    measures = (partial(_measure, name) for name in MEASURES)
    return [*measures, _shortlist, *(partial(_encode, name) for name in registry()), _seed, _scan, _trace]


def _run(steps: Iterable[Callable[[], object]]) -> None:
    for step in steps:
        with suppress(AlphabetkitError):  # a broken plugin fails only whoever asks for it
            step()


def _encode(name: str) -> None:
    method = load_method(name)
    for alphabet in method.alphabets if method.sums_matrices else ():
        encode_track(alphabet, decoys().chains.take([0]), threads=1)


def _measure(name: str) -> None:
    database, first = Database(decoys().chains.take([0])), np.zeros(1, np.int64)
    path = Alignments(first, first, np.ones(1), np.array([[0, 1]]), np.zeros((1, 2), np.int32)).take(first)
    Measures(path, database, database, Aligner(Scoring(load_method()), database, database, 1))[name]


def _shortlist() -> None:
    first = np.zeros(1, np.int64)
    Shortlists(1, 1).offer(first, first[None], first)


def _seed() -> None:
    letters = np.zeros((len(_LETTERS), seeds.PARTS), np.uint8)
    matrices = dict.fromkeys(range(seeds.PARTS), np.eye(2))
    seeds.Seeds(matrices, letters, _OFFSETS).scores(Letters([letters]), *_ALIGNED[3:])


def _scores(weight: int) -> MatrixScores:
    """Large enough to be transposed by a kernel."""
    return MatrixScores([(weight, np.eye(100, dtype=np.int8))], 1, 1, 1)


def _scan() -> None:
    for scores in map(_scores, (1, 1000)):  # matrices of 8 and of 16 bits
        for width in range(len(scores.widths)):
            scan_scores(scores, *_ALIGNED, width)
    sketch.Sketch([(1, np.eye(2))], *_ALIGNED[:2]).scores(*_ALIGNED[2:])


def _trace() -> None:
    scores = _scores(1)
    for width in (np.int16, np.int32):
        scores.widths = [width]
        trace_paths(scores, _LETTERS, *_ALIGNED[2:])


if __name__ == "__main__":
    gc.set_threshold(100_000)  # the compiler makes many objects, and keeps most
    _run(reversed(_steps()))
