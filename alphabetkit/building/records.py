"""The note that follows each shard of an unfinished build. A job that runs again goes on after its last one."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from alphabetkit.atomic import replacing
from alphabetkit.reading.outcomes import Tally


@dataclass
class Record:
    """Where a shard, or a piece of one, came from.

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
    def of(cls, shard: Path) -> "Record":
        fields = json.loads(shard.with_suffix(".json").read_bytes())
        return cls(**fields | {"tally": Tally(**fields["tally"])})

    @property
    def entries(self) -> int:
        return sum(count for *_, count in self.sources)

    def add(self, piece: "Record") -> None:
        self.steps += piece.steps
        self.sources += piece.sources
        self.tally.add(piece.tally)

    def save(self, shard: Path) -> None:
        with replacing(shard.with_suffix(".json")) as stream:
            stream.write(json.dumps(vars(self) | {"tally": vars(self.tally)}).encode())
