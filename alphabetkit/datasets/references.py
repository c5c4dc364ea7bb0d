"""Making reference alignments: choosing pairs, aligning them with TM-align, and keeping those that match."""

from contextlib import closing
from itertools import groupby

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array, batches
from alphabetkit.chains import Chains
from alphabetkit.compute.processes import WorkerError, Workers
from alphabetkit.compute.threads import ordered_map
from alphabetkit.datasets.alignments import alignment_table
from alphabetkit.datasets.groups import Groups
from alphabetkit.errors import AlphabetkitError, InputError, import_extra
from alphabetkit.progress import progress

MIN_TM = 0.5
PAIRS_PER_FOLD = 1200
MIN_LENGTH, MAX_LENGTH = 5, 5000
_BATCH_CELLS = 4_000_000  # a few seconds

Row = tuple[float, float, float, str]  # the TM-score over the query and over the target, the RMSD, the CIGAR


def alignable(chains: Chains, pairs: Array) -> Array:
    return pairs[(chains.lengths[pairs] >= MIN_LENGTH).all(axis=1)]


def pairs_in_folds(folds: Array, seed: int) -> Array:
    """``(pairs, 2)``: those inside each fold, sampled where it has over ``PAIRS_PER_FOLD``."""
    rng, found = np.random.default_rng(seed), []
    for members in np.split(np.argsort(folds, kind="stable"), np.bincount(folds).cumsum()[:-1]):
        # Pairs are numbered row by row, so that a large fold's are drawn without being listed.
        starts = np.arange(len(members)).cumsum()
        numbers = np.sort(rng.choice(starts[-1], min(starts[-1], PAIRS_PER_FOLD), replace=False))
        rows = np.searchsorted(starts, numbers, side="right")
        found.append(members[np.column_stack([numbers - starts[rows - 1], rows])])
    return np.concatenate(found)


def fold_alignments(chains: Chains, labels: Array, *, seed: int = 0, threads: int | None = None) -> pa.Table:
    """The reference alignments of labelled structures."""
    pairs = alignable(chains, pairs_in_folds(Groups.of(labels).folds, seed))
    return reference_table(chains, labels, pairs, tm_align(chains, pairs, threads))


def reference_table(chains: Chains, labels: Array, pairs: Array, rows: list[Row]) -> pa.Table:
    """Of these aligned pairs, those inside a fold that reach ``MIN_TM`` over either chain."""
    folds = Groups.of(labels).folds
    return alignment_table(
        (chains.names[query], chains.names[target], *row)
        for (query, target), row in zip(pairs.tolist(), rows, strict=True)
        if folds[query] == folds[target] and max(row[:2]) >= MIN_TM
    )


def refuse_too_long(chains: Chains, pairs: Array) -> None:
    for index in np.unique(pairs[chains.lengths[pairs] > MAX_LENGTH])[:1]:
        raise InputError(
            f"{chains.names[index]} has {chains.lengths[index]:,} residues, past the limit of {MAX_LENGTH:,} for "
            "reference alignments; cut it into domains, or leave it out"
        )


def tm_align(chains: Chains, pairs: Array, threads: int | None = None) -> list[Row]:
    """A row for each of ``(pairs, 2)`` indexes, of chains with ``MIN_LENGTH`` residues or more.

    tmtools holds the GIL, so batches run in processes of their own.
    """
    import_extra("tmtools", "train")
    refuse_too_long(chains, pairs)
    jobs = (
        [[chains.ca[chains.span(index)].astype(float) for index in pair] for pair in pairs[part]]
        for part in batches(chains.lengths[pairs].prod(axis=1), _BATCH_CELLS)
    )
    rows: list[Row] = []
    with progress("TM-align", len(pairs)) as advance, closing(Workers(_align)) as workers:
        try:
            for done in ordered_map(workers, jobs, threads):
                rows += done
                advance(len(done))
        except WorkerError as error:
            raise AlphabetkitError(f"TM-align failed: {error}") from error
    return rows


def _align(pairs: list[list[Array]]) -> list[Row]:
    tmtools, rows = import_extra("tmtools", "train"), []
    for query, target in pairs:
        result = tmtools.tm_align(query, target, "A" * len(query), "A" * len(target))
        steps = (
            "D" if x == "-" else "I" if y == "-" else "M"
            for x, y in zip(result.seqxA, result.seqyA, strict=True)
        )
        cigar = "".join(f"{len(list(run))}{step}" for step, run in groupby(steps))
        rows.append(
            (round(result.tm_norm_chain1, 4), round(result.tm_norm_chain2, 4), round(result.rmsd, 2), cigar)
        )
    return rows
