"""Columns as tab-separated text, CSV, Arrow and Parquet."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np

from alphabetkit.output.columns import COLUMNS, INTEGER, ROTATION, SCIENTIFIC, SHIFT, TEXT, Values
from alphabetkit.searching.hits import Hits

if TYPE_CHECKING:
    import pyarrow as pa

_ROW_GROUP = 1 << 16
_BREAK = re.compile(r"[\x00-\x1f\x85\u2028\u2029]")
_FORMULA = re.compile(r" *[=+@-](?!\d+$)")  # as a spreadsheet would take it


class Field(NamedTuple):
    """A column with its values. ``style`` is one of those in ``columns``."""

    name: str
    style: str
    values: Values


def field_of(hits: Hits, name: str) -> Field:
    return Field(name, COLUMNS[name].style, COLUMNS[name].values(hits))


def as_batch(hits: Hits, names: Sequence[str]) -> "pa.RecordBatch":
    return batch_of([field_of(hits, name) for name in names])


def delimited(fields: Sequence[Field], is_csv: bool = False) -> bytes:
    """The rows, with no header. No text can break one, and in CSV none is taken for a formula."""
    styles, columns = zip(*(_cells(field, is_csv) for field in fields), strict=True)
    line = ("," if is_csv else "\t").join(styles) + "\n"
    return "".join([line % row for row in zip(*columns, strict=True)]).encode()


def _cells(field: Field, is_csv: bool) -> tuple[str, list[Any]]:
    _, style, values = field
    cells = values.tolist() if isinstance(values, np.ndarray) else values
    if style in (ROTATION, SHIFT):
        return f'"{TEXT}"' if is_csv else TEXT, [style % tuple(row) for row in cells]
    if style == SCIENTIFIC and np.isnan(values).all():  # this style would write NAN
        return TEXT, cells
    if style == TEXT and not "".join(cells).isprintable():
        cells = [_BREAK.sub(" ", cell) for cell in cells]
    return style, list(map(_quoted, cells)) if is_csv and style == TEXT else cells


def _quoted(cell: str) -> str:
    cell = "'" * bool(_FORMULA.match(cell)) + cell
    return '"' + cell.replace('"', '""') + '"' if re.search('[,;"]', cell) else cell


def write_text(header: bytes, pieces: Iterable[bytes], stream: BinaryIO) -> None:
    """The header waits for the first piece, so that a search that is refused writes nothing."""
    for piece in pieces:
        stream.write(header + piece)
        header = b""


def batch_of(fields: Sequence[Field]) -> "pa.RecordBatch":
    import pyarrow as pa

    def array(style: str, values: Values) -> pa.Array:
        if style in (ROTATION, SHIFT):
            return pa.FixedSizeListArray.from_arrays(
                pa.array(np.ravel(values), pa.float64()), style.count("%")
            )
        kind = {TEXT: pa.string(), INTEGER: pa.int64()}.get(style, pa.float64())
        return pa.array(values, kind, from_pandas=style == INTEGER)  # whole numbers have null for NaN

    return pa.record_batch([array(style, values) for _, style, values in fields], [f.name for f in fields])


def write_parquet(schema: "pa.Schema", batches: Iterable["pa.RecordBatch"], stream: BinaryIO) -> None:
    """The file's bytes do not depend on how the rows were batched."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    waiting, rows = [], 0
    with pq.ParquetWriter(stream, schema) as writer:
        for batch in batches:
            waiting.append(batch)
            rows += len(batch)
            while rows >= _ROW_GROUP:
                table = pa.Table.from_batches(waiting, schema)
                writer.write_table(table.slice(0, _ROW_GROUP).combine_chunks())
                waiting, rows = table.slice(_ROW_GROUP).to_batches(), rows - _ROW_GROUP
        writer.write_table(pa.Table.from_batches(waiting, schema).combine_chunks())
