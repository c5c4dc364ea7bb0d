"""Running one job: a stream of small pieces is encoded and packed on threads, and gathered into shards."""

import json
import secrets
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, field
from itertools import count, islice
from pathlib import Path
from threading import Semaphore
from typing import NamedTuple

import numpy as np

from alphabetkit.arrays import grouped
from alphabetkit.atomic import replacing
from alphabetkit.building.jobs import Job
from alphabetkit.building.recipe import Wanted
from alphabetkit.chains import rounded
from alphabetkit.compute.threads import ordered_map, thread_count
from alphabetkit.models import digest
from alphabetkit.reading.archives import find_sources
from alphabetkit.reading.batches import read_all
from alphabetkit.reading.entries import FileEntries
from alphabetkit.reading.formats import twin_key
from alphabetkit.reading.options import ReadOptions
from alphabetkit.reading.outcomes import Tally
from alphabetkit.reading.structures import chains_of
from alphabetkit.storage.container import FORMAT_VERSION
from alphabetkit.storage.database import Database, pieces_of
from alphabetkit.storage.files import Packed
from alphabetkit.storage.imported import Attaching
from alphabetkit.storage.opening import with_letters
from alphabetkit.storage.stored import LookedUp

type Piece = tuple[Packed | None, Record]  # None if its files gave no entries
_PIECES_IN_A_SHARD, _PIECES_AHEAD = 512, 48
_BYTES_A_RESIDUE = 40  # wide vectors end a shard early


@dataclass
class Record:
    """Where a shard, or a piece of one, came from. It is saved after its shard, so a job can go on from there.

    Attributes:
        steps: The files, or the pieces of databases, that it used up.
        sources: The origin, the format (none for a database) and the number of entries of each that gave some.
        last: Whether its job ends with it.
    """

    steps: int = 0
    sources: list[tuple[str, str, int]] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    last: bool = False

    @staticmethod
    def exists(shard: Path) -> bool:
        return shard.with_suffix(".json").exists()

    @classmethod
    def of(cls, shard: Path) -> Record:
        fields = json.loads(shard.with_suffix(".json").read_bytes())
        return cls(**fields | {"tally": Tally(**fields["tally"])})

    @property
    def entries(self) -> int:
        return sum(count for *_, count in self.sources)

    def add(self, piece: Record) -> None:
        self.steps += piece.steps
        self.sources += piece.sources
        self.tally.add(piece.tally)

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
        return bool(self.letters) or any(isinstance(track.alphabet, LookedUp) for track in self.tracks)

    def name(self, job: Job) -> str:
        """What the job's files start with. Any change of inputs, alphabets or options changes it."""
        if job.key is None or self.has_imported:
            return secrets.token_hex(8)
        tracks = [(track.fingerprint, track.alphabet is None, track.imported) for track in self.tracks]
        return digest(
            FORMAT_VERSION, job.key, tracks, astuple(self.options), self.shard_residues, self._piece_residues
        )

    def run(self, name: str, job: Job, advance: Callable[[float], None] = lambda entries: None) -> list[Path]:
        """The job's shards. The last may be only a record, of files that gave no entries."""
        paths = (self.folder / f"{name}-{number}.shard" for number in count())
        done, steps = [next(paths)], 0
        while Record.exists(done[-1]):
            record = Record.of(done[-1])
            if record.last:
                return done
            steps += record.steps
            done.append(next(paths))
        parts: list[Packed] = []
        record, weight = Record(), 0
        with closing((self._from_files if job.spans else self._from_databases)(job, steps)) as pieces:
            for packed, piece in pieces:
                if weight >= self.shard_residues:
                    _write(parts, record, done[-1])
                    done.append(next(paths))
                    record, weight = Record(), 0
                record.add(piece)
                if packed:
                    parts.append(packed)
                    weight += weight_of(len(packed.columns["sequence"].values), packed.size)
                    advance(piece.entries)
        record.last = True
        _write(parts, record, done[-1])
        return done

    @property
    def _piece_residues(self) -> int:
        return max(1, self.shard_residues // _PIECES_IN_A_SHARD)

    @property
    def _encoding_threads(self) -> int | None:
        encoders = [track.alphabet for track in self.tracks if track.alphabet and not track.imported]
        return self.threads if all(alphabet.parallel for alphabet in encoders) else 1

    def _from_files(self, job: Job, skipped: int) -> Generator[Piece]:
        def piece(files: list[FileEntries]) -> Piece:
            record = Record(len(files))
            good = record.tally.accepted(files, self.options.strict)
            record.sources = [(file.origin, file.outcome, len(file.names)) for file in good]
            if not good:
                return None, record
            with turns:
                entries = Database(chains_of(good), (), good[0].origin)
                return self._packed(with_letters(entries, self.letters)), record

        turns = Semaphore(thread_count(self.threads))  # parsing and encoding share the cores
        sources = islice(find_sources(job.spans), skipped, None)
        with closing(read_all(sources, self.options, self.threads, turns)) as files:
            groups = grouped(
                files, lambda f: sum(f.lengths) or 1, self._piece_residues, lambda f: twin_key(f.origin)
            )
            yield from ordered_map(piece, _reading_ahead(groups), self._encoding_threads)

    def _from_databases(self, job: Job, skipped: int) -> Generator[Piece]:
        def piece(entries: Database) -> Piece:
            # What is on disk is rounded already.
            packed = self._packed(entries if job.key else _as_stored(entries))
            return packed, Record(1, [(entries.origin, "", len(entries))])

        groups = (entries for shard in job.shards for entries in pieces_of(shard, self._piece_residues))
        yield from ordered_map(piece, islice(groups, skipped, None), self._encoding_threads)

    def _packed(self, entries: Database) -> Packed:
        return Packed.of(entries.chains, [track.made(entries) for track in self.tracks])


def weight_of(residues: int, size: int) -> int:
    """The residues that entries of this size in bytes count for in a shard."""
    return max(residues, size // _BYTES_A_RESIDUE)


def _reading_ahead(groups: Iterator[list[FileEntries]]) -> Iterator[list[FileEntries]]:
    """The first piece loads the encoders, which takes one core half a second. Meanwhile the others read on."""
    yield from islice(groups, 1)
    yield from list(islice(groups, _PIECES_AHEAD))
    yield from groups


def _as_stored(entries: Database) -> Database:
    """Letters must be those of the coordinates that are stored, so chains made by hand are rounded first."""
    chains, given = rounded(entries.chains), entries.chains.atoms
    same = all(np.array_equal(xyz, given[name], equal_nan=True) for name, xyz in chains.atoms.items())
    return entries if same else Database(chains, entries.stored, entries.origin)


def _write(parts: list[Packed], record: Record, path: Path) -> None:
    """This empties ``parts``."""
    if parts:
        whole = Packed.concatenate(parts)
        parts.clear()
        whole.write(path)
    record.save(path)
