"""Neighbourhoods as in the 3Dn paper: each neighbour in a bin, by where it lies in the residue's frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, frozen, offsets_of, rows_of
from alphabetkit.chains import Chains
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.geometry.backbone import residue_frames, torsions
from alphabetkit.geometry.grid import PAPER_GRID, Grid
from alphabetkit.geometry.neighbours import Neighbours, find_neighbours
from alphabetkit.geometry.vectors import at, dot, minus

_CHUNK = 1024  # neighbours binned at a time, which stay in the first cache
# A class, and the ranges of φ and ψ that put a residue in it. Later rows win on an edge.
_REGIONS = (
    (2, -2.51, -0.42, -1.47, 0.63),
    (1, 0.63, 2.51, -0.84, 1.26),
    (0, -np.inf, -0.84, -np.inf, -2.09),
    (0, -np.inf, -0.42, 0.63, np.inf),
)


@dataclass(frozen=True, eq=False)
class Neighbourhoods(Neighbours):
    """Lists of neighbours with their bins: sparse n-hot vectors.

    Attributes:
        bins: uint16, one for each entry of ``rows``.
    """

    bins: Array
    grid: Grid

    def take(self, residues: Array) -> "Neighbourhoods":
        """The lists of these residues only. Their ``rows`` are still those of the whole batch."""
        residues = np.asarray(residues, np.int64)
        entries = rows_of(self.offsets, residues)
        offsets = offsets_of(self.offsets[residues + 1] - self.offsets[residues])
        return Neighbourhoods(offsets, self.rows[entries], self.bins[entries], self.grid)

    def n_hot(self) -> Array:
        """``(residues, grid.size)`` float32 counts of neighbours."""
        dense = np.zeros((len(self.offsets) - 1, self.grid.size), np.float32)
        np.add.at(dense.ravel(), self.owners.astype(np.int64) * self.grid.size + self.bins, np.float32(1))
        return dense


def torsion_classes(chains: Chains) -> Array:
    """``(residues,)`` uint8: 0 strand, 1 left-handed helix, 2 right-handed helix, 3 other or undefined."""
    phi, psi = torsions(chains).T.copy()
    classes = np.full(chains.residues, 3, np.uint8)
    for kind, phi_low, phi_high, psi_low, psi_high in _REGIONS:
        np.putmask(classes, (phi >= phi_low) & (phi <= phi_high) & (psi >= psi_low) & (psi <= psi_high), kind)
    return classes


def bin_neighbours(chains: Chains, grid: Grid = PAPER_GRID) -> Neighbourhoods:
    """Each residue's neighbours and their bins. A residue with no frame has none, but can be one."""
    found = find_neighbours(chains.ca, chains.offsets, 0.99 * grid.radius, grid.separation)
    axes = residue_frames(chains).reshape(-1, 3)
    framed = np.isfinite(axes[::3, 0])
    if not framed.all():
        offsets = offsets_of(found.counts * framed)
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
