"""TM-align on many pairs. tmtools holds the GIL, so batches run in processes of their own."""

from contextlib import closing
from itertools import groupby

import numpy as np

from alphabetkit.arrays import Array, batches
from alphabetkit.chains import Chains
from alphabetkit.compute.processes import WorkerError, Workers
from alphabetkit.compute.threads import ordered_map
from alphabetkit.errors import AlphabetkitError, InputError, import_extra
from alphabetkit.progress import progress

MIN_LENGTH, MAX_LENGTH = 5, 5000
_BATCH_CELLS = 4_000_000  # a few seconds

Row = tuple[float, float, float, str]  # the TM-score over the query and over the target, the RMSD, the CIGAR


def tm_align(chains: Chains, pairs: Array, threads: int | None = None) -> list[Row]:
    """A row for each of ``(pairs, 2)`` indexes, of chains with ``MIN_LENGTH`` residues or more."""
    import_extra("tmtools", "train")
    for index in np.unique(pairs[chains.lengths[pairs] > MAX_LENGTH])[:1]:
        raise InputError(
            f"{chains.names[index]} has {chains.lengths[index]:,} residues, past the limit of {MAX_LENGTH:,} for "
            "reference alignments; cut it into domains, or leave it out"
        )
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
