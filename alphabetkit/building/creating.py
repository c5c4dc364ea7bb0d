"""Making a database, or adding to one."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from alphabetkit.building import jobs
from alphabetkit.building.checking import refuse_repeated_names, without_far_twins
from alphabetkit.building.output import put_in_place, refuse_replacing, working_folder
from alphabetkit.building.recipe import choose_tracks, has_tracks
from alphabetkit.building.shards import Builder, Record, run_task
from alphabetkit.components import catalog
from alphabetkit.compute.cluster import Cluster, Scheduler, connected
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.progress import progress
from alphabetkit.reading.letters import LetterSource
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.outcomes import Tally
from alphabetkit.storage.database import Database
from alphabetkit.storage.encoding import AlphabetReference
from alphabetkit.storage.files import DatabaseFile
from alphabetkit.storage.folders import DatabaseFolder, read_database
from alphabetkit.storage.imported import Attaching, register_imported
from alphabetkit.storage.opening import Inputs, listed, origin_of, refuse_overwriting_inputs, sorted_inputs

_log = logging.getLogger(__name__)
Part = Database | list[str]


def createdb(
    inputs: Inputs,
    output: str | os.PathLike[str],
    *,
    alphabets: AlphabetReference | Iterable[AlphabetReference] | None = None,
    method: MethodSource | None = None,
    tracks: Mapping[str, LetterSource] | None = None,
    append: bool = False,
    options: ReadOptions | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Database:
    """Store chains and their tracks, and return the database opened. Databases among the inputs keep their tracks.

    It is one file, or past about 4 million residues a folder of shards. After a kill, the same call resumes.

    Args:
        inputs: Anything that ``open_database`` takes. May be empty, with ``tracks`` or ``append``.
        alphabets, method: Store these alphabets, and this method's. With neither, a new database of structures
            gets those of the method ``default``.
        tracks: Letters or vectors computed elsewhere, by the alphabet's name, as ``import_track`` takes them.
        append: Add to the database at ``output`` instead of replacing it.
        scheduler: The address or the client of a Dask cluster that shares the inputs' and the output's file system.
    """
    inputs = listed(inputs)
    if isinstance(alphabets, str) or not isinstance(alphabets, Iterable | None):
        alphabets = [alphabets]
    references = list(alphabets or ())
    named = [f"{name}={source}" for name, source in (tracks or {}).items() if not isinstance(source, Mapping)]
    try:
        refuse_overwriting_inputs(output, [*inputs, *named, *references, method])
    except InputError as error:
        raise InputError(
            f"{error}. To add to a database, name it only as the output, with --append"
        ) from None
    refuse_replacing(Path(output))
    target = Path(output).resolve()
    with connected(scheduler) as cluster, working_folder(target) as work:
        is_held = (
            append
            and target.exists()
            and (any(target.iterdir()) if target.is_dir() else target.stat().st_size)
        )
        existing = [read_database(output)] if is_held else []
        parts, letters = sorted_inputs([*existing, *inputs], tracks, options)
        holders = _holders(parts, letters)
        register_imported(*(holder for each in holders for holder in each))
        if _have_coordinates(parts) and method is None and alphabets is None and not existing:
            method = "default"
        asked = [
            *map(catalog.get_alphabet, references),
            *(() if method is None else load_method(method).alphabets),
        ]
        wanted = choose_tracks(asked, holders)
        staying = (
            existing[0] if existing and parts[0] is existing[0] and has_tracks(existing[0], wanted) else None
        )
        builder = Builder(work, wanted, options or ReadOptions(), jobs.SHARD_RESIDUES, letters, threads)
        _build(builder, parts[1:] if staying else parts, staying, target, cluster)
        database = read_database(output)
    names = ", ".join(track.name for track in database.stored) or "none"
    _log.info("%s: %d entries, %d residues; tracks: %s", output, len(database), database.residues, names)
    return database


def _holders(parts: Sequence[Part], letters: Sequence[Attaching]) -> list[list[Database]]:
    """For each source of entries, the databases that hold tracks of them."""
    return [
        holders
        for part in parts
        for holders in (
            [[each.letters for each in letters]] if isinstance(part, list) else [[p] for p in part.parts]
        )
    ]


def _have_coordinates(parts: Sequence[Part]) -> bool:
    kinds = {}
    for part in parts:
        if isinstance(part, list):
            kinds[True] = origin_of(part)
        else:
            kinds |= {each.has_coordinates: each.origin for each in part.parts}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True]} has coordinates and {kinds[False]} has none; one database cannot hold both"
        )
    return True in kinds


def _build(
    builder: Builder,
    parts: Sequence[Part],
    staying: DatabaseFile | DatabaseFolder | None,
    output: Path,
    cluster: Cluster | None,
) -> None:
    """Put the shards of ``staying``, and new ones of ``parts``, at ``output``."""
    tally, entries, new = Tally(), len(staying or ()), []
    with progress("Storing entries", None) as advance:
        for shard in _run(builder, jobs.plan(parts, {str(output), str(builder.folder)}), cluster, advance):
            record = Record.of(shard)
            tally.add(record.tally)
            entries += sum(count for *_, count in record.sources)
            new += [shard] if record.sources else []
    if paths := [path for part in parts if isinstance(part, list) for path in part]:
        new = without_far_twins(new, tally)
        tally.report(paths)
    old = [output] if staying else []
    if isinstance(staying, DatabaseFolder):
        old = list(map(staying.shard_path, range(len(staying.listed))))
    refuse_repeated_names(old, new, entries, staying and staying.origin)
    put_in_place([*old, *new], output, builder.folder, builder.shard_residues)


def _run(
    builder: Builder, planned: Iterable[jobs.Job], cluster: Cluster | None, advance: Callable[[float], None]
) -> Iterator[Path]:
    """The shards of these jobs, in order. What exists only in this process is done here."""
    if cluster and builder.has_imported:
        _log.info("imported letters are in this process's memory, so the cluster is not used")
        cluster = None
    for is_here, group in groupby(planned, lambda job: job.key is None):
        if is_here or cluster is None:
            yield from (shard for job in group for shard in builder.run(builder.name(job), job, advance))
        else:
            for shards in cluster.map(run_task, (builder.task(builder.name(job), job) for job in group)):
                yield from map(Path, shards)
