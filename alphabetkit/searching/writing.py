"""Hits as tab-separated text, Arrow and Parquet."""

from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from alphabetkit.searching.columns import COLUMNS, DECIMAL, INTEGER, SCIENTIFIC, TEXT, Reported

_ROW_GROUP_BYTES = 1 << 25


def as_text(names: Sequence[str], hits: Reported) -> bytes:
    styles = [COLUMNS[name].style for name in names]
    if not hits.search.method.calibration:  # the scientific style would write NAN
        styles = [DECIMAL if style == SCIENTIFIC else style for style in styles]
    line, columns = "\t".join(styles) + "\n", (COLUMNS[name].values(hits) for name in names)
    rows = zip(
        *(values.tolist() if isinstance(values, np.ndarray) else values for values in columns), strict=True
    )
    return "".join([line % row for row in rows]).encode()


def schema(names: Sequence[str]) -> pa.Schema:
    kinds = {TEXT: pa.string(), INTEGER: pa.int64()}
    return pa.schema([(name, kinds.get(COLUMNS[name].style, pa.float64())) for name in names])


def as_batch(names: Sequence[str], hits: Reported) -> pa.RecordBatch:
    return pa.record_batch([COLUMNS[name].values(hits) for name in names], schema=schema(names))


def write_parquet(names: Sequence[str], batches: Iterable[pa.RecordBatch], stream: BinaryIO) -> None:
    import pyarrow.parquet as pq

    waiting, size = [], 0
    with pq.ParquetWriter(stream, schema(names)) as writer:
        for batch in batches:
            waiting.append(batch)
            size += batch.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(waiting))
                waiting, size = [], 0
        writer.write_table(pa.Table.from_batches(waiting, schema(names)))
