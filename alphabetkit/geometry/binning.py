"""Neighbourhoods as in the 3Dn paper: each neighbour in a bin, by where it lies in the residue's frame."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, frozen, rows_of
from alphabetkit.chains import Chains
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.errors import InputError
from alphabetkit.geometry.backbone import residue_frames, torsions
from alphabetkit.geometry.neighbours import Neighbours, find_neighbours
from alphabetkit.geometry.vectors import at, dot, minus

CLASSES = ("strand", "left-handed helix", "right-handed helix", "other")
MAX_BINS = 4096
_CHUNK = 1024  # neighbours binned at a time, which stay in the first cache
# A class, and the ranges of φ and ψ that put a residue in it. Later rows win on an edge.
_REGIONS = (
    (2, -2.51, -0.42, -1.47, 0.63),
    (1, 0.63, 2.51, -0.84, 1.26),
    (0, -np.inf, -0.84, -np.inf, -2.09),
    (0, -np.inf, -0.42, 0.63, np.inf),
)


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
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class Neighbourhoods(Neighbours):
    """Lists of neighbours with their bins: sparse n-hot vectors.

    Attributes:
        bins: uint16, one for each entry of ``rows``.
    """

    bins: Array
    grid: Grid

    def n_hot(self, residues: Array | None = None) -> Array:
        """``(residues, grid.size)`` uint8 counts of neighbours, for all residues or those chosen."""
        residues = np.arange(len(self.offsets) - 1) if residues is None else np.asarray(residues)
        owners = np.repeat(np.arange(len(residues)), self.offsets[residues + 1] - self.offsets[residues])
        cells, counts = np.unique(
            owners * self.grid.size + self.bins[rows_of(self.offsets, residues)], return_counts=True
        )
        dense = np.zeros((len(residues), self.grid.size), np.uint8)
        dense.ravel()[cells] = np.minimum(counts, 255)
        return dense


def torsion_classes(chains: Chains) -> Array:
    """``(residues,)`` uint8: 0 strand, 1 left-handed helix, 2 right-handed helix, 3 other or undefined."""
    phi, psi = torsions(chains).T.copy()
    classes = np.full(chains.residues, 3, np.uint8)
    for kind, phi_low, phi_high, psi_low, psi_high in _REGIONS:
        np.putmask(classes, (phi >= phi_low) & (phi <= phi_high) & (psi >= psi_low) & (psi <= psi_high), kind)
    return classes


def bin_neighbours(chains: Chains, grid: Grid = Grid()) -> Neighbourhoods:
    """Each residue's neighbours and their bins. A residue with no frame has none, but can be one."""
    found = find_neighbours(chains.ca, chains.offsets, 0.99 * grid.radius, grid.separation)
    axes = residue_frames(chains).reshape(-1, 3)
    framed = np.isfinite(axes[::3, 0])
    if not framed.all():
        offsets = np.concatenate([[0], np.cumsum(found.counts * framed)])
        found = Neighbours(frozen(offsets), frozen(found.rows[np.repeat(framed, found.counts)]))
    # Edges in quantities that rise with the three coordinates and need no cube or arc tangent.
    shells = grid.radius * np.cbrt(np.arange(1, grid.shells) / grid.shells)
    turn = 2 * np.pi * np.arange(1, grid.azimuths) / grid.azimuths
    lean = 1 - np.cos(turn) / (np.abs(np.cos(turn)) + np.abs(np.sin(turn)))
    azimuths = np.where(turn <= np.pi, lean, 4 - lean)
    polars = 2 * np.arange(1, grid.polars) / grid.polars - 1
    edges = [edge.astype(np.float32) for edge in (shells, azimuths, polars)]
    bins = np.empty(len(found.rows), np.uint16)
    local = np.zeros((4, _CHUNK + int(found.counts.max(initial=0)) + 16), np.float32)
    classes = torsion_classes(chains)
    _bin(chains.ca, axes, classes, found.offsets, found.rows, *edges, local, bins)
    return Neighbourhoods(found.offsets, found.rows, frozen(bins), grid)


@compiled
def _bin(
    ca: Array,
    axes: Array,
    classes: Array,
    offsets: Array,
    rows: Array,
    shells: Array,
    azimuths: Array,
    polars: Array,
    local: Array,
    bins: Array,
) -> None:
    zero, one, width = simd.splat(local, 0), simd.splat(local, 1), local.shape[1]
    done = 0
    for i in range(len(ca)):
        origin, ex, ey, ez = at(ca, i), at(axes, 3 * i), at(axes, 3 * i + 1), at(axes, 3 * i + 2)
        for entry in range(offsets[i], offsets[i + 1]):
            j, slot = np.uint32(rows[np.uint64(entry)]), np.uint64(entry - done)
            step = minus(at(ca, j), origin)
            local[0, slot], local[1, slot], local[2, slot] = dot(step, ex), dot(step, ey), dot(step, ez)
            local[3, slot] = classes[j]
        waiting = offsets[i + 1] - done
        if waiting < _CHUNK and i < len(ca) - 1:
            continue
        for k in range(0, waiting, 16):
            x, y, z = simd.load(local, k), simd.load(local, width + k), simd.load(local, 2 * width + k)
            r = simd.sqrt(x * x + y * y + z * z)
            lean = one - x / (simd.distance(x, zero) + simd.distance(y, zero))
            index = _refine(simd.load(local, 3 * width + k), r, shells)
            index = _refine(index, simd.select(y < zero, simd.splat(local, 4) - lean, lean), azimuths)
            simd.store(local, k, _refine(index, (zero - z) / r, polars))
        for k in range(waiting):
            bins[np.uint64(done + k)] = np.int32(local[0, k])
        done += waiting


@inlined
def _refine(index: Any, value: Any, edges: Array) -> Any:
    """Append to a bin's number one digit: how many edges the value has passed."""
    index = index * simd.splat(edges, len(edges) + 1)
    for edge in edges:
        index = simd.select(value > simd.splat(edges, edge), index + simd.splat(edges, 1), index)
    return index
