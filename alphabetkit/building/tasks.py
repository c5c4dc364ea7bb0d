"""A job as a task for a cluster's worker, which has its own plugins and its own view of the files."""

from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from alphabetkit.building.agreement import Place, database_at, place_of, require_same, require_visible
from alphabetkit.building.jobs import Job
from alphabetkit.building.recipe import Wanted
from alphabetkit.building.shards import Builder
from alphabetkit.components import catalog
from alphabetkit.reading.listing import Span
from alphabetkit.reading.options import ReadOptions
from alphabetkit.storage.stored import installed_fingerprint


def task_of(builder: Builder, job: Job) -> tuple[Any, ...]:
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
