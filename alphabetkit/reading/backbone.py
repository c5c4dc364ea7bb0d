"""Rebuilding N, C and O from a trace of Cα.

A small network sees the Cα of the residues nearby in the chain, in a frame made of three of them, and places the
atoms in that frame. It never sees the amino acids.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from alphabetkit.arrays import Array, batches, offsets_of, rows_of
from alphabetkit.chains import Chains
from alphabetkit.models import Model
from alphabetkit.reading.polymers import LONGEST_CA_STEP

SHIPPED_BACKBONE = Path(__file__).with_name("backbone.npz")
REBUILT = ("n", "c", "o")
_REACH = np.array([-5, -4, -3, -2, -1, 1, 2, 3, 4, 5])
_SCALES = (0.5 / np.sqrt(np.abs(_REACH))).astype(np.float32)
_BOND_LENGTHS = np.array([[1.458], [1.525]], np.float32)  # Cα to N and to C, in Å
_AT_ONCE = 2**12  # residues
FEATURES = 4 * len(_REACH)


def with_backbone(chains: Chains, model: Model | None = None) -> Chains:
    """The chains with N, C and O for every stretch of three or more residues that have none of N and C.

    An atom that is missing here and there stays missing, since alphabets have their own rules for that.
    """
    if not chains.atoms or not np.isnan(chains.n[:, 0]).any():
        return chains
    bare = np.isnan(chains.n[:, 0]) & np.isnan(chains.c[:, 0])
    thirds = bare[:-2] & bare[1:-1] & bare[2:]  # where three start
    ends = (chains.offsets[1:, None] - [1, 2]).ravel()
    thirds[ends[(ends >= 0) & (ends < len(thirds))]] = False
    if not thirds.any():
        return chains
    wanted = np.convolve(thirds, np.ones(3, bool))
    atoms = {name: chains.atoms[name].copy() for name in REBUILT}
    chosen = np.flatnonzero(np.logical_or.reduceat(wanted, chains.offsets[:-1]))
    for indexes in (chosen[run] for run in batches(chains.lengths[chosen], _AT_ONCE)):
        rows = rows_of(chains.offsets, indexes)
        placed = _place(chains.ca[rows], offsets_of(chains.lengths[indexes]), (model or _shipped()).arrays)
        placed, rows = placed.compress(wanted[rows], axis=0), rows[wanted[rows]]
        for k, name in enumerate(REBUILT):
            atoms[name][rows] = placed[:, k]
    return chains.with_atoms(**atoms)


def describe(ca: Array, offsets: Array) -> tuple[Array, Array]:
    """Each residue's features ``(residues, FEATURES)`` and frame ``(residues, 3, 3)``, with axes as rows.

    Both are NaN where a residue is not in an unbroken, bent run of three.
    """
    rows = np.arange(len(ca))
    starts = np.append(True, _lengths(np.diff(ca, axis=0)) > LONGEST_CA_STEP)
    starts[offsets[:-1]] = True
    edges, run = np.append(np.flatnonzero(starts), len(ca)), np.cumsum(starts) - 1
    first, last = edges[run], edges[run + 1] - 1
    corner = np.clip(rows, first + 1, last - 1)  # the ends of a run borrow their neighbour's frame
    back, forth = (_unit(ca.take(corner + step, axis=0, mode="clip") - ca[corner]) for step in (-1, 1))
    along, outward = _unit(forth - back), _unit(forth + back)
    frames = np.stack([along, outward, np.cross(along, outward)], axis=1)
    frames[last - first < 2] = np.nan
    nearby = rows[:, None] + _REACH
    present = (nearby >= first[:, None]) & (nearby <= last[:, None])
    local = (ca.take(nearby, axis=0, mode="clip") - ca[:, None]) @ frames.swapaxes(1, 2)
    return np.concatenate(
        [local.reshape(len(ca), -1) * (present * _SCALES).repeat(3, 1), ~present], axis=1
    ), frames


def predict(parameters: Mapping[str, Any], features: Any) -> Any:
    """``(residues, 3, 3)``: each of ``REBUILT`` in the residue's frame. Runs on NumPy and on JAX arrays."""
    layers = len(parameters) // 2
    for layer in range(layers):
        features = features @ parameters[f"weights{layer}"]
        features += parameters[f"bias{layer}"]
        if layer < layers - 1:
            features *= features > 0
    return features.reshape(-1, len(REBUILT), 3)


def _place(ca: Array, offsets: Array, parameters: Mapping[str, Array]) -> Array:
    features, frames = describe(ca, offsets)
    # Chain by chain, so that the last digit does not depend on what else was read.
    local = np.concatenate([predict(parameters, own) for own in np.split(features, offsets[1:-1])])
    local[:, :2] = _unit(local[:, :2]) * _BOND_LENGTHS
    return ca[:, None] + local @ frames


def _unit(vectors: Array) -> Array:
    with np.errstate(invalid="ignore", divide="ignore"):
        return vectors / _lengths(vectors)[..., None]


def _lengths(vectors: Array) -> Array:
    """``np.linalg.norm`` is slow along so short an axis."""
    squares = vectors * vectors
    return np.sqrt(squares[..., 0] + squares[..., 1] + squares[..., 2])


@cache
def _shipped() -> Model:
    return Model.load(SHIPPED_BACKBONE)
