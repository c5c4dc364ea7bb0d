"""``align``: one pair of structures, with the reasons why they match."""

import logging
import math
import os
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array
from alphabetkit.chains import Chain
from alphabetkit.components.interfaces import Scorer
from alphabetkit.engine.measures import QUERY, TARGET, Measures
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.methods.method import Channel
from alphabetkit.reading.options import ReadOptions
from alphabetkit.searching.columns import COLUMNS, Reported
from alphabetkit.searching.job import Job
from alphabetkit.searching.pairwise_display import alignment_text
from alphabetkit.searching.ranking import searches
from alphabetkit.searching.superposed import check_structure_name, write_superposed
from alphabetkit.storage.imported import register_imported
from alphabetkit.storage.opening import Inputs, listed, open_database, refuse_overwriting_inputs
from alphabetkit.storage.stored import symbols_of

_HIT_COLUMNS = "query target qstart qend qlen tstart tend tlen alnlen fident gapopen cigar score bits pvalue"
_GEOMETRY_COLUMNS = "qlddt tlddt qtmscore ttmscore rmsd"
_BLOCK = 128  # a scorer gives whole matrices, so a path's scores are the diagonals of small ones
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """Two chains aligned. ``print`` shows it.

    Attributes:
        method: Its name.
        hit: The pair's values in some of the columns of ``search``, by name.
        positions: ``(columns, 2)`` residues of query and target, from 0, with −1 opposite a gap.
        letters: For each alphabet of letters (and each of its parts, as ``name.1``), ``(columns, 2)`` strings.
        scores: For each channel, ``(columns,)`` weighted scores in half-bits, 0 at gaps.
        gap_cost: What all gaps cost together, in half-bits.
        motion: ``(3, 4)``: ``motion[:, :3] @ x + motion[:, 3]`` moves the target onto the query.
        distances: ``(columns,)`` Å between the Cα after that, NaN at gaps. Both are None without coordinates.
    """

    method: str
    query: Chain
    target: Chain
    hit: dict[str, Any]
    positions: Array
    letters: dict[str, Array]
    scores: dict[str, Array]
    gap_cost: float
    motion: Array | None
    distances: Array | None

    @property
    def table(self) -> pa.Table:
        """A row for each column of the alignment. Positions count from 1, and are null opposite a gap."""
        gaps = self.positions < 0
        columns = {}
        for name, values in {"position": self.positions + 1, **self.letters}.items():
            for side, prefix in enumerate(("query", "target")):
                columns[f"{prefix}_{name}"] = pa.array(values[:, side], mask=gaps[:, side])
        numbers = {f"score_{name}": scores for name, scores in self.scores.items()}
        numbers |= {} if self.distances is None else {"distance": self.distances}
        return pa.table(
            columns | {name: pa.array(values, mask=gaps.any(axis=1)) for name, values in numbers.items()}
        )

    def __str__(self) -> str:
        return alignment_text(self)

    def __repr__(self) -> str:
        return f"<Alignment of {self.query.name} and {self.target.name}: {len(self.positions)} columns>"


def align(
    query: Inputs,
    target: Inputs,
    *,
    method: MethodSource = "default",
    superposed: str | os.PathLike[str] | None = None,
    options: ReadOptions | None = None,
    target_options: ReadOptions | None = None,
    threads: int | None = None,
) -> Alignment:
    """Align two structures as ``search`` would. Of several chains, the best pair is taken.

    Args:
        query, target, method, options, target_options: As in ``search``.
        superposed: A ``.pdb`` or ``.cif`` file for the target, moved onto the query: every atom of its PDB or
            mmCIF file, or from other inputs its backbone.
    """
    query, target = listed(query), listed(target)
    if superposed is not None:
        check_structure_name(superposed)
        refuse_overwriting_inputs(superposed, [*query, *target])
    queries = open_database(query, options=options, threads=threads)
    targets = open_database(target, options=target_options, threads=threads)
    if superposed is not None and not (queries.has_coordinates and targets.has_coordinates):
        raise InputError("superposing needs coordinates, and some entries hold only letters")
    register_imported(queries, targets)
    job = Job(load_method(method), queries, targets, max_hits=1)
    runs = (
        search.run(lambda found: found, own, threads)
        for search, own in searches(job, range(len(queries)), threads)
    )
    found = max(chain.from_iterable(runs), key=lambda found: found.ranked.keys.max(initial=-math.inf))
    if not len(found.bits):
        raise InputError(f"nothing aligns: under {job.method.name} no pair of residues scores above 0")
    row = found.ranked.keys.argmax(axis=0, keepdims=True)
    best = replace(found, ranked=found.ranked.take(row), bits=found.bits[row])
    alignment = _explained(Reported(best))
    if len(queries) * len(targets) > 1:
        _log.info("this is the best of %d pairs of chains", len(queries) * len(targets))
    if superposed is not None and alignment.motion is not None:
        write_superposed(
            best.measures.chains[TARGET].take(best.measures.indexes[TARGET]),
            alignment.motion,
            superposed,
            target,
        )
    return alignment


def _explained(hits: Reported) -> Alignment:
    measures, method, positions = hits.measures, hits.found.stages.method, hits.layouts[0]
    query, target = (measures.chains[side][int(measures.indexes[side][0])] for side in (QUERY, TARGET))
    paired = (positions >= 0).all(axis=1)
    names, motion, distances = _HIT_COLUMNS.split(), None, None
    if query.atoms and target.atoms:
        names += _GEOMETRY_COLUMNS.split()
        motion = measures["motion"][0]
        moved = target.ca[positions[:, TARGET]] @ motion[:, :3].T + motion[:, 3]
        distances = np.where(paired, np.linalg.norm(moved - query.ca[positions[:, QUERY]], axis=1), np.nan)
    hit = {name: np.asarray(COLUMNS[name].values(hits))[0].item() for name in names}
    letters, scores, seen = {}, {}, Counter[str]()
    for channel in method.channels:
        scorer, alphabet = channel.scorer, channel.scorer.alphabet
        seen[scorer.name] += 1
        label = scorer.name if seen[scorer.name] == 1 else f"{scorer.name}({seen[scorer.name]})"
        rows = [_rows(measures, side, positions, channel) for side in (QUERY, TARGET)]
        scores[label] = np.where(paired, channel.weight * _along_path(scorer, *rows), 0)
        if alphabet.size is not None:
            symbols = np.array(list(symbols_of(alphabet) or map(str, range(alphabet.size))))
            codes = np.stack(rows, axis=-1).reshape(len(positions), alphabet.parts, 2)
            for part in range(alphabet.parts):
                name = label if alphabet.parts == 1 else f"{label}.{part + 1}"
                letters[name] = np.where(positions < 0, "-", symbols[codes[:, part]])
    gap_cost = hit["gapopen"] * method.gap_open + ((~paired).sum() - hit["gapopen"]) * method.gap_extend
    return Alignment(
        method.name, query, target, hit, positions, letters, scores, float(gap_cost), motion, distances
    )


def _rows(measures: Measures, side: int, positions: Array, channel: Channel) -> Array:
    """One side's track along the alignment. Opposite a gap stands a row that means nothing."""
    track = measures.databases[side].track(channel.scorer.alphabet)
    return track[measures.starts(side)[0] + np.maximum(positions[:, side], 0)]


def _along_path(scorer: Scorer, first: Array, second: Array) -> Array:
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(first), _BLOCK))
    matrices = (scorer.score(scorer.prepare(first[block]), scorer.prepare(second[block])) for block in blocks)
    return np.concatenate([np.diagonal(matrix) for matrix in matrices], dtype=float)
