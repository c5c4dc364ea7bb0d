"""``search``: from files or databases to a table of hits."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from alphabetkit.atomic import Output
from alphabetkit.compute.cluster import Scheduler, connected
from alphabetkit.engine.measures import check_measures
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import MethodSource
from alphabetkit.output.a3m import refuse_several_queries
from alphabetkit.output.forms import A3M, Form
from alphabetkit.output.viewers import as_scenes, check_folder, write_scenes
from alphabetkit.reading.options import ReadOptions
from alphabetkit.searching.defaults import MAX_HITS, MAX_SUPERPOSED
from alphabetkit.searching.hits import Hits
from alphabetkit.searching.running import run_job
from alphabetkit.storage.guard import check_output
from alphabetkit.storage.opening import Inputs, listed
from alphabetkit.workflows.request import Request

if TYPE_CHECKING:
    import pyarrow as pa


class _Asked(TypedDict, total=False):
    """The fields of ``Request``, so that not every signature need list them."""

    method: MethodSource
    max_hits: int | None
    evalue: float | None
    hits_per_pair: int
    iterations: int
    exhaustive: bool
    complexes: bool
    refine: bool
    min_coverage: float
    min_identity: float
    min_lddt: float
    min_tmscore: float
    taxon: str | int | Iterable[str | int] | None
    sort: str | None
    options: ReadOptions | None
    target_options: ReadOptions | None


class _Options(_Asked, total=False):
    columns: str | Sequence[str] | None
    header: bool | None
    superposed: str | os.PathLike[str] | None
    max_superposed: int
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
    iterations: int = 1,
    exhaustive: bool = False,
    complexes: bool = False,
    refine: bool = False,
    min_coverage: float = 0,
    min_identity: float = 0,
    min_lddt: float = 0,
    min_tmscore: float = 0,
    taxon: str | int | Iterable[str | int] | None = None,
    sort: str | None = None,
    columns: str | Sequence[str] | None = None,
    output: Output | None = None,
    header: bool | None = None,
    superposed: str | os.PathLike[str] | None = None,
    max_superposed: int = MAX_SUPERPOSED,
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
        evalue: Hits with a larger E-value are left out; by default 10. It needs a calibrated method. Like
            ``max_hits``, it only cuts the list of hits, and does not make the search go deeper.
        hits_per_pair: How many hits one query may have in one target, such as each of its repeats.
        iterations: Each search after the first is with a profile of the query's hits so far.
        exhaustive: Score every pair, with no screen first. With under 2,048 targets, also align every pair.
        complexes: Compare whole files: assign their chains, and superpose them together. The default E-value is then 1.
        refine: Align each hit again for the best TM-score. Filtering or sorting by a TM-score implies it.
        min_coverage, min_identity, min_lddt, min_tmscore: The least ``qcov`` and ``tcov``, ``fident``, ``lddt`` and
            ``qtmscore``, each from 0 to 1. Like ``taxon`` and ``sort``, they apply before ``max_hits``.
        taxon: NCBI's ids of the clades to keep, and after ``!`` of those to leave out, as in ``"2,!1224"``.
        sort: A column of numbers that orders each query's hits, best first.
        columns: Names, in a sequence or joined by commas. By default Foldseek's twelve, or those for complexes.
        output: Where to stream the hits. A name that ends in .csv, .parquet, .html or .a3m gives that form, and any
            other tab-separated text. A further .gz compresses it.
        header: Whether the text starts with the columns' names. By default only CSV does.
        superposed: A new or empty folder for each query's first ``max_superposed`` hits, moved onto it, with a script
            for PyMOL and one for ChimeraX.
        options, target_options: How to read the queries' and the targets' structure files.
        threads: By default, the cores that this process may use.
        scheduler: The address of a Dask scheduler, or a client, to search on its cluster. The hits are the same.

    Returns:
        The hits, unless they went to ``output``.

    >>> import alphabetkit as ak
    >>> chains = ak.load_dataset().chains
    >>> ak.search(chains[0], chains, columns="fident,qcov", max_hits=1).to_pylist()
    [{'fident': 1.0, 'qcov': 1.0}]
    """
    request = Request(
        listed(query),
        listed(target),
        method=method,
        max_hits=max_hits,
        evalue=evalue,
        hits_per_pair=hits_per_pair,
        iterations=iterations,
        exhaustive=exhaustive,
        complexes=complexes,
        refine=refine,
        min_coverage=min_coverage,
        min_identity=min_identity,
        min_lddt=min_lddt,
        min_tmscore=min_tmscore,
        taxon=taxon,
        sort=sort,
        options=options,
        target_options=target_options,
    )
    form = Form.of(output, request.columns if columns is None else columns, header)
    check_output(output, request.inputs)
    if superposed is not None:
        check_folder(superposed)
        if max_superposed < 1:
            raise InputError(f"max_superposed: expected 1 or more, got {max_superposed}")
    with closing(_pieces(request, form, threads, scheduler, superposed, max_superposed)) as pieces:
        return form.write(pieces, output)


def search_batches(
    query: Inputs,
    target: Inputs,
    *,
    columns: str | Sequence[str] | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
    **asked: Unpack[_Asked],
) -> Iterator["pa.RecordBatch"]:
    """``search`` as a stream, which starts when it is first read. Each batch holds all the hits of a few queries.

    >>> import alphabetkit as ak
    >>> chains = ak.load_dataset().chains
    >>> sum(batch.num_rows for batch in ak.search_batches(chains[:3], chains, max_hits=1))
    3
    """
    request = Request(listed(query), listed(target), **asked)
    return _pieces(
        request, Form.of(None, request.columns if columns is None else columns), threads, scheduler
    )


def _pieces(
    request: Request,
    form: Form,
    threads: int | None,
    scheduler: Scheduler,
    folder: str | os.PathLike[str] | None = None,
    most: int = 0,
) -> Generator[Any]:
    """The output, a group of queries at a time. Each query's first ``most`` hits also go to the ``folder``."""
    run: Any = run_job
    if request.complexes:
        from alphabetkit.workflows.complexes import run_complexes as run  # it imports scipy
    with connected(scheduler) as cluster, request.opened(form.names, threads, cluster) as job:
        if form.kind == A3M:
            refuse_several_queries(job.queries)
        if folder is None:
            yield from run(job, _piece, form, threads=threads, scheduler=cluster)
            return
        check_measures(["motion"], "superposing", job.method, job.queries, job.targets)
        for piece, scenes in run(job, _piece_and_scenes, form, most, threads=threads, scheduler=cluster):
            write_scenes(scenes, folder, request.query, request.target)
            yield piece


# These two run on the workers, which find them by name.
def _piece(hits: Hits, form: Form) -> Any:
    return form.piece(hits)


def _piece_and_scenes(hits: Hits, form: Form, most: int) -> tuple[Any, Any]:
    return form.piece(hits), as_scenes(hits, most)
