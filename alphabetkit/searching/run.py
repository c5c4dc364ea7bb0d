"""``search``: from files or databases to a table of hits."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import pyarrow as pa

from alphabetkit.atomic import replacing
from alphabetkit.engine.measures import check_measures
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.reading.options import ReadOptions
from alphabetkit.searching import writing
from alphabetkit.searching.columns import COLUMNS, Reported, column_names
from alphabetkit.searching.defaults import COLUMNS as DEFAULT_COLUMNS
from alphabetkit.searching.defaults import EVALUE, MAX_HITS
from alphabetkit.searching.ranking import Search
from alphabetkit.storage.database import Database
from alphabetkit.storage.imported import register_imported
from alphabetkit.storage.opening import Input, Inputs, listed, open_database, refuse_overwriting_inputs

Piece = TypeVar("Piece")


def search(
    query: Inputs,
    target: Inputs,
    *,
    method: MethodSource = "default",
    max_hits: int | None = MAX_HITS,
    evalue: float = EVALUE,
    columns: str | Sequence[str] = DEFAULT_COLUMNS,
    output: str | os.PathLike[str] | BinaryIO | None = None,
    header: bool = False,
    options: ReadOptions | None = None,
    target_options: ReadOptions | None = None,
    threads: int | None = None,
) -> pa.Table | None:
    """Find each query's hits among the targets: grouped by query, best first.

    Args:
        query, target: Whatever ``open_database`` takes: files, folders, archives, databases or chains.
        method: A name, a TOML file, a mapping with its keys, or a Method.
        max_hits: For each query; None for no limit.
        evalue: Hits with a larger E-value are left out. A method with no calibration leaves none out.
        output: Where to stream the hits: as Parquet if its name ends so, else as tab-separated text.
        header: Whether the text starts with the columns' names.
        options, target_options: How to read the queries' and the targets' structure files.

    Returns:
        The hits, unless they went to ``output``.
    """
    names = column_names(columns)
    path = Path(output) if isinstance(output, str | os.PathLike) else None
    query, target = listed(query), listed(target)
    refuse_overwriting_inputs(path, [*query, *target, method])
    opened: Any = replacing(path) if path else nullcontext(output)
    with opened as stream:
        queries, targets = _open(query, target, options, target_options, threads)
        running = Search(
            load_method(method), queries, targets, max_hits=max_hits, evalue=evalue, threads=threads
        )
        if stream is None:
            return pa.Table.from_batches(_pieces(running, names, writing.as_batch), writing.schema(names))
        if path and path.suffix.lower() == ".parquet":
            writing.write_parquet(names, _pieces(running, names, writing.as_batch), stream)
        else:
            lines = _pieces(running, names, writing.as_text)
            stream.write(("\t".join(names) + "\n").encode() if header else b"")
            stream.writelines(lines)
    return None


def search_batches(
    query: Inputs,
    target: Inputs,
    *,
    method: MethodSource = "default",
    max_hits: int | None = MAX_HITS,
    evalue: float = EVALUE,
    columns: str | Sequence[str] = DEFAULT_COLUMNS,
    threads: int | None = None,
) -> Iterator[pa.RecordBatch]:
    """``search`` as a stream. Each batch holds all the hits of a few queries."""
    names = column_names(columns)
    queries, targets = _open(listed(query), listed(target), None, None, threads)
    running = Search(load_method(method), queries, targets, max_hits=max_hits, evalue=evalue, threads=threads)
    return _pieces(running, names, writing.as_batch)


def _open(
    query: list[Input],
    target: list[Input],
    options: ReadOptions | None,
    target_options: ReadOptions | None,
    threads: int | None,
) -> tuple[Database, Database]:
    """A set that is searched against itself is opened once, which lets each pair be scored once."""

    def identity(inputs: list[Input], options: ReadOptions | None) -> list[object]:
        places = [
            Path(each).resolve() if isinstance(each, str | os.PathLike) else id(each) for each in inputs
        ]
        return [*places, options or ReadOptions()]

    queries = targets = open_database(query, options=options, threads=threads)
    if identity(query, options) != identity(target, target_options):
        targets = open_database(target, options=target_options, threads=threads)
    register_imported(queries, targets)
    return queries, targets


def _pieces(
    running: Search, names: list[str], convert: Callable[[Sequence[str], Reported], Piece]
) -> Iterator[Piece]:
    for name in names:
        check_measures(COLUMNS[name].measures, f"the column '{name}'", running.aligner)
    return running.run(lambda _, ranked: convert(names, Reported(running, ranked)))
