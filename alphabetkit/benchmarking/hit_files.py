"""Reading the query, the target and one number from a table of hits."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np
import pyarrow as pa

from alphabetkit.datasets.names import NameIndex
from alphabetkit.errors import InputError, suggest
from alphabetkit.reading.tables import Table, first_rows, read_batches
from alphabetkit.reading.text import blaming
from alphabetkit.searching.defaults import COLUMNS

type Column = int | str

_HEADINGS = {
    "query": ("qseqid", "query id", "qid", "q"),
    "target": ("sseqid", "subject", "target id", "tid", "t", "hit"),
}
_NUMBER = re.compile(r"\s*[-+−]?(\d[\d.,]*(e[-+]?\d+)?|\.\d+|inf|nan)\s*", re.IGNORECASE)
_SIGNIFICANCE = re.compile(r"[ep]\W?_?val(ue)?", re.IGNORECASE)


def is_significance(heading: str) -> bool:
    return bool(_SIGNIFICANCE.fullmatch(heading))


def read_hits(
    source: str | os.PathLike[str] | pa.Table, column: Column | None, name: str, known: NameIndex
) -> tuple[Iterator[pa.Table], str]:
    """Batches of ``query``, ``target`` and, if a column is asked for, ``key``; and its heading, if that is known."""
    if isinstance(column, str) and column.isdecimal():
        column = int(column)
    if isinstance(column, int) and column < 1:
        raise InputError(f"{name}: columns are numbered from 1, got {column}")
    if isinstance(source, pa.Table):
        return _from_arrow(source.column_names, source.to_batches(), column, name)
    if os.fspath(source).lower().endswith(".parquet"):
        import pyarrow.parquet as pq

        with blaming(source):
            file = pq.ParquetFile(source)
        return _from_arrow(file.schema_arrow.names, file.iter_batches(), column, name)
    return _from_text(source, column, known)


def _from_arrow(
    headings: list[str], batches: Iterable[pa.RecordBatch], column: Column | None, name: str
) -> tuple[Iterator[pa.Table], str]:
    if len(headings) < (needed := max(column, 2) if isinstance(column, int) else 2):
        raise InputError(f"{name}: expected {needed} columns or more, got {len(headings)}")
    sides = list(_HEADINGS) if set(_HEADINGS) <= set(headings) else headings[:2]
    heading = headings[column - 1] if isinstance(column, int) else column
    if heading is not None and heading not in headings:
        raise InputError(f"{name} has no column '{heading}'. {suggest(heading, headings)}")

    def picked() -> Iterator[pa.Table]:
        with blaming(name):
            for batch in batches:
                table = pa.table(
                    [batch[side].cast(pa.string()).fill_null("") for side in sides], list(_HEADINGS)
                )
                yield table if heading is None else table.append_column("key", _keys(batch, heading, name))

    return picked(), heading or ""


def _keys(batch: pa.RecordBatch, heading: str, name: str) -> pa.Array:
    with blaming(name, f"expected numbers in the column '{heading}'"):
        keys = batch[heading].cast(pa.float64())
    if np.isnan(keys.to_numpy(zero_copy_only=False)).any():
        raise InputError(f"{name}: the column '{heading}' holds NaN, and so cannot be sorted by")
    return keys


def _from_text(
    path: str | os.PathLike[str], column: Column | None, known: NameIndex
) -> tuple[Iterator[pa.Table], str]:
    if column is None:
        return (batch.columns for batch in read_batches(path, _HEADINGS)), ""
    rows = first_rows(path)
    if not rows:
        raise InputError(f"{path}: expected hits, and it is empty")
    headings = _headings(rows, known)
    if isinstance(column, str) and column.casefold() not in headings:
        hint = suggest(column, headings) if any(headings) else "It has no header: give the column's number."
        raise InputError(f"{path} has no column '{column}'. {hint}")
    place = headings.index(column.casefold()) if isinstance(column, str) else column - 1
    if place >= len(headings):
        raise InputError(f"{path}: expected {column} columns or more, got {len(headings)}")
    heading = headings[place]
    batches = read_batches(
        path,
        {**_HEADINGS, "key": (heading,) if heading else ()},
        is_data=lambda row: _is_hit(list(row.values()), known),
        positions={"query": 0, "target": 1, "key": place},
    )
    return (_with_numbers(batch, column) for batch in batches), heading


def _headings(rows: list[list[str]], known: NameIndex) -> list[str]:
    """A heading, perhaps empty, for each column. With no header, twelve columns are Foldseek's."""
    width = max(place + 1 for cells in rows[-5:] for place, cell in enumerate(cells) if cell.strip())
    above = list(takewhile(lambda cells: not _is_hit(cells, known), rows))
    for cells in reversed(above):
        if len(cells) >= width and all(cells[1:width]):  # a column of row numbers has no heading
            return [cell.strip("# ").casefold() for cell in cells[:width]]
    return list(COLUMNS) if width == len(COLUMNS) else [""] * width


def _with_numbers(batch: Table, column: Column) -> pa.Table:
    keys = batch.numbers("key")
    if np.isnan(keys).any():
        raise batch.error(
            int(np.isnan(keys).argmax()), f"column {column} holds nan, and so cannot be sorted by"
        )
    return batch.columns.select(list(_HEADINGS)).append_column("key", pa.array(keys))


def _is_hit(cells: list[str], known: NameIndex) -> bool:
    has_number = sum(map(bool, cells)) >= 3 and any(map(_NUMBER.fullmatch, cells))
    return has_number or (len(cells) >= 2 and all(name in known for name in cells[:2]))
