"""A search from top to bottom: regions → candidates → align → realign → rank → calibrate → merge → select."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from alphabetkit.arrays import Array, runs
from alphabetkit.engine.aligner import Aligner
from alphabetkit.engine.measures import QUERY, TARGET
from alphabetkit.engine.profiles import profiled
from alphabetkit.engine.scanning import paired_scores
from alphabetkit.searching import decoys
from alphabetkit.searching.hits import Hits, at_hand
from alphabetkit.searching.merging import merged
from alphabetkit.searching.plan import Job
from alphabetkit.searching.prefilter import Queries
from alphabetkit.searching.ranking import measured, rank_keys
from alphabetkit.searching.regions import Kind, Place, beside, cut_out, regions_of
from alphabetkit.searching.shortlists import best_first
from alphabetkit.searching.significance import sequence_bits, shape_bits
from alphabetkit.storage.database import Database

# A heuristic for when a region's hits have run out: fewer than this share of its last candidates are strong.
_STILL_FINDING = 0.05
_DEEPER = 4  # how much longer a shortlist gets each time that it runs out
_MANY_DOMAINS = 4  # with fewer, they may be parts of one, which only the whole query finds
_LEAST_SEQUENCE = 26  # half-bits; with fewer, not even an alignment of shapes can be significant
_WHOLE_LEAD = 5  # half-bits by which a whole chain must outscore its best domain to be aligned as well
_WORTH_REPEATING = 8  # bits; a weaker hit is not looked beside


class Search:
    """The stages of a job, for a few of its queries."""

    def __init__(self, job: Job, queries: Database) -> None:
        self.job, self.queries, self.regions = job, queries, regions_of(job.scoring, queries, job.by_domains)

    @cached_property
    def letters(self) -> Queries:
        letters = Queries.of(self.job.scoring, self.regions, self.regions.profiles)
        return replace(letters, by_sequence=self.regions.kinds == Kind.SEQUENCE, floors=self._least_scores())

    @cached_property
    def chance(self) -> decoys.Chance:
        """For each region."""
        calibration, kinds = self.job.method.calibration, self.regions.kinds
        chance = decoys.Chance(len(self.regions))
        chance.floors[kinds == Kind.SEQUENCE] = _sequence_floors(self.regions.lengths[kinds == Kind.SEQUENCE])
        chance.keys[kinds == Kind.UNFOLDED] = np.inf  # such a shape matches anything
        if calibration and calibration.uses_baselines and len(folded := np.flatnonzero(kinds <= Kind.DOMAIN)):
            chance.measure(self.job.scoring, self.regions, folded, self.regions.profiles)
        return chance

    def from_shortlists(self, heaps: Array) -> Hits:
        """Take the start of each region's shortlist, and more for as long as strong hits keep coming."""
        job, lists, kept = self.job, dict(enumerate(best_first(heaps))), list[Hits]()
        pair_numbers = len(job.targets) * self.regions.entries  # plus a target's index
        done = strong = np.empty(0, np.int64)
        first, end = 0, job.first_round
        while lists and first < end:
            lists |= self._deepened(
                {k: own for k, own in lists.items() if job.depth <= len(own) < end}, first, end
            )
            pairs = np.setdiff1d(
                np.concatenate([pair_numbers[k] + own[first:end] for k, own in lists.items()]), done
            )
            hits, done = self.compared(*np.divmod(pairs, len(job.targets))), np.append(done, pairs)
            found = pair_numbers[hits.regions] + hits.alignments.targets
            kept = [self.selected([*kept, job.selection.passing(hits)])]
            strong = np.append(strong, found[hits.evalues <= job.strong_evalue])
            late = first or end // 2
            latest = [pair_numbers[k] + own[late:end] for k, own in lists.items()]
            owners = np.repeat(list(lists), list(map(len, latest)))[np.isin(np.concatenate(latest), strong)]
            finding = np.flatnonzero(np.bincount(owners) >= _STILL_FINDING * (end - late))
            lists = {k: lists[k] for k in finding.tolist() if job.goes_in_rounds}
            first, end = end, min(end + max(end // 3, job.first_round // 2, 1), len(job.targets))
        return kept[0]

    def against(self, targets: Array) -> Hits:
        """Every query with each of these targets."""
        count = len(self.queries)
        hits = self.compared(np.repeat(np.arange(count), len(targets)), np.tile(targets, count))
        return self.selected([self.job.selection.passing(hits)])

    def compared(self, queries: Array, targets: Array) -> Hits:
        """The hits of some pairs, grouped by query. They depend on nothing but the pair and the method."""
        job, (shard, places) = self.job, at_hand(self.job.targets, targets)
        aligner = Aligner(job.scoring, self.regions, shard, 1, self.regions.profiles)
        regions, theirs = self._promising(aligner, queries, places)
        hits = self._by_shape(aligner, shard, regions, theirs, regions)
        if Kind.SEQUENCE in self.regions.kinds:
            hits = Hits.concatenate([hits, self._by_sequence(aligner, shard, queries, places)])
        hits = merged(
            replace(hits, alignments=self.regions.placed(hits.alignments, QUERY)),
            self.regions,
            job.hits_per_pair,
        )
        searched = set[Place]()
        for _ in range(job.hits_per_pair - 1):
            if further := self._further(hits, searched):
                hits = merged(Hits.concatenate([hits, further]), self.regions, job.hits_per_pair)
            else:
                break
        indexes = np.zeros(len(shard), np.int64)
        indexes[places] = targets
        return replace(
            hits,
            targets=job.targets,
            alignments=replace(hits.alignments, targets=indexes[hits.alignments.targets]),
        )

    def profiles(self, hits: Hits) -> Database:
        """The queries as profiles of these hits of theirs."""
        members, places = at_hand(hits.targets, hits.alignments.targets)
        return profiled(self.job.scoring, self.queries, members, replace(hits.alignments, targets=places))

    def selected(self, parts: Sequence[Hits]) -> Hits:
        return self.job.selection.best(Hits.concatenate(parts), self.regions)

    def _least_scores(self) -> Array:
        """What a target must score to be a region's candidate; infinite where other regions find all that matter."""
        kinds, entries, least = self.regions.kinds, self.regions.entries, np.zeros(len(self.regions))
        has_many = np.bincount(entries, kinds == Kind.DOMAIN)[entries] >= _MANY_DOMAINS
        least[has_many & (kinds == Kind.WHOLE)] = np.inf
        if by_sequence := self.job.scoring.by_sequence:
            is_unfolded = np.isin(entries, entries[kinds == Kind.UNFOLDED])
            floors = np.where(is_unfolded, _LEAST_SEQUENCE, _sequence_floors(self.regions.lengths))
            least = np.where(kinds == Kind.SEQUENCE, floors / by_sequence.step, least)
            least[kinds == Kind.UNFOLDED] = np.inf
        return least

    def _promising(self, aligner: Aligner, queries: Array, targets: Array) -> tuple[Array, Array]:
        """The regions and targets to align by shape. Of a query with domains, only those that score well."""
        job, regions = self.job, self.regions
        has_domains = np.isin(queries, regions.entries[regions.kinds == Kind.DOMAIN])
        found = [(regions.entries.searchsorted(queries[~has_domains]), targets[~has_domains])]
        queries, targets = queries[has_domains], targets[has_domains]
        for rows in runs(queries):
            own = regions.of_entry(queries[rows.start], Kind.WHOLE, Kind.DOMAIN)  # the whole comes first
            wanted = np.ones((len(own), rows.stop - rows.start), bool)
            if job.method.has_matrix:
                scores = job.scanner.scores(self.letters.take(own), aligner, targets[rows])
                leads = scores - self.chance.floors[own, None]
                wanted = leads >= 0
                if job.method.prefilter:
                    wanted[0] &= scores[0] >= scores[1:].max(axis=0) + _WHOLE_LEAD / job.scoring.scanning.step
                lacking = np.flatnonzero(~wanted.any(axis=0))  # each pair's shapes are aligned
                wanted[leads[:, lacking].argmax(axis=0), lacking] = True
            places, columns = np.nonzero(wanted)
            found.append((own[places], targets[rows][columns]))
        ours, theirs = map(np.concatenate, zip(*found, strict=True))
        return ours, theirs

    def _by_shape(
        self,
        aligner: Aligner,
        shard: Database,
        ours: Array,
        theirs: Array,
        regions: Array,
        starts: Array | int = 0,
    ) -> Hits:
        """Align, realign, rank and calibrate. ``ours`` are the ``regions``, or parts of them from some ``starts``."""
        method, measures = self.job.method, measured(aligner, ours, theirs)
        bits = keys = rank_keys(method.ranker, measures)
        if method.calibration:
            is_folded = self.regions.kinds[regions] != Kind.UNFOLDED
            baselines = self.chance.baselines[regions]
            if method.calibration.is_by_stretch:
                baselines = self.chance.baselines_at(regions, decoys.query_spans(measures) + starts)
            bits = shape_bits(method.calibration, measures, keys, baselines, is_folded)
        return Hits(
            method, self.queries, shard, measures.alignments, regions, measures["target_length"], keys, bits
        )

    def _by_sequence(self, aligner: Aligner, shard: Database, queries: Array, targets: Array) -> Hits:
        """Of these pairs, those whose query has such a region. Few score enough to be aligned."""
        method, table, letters = self.job.method, self.job.scoring.by_sequence, self.letters
        assert method.calibration and table
        lasts = self.regions.entries.searchsorted(queries, "right") - 1
        rows = np.flatnonzero(self.regions.kinds[lasts] == Kind.SEQUENCE)
        rows = rows[np.lexsort((-shard.lengths[targets[rows]], lasts[rows]))]
        ours, theirs = lasts[rows], targets[rows]
        stretches = aligner.target_letters, shard.offsets[theirs], shard.lengths[theirs]
        scores = paired_scores(table, letters.letters, letters.offsets, ours, *stretches)
        is_enough = scores * table.step >= self.chance.floors[ours]
        alignments = aligner.align(ours[is_enough], theirs[is_enough], table)
        bits = sequence_bits(method.calibration, aligner, alignments)
        lengths = shard.lengths[alignments.targets]
        return Hits(
            method, self.queries, shard, alignments, alignments.queries, lengths, alignments.scores, bits
        )

    def _further(self, hits: Hits, searched: set[Place]) -> Hits | None:
        """The best hit in each place beside these that has not been ``searched``."""
        shard, is_worth = hits.targets, self.regions.kinds[hits.regions] != Kind.SEQUENCE
        if hits.method.calibration:
            is_worth &= hits.bits >= _WORTH_REPEATING
        found = replace(hits.alignments, queries=hits.regions).take(np.flatnonzero(is_worth))
        if not (places := sorted(beside(found, self.regions, shard) - searched)):
            return None
        searched.update(places)
        queries, ours, targets = cut_out(places, self.regions, shard)
        aligner = Aligner(self.job.scoring, queries, targets, 1, queries.profiles)
        regions = np.array([place.region for place in places])
        starts = np.array([place.in_region[:1] for place in places])
        hits = self._by_shape(aligner, shard, ours, np.arange(len(ours)), regions, starts)
        alignments = targets.placed(queries.placed(hits.alignments, QUERY), TARGET)
        return replace(hits, alignments=alignments, target_lengths=shard.lengths[alignments.targets])

    def _deepened(self, lists: dict[int, Array], done: int, end: int) -> dict[int, Array]:
        """More targets survive the screen for a deeper list, so it need not start as the old one did."""
        if not lists:
            return {}
        deeper = self.job.scanner.shortlists(self.letters.take(np.array(list(lists))), _DEEPER * end)
        return {
            k: np.append(old[:done], new[~np.isin(new, old[:done])])
            for (k, old), new in zip(lists.items(), deeper.targets(), strict=True)
        }


def _sequence_floors(lengths: Array) -> Array:
    """In half-bits, what an unrelated chain often nearly scores against the amino acids of queries this long."""
    return 44 + 2 * np.log2(np.maximum(lengths / 256, 1))
