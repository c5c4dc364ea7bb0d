"""What the 3Dx network sees of a residue: its neighbourhood, and the backbone on either side of it.

The neighbourhood is sampled at fixed probes in the residue's frame. Each neighbour adds its attributes to the
probes near it, through a smooth bump, which does the work of 3Dn's blurring with no table to fit.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from alphabetkit import Chains, geometry
from alphabetkit.arrays import Array, frozen
from alphabetkit.compute import compiled, dense_layer, inlined, simd
from alphabetkit.geometry import vectors

SEPARATION = 3  # nearer along the chain, a residue is part of the backbone's shape instead
ATTRIBUTES = 12
REACH, TORSION_REACH = 5, 2  # residues on either side whose Cα, and whose torsions, are features
_SHAPE = 3 * 2 * REACH + 4 * (2 * TORSION_REACH + 1)
_LANES = 16
_BUMPS, _RECORD = (
    16,
    32,
)  # a neighbour's record is its place and attributes, and then its bumps at some probes
_SHELLS = ((8, 0.36, 0.4), (16, 0.58, 0.44), (24, 0.82, 0.48))  # probes; their distance and width, in radii
LAYERS = 3


def make_probes(radius: float) -> Array:
    """``(4, probes)``: x, y, z and 1 / width², spread over each shell on a golden spiral."""
    columns = []
    for count, distance, width in _SHELLS:
        k = np.arange(count)
        z, turn = 1 - (2 * k + 1) / count, k * np.pi * (3 - np.sqrt(5))
        xyz = np.stack([np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z])
        columns.append(np.vstack([radius * distance * xyz, np.full(count, (radius * width) ** -2)]))
    return np.hstack(columns).astype(np.float32)


def backbone_features(chains: Chains, room: int) -> tuple[Array, Array, Array]:
    """Each residue's axes and course, and its features, of which the first ``room`` are left for its neighbours."""
    axes = np.nan_to_num(geometry.residue_frames(chains)).reshape(-1, 3)
    torsions = np.nan_to_num(geometry.torsion_vectors(chains))
    features = np.empty((chains.residues, room + _SHAPE), np.float32)
    course = np.empty((chains.residues, 5), np.float32)
    _describe_backbone(chains.ca, chains.offsets, axes, torsions, course, features)
    return axes, course, features


def residue_features(chains: Chains, probes: Array, radius: float) -> Array:
    """``(residues, features)`` float32. A residue with no frame has only its neighbours' torsions."""
    neighbours = geometry.find_neighbours(chains.ca, chains.offsets, radius, SEPARATION)
    axes, course, features = backbone_features(chains, ATTRIBUTES * probes.shape[1])
    records = simd.aligned_empty(int(neighbours.counts.max(initial=0)) * _RECORD, np.float32).reshape(
        -1, _RECORD
    )
    lists = neighbours.offsets, neighbours.rows
    _describe_neighbours(chains.ca, axes, course, *lists, frozen(probes), radius, records, features)
    return features


def embed(network: Mapping[str, Array], features: Array) -> Array:
    """Each residue as a point. The parts' letters are clusters in equal shares of its coordinates."""
    for k in range(LAYERS):
        features = dense_layer(features, network[f"weights{k}"], network[f"bias{k}"], relu=k < LAYERS - 1)
    return features


@inlined
def _in_frame(axes: Array, i: int, step: vectors.Vector) -> vectors.Vector:
    x, y, z = vectors.at(axes, 3 * i), vectors.at(axes, 3 * i + 1), vectors.at(axes, 3 * i + 2)
    return vectors.dot(x, step), vectors.dot(y, step), vectors.dot(z, step)


@compiled
def _describe_backbone(
    ca: Array, offsets: Array, axes: Array, torsions: Array, course: Array, features: Array
) -> None:
    """Fill the last features, and ``course``: the chain's direction, and how like a helix and a strand it is."""
    for chain in range(len(offsets) - 1):
        first, last = offsets[chain], offsets[chain + 1] - 1
        for i in range(first, last + 1):
            place = features.shape[1] - _SHAPE
            for j in range(i - REACH, i + REACH + 1):
                present = first <= j <= last
                if j != i:
                    step = vectors.minus(vectors.at(ca, j if present else i), vectors.at(ca, i))
                    joined = vectors.dot(step, step) < (4.3 * (j - i)) ** 2  # not beyond a break
                    local, scale = _in_frame(axes, i, step), joined / (2.0 + abs(j - i))
                    for axis in range(3):
                        features[i, place + axis] = local[axis] * scale
                    place += 3
                if abs(j - i) <= TORSION_REACH:
                    for k in range(4):
                        features[i, place + k] = torsions[j, k] if present else 0
                    place += 4
            span = vectors.minus(vectors.at(ca, min(i + 2, last)), vectors.at(ca, max(i - 2, first)))
            length = np.sqrt(vectors.dot(span, span)) + 1e-3
            for axis in range(3):
                course[i, axis] = span[axis] / length
            inside = first + 2 <= i <= last - 2
            course[i, 3] = inside * max(0.0, 1 - abs(length - 6.2) / 1.5)
            course[i, 4] = inside * max(0.0, 1 - abs(length - 13.2) / 2.5)


@compiled
def _describe_neighbours(
    ca: Array,
    axes: Array,
    course: Array,
    offsets: Array,
    rows: Array,
    probes: Array,
    radius: float,
    records: Array,
    features: Array,
) -> None:
    count, zero, one = probes.shape[1], simd.splat(records, 0), simd.splat(records, 1)
    fade, unit = np.float32(4 / radius**2), np.float32(1)
    for i in range(len(ca)):
        found = (offsets[i + 1] - offsets[i]) * (
            vectors.dot(vectors.at(axes, 3 * i), vectors.at(axes, 3 * i)) > 0
        )
        for k in range(found):
            j = np.uint32(rows[np.uint64(offsets[i] + k)])
            step = vectors.minus(vectors.at(ca, j), vectors.at(ca, i))
            weight = min(unit, np.float32(4) - fade * vectors.dot(step, step))  # falls to 0 at the radius
            ahead = weight if j > i else -weight
            close = np.float32(12) / np.float32(12 + abs(j - i))
            place, heading = _in_frame(axes, i, step), _in_frame(axes, i, vectors.at(course, j))
            side_chain = _in_frame(axes, i, vectors.at(axes, 3 * j + 2))
            for axis in range(3):
                records[k, axis] = place[axis]
                records[k, 3 + axis], records[k, 6 + axis] = weight * heading[axis], weight * side_chain[axis]
            records[k, 9], records[k, 10], records[k, 11] = (
                weight,
                weight * course[j, 3],
                weight * course[j, 4],
            )
            records[k, 12], records[k, 13], records[k, 14] = ahead, weight * close, ahead * close
        for first in range(0, count, _LANES):
            px, py = simd.load(probes, first), simd.load(probes, count + first)
            pz, sharpness = simd.load(probes, 2 * count + first), simd.load(probes, 3 * count + first)
            for k in range(found):
                x, y = px - simd.splat(records, records[k, 0]), py - simd.splat(records, records[k, 1])
                z = pz - simd.splat(records, records[k, 2])
                bump = simd.maximum(
                    one - sharpness * simd.multiply_add(x, x, simd.multiply_add(y, y, z * z)), zero
                )
                simd.store(records, k * _RECORD + _BUMPS, bump * bump)
            for half in range(0, ATTRIBUTES, 6):  # AVX2 has registers for six sums
                a0 = a1 = a2 = a3 = a4 = a5 = zero
                for k in range(found):
                    bump = simd.load(records, k * _RECORD + _BUMPS)
                    a0, a1, a2 = _added(records, k, 3 + half, bump, a0, a1, a2)
                    a3, a4, a5 = _added(records, k, 6 + half, bump, a3, a4, a5)
                sums = a0, a1, a2, a3, a4, a5
                for k in range(6):
                    simd.store(features, i * features.shape[1] + (half + k) * count + first, sums[k])


@inlined
def _added(records: Array, k: int, first: int, bump: Any, a: Any, b: Any, c: Any) -> tuple[Any, Any, Any]:
    return (
        simd.multiply_add(bump, simd.splat(records, records[k, first]), a),
        simd.multiply_add(bump, simd.splat(records, records[k, first + 1]), b),
        simd.multiply_add(bump, simd.splat(records, records[k, first + 2]), c),
    )
