"""``cluster``: from files or databases to a representative for every entry."""

import logging
import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.atomic import DATABASE, Output
from alphabetkit.building.creating import createdb
from alphabetkit.building.output import refuse_replacing
from alphabetkit.clustering import communities as leiden
from alphabetkit.clustering.comparing import Runner
from alphabetkit.clustering.covering import POOL, cover
from alphabetkit.clustering.defaults import BITS
from alphabetkit.clustering.links import Linker, chunks
from alphabetkit.clustering.thresholds import Thresholds
from alphabetkit.compute.cluster import Scheduler, connected
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import MethodSource
from alphabetkit.output.columns import TEXT
from alphabetkit.output.forms import A3M, Form
from alphabetkit.output.writing import Field
from alphabetkit.reading.options import ReadOptions
from alphabetkit.storage.guard import check_output
from alphabetkit.storage.names import names_by_shard
from alphabetkit.storage.opening import Inputs, joined, listed
from alphabetkit.workflows.request import Request

if TYPE_CHECKING:
    import pyarrow as pa

_log = logging.getLogger(__name__)
_COLUMNS = ("representative", "member")


def cluster(
    inputs: Inputs,
    *,
    output: Output | None = None,
    communities: bool = False,
    evalue: float | None = None,
    min_bits: float | None = None,
    min_coverage: float | None = None,
    min_tmscore: float | None = None,
    min_identity: float | None = None,
    representatives: str | os.PathLike[str] | None = None,
    assign_to: Inputs | None = None,
    method: MethodSource = "default",
    options: ReadOptions | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> "pa.Table | None":
    """Group similar entries: a row of ``representative`` and ``member`` for each, sorted by their names.

    Each member has a hit with its representative that passes every threshold. A representative is its own first member.

    Args:
        inputs: Whatever ``open_database`` takes.
        communities: Join the clusters into wider groups by the Leiden algorithm. A member then need not have a hit
            with its representative.
        evalue: The largest of a hit, as a search of all the entries gives it.
        min_bits: The least of a hit. Unless there is an ``evalue``, these are a typical query's bits, and by default
            27, or for communities 18 and more among very many clusters.
        min_coverage: Of both entries, not counting disorder. By default 0.7, or 0.6 for communities.
        min_tmscore: By the lengths of both. A method with no calibration has 0.6 by default, or 0.5 for communities.
        min_identity: The share of identical amino acids in the alignment.
        representatives: Where to write those as a database.
        assign_to: The representatives of existing clusters. The inputs that join none of them form new clusters.
        output, method, options, threads, scheduler: As in ``search``.

    Returns:
        The table, unless it went to ``output``.

    >>> import alphabetkit as ak
    >>> chains = ak.load_dataset().chains
    >>> some = chains[[name in ("1ash_A", "2wtg_A", "1qau_A") for name in chains.names]]
    >>> ak.cluster(some).to_pydict()
    {'representative': ['1qau_A', '2wtg_A', '2wtg_A'], 'member': ['1qau_A', '2wtg_A', '1ash_A']}
    """
    given = Thresholds(evalue, min_bits, min_coverage, min_tmscore, min_identity)
    inputs, form = listed(inputs), Form.of(output, _COLUMNS, own=dict.fromkeys(_COLUMNS, TEXT))
    known, their_options = (inputs, options) if assign_to is None else (listed(assign_to), None)
    request = Request(inputs, known, method, evalue=evalue, options=options, target_options=their_options)
    _check_outputs(form, output, representatives, request.inputs)
    if communities:
        if assign_to is not None:
            raise InputError("assign_to: entries can be assigned to clusters, but not to communities")
        leiden.libraries()
    with connected(scheduler) as dask, request.opened((), threads, dask) as opened:
        entries = opened.queries if assign_to is None else joined([opened.queries, opened.targets])
        names = [name for some in names_by_shard(entries.sources) for name in some]
        thresholds, is_calibrated = (
            given.completed(opened.method, communities),
            bool(opened.method.calibration),
        )
        linker = Linker(
            Runner(thresholds.job(opened.method, entries), threads, dask),
            # An order that is as good as random, so that a pool is a fair sample, but that only the names decide.
            _ranks([(zlib.crc32(name.encode()), name) for name in names]),
            thresholds,
            BITS if communities and is_calibrated else -np.inf,
        )
        members, existing = np.split(np.arange(len(entries)), [len(opened.queries)])
        owners = cover(linker, members, existing)
        if communities:
            owners = leiden.communities(linker, owners, is_calibrated, thresholds.bits != min_bits)
        table = form.write([form.piece_of(_fields(names, owners, members))], output)
        _report(owners, len(members))
        if representatives is not None:
            parts = map(entries.take, chunks(np.unique(owners), POOL))
            createdb(parts, representatives, method=opened.method, threads=threads)
    return table


def _check_outputs(
    form: Form, output: Output | None, database: str | os.PathLike[str] | None, inputs: list[object]
) -> None:
    if form.kind == A3M:
        raise InputError(f"{output}: expected the name of a table; search writes A3M")
    check_output(output, inputs)
    if database is not None:
        if isinstance(output, str | os.PathLike) and Path(output).resolve() == Path(database).resolve():
            raise InputError(f"{output}: expected one name for the table and another for the representatives")
        check_output(database, inputs, DATABASE)
        refuse_replacing(Path(database))


def _ranks(keys: list) -> Array:
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))


def _fields(names: list[str], owners: Array, members: Array) -> list[Field]:
    """By the names of the representatives, each of which is its own first member, and then of the members."""
    by_name, theirs = _ranks(names), owners[members]
    rows = members[np.lexsort((by_name[members], theirs != members, by_name[theirs]))]
    return [
        Field(column, TEXT, [names[k] for k in indexes.tolist()])
        for column, indexes in zip(_COLUMNS, (owners[rows], rows), strict=True)
    ]


def _report(owners: Array, count: int) -> None:
    """The entries from ``count`` on are the existing representatives."""
    in_new = owners[owners < count]
    if count < len(owners):
        _log.info("%d of %d entries joined existing clusters", count - len(in_new), count)
    if len(sizes := np.unique_counts(in_new).counts):
        _log.info(
            "entries: %d; clusters: %d; singletons: %d; largest cluster: %d",
            *(len(in_new), len(sizes), (sizes == 1).sum(), sizes.max()),
        )
