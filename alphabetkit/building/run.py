"""One build from start to end: its jobs, here or on a cluster, the checks, and putting the result in place."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from alphabetkit.building import jobs
from alphabetkit.building.agreement import Place, database_at, place_of, require_same, require_visible
from alphabetkit.building.checking import Duplicates, named_by_folders, with_distinct_names, without_far_twins
from alphabetkit.building.jobs import Job
from alphabetkit.building.output import put_in_place
from alphabetkit.building.recipe import Wanted
from alphabetkit.building.shards import Builder, Record
from alphabetkit.components import catalog
from alphabetkit.compute.cluster import Cluster
from alphabetkit.errors import InputError
from alphabetkit.progress import progress
from alphabetkit.reading.listing import Span
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.outcomes import Tally
from alphabetkit.storage.database import Database
from alphabetkit.storage.joined import shards_of
from alphabetkit.storage.opening import Part
from alphabetkit.storage.stored import installed_fingerprint
from alphabetkit.storage.taxonomy import Taxonomy

_log = logging.getLogger(__name__)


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
        for shards in cluster.map(run_task, (_task_of(builder, job) for job in group)):
            yield from map(Path, shards)
            advance(sum(Record.of(Path(shard)).entries for shard in shards))


def _task_of(builder: Builder, job: Job) -> tuple[Any, ...]:
    """The arguments of ``run_task``, as plain values: a worker has its own plugins and working folder."""
    spans = [tuple(span._replace(path=str(Path(span.path).absolute()))) for span in job.spans]
    tracks = [
        (track.name, track.fingerprint, _reference(track, builder.folder), track.imported)
        for track in builder.tracks
    ]
    settings = str(builder.folder), tracks, astuple(builder.options), builder.shard_residues
    return settings, builder.name(job), spans, list(map(place_of, job.shards))


def run_task(settings: tuple[Any, ...], name: str, spans: list[Any], shards: list[Place]) -> list[str]:
    """The paths of the job's shards."""
    folder, tracks, options, shard_residues = settings
    require_visible([folder, *(span[0] for span in spans)])
    builder = Builder(
        Path(folder), [_wanted(*track) for track in tracks], ReadOptions(*options), shard_residues
    )
    job = Job(name, [Span(*span) for span in spans], list(map(database_at, shards)))
    return list(map(str, builder.run(name, job)))


def _reference(track: Wanted, folder: Path) -> str:
    """The alphabet's name or, for a fit that did not come with its plugin, a copy of its model."""
    if track.alphabet is None:
        return ""
    script = f"{path}:" if (path := catalog.script_of(track.alphabet)) else ""  # a worker has not run it
    if not track.alphabet.has_model or installed_fingerprint(track.name) == track.fingerprint:
        return script + track.name
    if not (path := folder / f"{track.fingerprint}.npz").exists():
        replace(track.alphabet.model, kind="alphabet", name=track.name).save(path)
    return f"{script}{path}"


def _wanted(name: str, fingerprint: str, reference: str, imported: bool) -> Wanted:
    alphabet = catalog.get_alphabet(reference) if reference else None
    if alphabet:
        require_same(alphabet.fingerprint, fingerprint, f"version or fit of the alphabet '{name}'")
    return Wanted(name, fingerprint, alphabet, imported)
