"""Hits as tab-separated text, Arrow and Parquet."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from alphabetkit.output.columns import COLUMNS, DECIMAL, INTEGER, SCIENTIFIC, TEXT
from alphabetkit.searching.hits import Hits

if TYPE_CHECKING:
    import pyarrow as pa

_ROW_GROUP = 1 << 16


def as_text(hits: Hits, names: Sequence[str]) -> bytes:
    styles = [COLUMNS[name].style for name in names]
    if not hits.method.calibration:  # the scientific style would write NAN
        styles = [DECIMAL if style == SCIENTIFIC else style for style in styles]
    line, columns = "\t".join(styles) + "\n", (COLUMNS[name].values(hits) for name in names)
    rows = zip(
        *(values.tolist() if isinstance(values, np.ndarray) else values for values in columns), strict=True
    )
    return "".join([line % row for row in rows]).encode()


def write_text(header: Sequence[str], pieces: Iterable[bytes], stream: BinaryIO) -> None:
    """The header waits for the first piece, so that a search that is refused writes nothing."""
    first = ("\t".join(header) + "\n").encode() if header else b""
    for piece in pieces:
        stream.write(first + piece)
        first = b""


def schema(names: Sequence[str]) -> "pa.Schema":
    import pyarrow as pa

    kinds = {TEXT: pa.string(), INTEGER: pa.int64()}
    return pa.schema([(name, kinds.get(COLUMNS[name].style, pa.float64())) for name in names])


def as_batch(hits: Hits, names: Sequence[str]) -> "pa.RecordBatch":
    import pyarrow as pa

    fields = schema(names)  # whole numbers have no NaN, so there an unknown one is null
    columns = [
        pa.array(COLUMNS[f.name].values(hits), f.type, from_pandas=f.type == pa.int64()) for f in fields
    ]
    return pa.record_batch(columns, schema=fields)


def as_table(names: Sequence[str], batches: Iterable["pa.RecordBatch"]) -> "pa.Table":
    import pyarrow as pa

    return pa.Table.from_batches(batches, schema(names))


def write_parquet(names: Sequence[str], batches: Iterable["pa.RecordBatch"], stream: BinaryIO) -> None:
    """The file's bytes do not depend on how the hits were batched."""
    import pyarrow.parquet as pq

    waiting, rows = [], 0
    with pq.ParquetWriter(stream, schema(names)) as writer:
        for batch in batches:
            waiting.append(batch)
            rows += len(batch)
            while rows >= _ROW_GROUP:
                table = as_table(names, waiting)
                writer.write_table(table.slice(0, _ROW_GROUP).combine_chunks())
                waiting, rows = table.slice(_ROW_GROUP).to_batches(), rows - _ROW_GROUP
        writer.write_table(as_table(names, waiting).combine_chunks())
