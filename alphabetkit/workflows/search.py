"""``search``: from files or databases to a table of hits."""

import math
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypedDict, TypeVar, Unpack, overload

from alphabetkit.atomic import replacing
from alphabetkit.building.temporary import opened
from alphabetkit.compute.cluster import Scheduler, connected
from alphabetkit.engine.measures import check_measures
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.output import writing
from alphabetkit.output.columns import COLUMNS, column_names
from alphabetkit.reading.options import ReadOptions
from alphabetkit.searching.defaults import COLUMNS as DEFAULT_COLUMNS
from alphabetkit.searching.defaults import EVALUE, MAX_HITS
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.plan import Job, require_calibration
from alphabetkit.searching.running import run_job
from alphabetkit.searching.selection import Selection
from alphabetkit.storage.guard import check_output
from alphabetkit.storage.opening import Input, Inputs, listed, refuse_unused_tracks

if TYPE_CHECKING:
    import pyarrow as pa

Piece = TypeVar("Piece")
Output = str | os.PathLike[str] | BinaryIO


class _Options(TypedDict, total=False):
    """So that the overloads, which tell a type checker when there is a table, need not each list them."""

    method: MethodSource
    max_hits: int | None
    evalue: float | None
    hits_per_pair: int
    exhaustive: bool
    columns: str | Sequence[str]
    header: bool
    options: ReadOptions | None
    target_options: ReadOptions | None
    threads: int | None
    scheduler: Scheduler


@overload
def search(
    query: Inputs, target: Inputs, *, output: None = None, **named: Unpack[_Options]
) -> "pa.Table": ...
@overload
def search(query: Inputs, target: Inputs, *, output: Output, **named: Unpack[_Options]) -> None: ...
def search(
    query: Inputs,
    target: Inputs,
    *,
    method: MethodSource = "default",
    max_hits: int | None = MAX_HITS,
    evalue: float | None = None,
    hits_per_pair: int = 1,
    exhaustive: bool = False,
    columns: str | Sequence[str] = DEFAULT_COLUMNS,
    output: Output | None = None,
    header: bool = False,
    options: ReadOptions | None = None,
    target_options: ReadOptions | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> "pa.Table | None":
    """Find each query's hits among the targets: grouped by query, best first.

    Args:
        query, target: Whatever ``open_database`` takes: files, folders, archives, databases or chains.
        method: A name, a TOML file, a mapping with its keys, or a Method.
        max_hits: For each query, or for each domain of one that has several; None for no limit.
        evalue: Hits with a larger E-value are left out; by default 10. It needs a calibrated method.
        hits_per_pair: How many hits one query may have in one target, such as each of its repeats.
        exhaustive: Score every pair, even in a database so large that the method would first screen them.
        columns: Names, in a sequence or joined by commas.
        output: Where to stream the hits: as Parquet if its name ends so, else as tab-separated text.
        header: Whether the text starts with the columns' names.
        options, target_options: How to read the queries' and the targets' structure files.
        threads: By default, the cores that this process may use.
        scheduler: The address of a Dask scheduler, or a client, to search on its cluster. The hits are the same.

    Returns:
        The hits, unless they went to ``output``.
    """
    names = column_names(columns)
    path = Path(output) if isinstance(output, str | os.PathLike) else None
    query, target = listed(query), listed(target)
    check_output(path, [*query, *target, method])
    sides = [(query, options), (target, target_options)]
    as_text = output is not None and not (path and path.suffix.lower() == ".parquet")
    convert: Any = writing.as_text if as_text else writing.as_batch
    with closing(
        _pieces(
            sides, method, (max_hits, evalue, hits_per_pair), exhaustive, names, convert, threads, scheduler
        )
    ) as pieces:
        if output is None:
            return writing.as_table(names, pieces)
        with replacing(output) if isinstance(output, str | os.PathLike) else nullcontext(output) as stream:
            if as_text:
                writing.write_text(names if header else [], pieces, stream)
            else:
                writing.write_parquet(names, pieces, stream)
    return None


def search_batches(
    query: Inputs,
    target: Inputs,
    *,
    method: MethodSource = "default",
    max_hits: int | None = MAX_HITS,
    evalue: float | None = None,
    hits_per_pair: int = 1,
    exhaustive: bool = False,
    columns: str | Sequence[str] = DEFAULT_COLUMNS,
    options: ReadOptions | None = None,
    target_options: ReadOptions | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Iterator["pa.RecordBatch"]:
    """``search`` as a stream, which starts when it is first read. Each batch holds all the hits of a few queries."""
    sides, names = [(listed(query), options), (listed(target), target_options)], column_names(columns)
    return _pieces(
        sides,
        method,
        (max_hits, evalue, hits_per_pair),
        exhaustive,
        names,
        writing.as_batch,
        threads,
        scheduler,
    )


def _pieces(
    sides: list[tuple[list[Input], ReadOptions | None]],
    source: MethodSource,
    limits: tuple[int | None, float | None, int],
    exhaustive: bool,
    columns: list[str],
    convert: Callable[[Hits, list[str]], Piece],
    threads: int | None,
    scheduler: Scheduler,
) -> Generator[Piece, None, None]:
    with ExitStack() as stack:
        cluster = stack.enter_context(connected(scheduler))
        # A set that is searched against itself is opened once, which lets each pair be scored once.
        databases = [
            stack.enter_context(
                opened(inputs, method=source, options=options, threads=threads, cluster=cluster)
            )
            for inputs, options in (sides[:1] if _identity(*sides[0]) == _identity(*sides[1]) else sides)
        ]
        method = load_method(source, databases=databases)
        refuse_unused_tracks([each for inputs, _ in sides for each in inputs], databases, method.alphabets)
        for name in columns:
            check_measures(COLUMNS[name].measures, f"the column '{name}'", method, *databases)
        if exhaustive and method.prefilter:
            method = replace(method, prefilter=method.prefilter.model_copy(update={"share": 1.0}))
        max_hits, evalue, hits_per_pair = limits
        selection = Selection(max_hits, EVALUE if evalue is None else evalue)
        job = Job(method, databases[0], databases[-1], selection, hits_per_pair)
        if evalue not in (None, math.inf):
            require_calibration(method, "a limit on E-values")
        yield from run_job(job, convert, columns, threads=threads, scheduler=cluster)


def _identity(inputs: list[Input], options: ReadOptions | None) -> list[object]:
    places = [Path(each).resolve() if isinstance(each, str | os.PathLike) else id(each) for each in inputs]
    return [*places, options or ReadOptions()]
