"""What a residue's own backbone gives: a Cβ, a frame and two torsions. All are NaN where an atom is missing."""

from typing import Any

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.geometry.vectors import Vector, at, cross, dot, minus, moved, put, unit

# A heuristic for breaks, in Å: a peptide bond is 1.33, and one missing residue leaves about 3 or more.
LONGEST_PEPTIDE_BOND = 2.5


def virtual_cb(chains: Chains) -> Array:
    """``(residues, 3)`` float32, in Å: an ideal Cβ for every residue, glycine too, from N, Cα and C."""
    cb = np.empty((chains.residues, 3), np.float32)
    _place_cb(chains.n, chains.ca, chains.c, cb)
    return cb


def residue_frames(chains: Chains) -> Array:
    """``(residues, 3, 3)`` float32: the axes x, y and z as rows, so ``frame @ (point - ca)`` is local.

    z points from Cα to the virtual Cβ, and x is the part of Cα → N perpendicular to it.
    """
    axes = np.empty((3 * chains.residues, 3), np.float32)
    _build_frames(chains.n, chains.ca, chains.c, axes)
    return axes.reshape(-1, 3, 3)


def torsion_vectors(chains: Chains) -> Array:
    """``(residues, 4)`` float32: cos φ, sin φ, cos ψ and sin ψ. NaN at a chain's ends and across a break."""
    vectors = np.full((chains.residues, 4), np.nan, np.float32)
    _measure_torsions(chains.n, chains.ca, chains.c, chains.offsets, vectors)
    return vectors


def torsions(chains: Chains) -> Array:
    """``(residues, 2)`` float32: φ and ψ in radians. NaN at a chain's ends and across a break."""
    flat = torsion_vectors(chains).ravel()
    return np.arctan2(flat[1::2].copy(), flat[::2].copy()).reshape(-1, 2)


@inlined
def _towards_cb(n: Vector, ca: Vector, c: Vector) -> Vector:
    first, second = minus(ca, n), minus(c, ca)
    zero = np.float32(0)
    out_of_plane = moved((zero, zero, zero), -0.58273431, cross(first, second))
    return moved(moved(out_of_plane, 0.56802827, first), -0.54067466, second)


@compiled
def _place_cb(n: Array, ca: Array, c: Array, cb: Array) -> None:
    for i in range(len(ca)):
        put(cb, i, moved(at(ca, i), 1, _towards_cb(at(n, i), at(ca, i), at(c, i))))


@compiled
def _build_frames(n: Array, ca: Array, c: Array, axes: Array) -> None:
    for i in range(len(ca)):
        z = unit(_towards_cb(at(n, i), at(ca, i), at(c, i)))
        y = unit(cross(z, minus(at(n, i), at(ca, i))))
        put(axes, 3 * i, cross(y, z))
        put(axes, 3 * i + 1, y)
        put(axes, 3 * i + 2, z)


@inlined
def _torsion(before: Vector, axis: Vector, after: Vector) -> tuple[Any, Any]:
    """The cosine and sine of the turn about ``axis`` between the bonds on either side of it."""
    normal = cross(axis, after)
    x, y = dot(cross(before, axis), normal), np.sqrt(dot(axis, axis)) * dot(before, normal)
    scale = np.float32(1) / np.sqrt(x * x + y * y)
    return x * scale, y * scale


@compiled
def _measure_torsions(n: Array, ca: Array, c: Array, offsets: Array, out: Array) -> None:
    for chain in range(len(offsets) - 1):
        for i in range(offsets[chain], offsets[chain + 1] - 1):
            j = i + 1
            bond = minus(at(n, j), at(c, i))
            if dot(bond, bond) < LONGEST_PEPTIDE_BOND**2:
                out[i, 2], out[i, 3] = _torsion(minus(at(ca, i), at(n, i)), minus(at(c, i), at(ca, i)), bond)
                out[j, 0], out[j, 1] = _torsion(bond, minus(at(ca, j), at(n, j)), minus(at(c, j), at(ca, j)))
