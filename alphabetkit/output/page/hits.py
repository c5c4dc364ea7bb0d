"""The page of hits: a piece for each group of queries, made on a worker, and the writing of those pieces."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from alphabetkit.arrays import Array
from alphabetkit.chains import Chain
from alphabetkit.engine.measures import QUERY, TARGET
from alphabetkit.output.alignment import Alignment
from alphabetkit.output.columns import descriptions
from alphabetkit.output.page.document import moved, packed, packed_traces, write_document
from alphabetkit.output.writing import as_batch
from alphabetkit.searching.complex_hits import ComplexHits, chain_ids
from alphabetkit.searching.hits import Hits

ALWAYS_IN_3D = 50  # the best hits of each domain of a query
MORE_IN_3D = 10_000_000  # bytes; the other hits get coordinates if all of theirs fit in this

_ALWAYS = "target evalue bits fident qcov qstart qend tstart tend tlen qaln taln"
_GEOMETRY = "qtmscore ttmscore lddt rmsd"
_NEVER = ("query", "qheader", "qlen", "qseq", "tseq", "cigar", "u", "t")  # bulky, or shown in another way
_NEEDLESS = ("theader", "alnlen", "mismatch", "gapopen")  # beside a description and an alignment
_IN_OVERVIEW = ("target", "description", "label", "evalue", "qstart", "qend")


@dataclass(frozen=True)
class Query:
    """Its row in the list of queries, and its blocks: the hits, and the Cα of the best and of the other ones."""

    overview: dict[str, Any]
    table: bytes
    best: bytes = b""
    rest: bytes = b""


def as_piece(
    hits: Hits, names: Sequence[str] = (), extra: Mapping[str, Sequence[Any]] | None = None, text: str = ""
) -> list[Query]:
    """The page's own columns, then those of ``names``, and ``extra`` values. A ``label`` is written on its hit.

    ``text`` is shown in place of the table, where there is one hit to explain.
    """
    in_3d = hits.queries.has_coordinates and hits.targets.has_coordinates
    taxa = ["taxname"] if hits.targets.taxonomy else []
    names = [*_ALWAYS.split(), *taxa, *(_GEOMETRY.split() if in_3d else ()), *names]
    names = [name for name in dict.fromkeys(names) if name not in (*_NEVER, *_NEEDLESS)]
    table, extra = pa.table(as_batch(hits, names)), dict(extra or {})
    if extra.get("label") != (described := descriptions(hits, TARGET)):
        extra["description"] = described
    for name, values in extra.items():
        table = table.append_column(name, [pa.array(values)])
    piece, details = [], dict[str, Any](text=text)
    if isinstance(hits, ComplexHits):
        details["chains"] = list(
            zip(chain_ids(hits.chains[QUERY]), hits.chains[QUERY].lengths.tolist(), strict=True)
        )
    for index, chain in enumerate(hits.queries.chains):
        rows = np.flatnonzero(hits.alignments.queries == index)
        best = rows[_is_among_best(hits.regions[rows])] if in_3d else rows[:0]
        query = _of_chain(chain, table.take(rows), rows.searchsorted(best), details)
        if len(best):
            rest = np.setdiff1d(rows, best)
            query = replace(
                query,
                best=packed_traces([chain.ca, *_superposed(hits, best)], chain.ca[0]),
                rest=packed_traces(_superposed(hits, rest), chain.ca[0]) if len(rest) else b"",
            )
        piece.append(query)
    return piece


def table_piece(table: pa.Table | pa.RecordBatch) -> list[Query]:
    """As much of the page as these columns give: never the 3D view."""
    table, rows = pa.table(table), dict[str, list[int]]()
    for row, name in enumerate(
        table["query"].to_pylist() if "query" in table.schema.names else [""] * len(table)
    ):
        rows.setdefault(name, []).append(row)
    piece = []
    for name, own in rows.items():
        hits = table.take(own)
        ends = [end for key in ("qlen", "qend") if key in hits.schema.names for end in hits[key].to_pylist()]
        length = max(filter(None, ends), default=None)
        known = length if "qlen" in hits.schema.names else None
        piece.append(_query({"query": name, "length": length, "qlen": known}, hits, {}))
    return piece


def pair_piece(alignment: Alignment) -> list[Query]:
    query, (qaln, taln) = alignment.query, alignment.rows
    hit = alignment.hit | {"description": alignment.target.description, "qaln": qaln, "taln": taln}
    piece = _of_chain(query, pa.Table.from_pylist([hit]), np.zeros(1, int), {"text": str(alignment)})
    if alignment.motion is None:
        return [piece]
    traces = [query.ca, moved(alignment.target.ca, alignment.motion)]
    return [replace(piece, best=packed_traces(traces, query.ca[0]))]


def write_page(pieces: Iterable[list[Query]], stream: BinaryIO) -> None:
    write_document("hits", _blocks(query for piece in pieces for query in piece), stream)


def _blocks(queries: Iterable[Query]) -> Iterator[tuple[str, bytes]]:
    overviews, rest, size = [], [], 0
    for index, query in enumerate(queries):
        overviews.append(query.overview)
        yield f"table{index}", query.table
        if query.best:
            yield f"best{index}", query.best
        size += len(query.rest)
        if query.rest and size <= MORE_IN_3D:
            rest.append((f"rest{index}", query.rest))
    if size <= MORE_IN_3D:
        yield from rest
    yield "index", packed({"queries": overviews, "alwaysIn3d": ALWAYS_IN_3D})


def _of_chain(query: Chain, table: pa.Table, best: Array, details: dict[str, Any]) -> Query:
    about = {"query": query.name, "description": query.description, "length": len(query), "qlen": len(query)}
    plddt = None if np.isnan(query.plddt).any() else query.plddt.astype(int).tolist()
    return _query(about, table, {"plddt": plddt, "best": best.tolist(), **details})


def _query(about: dict[str, Any], table: pa.Table, details: dict[str, Any]) -> Query:
    columns = {key: _plain(table[key]) for key in table.schema.names if key not in _NEVER}
    shown = {key: values for key, values in columns.items() if key in _IN_OVERVIEW}
    leading = [{key: values[row] for key, values in shown.items()} for row in _leading(shown)]
    overview = {**about, "hits": len(table), "leading": leading}
    return Query(overview, packed({"columns": columns, **details}))


def _plain(column: pa.ChunkedArray) -> list[Any]:
    """JSON has no NaN, and a page shows no more than four digits."""
    values = column.to_pylist()
    if pa.types.is_floating(column.type):
        return [float(f"{x:.4g}") if x is not None and math.isfinite(x) else None for x in values]
    return values


def _leading(columns: dict[str, list[Any]]) -> list[int]:
    """The first hit, and each further one that lies mostly where none of these does."""
    spans = dict[int, tuple[int, int]]()
    for row, (start, end) in enumerate(zip(columns.get("qstart", ()), columns.get("qend", ()), strict=False)):
        if (
            start
            and end
            and 4 * sum(max(0, min(end, e) - max(start, s)) for s, e in spans.values()) < end - start
        ):
            spans[row] = start, end
    return sorted({0, *spans}) if any(columns.values()) else []


def _is_among_best(regions: Array) -> Array:
    chosen = np.zeros(len(regions), bool)
    for region in np.unique(regions):
        chosen[np.flatnonzero(regions == region)[:ALWAYS_IN_3D]] = True
    return chosen


def _superposed(hits: Hits, rows: Array) -> Iterator[Array]:
    chains, indexes = hits.measures.chains[TARGET], hits.measures.indexes[TARGET]
    return (moved(chains.ca[chains.span(indexes[row])], hits.measures["motion"][row]) for row in rows)
