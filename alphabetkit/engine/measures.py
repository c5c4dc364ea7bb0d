"""The measures of alignments by name, each computed when it is first read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from alphabetkit.arrays import Array, offsets_of, runs
from alphabetkit.chains import Chains
from alphabetkit.compute.scratch import scratch
from alphabetkit.engine import lddt, superposition
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.alignments import Alignments
from alphabetkit.engine.letters import Encoded
from alphabetkit.engine.paths import channel_sums, path_counts
from alphabetkit.engine.points import Paired, padded
from alphabetkit.engine.scanning import scan_scores
from alphabetkit.errors import InputError, MethodError, suggest
from alphabetkit.methods.method import Method

QUERY, TARGET = 0, 1
INITIAL = "initial_"  # before a measure's name: its value before realignment
_TM_DEPTH, _TM_STEPS = 3, 30
_neighbours: WeakKeyDictionary[Encoded, lddt.Neighbours] = WeakKeyDictionary()


class Measures(Mapping[str, Array]):
    """``measures["lddt_query"]`` is an array with a value for each alignment.

    ``aligner`` is needed only for the measures that score letters again. Realignments come with the ``initial``
    measures of the alignments that they replace, and with their own scores.
    """

    def __init__(
        self,
        alignments: Alignments,
        queries: Encoded,
        targets: Encoded,
        aligner: Aligner | None = None,
        initial: "Measures | None" = None,
        realigned_scores: Array | None = None,
    ) -> None:
        self.alignments, self.databases, self._aligner = alignments, (queries, targets), aligner
        self.initial, self.realigned_scores = initial, realigned_scores
        self.chains = queries.chains, targets.chains
        self.indexes = alignments.queries, alignments.targets
        self._known: dict[str, Array] = {}
        self._sums, self._wants_every_sum = np.empty((0, 0)), False
        self._superposed: dict[str, tuple[Array, Array]] = {}

    def __getitem__(self, name: str) -> Array:
        if name.startswith(INITIAL):
            return (self if self.initial is None else self.initial)[name.removeprefix(INITIAL)]
        if name not in self._known:
            self._known[name] = MEASURES[name](self)
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(MEASURES)

    def __len__(self) -> int:
        return len(MEASURES)

    def pick(self, names: Sequence[str]) -> dict[str, Array]:
        self._wants_every_sum = not _OF_EVERY_SUM.keys().isdisjoint(names)
        return {name: self[name] for name in names}

    def starts(self, side: int) -> Array:
        return self.chains[side].offsets[self.indexes[side]]

    @property
    def aligner(self) -> Aligner:
        if self._aligner is None:
            raise MethodError("this measure scores letters, so it needs a method")
        return self._aligner

    @cached_property
    def counts(self) -> Array:
        """``(alignments, 6)``, as ``path_counts`` gives them."""
        counts = np.zeros((len(self.alignments), 6), np.int64)
        sequences = self.chains[QUERY].sequence, self.chains[TARGET].sequence
        path_counts(
            self.alignments.spans,
            self.alignments.pairs,
            self.starts(QUERY),
            self.starts(TARGET),
            *sequences,
            counts,
        )
        return counts

    @cached_property
    def paired(self) -> Paired:
        ca = self.chains[QUERY].ca, self.chains[TARGET].ca
        return Paired(
            *ca, self.starts(QUERY), self.starts(TARGET), self.alignments.spans, self.alignments.pairs
        )

    @cached_property
    def channel_sums(self) -> Array:
        aligner, scores = self.aligner, self.aligner.scoring.aligning
        sums = np.zeros((2, len(self.alignments), len(scores.matrices)))
        paths = self.alignments.spans, self.alignments.pairs, self.starts(QUERY), self.starts(TARGET)
        channel_sums(
            *paths, aligner.query_letters.places, aligner.target_letters.places, *scores.cells[:2], sums
        )
        firsts = aligner.scoring.first_matrices
        return np.add.reduceat(sums, firsts[firsts < len(scores.matrices)], axis=2) * scores.step

    def neighbours(self, side: int) -> lddt.Neighbours:
        chains, database = self.chains[side], self.databases[side]
        known = _neighbours.get(database) or _neighbours.setdefault(database, _uncounted(chains))
        lddt.count_neighbours(chains.ca, chains.offsets, self.indexes[side], known)
        return known

    def distance_sum(self, column: int) -> Array:
        """A column of ``distance_sums``. The paper's lDDT alone takes a lighter pass."""
        if self._sums.shape[1] <= column:
            everything = column > lddt.KEPT or self._wants_every_sum
            counts = self.neighbours(QUERY).counts, self.neighbours(TARGET if everything else QUERY).counts
            sums = np.empty((len(self.alignments), lddt.SUMS))
            lddt.distance_sums(self.paired, *counts, everything, self._points(lddt.SCRATCH_ROWS), sums)
            self._sums = sums if everything else sums[:, : lddt.KEPT + 1]
        return self._sums[:, column]

    def superposed(self, length: str) -> tuple[Array, Array]:
        """The ``sums`` and ``motions`` of ``superpose``, for the TM-score normalised by the measure ``length``."""
        if length not in self._superposed:
            self._superposed[length] = self.superpose(
                superposition.tm_scale(self[length]), _TM_DEPTH, _TM_STEPS
            )
        return self._superposed[length]

    def superpose(self, scales: Array, depth: int, steps: int) -> tuple[Array, Array]:
        sums, motions = np.zeros((len(scales), 2)), np.zeros((len(scales), 3, 4))
        points = self._points(superposition.SCRATCH_ROWS)
        superposition.superpose(self.paired, scales, depth, steps, points, np.empty((3, 4)), sums, motions)
        return sums, motions

    def in_place(self, motions: Array) -> Array:
        """Motions from ``superpose``, for the chains' own coordinates."""
        ours, theirs = (self.chains[s].ca[self.starts(s) + self.counts[:, s]] for s in (QUERY, TARGET))
        shifts = motions[:, :, 3] + ours - np.einsum("kij,kj->ki", motions[:, :, :3], theirs)
        return np.concatenate([motions[:, :, :3], shifts[:, :, None]], axis=2)

    def _points(self, rows: int) -> Array:
        width = padded(int(self["aligned"].max(initial=0)))
        return scratch("points", rows * width, np.float32).reshape(rows, width)


def _uncounted(chains: Chains) -> lddt.Neighbours:
    return lddt.Neighbours(np.zeros(chains.residues, np.float32), np.full(len(chains), -1))


def _share(part: Array, whole: Array) -> Array:
    return part / np.maximum(whole, 1)


def _whole_lddt(m: Measures, side: int) -> Array:
    kept = m.distance_sum(lddt.KEPT if side == QUERY else lddt.TARGET_KEPT)
    return _share(kept, m.neighbours(side).pairs[m.indexes[side]])


def _tm_score(m: Measures, length: str) -> Array:
    return _share(m.superposed(length)[0][:, 0], m[length])


def _rmsd(m: Measures) -> Array:
    return np.sqrt(_share(m.superpose(np.ones(len(m.alignments)), 0, 1)[0][:, 1], m["aligned"]))


def _plddt(m: Measures, side: int) -> Array:
    chains, paths, counts = m.chains[side], m.alignments, m["aligned"]
    if "plddt" not in chains.annotations:
        return np.full(len(paths), np.nan)
    rows = paths.pairs[paths.path_rows(np.arange(len(paths))), side] + np.repeat(m.starts(side), counts)
    return _share(
        np.bincount(np.repeat(np.arange(len(paths)), counts), chains.plddt[rows], len(paths)), counts
    )


def _reverse_score(m: Measures) -> Array:
    scores, queries, aligner = np.empty(len(m.alignments)), m.indexes[QUERY], m.aligner
    order, starts = np.lexsort((-m["target_length"], queries)), m.starts(TARGET)
    for own in runs(queries[order]):
        rows = order[own]
        letters = aligner.query_letters[m.chains[QUERY].span(queries[rows[0]])][::-1]
        targets = aligner.target_letters, starts[rows], m["target_length"][rows]
        scores[rows] = scan_scores(aligner.scoring.aligning, letters, offsets_of([len(letters)]), *targets)[0]
    return scores * aligner.scoring.aligning.step


_OF_PATHS: dict[str, Callable[[Measures], Array]] = {
    "score": lambda m: m.alignments.scores,
    "realigned_score": lambda m: m.alignments.scores if m.realigned_scores is None else m.realigned_scores,
    "query_length": lambda m: m.chains[QUERY].lengths[m.indexes[QUERY]],
    "target_length": lambda m: m.chains[TARGET].lengths[m.indexes[TARGET]],
    "aligned": lambda m: m.alignments.spans[:, 1] - m.alignments.spans[:, 0],
    "query_start": lambda m: m.counts[:, 0],
    "target_start": lambda m: m.counts[:, 1],
    "query_span": lambda m: m.counts[:, 2],
    "target_span": lambda m: m.counts[:, 3],
    "shorter_span": lambda m: m.counts[:, 2:4].min(axis=1),
    "gaps": lambda m: m.counts[:, 4],
    "identities": lambda m: m.counts[:, 5],
    "query_plddt": lambda m: _plddt(m, QUERY),
    "target_plddt": lambda m: _plddt(m, TARGET),
}
_OF_MATRICES: dict[str, Callable[[Measures], Array]] = {
    "reverse_score": _reverse_score,
    "channel_scores": lambda m: m.channel_sums[0],
    "channel_self_scores": lambda m: m.channel_sums[1],
}
_OF_EVERY_SUM: dict[str, Callable[[Measures], Array]] = {
    "target_contacts": lambda m: m.distance_sum(lddt.TARGET_CONTACTS),
    "far_contacts": lambda m: m.distance_sum(lddt.FAR_CONTACTS),
    "lddt_target": lambda m: _whole_lddt(m, TARGET),
    "lddt_far": lambda m: _share(m.distance_sum(lddt.FAR_KEPT), m["far_contacts"]),
    "lddt": lambda m: _share(m.distance_sum(lddt.BY_RESIDUE), m["aligned"]),
    "lddt_reverse": lambda m: _share(m.distance_sum(lddt.TARGET_BY_RESIDUE), m["aligned"]),
}
_OF_COORDINATES: dict[str, Callable[[Measures], Array]] = {
    **_OF_EVERY_SUM,
    "contacts": lambda m: m.distance_sum(lddt.CONTACTS),
    "lddt_query": lambda m: _whole_lddt(m, QUERY),
    "lddt_aligned": lambda m: _share(m.distance_sum(lddt.KEPT), m["contacts"]),
    "qtmscore": lambda m: _tm_score(m, "query_length"),
    "ttmscore": lambda m: _tm_score(m, "target_length"),
    "alntmscore": lambda m: _tm_score(m, "shorter_span"),
    "rmsd": _rmsd,
    "motion": lambda m: m.in_place(m.superposed("target_length")[1]),
}
MEASURES = _OF_PATHS | _OF_MATRICES | _OF_COORDINATES


def check_measures(names: Iterable[str], subject: str, method: Method, *databases: Encoded) -> None:
    """Refuse, before any work, what ``subject`` asks for and these databases or this method cannot give."""
    for name in (name.removeprefix(INITIAL) for name in names):
        if name not in MEASURES:
            raise MethodError(f"{subject} asks for the unknown measure '{name}'. {suggest(name, MEASURES)}")
        if name in _OF_COORDINATES and not all(database.has_coordinates for database in databases):
            raise InputError(
                f"{subject} needs coordinates (for '{name}'), and some entries hold only letters"
            )
        if name in _OF_MATRICES and not method.has_matrix:
            raise MethodError(f"{subject} needs a channel with a substitution matrix (for '{name}')")
