"""Making a database, or adding to one."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import get_args

from alphabetkit.building import jobs
from alphabetkit.building.checking import Duplicates, named_by_folders, with_distinct_names, without_far_twins
from alphabetkit.building.output import is_vacant, put_in_place, refuse_replacing, working_folder
from alphabetkit.building.recipe import AlphabetReference, Wanted, choose_tracks, has_tracks
from alphabetkit.building.shards import Builder, Record
from alphabetkit.building.tasks import run_task, task_of
from alphabetkit.components import catalog
from alphabetkit.compute.cluster import Cluster, Scheduler, connected
from alphabetkit.errors import InputError
from alphabetkit.methods.loading import MethodSource, load_method
from alphabetkit.progress import progress
from alphabetkit.reading.letters import LetterSource
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.outcomes import Tally
from alphabetkit.storage.database import Database, read_database, shards_of
from alphabetkit.storage.guard import refuse_overwriting_inputs
from alphabetkit.storage.imported import Attaching
from alphabetkit.storage.opening import Inputs, Part, listed, origin_of, sorted_inputs, unused_track
from alphabetkit.storage.shard import Source
from alphabetkit.storage.taxdump import read_taxdump
from alphabetkit.storage.taxonomy import Taxonomy

_log = logging.getLogger(__name__)


def createdb(
    inputs: Inputs,
    output: str | os.PathLike[str],
    *,
    alphabets: AlphabetReference | Iterable[AlphabetReference] | None = None,
    method: MethodSource | None = None,
    tracks: Mapping[str, LetterSource] | None = None,
    append: bool = False,
    duplicates: Duplicates = "refuse",
    taxonomy: str | os.PathLike[str] | None = None,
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
        duplicates: What an entry with the name of an earlier one gets: ``refuse``, ``skip`` or ``replace``.
        taxonomy: NCBI's ``taxdump.tar.gz``, or its folder, from which the entries' taxa get names and lineages.
        scheduler: The address or the client of a Dask cluster that shares the inputs' and the output's file system.

    >>> import alphabetkit as ak
    >>> createdb(ak.load_dataset().chains[:3], "db", alphabets="aa")
    <Database: 3 entries, ... residues; stored tracks: aa>
    """
    inputs = listed(inputs)
    if duplicates not in get_args(Duplicates):
        raise InputError(f"duplicates: expected one of {', '.join(get_args(Duplicates))}, got '{duplicates}'")
    if isinstance(alphabets, str) or not isinstance(alphabets, Iterable | None):
        alphabets = [alphabets]
    references = list(alphabets or ())
    named = [f"{name}={source}" for name, source in (tracks or {}).items() if not isinstance(source, Mapping)]
    _refuse_output(Path(output), [*inputs, *named, *references, method, taxonomy])
    tree = read_taxdump(taxonomy) if taxonomy else None
    target = Path(output).resolve()
    with connected(scheduler) as cluster, working_folder(target) as work:
        existing = read_database(output) if append and not is_vacant(target) else None
        parts, letters = sorted_inputs([existing, *inputs] if existing else inputs, tracks, options)
        if _have_coordinates(parts) and method is None and alphabets is None and not existing:
            method = "default"
        wanted = _tracks(references, method, parts, letters, existing)
        builder = Builder(work, wanted, options or ReadOptions(), jobs.SHARD_RESIDUES, letters, threads)
        # With no entries to add, the tracks are written anew, which also mends a damaged one.
        stays = inputs and existing and parts[0] is existing and has_tracks(existing, wanted)
        staying, added = (existing, parts[1:]) if stays else (None, parts)
        build(builder, added, target, cluster, staying, duplicates=duplicates, taxonomy=tree)
        database = read_database(output)
    names = ", ".join(track.name for track in database.stored) or "none"
    _log.info("%s: %d entries, %d residues; tracks: %s", output, len(database), database.residues, names)
    return database


def build(
    builder: Builder,
    parts: Sequence[Part],
    output: Path,
    cluster: Cluster | None,
    staying: Database | None = None,
    is_temporary: bool = False,
    duplicates: Duplicates = "refuse",
    taxonomy: Taxonomy | None = None,
) -> None:
    """Make ``output`` from ``parts``. ``staying`` is the database there, if its shards are to come first.

    ``taxonomy`` is added to those of the databases among them.
    """
    databases = [part for part in (staying, *parts) if isinstance(part, Database)]
    taxonomy = Taxonomy.joined([taxonomy or Taxonomy(), *(each.taxonomy for each in databases)])
    tally, entries, new = Tally(), len(staying or ()), []
    with progress("Storing entries", None) as advance:
        for shard in _run(builder, jobs.plan(parts, {str(output), str(builder.folder)}), cluster, advance):
            record = Record.of(shard)
            tally.add(record.tally)
            entries += record.entries
            if record.sources:
                new.append(shard)
    if paths := [path for part in parts if isinstance(part, list) for path in part]:
        new = named_by_folders(without_far_twins(new, tally), paths, tally.good)
        tally.report(paths)
    if len(tally.errors) > tally.good and not is_temporary:
        raise InputError(
            f"{output} is left as it was, since {len(tally.errors)} of {len(tally.errors) + tally.good} files are "
            "unreadable; mend them, or give only the others"
        )
    old = [shard.path for shard in shards_of(staying) if shard.path] if staying else []
    if new:
        for database in databases:
            database.check_unchanged()
        # A search of a Foldseek database, as in Foldseek, keeps entries that share a name.
        rule = None if is_temporary and not paths else duplicates
        shards = with_distinct_names(old, new, entries, staying and staying.origin, rule)
        put_in_place(shards, output, builder.folder, builder.shard_residues, taxonomy)


def _run(
    builder: Builder, planned: Iterable[jobs.Job], cluster: Cluster | None, advance: Callable[[float], None]
) -> Iterator[Path]:
    """The shards of these jobs, in order. What only this process has open is done here."""
    if cluster and builder.has_imported:
        _log.info("imported letters are in this process's memory, so the cluster is not used")
        cluster = None
    for is_here, group in groupby(
        planned, lambda job: job.key is None or not all(each.path for each in job.shards)
    ):
        if is_here or cluster is None:
            yield from (shard for job in group for shard in builder.run(builder.name(job), job, advance))
            continue
        for shards in cluster.map(run_task, (task_of(builder, job) for job in group)):
            yield from map(Path, shards)
            advance(sum(Record.of(Path(shard)).entries for shard in shards))


def _refuse_output(output: Path, inputs: Iterable[object]) -> None:
    try:
        refuse_overwriting_inputs(output, inputs)
    except InputError as error:
        raise InputError(
            f"{error}. To add to a database, name it only as the output, with --append"
        ) from None
    refuse_replacing(output)


def _tracks(
    references: Sequence[AlphabetReference],
    method: MethodSource | None,
    parts: Sequence[Part],
    letters: Sequence[Attaching],
    existing: Database | None,
) -> list[Wanted]:
    holders: list[list[Source]] = []
    for part in parts:
        if isinstance(part, list):
            holders.append([each.letters for each in letters])
        else:
            holders += [[each] for each in part.parts]
    everything = Database(list(chain.from_iterable(holders)))  # the names may be those of imported tracks
    alphabets = [catalog.get_alphabet(each, imported=everything.imported_alphabets()) for each in references]
    if method is not None:
        alphabets += load_method(method, databases=[everything]).alphabets
    tracks = choose_tracks(alphabets, holders, existing)
    for given in letters:
        if not any(track.keeps(given.track) for track in tracks):
            raise unused_track(given.track.name, given.letters.origin, alphabets)
    return tracks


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
