"""Adjusting substitution matrices so that whole alignments tell relatives from look-alikes.

Log-odds count every aligned pair as fresh evidence, and so overrate what any two helices have in common.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from alphabetkit.arrays import Array
from alphabetkit.components.catalog import get_ranker
from alphabetkit.components.interfaces import MatrixScorer
from alphabetkit.compute.threads import ordered_map
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.scoring import Scoring
from alphabetkit.fitting.ranking import ranking_loss
from alphabetkit.methods.method import Channel, Method
from alphabetkit.methods.schema import Prefilter
from alphabetkit.storage.database import Database
from alphabetkit.training.rankers import hard_pairs
from alphabetkit.training_set import TrainingSet

_FALSE_PLACES = np.arange(1, 11)
_TRUE_HITS = 15
_STEEPNESS = 10  # a hit's key is this × ln(score)
_ITERATIONS = 25


def sharpen_matrices(
    scorer: MatrixScorer,
    data: TrainingSet,
    *,
    weight: float = 1.0,
    gap_open: float = 10.0,
    gap_extend: float = 1.0,
    penalty: float = 1.5e-4,
    seed: int = 0,
    threads: int | None = None,
) -> Array:
    """New ``(parts, size, size)`` matrices in half-bits, under which relatives outscore the best false hits.

    Args:
        weight, gap_open, gap_extend: The method with which the training chains are searched.
        penalty: On the squared changes; a larger one keeps the matrices closer to the given ones.
    """
    parts, size, _ = scorer.matrices.shape
    database = Database(data.chains)
    coarse = Prefilter(grid=1.0, gap_extend=max(gap_extend, 1.0), gap_open=max(gap_open, 1.0))
    method = Method(
        "sharpening", (Channel(scorer, weight),), gap_open, gap_extend, get_ranker("score"), prefilter=coarse
    )
    queries, targets, true = _examples(method, database, data.folds, seed, threads)
    # Large folds are held back, or they would decide everything.
    weights = true * np.maximum(np.bincount(data.folds[queries], true), 1)[data.folds[queries]] ** -0.6
    weights /= weights.sum()
    aligner = Aligner(Scoring(method), database, database, threads)
    tasks = np.array_split(np.arange(len(queries)), 1 + len(queries) // 1000)
    aligned = ordered_map(lambda rows: aligner.align(queries[rows], targets[rows]), tasks, threads)
    found = Alignments.concatenate(list(aligned))
    # The paths stay as they are, so each score is linear in the matrices.
    usage = np.float32(weight) * _cells_used(aligner, found, parts, size)

    def changes(vector: Array) -> Array:
        """A symmetric change of each cell, plus one for each letter that its row and column share."""
        table = vector.reshape(parts, size, size + 1)
        half = table[:, :, :size] + table[:, :, size:]
        return (half + half.swapaxes(1, 2)) / 2

    def objective(vector: Array) -> tuple[float, Array]:
        scores = np.maximum(found.scores + usage @ changes(vector).ravel().astype(np.float32), 1)
        loss, slopes = ranking_loss(_STEEPNESS * np.log(scores), queries, true, weights)
        by_cell = (usage.T @ (slopes * _STEEPNESS / scores).astype(np.float32)).reshape(parts, size, size)
        by_cell = (by_cell + by_cell.swapaxes(1, 2)) / 2
        gradient = np.concatenate([by_cell, by_cell.sum(axis=2, keepdims=True)], axis=2).ravel()
        return loss + penalty * (vector**2).sum(), gradient + 2 * penalty * vector

    start = np.zeros(parts * size * (size + 1))
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS})
    return (scorer.matrices + changes(best.x)).astype(np.float32)


def _examples(
    method: Method, database: Database, folds: Array, seed: int, threads: int | None
) -> tuple[Array, Array, Array]:
    """Queries, targets and whether they share a fold: each query's best false hits, and a sample of its true."""
    queries, targets = hard_pairs(method, database, folds, _FALSE_PLACES, seed, threads)
    true = folds[queries] == folds[targets]
    drawn = np.random.default_rng(seed).random(len(true)) * np.bincount(queries, true)[queries] < _TRUE_HITS
    kept = ~true | drawn
    return queries[kept], targets[kept], true[kept]


def _cells_used(aligner: Aligner, found: Alignments, parts: int, size: int) -> csr_array:
    """``(alignments, parts × size × size)``: how often each path scores each cell of the matrices."""
    found = found.take(np.arange(len(found)))  # puts the paths end to end
    starts = aligner.queries.chains.offsets[np.column_stack([found.queries, found.targets])]
    residues = found.pairs + np.repeat(starts, np.diff(found.spans)[:, 0], axis=0)
    ours, theirs = (aligner.query_letters[rows].astype(np.int32) for rows in residues.T)
    cells = ((np.arange(parts, dtype=np.int32) * size + ours) * size + theirs).ravel()
    bounds = np.append(0, found.spans[:, 1]) * parts
    return csr_array((np.ones(len(cells), np.float32), cells, bounds), (len(found), parts * size**2))
