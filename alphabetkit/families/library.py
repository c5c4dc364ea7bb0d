"""The pairwise alignments that a multiple alignment is to agree with, and which members they show to be related."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from alphabetkit.arrays import Array, runs
from alphabetkit.components.catalog import get_ranker
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import Measures
from alphabetkit.engine.realignment import realign
from alphabetkit.engine.scoring import Scoring
from alphabetkit.families.columns import Columns
from alphabetkit.families.votes import closeness, votes_of
from alphabetkit.methods.method import Method
from alphabetkit.methods.schema import Realign
from alphabetkit.progress import progress
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.pipeline import Search
from alphabetkit.searching.plan import Job
from alphabetkit.searching.ranking import prepare
from alphabetkit.searching.selection import Selection
from alphabetkit.storage.database import Database

# Up to this many members, every pair is aligned. Of more, each meets its nearest and a few that stand for all.
_ALL_PAIRS, _NEAREST, _ANCHORS = 48, 16, 24
_BATCH = 16  # queries in a task
_RELATED_EVALUE, _ALIKE_TM = 0.01, 0.5
_LOOSE_WEIGHT, _LOOSE_SCORE = 0.1, 50  # for alignments of amino acids alone; the least score in half-bits
# The superposition is surer than a search's, so the letters count for less than they do there.
_REALIGN = Realign(letter_weight=0.15)


@dataclass(frozen=True, eq=False)
class Library:
    """The votes from aligning each member ``queries[k]`` with ``targets[k]``.

    Attributes:
        similarity: ``(members, members)``, from 0 to 1; 0 where a pair was not compared.
        groups: For each member, its group of relatives. The largest is 0.
    """

    queries: Array
    targets: Array
    votes: sparse.csr_array
    similarity: Array
    groups: Array


def library_of(method: Method, members: Database, threads: int | None) -> Library:
    """From the stages of a search of the members against themselves."""
    count, everyone, threads = len(members), np.arange(len(members)), thread_count(threads)
    prepare(method, members, members, threads)
    job = Job(method, members, members, Selection(_ALL_PAIRS), by_domains=False)
    aligner = Aligner(job.scoring, members, members, threads)
    own_scores = aligner.align(everyone, everyone).scores
    searches = [Search(job, members.take(slice(k, k + _BATCH))) for k in range(0, count, _BATCH)]
    if count <= _ALL_PAIRS or not method.has_matrix:
        found, is_related = _searched(searches, lambda search: search.against(everyone), "members", threads)
    else:
        found, is_related = _searched(searches, _nearest, "nearest members", threads)
    if count > _ALL_PAIRS:
        anchors = _anchors(_similarity(found, own_scores))
        more, also_related = _searched(searches, lambda search: search.against(anchors), "anchors", threads)
        found, is_related = Alignments.concatenate([found, more]), np.append(is_related, also_related)
    groups = _groups(found.queries[is_related], found.targets[is_related], count)
    found = _voting(found, groups, members)
    votes = votes_of(found, closeness(found, members), members)
    votes += sparse.eye_array(members.residues, dtype=np.float32)
    if table := aligner.scoring.by_sequence:  # a search by shape leaves disorder unaligned
        loose = aligner.align(found.queries, found.targets, table)
        votes += votes_of(loose.take(np.flatnonzero(loose.scores >= _LOOSE_SCORE)), _LOOSE_WEIGHT, members)
    return Library(found.queries, found.targets, votes, _similarity(found, own_scores), groups)


def _searched(
    searches: list[Search], compare: Callable[[Search], Hits], targets: str, threads: int
) -> tuple[Alignments, Array]:
    """The alignments of all the members, and whether each shows a relation."""

    def judged(search: Search) -> tuple[Alignments, Array]:
        hits = compare(search)
        if hits.method.calibration:
            return hits.alignments, hits.evalues <= _RELATED_EVALUE
        return hits.alignments, _are_alike(hits.alignments, hits.queries, hits.targets)

    parts, related = list[Alignments](), []
    with progress(f"Aligning to the {targets}", len(searches)) as advance:
        for part, is_related in ordered_map(judged, searches, threads):
            parts.append(replace(part, queries=part.queries + _BATCH * len(parts)))
            related.append(is_related)
            advance(1)
    return Alignments.concatenate(parts), np.concatenate(related)


def _nearest(search: Search) -> Hits:
    """A whole search would go on for as long as it finds relatives, which here is to the last member."""
    shortlists = search.job.scanner.shortlists(search.letters, _NEAREST)
    lists = shortlists.targets()
    queries = search.regions.entries.repeat([len(own) for own in lists])
    return search.compared(*np.unique([queries, np.concatenate(lists)], axis=1))


def _are_alike(alignments: Alignments, queries: Database, targets: Database) -> Array:
    """Whether each pair has one fold. With no coordinates, any alignment counts."""
    if not (len(alignments) and queries.has_coordinates):
        return np.ones(len(alignments), bool)
    measures = Measures(alignments, queries, targets)
    return np.maximum(measures["qtmscore"], measures["ttmscore"]) >= _ALIKE_TM


def _voting(alignments: Alignments, groups: Array, members: Database) -> Alignments:
    """Each pair once. A member has no vote in a smaller group, so an unrelated one cannot move the others."""
    queries, targets = alignments.queries, alignments.targets
    rows = np.unique(queries * len(members) + targets, return_index=True)[1]
    rows = rows[((queries != targets) & (groups[queries] >= groups[targets]))[rows]]
    if (groups == 0).sum() > 1:  # a chance alignment would open gaps all through the family
        across = rows[(groups[queries] != groups[targets])[rows]]
        rows = np.setdiff1d(rows, across[~_are_alike(alignments.take(across), members, members)])
    return alignments.take(rows)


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


def refined(
    library: Library, columns: Columns, method: Method, members: Database, threads: int | None
) -> Library:
    """With each pair superposed as the whole family aligns it, and aligned again on geometry.

    The old alignments keep their votes: one superposition cannot hold both sides of a hinge.
    """
    method = replace(method, ranker=get_ranker("score"), calibration=None, realign=_REALIGN)
    aligner = Aligner(Scoring(method), members, members, threads)

    def realigned(own: slice) -> tuple[Alignments, Array]:
        implied = columns.implied(library.queries[own.start], library.targets[own])
        implied = implied.take(np.flatnonzero(np.diff(implied.spans)))
        found = realign(Measures(implied, members, members, aligner)).alignments
        return found, closeness(found, members)

    parts, weights = [Alignments.none()], [np.empty(0, np.float32)]
    with progress("Refining", len(library.queries)) as advance:
        for part, own_weights in ordered_map(realigned, runs(library.queries), threads):
            parts.append(part)
            weights.append(own_weights)
            advance(len(part))
    votes = votes_of(Alignments.concatenate(parts), np.concatenate(weights), members)
    return replace(library, votes=library.votes + votes)
