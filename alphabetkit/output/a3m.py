"""A3M: a capital or a dash in each of the first sequence's columns, and small letters for what lies between them."""

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.engine.measures import QUERY, TARGET
from alphabetkit.errors import InputError
from alphabetkit.output.writing import delimited, field_of
from alphabetkit.searching.hits import Hits
from alphabetkit.storage.database import Database

_HEADER = ("target", "tstart", "tend", "qstart", "qend", "evalue", "bits")


def a3m_row(sequence: Array, columns: Array, width: int) -> str:
    """From residues as ASCII codes, and for each its column among ``width``, or −1 if it has none."""
    is_inserted = columns < 0
    places = np.maximum.accumulate(columns) + is_inserted.cumsum()
    row = np.full(width + is_inserted.sum(), ord("-"), np.uint8)
    row[places] = sequence + is_inserted * (ord("a") - ord("A"))
    return row.tobytes().decode()


def refuse_several_queries(queries: Database) -> None:
    if len(queries) > 1:
        raise InputError(
            f"{queries.origin}: an A3M file is an alignment to one query, and this has {len(queries):,}; "
            "choose one with --chains, or search for each in turn"
        )


def as_a3m(hits: Hits) -> bytes:
    """The one query, and then the aligned stretch of each target."""
    query, measures = hits.queries.chains[0], hits.measures
    records = [f">{query.name}\n{query.sequence}\n"]
    lines = delimited([field_of(hits, name) for name in _HEADER]).decode().splitlines()
    for k, line in enumerate(lines):
        (name, *values), path = line.split("\t"), hits.alignments.path(k)
        columns = np.full(measures["target_span"][k], -1)
        columns[path[:, TARGET] - path[0, TARGET]] = path[:, QUERY]
        first = measures.chains[TARGET].offsets[measures.indexes[TARGET][k]] + path[0, TARGET]
        row = a3m_row(measures.chains[TARGET].sequence[first : first + len(columns)], columns, len(query))
        details = " ".join(map("=".join, zip(_HEADER[1:], values, strict=True)))
        records.append(f">{name} {details}\n{row}\n")
    return "".join(records).encode()
