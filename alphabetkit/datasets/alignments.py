"""Reference alignments: their file, and the residues that they pair.

A CIGAR covers both chains from end to end: M takes a residue of each, I of the query, and D of the target.
"""

import os
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array, offsets_of
from alphabetkit.chains import Chains
from alphabetkit.errors import InputError
from alphabetkit.reading.tables import read_table

SCHEMA = pa.schema(
    {"query": pa.string(), "target": pa.string()}
    | dict.fromkeys(("qtmscore", "ttmscore", "rmsd"), pa.float64())
    | {"cigar": pa.string()}
)
_CIGAR = re.compile(r"(\d{1,6}[MID])+", re.ASCII)


def alignment_table(rows: Iterable[Sequence[object]]) -> pa.Table:
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in rows], SCHEMA)


def read_alignments(path: str | os.PathLike[str]) -> pa.Table:
    table = read_table(
        path, dict.fromkeys(SCHEMA.names, ()), is_data=lambda row: any(map(str.isdigit, row["qtmscore"]))
    )
    cigars = [cigar.upper() for cigar in table["cigar"]]
    for row, cigar in enumerate(cigars):
        if not _CIGAR.fullmatch(cigar):
            raise table.error(row, f"expected a CIGAR such as 12M1D40M, got '{cigar[:40]}'")
    numbers = [table.numbers(name) for name in ("qtmscore", "ttmscore", "rmsd")]
    for row in np.flatnonzero(~(np.maximum(numbers[0], numbers[1]) <= 1))[:1]:
        raise table.error(
            row, f"expected TM-scores from 0 to 1, got {numbers[0][row]:g} and {numbers[1][row]:g}"
        )
    return pa.table([table["query"], table["target"], *numbers, cigars], schema=SCHEMA)


def aligned_columns(chains: Chains, pairs: Array, cigars: Array) -> tuple[Array, Array]:
    """The ``offsets`` and ``columns`` of a ``TrainingSet``."""
    # One row for each operation of all CIGARs, so that no loop runs over the pairs.
    text = "".join(cigars)
    lengths = np.array(re.split("[MID]", text)[:-1], np.int64)
    symbols = np.frombuffer(text.encode(), np.uint8)
    is_operation = symbols > ord("9")
    operations = symbols[is_operation]
    edges = offsets_of(is_operation)[offsets_of([len(cigar) for cigar in cigars])]  # each pair's first
    consumed = lengths[:, None] * (operations[:, None] != [ord("D"), ord("I")])  # of query and target
    covered = np.add.reduceat(consumed, edges[:-1])
    for wrong in np.flatnonzero((covered != chains.lengths[pairs]).any(axis=1))[:1]:
        query, target = (chains[index] for index in pairs[wrong])
        raise InputError(
            f"the reference alignment of {query.name} and {target.name} covers {covered[wrong, 0]} and "
            f"{covered[wrong, 1]} residues, and the structures have {len(query)} and {len(target)}; "
            "make the alignments again with 'alphabetkit dataset'"
        )
    # Where each operation starts in the rows of ``chains``; each M then becomes a run of columns.
    before = consumed.cumsum(axis=0) - consumed
    starts = before + np.repeat(chains.offsets[pairs] - before[edges[:-1]], np.diff(edges), axis=0)
    matched = np.where(operations == ord("M"), lengths, 0)
    runs = offsets_of(matched)
    columns = np.repeat(starts - runs[:-1, None], matched, axis=0) + np.arange(runs[-1])[:, None]
    return runs[edges], columns
