"""One query's hits among complexes, from the hits of its chains."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import Array, batches, offsets_of, runs
from alphabetkit.chains import Chains
from alphabetkit.complexes.assignment import Assigner
from alphabetkit.complexes.grouping import Complexes, joined
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.measures import QUERY, TARGET, Measures
from alphabetkit.searching.complex_hits import Assignment, ComplexHits, chain_ids
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.plan import Job
from alphabetkit.searching.regions import Kind, Regions

_MOST_COPIES = 12  # of one of the query's chains, that are each laid on what it hit
_MOST_SEEDS = 256  # hits for one target. Symmetry makes the others of a larger complex repeat these
_BATCH_RESIDUES = 1 << 19


class ChainHits(NamedTuple):
    """What is needed of one chain's hits, and can be sent from a worker."""

    alignments: Alignments
    bits: Array
    evalues: Array


def by_query(hits: Hits) -> list[ChainHits]:
    ends = hits.alignments.queries.searchsorted(range(1, len(hits.queries)))
    evalues = hits.evalues
    return [
        ChainHits(hits.alignments.take(rows), hits.bits[rows], evalues[rows])
        for rows in np.split(np.arange(len(hits)), ends)
    ]


class _Match(NamedTuple):
    """A target, with its entries in the order that the path has them. The score and bits are its best chain's."""

    entries: Array
    path: Array
    assignment: Assignment
    tmscore: float
    score: float
    bits: float


def complex_hits(
    job: Job, query: Chains, groups: list[list[int]], found: Sequence[ChainHits], targets: Complexes
) -> Hits:
    """The job's selection of the query's hits. ``found`` has those of the first in each group of copies."""
    selection, kept = replace(job.selection, clades=None, refine=False), list[_Match]()
    hits: Hits = _as_hits(job, query, kept)
    whole = Regions(hits.queries, [0], [np.arange(query.residues)], [Kind.WHOLE])
    for matches in _matches(query, groups, found, targets):
        kept = [kept[k] for k in hits.alignments.targets] + matches
        hits = selection.best(selection.passing(_as_hits(job, query, kept)), whole)
    return hits


def _matches(
    query: Chains, groups: list[list[int]], found: Sequence[ChainHits], targets: Complexes
) -> Iterator[list[_Match]]:
    hits = Alignments.concatenate([own.alignments for own in found])
    bits, evalues = np.concatenate([(own.bits, own.evalues) for own in found], axis=1)
    owners, firsts = targets.owners[hits.targets], offsets_of([len(own.bits) for own in found])
    # A seed is a hit, as one of the copies would have had it. They go by target, then by copy, then best first.
    seeds = [
        np.broadcast_arrays(np.arange(first, end), chain, copy)
        for group, first, end in zip(groups, firsts, firsts[1:], strict=False)
        for copy, chain in enumerate(group[:_MOST_COPIES])
    ]
    rows, chains, copies = np.concatenate(seeds, axis=1)
    order = np.lexsort((hits.targets[rows], -bits[rows], copies, owners[rows]))
    by_target = [order[own][:_MOST_SEEDS] for own in runs(owners[rows[order]])]
    best = rows[[own[0] for own in by_target]]
    for batch in batches(targets.lengths[owners[best]], _BATCH_RESIDUES):
        chosen, complexes = np.concatenate(by_target[batch]), owners[best[batch]]
        assigner = Assigner(query, targets.chains(complexes), targets.sizes[complexes])
        entries = targets.entries(complexes)
        sorter = entries.argsort()
        places = sorter[entries.searchsorted(hits.targets[rows[chosen]], sorter=sorter)]
        trials = assigner.best(replace(hits.take(rows[chosen]), queries=chains[chosen], targets=places))
        tmscores, matches = Measures(trials.alignments, *assigner.wholes)["qtmscore"], []
        ids = np.array(chain_ids(query)), np.array(chain_ids(assigner.targets))
        for k, (target, hit) in enumerate(zip(trials.groups, best[batch][trials.groups], strict=True)):
            ours, theirs, path = _in_order(assigner, target, trials.alignments.path(k))
            assignment = Assignment(
                (ids[QUERY][ours].tolist(), ids[TARGET][theirs[: len(ours)]].tolist()), evalues[hit]
            )
            matches.append(
                _Match(entries[theirs], path, assignment, tmscores[k], hits.scores[hit], bits[hit])
            )
        yield matches


def _in_order(assigner: Assigner, target: int, path: Array) -> tuple[Array, Array, Array]:
    """The query's chains on a path; the target's, followed by its others; and the path for that order."""
    ours, offsets = assigner.chain_of[path[:, QUERY]], assigner.targets.offsets
    pieces, own = runs(ours), range(*assigner.firsts[target : target + 2])
    firsts, rows = [piece.start for piece in pieces], path[:, TARGET] + offsets[own.start]
    theirs = offsets.searchsorted(rows[firsts], "right") - 1
    shifts = offsets_of(assigner.targets.lengths[theirs])[:-1] - offsets[theirs]
    path = path.copy()
    path[:, TARGET] = rows + shifts.repeat([piece.stop - piece.start for piece in pieces])
    return ours[firsts], np.array(list(dict.fromkeys([*theirs.tolist(), *own]))), path


def _as_hits(job: Job, query: Chains, matches: list[_Match]) -> ComplexHits:
    entries = [match.entries for match in matches] or [np.zeros(1, np.int64)]  # no database is empty
    chains = job.targets.take(np.concatenate(entries)).chains
    targets, count = joined(chains, list(map(len, entries))), len(matches)
    offsets, zeros = offsets_of([len(match.path) for match in matches]), np.zeros(count, np.int64)
    figures = np.array([(match.tmscore, match.score, match.bits) for match in matches])
    tmscores, scores, bits = figures.reshape(-1, 3).T
    pairs = np.concatenate([Alignments.none().pairs, *(match.path for match in matches)])
    alignments = Alignments(
        zeros, np.arange(count), scores, np.column_stack([offsets[:-1], offsets[1:]]), pairs
    )
    return ComplexHits(
        job.method,
        joined(query, [len(query)]),
        targets,
        alignments,
        zeros,
        targets.lengths[:count],
        tmscores,
        bits,
        (query, chains),
        [match.assignment for match in matches],
    )
