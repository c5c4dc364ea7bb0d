"""How the space round a residue is cut into bins."""

import math
from dataclasses import dataclass

from alphabetkit.errors import InputError

CLASSES = ("strand", "left-handed helix", "right-handed helix", "other")
MAX_BINS = 4096


@dataclass(frozen=True)
class Grid:
    """A sphere round the Cα, cut into cells of equal volume. A bin is a cell and a class of neighbour.

    Attributes:
        radius: In Å. As in the paper's code, neighbours are those within 99% of it.
        shells, azimuths, polars: The cuts along the radius, round the frame's z axis and down from it.
        separation: Residues closer than this along the chain are not neighbours.
    """

    radius: float = 15.0
    shells: int = 5
    azimuths: int = 10
    polars: int = 5
    separation: int = 6

    def __post_init__(self) -> None:
        if not 4 <= self.radius <= 30:
            raise InputError(f"radius: expected 4 to 30 Å, got {self.radius}")
        for name in ("shells", "azimuths", "polars", "separation"):
            if getattr(self, name) < 1:
                raise InputError(f"{name}: expected 1 or more, got {getattr(self, name)}")
        if self.size > MAX_BINS:
            cells = len(CLASSES)
            raise InputError(
                f"shells × azimuths × polars: expected up to {MAX_BINS // cells}, got {self.size // cells}"
            )

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """Bins are numbered in the order of an array of this shape: class, shell, azimuth, polar."""
        return len(CLASSES), self.shells, self.azimuths, self.polars

    @property
    def size(self) -> int:
        """The number of bins."""
        return math.prod(self.shape)


PAPER_GRID = Grid()
