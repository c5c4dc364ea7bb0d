"""Running one job: a stream of small pieces is encoded and packed on threads, and gathered into shards.

Each shard is followed by a record, and a job that runs again goes on after its last record.
"""

import json
import os
import secrets
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, field
from itertools import count, islice
from pathlib import Path
from threading import Semaphore
from typing import Any, NamedTuple

import numpy as np

from alphabetkit.arrays import batches
from alphabetkit.atomic import replacing
from alphabetkit.building.jobs import Job
from alphabetkit.building.recipe import Wanted
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.errors import InputError
from alphabetkit.models import digest
from alphabetkit.reading.entries import FileEntries
from alphabetkit.reading.grouping import grouped
from alphabetkit.reading.listing import Span
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.outcomes import Tally
from alphabetkit.reading.precision import rounded
from alphabetkit.reading.sources import find_sources
from alphabetkit.reading.structures import chains_of, without_twins
from alphabetkit.reading.workers import read_all
from alphabetkit.storage.container import FORMAT_VERSION
from alphabetkit.storage.database import Database
from alphabetkit.storage.files import DatabaseFile, Packed
from alphabetkit.storage.imported import Attaching
from alphabetkit.storage.opening import with_letters
from alphabetkit.storage.stored import LookedUp

_PIECES_IN_A_SHARD = 128
_BYTES_A_RESIDUE = 40  # wide vectors end a shard early


@dataclass
class Record:
    """Where a piece or a shard came from.

    Attributes:
        steps: The files, or the pieces of databases, that it used up.
        sources: The origin, the format (none for a database) and the number of entries of each that gave some.
        last: Whether its job ends with it.
    """

    steps: int = 0
    sources: list[tuple[str, str, int]] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    last: bool = False

    @classmethod
    def of(cls, shard: Path) -> "Record":
        fields = json.loads(shard.with_suffix(".json").read_bytes())
        return cls(**fields | {"tally": Tally(**fields["tally"])})

    def save(self, shard: Path) -> None:
        with replacing(shard.with_suffix(".json")) as stream:
            stream.write(json.dumps(vars(self) | {"tally": vars(self.tally)}).encode())


class Builder(NamedTuple):
    """How all the jobs of one build are run, into ``folder``."""

    folder: Path
    tracks: Sequence[Wanted]
    options: ReadOptions
    shard_residues: int
    letters: Sequence[Attaching] = ()
    threads: int | None = 1

    @property
    def has_imported(self) -> bool:
        return bool(self.letters) or any(
            track.imported or isinstance(track.alphabet, LookedUp) for track in self.tracks
        )

    def name(self, job: Job) -> str:
        """What the job's files start with. Any change of inputs, alphabets or options changes it."""
        if job.key is None or self.has_imported:
            return secrets.token_hex(8)
        tracks = [(track.fingerprint, track.alphabet is None) for track in self.tracks]
        return digest(FORMAT_VERSION, job.key, tracks, astuple(self.options), self.shard_residues)

    def run(self, name: str, job: Job, advance: Callable[[float], None] = lambda entries: None) -> list[Path]:
        """The job's shards. The last may be only a record, of files that gave no entries."""
        paths = (self.folder / f"{name}-{number}.shard" for number in count())
        done, steps = [next(paths)], 0
        while done[-1].with_suffix(".json").exists():
            record = Record.of(done[-1])
            if record.last:
                return done
            steps += record.steps
            done.append(next(paths))
        parts: list[Packed] = []
        record, weight = Record(), 0
        with closing(self._pieces(job, steps)) as pieces:
            for packed, piece in pieces:
                if weight >= self.shard_residues:
                    _write(parts, record, done[-1])
                    done.append(next(paths))
                    record, weight = Record(), 0
                record.steps += piece.steps
                record.sources += piece.sources
                record.tally.add(piece.tally)
                if packed:
                    parts.append(packed)
                    weight += weight_of(len(packed.columns["sequence"].values), packed.size)
                    advance(len(packed.columns["name"].lengths))
        record.last = True
        _write(parts, record, done[-1])
        return done

    def _pieces(self, job: Job, skipped: int) -> Generator[tuple[Packed | None, Record], None, None]:
        """The pieces in order, after so many steps."""
        size = max(1, self.shard_residues // _PIECES_IN_A_SHARD)
        turns = Semaphore(thread_count(self.threads))  # parsing and encoding share the cores
        parallel = all(
            track.alphabet.parallel for track in self.tracks if track.alphabet and not track.imported
        )
        threads = self.threads if parallel else 1

        def of_files(files: list[FileEntries]) -> tuple[Packed | None, Record]:
            record = Record(len(files))
            good = [file for file in files if record.tally.accepts(file, self.options.strict)]
            good = without_twins(good, record.tally)
            record.sources = [(file.origin, file.outcome, len(file.names)) for file in good]
            if not good:
                return None, record
            with turns:
                entries = Database(chains_of(good), (), good[0].origin)
                return self._packed(with_letters(entries, self.letters)), record

        def of_database(entries: Database) -> tuple[Packed | None, Record]:
            return self._packed(_as_stored(entries)), Record(1, [(entries.origin, "", len(entries))])

        if job.spans:
            with closing(
                read_all(islice(find_sources(job.spans), skipped, None), self.options, self.threads, turns)
            ) as files:
                yield from ordered_map(
                    of_files, grouped(files, lambda file: max(1, sum(file.lengths)), size), threads
                )
        else:
            pieces = (piece for shard in job.shards for piece in pieces_of(shard, size))
            yield from ordered_map(of_database, islice(pieces, skipped, None), threads)

    def _packed(self, entries: Database) -> Packed:
        return Packed.of(entries.chains, [track.made(entries) for track in self.tracks])

    def task(self, name: str, job: Job) -> tuple[Any, ...]:
        """Plain values for ``run_task``, whose working folder may be another."""
        spans = [tuple(span._replace(path=str(Path(span.path).absolute()))) for span in job.spans]
        tracks = [track.for_worker(self.folder) for track in self.tracks]
        shards = [str(shard.path) for shard in job.shards]
        return str(self.folder), tracks, astuple(self.options), self.shard_residues, name, spans, shards


def run_task(
    folder: str,
    tracks: list[Any],
    options: Any,
    shard_residues: int,
    name: str,
    spans: list[Any],
    shards: list[str],
) -> list[str]:
    """A job on a cluster's worker."""
    if not Path(folder).is_dir():
        raise InputError(f"it cannot see {folder}; the output must be on a shared file system")
    builder = Builder(
        Path(folder), [Wanted.on_worker(*track) for track in tracks], ReadOptions(*options), shard_residues
    )
    job = Job(name, [Span(*span) for span in spans], list(map(DatabaseFile, shards)))
    if unseen := next((span.path for span in job.spans if not os.path.lexists(span.path)), None):
        raise InputError(f"it cannot see {unseen}; the inputs must be on a shared file system")
    return list(map(str, builder.run(name, job)))


def pieces_of(shard: Database, residues: int) -> Iterator[Database]:
    """Runs of its entries that are small enough to unpack."""
    return (shard.take(np.arange(run.start, run.stop)) for run in batches(shard.lengths, residues))


def weight_of(residues: int, size: int) -> int:
    """The residues that entries of this size in bytes count for in a shard."""
    return max(residues, size // _BYTES_A_RESIDUE)


def _as_stored(entries: Database) -> Database:
    """Letters must be those of the coordinates that are stored, so chains made by hand are rounded first."""
    chains = rounded(entries.chains)
    if all(
        np.array_equal(xyz, entries.chains.atoms[name], equal_nan=True) for name, xyz in chains.atoms.items()
    ):
        return entries
    return Database(chains, entries.stored, entries.origin)


def _write(parts: list[Packed], record: Record, path: Path) -> None:
    """This empties ``parts``."""
    if parts:
        whole = Packed.concatenate(parts)
        parts.clear()
        whole.write(path)
    record.save(path)
