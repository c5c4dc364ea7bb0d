"""The pairwise alignments that a multiple alignment is to agree with, and which members they show to be related."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from alphabetkit.arrays import Array
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.scoring import Scoring
from alphabetkit.methods.method import Method
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.plan import Job
from alphabetkit.searching.running import run_job
from alphabetkit.searching.selection import Selection
from alphabetkit.storage.database import Database

# Up to this many members, every pair is aligned. Of more, each meets its nearest and a few that stand for all.
_ALL_PAIRS, _NEAREST, _ANCHORS = 48, 16, 24
_RELATED_BITS, _RELATED_TM = 10, 0.5
_POWER = 0
_LOOSE_WEIGHT, _LOOSE_SCORE = 0.1, 50  # for alignments of amino acids alone; the least score in half-bits


@dataclass(frozen=True, eq=False)
class Library:
    """Alignments between members.

    Attributes:
        weights: How much each alignment's pairs of residues count.
        similarity: ``(members, members)``, from 0 to 1; 0 where a pair was not compared.
        groups: For each member, its group of relatives. The largest is 0.
    """

    alignments: Alignments
    weights: Array
    similarity: Array
    groups: Array

    def votes(self, offsets: Array) -> sparse.csr_array:
        """``(residues, residues)``: the weight with which each is aligned to each other, and to itself."""
        paths, everyone = self.alignments, np.arange(offsets[-1], dtype=np.int32)
        counts, pairs = np.diff(paths.spans).ravel(), paths.pairs[paths.path_rows(np.arange(len(paths)))]
        pairs += offsets[np.column_stack([paths.queries, paths.targets])].astype(np.int32).repeat(counts, 0)
        weights = np.append(
            self.weights.astype(np.float32).repeat(counts), np.ones_like(everyone, np.float32)
        )
        return sparse.csr_array((weights, tuple(np.append(side, everyone) for side in pairs.T)))

    def extended(self, alignments: Alignments, weight: float = 1) -> "Library":
        """With more alignments. Those of closer pairs count for more."""
        weights = weight * self.similarity[alignments.queries, alignments.targets] ** _POWER
        return replace(
            self,
            alignments=Alignments.concatenate([self.alignments, alignments]),
            weights=np.append(self.weights, weights),
        )


def library_of(method: Method, members: Database, threads: int | None) -> Library:
    """From a search of the members against themselves."""
    count, everyone = len(members), np.arange(len(members))
    if method.prefilter:  # the hits' own hits would change only their ranks
        method = replace(method, prefilter=method.prefilter.model_copy(update={"relatives": None}))
    nearest = count if count <= _ALL_PAIRS else _NEAREST
    alignments, is_related = _searched(method, members, members, nearest, threads)
    aligner = Aligner(Scoring(method), members, members, threads)
    own_scores = aligner.align(everyone, everyone).scores
    if nearest < count:
        anchors = _anchors(_similarity(alignments, own_scores))
        more, also_related = _searched(method, members, members.take(anchors), len(anchors), threads)
        alignments = Alignments.concatenate([alignments, replace(more, targets=anchors[more.targets])])
        is_related = np.append(is_related, also_related)
    queries, targets = alignments.queries, alignments.targets
    groups = _groups(queries[is_related], targets[is_related], count)
    # A member has no votes in a smaller group, so that an unrelated one has no say in the others' alignment.
    rows = np.unique(queries * count + targets, return_index=True)[1]
    rows = rows[((queries != targets) & (groups[queries] >= groups[targets]))[rows]]
    alignments = alignments.take(rows)
    empty = Library(Alignments.none(), np.empty(0), _similarity(alignments, own_scores), groups)
    return _with_loose_ends(empty.extended(alignments), aligner)


def _searched(
    method: Method, queries: Database, targets: Database, most: int, threads: int | None
) -> tuple[Alignments, Array]:
    job = Job(method, queries, targets, Selection(most), candidates=most, by_domains=False)
    parts, first = [], 0
    for hits, is_related in run_job(job, lambda hits: (hits, _are_related(hits)), threads=threads):
        parts.append((replace(hits.alignments, queries=hits.alignments.queries + first), is_related))
        first += len(hits.queries)
    alignments, related = zip(*parts, strict=True)
    return Alignments.concatenate(alignments), np.concatenate(related)


def _are_related(hits: Hits) -> Array:
    """By significance, or with no calibration by TM-score. With neither, any hit counts."""
    if hits.method.calibration:
        return hits.bits >= _RELATED_BITS
    if not (len(hits) and hits.targets.has_coordinates):
        return np.ones(len(hits), bool)
    return np.maximum(hits.measures["qtmscore"], hits.measures["ttmscore"]) >= _RELATED_TM


def _similarity(alignments: Alignments, own_scores: Array) -> Array:
    """Each pair's score, as a share of the geometric mean of its members' scores against themselves."""
    similarity = np.eye(len(own_scores), dtype=np.float32)
    pairs = alignments.queries, alignments.targets
    similarity[pairs] = np.clip(
        alignments.scores / np.sqrt(own_scores[pairs[0]] * own_scores[pairs[1]]), 0, 1
    )
    return np.maximum(similarity, similarity.T)


def _anchors(similarity: Array) -> Array:
    """One at a time, the member that adds most to how well all are represented."""
    links, covered = sparse.coo_array(similarity), np.zeros(len(similarity))
    chosen = list[int]()
    for _ in range(_ANCHORS):
        gains = np.bincount(links.row, np.maximum(links.data - covered[links.col], 0), len(covered))
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, similarity[chosen[-1]])
    return np.sort(chosen)


def _groups(first: Array, second: Array, count: int) -> Array:
    links = sparse.coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    labels = connected_components(links, directed=False)[1]
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _with_loose_ends(library: Library, aligner: Aligner) -> Library:
    """A search by shape leaves disorder unaligned. Where amino acids can align it, they get a weak vote."""
    table, paths = aligner.scoring.by_sequence, library.alignments
    if not (table and len(paths) and _LOOSE_WEIGHT):
        return library
    found = aligner.align(paths.queries, paths.targets, table)
    rows = np.flatnonzero(found.scores >= _LOOSE_SCORE)
    return library.extended(found.take(rows), _LOOSE_WEIGHT)
