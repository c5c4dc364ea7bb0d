"""Moving the target onto the query: RMSD and TM-score of an alignment."""

import math

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.compute import simd
from alphabetkit.compute.jit import compiled, inlined
from alphabetkit.engine.points import LANES, Paired, gather, load_points

WEIGHTS, PRESENT = 6, 7  # rows of the scratch array, after the coordinates
SCRATCH_ROWS = 8


def tm_scale(lengths: Array) -> Array:
    """TM-score's d₀ in Å, for the length that it is normalised by."""
    return np.maximum(1.24 * np.cbrt(lengths - 15.0) - 1.8, 0.5)


@compiled
def _fit(points: Array, first: int, end: int, motion: Array) -> None:
    """The ``(3, 4)`` rotation and shift with the least weighted squared error, by Horn's quaternion method."""
    w = qx = qy = qz = tx = ty = tz = xx = xy = xz = yx = yy = yz = zx = zy = zz = simd.splat(points, 0)
    for k in range(first, end, LANES):
        weight = simd.load(points, WEIGHTS * points.shape[1] + k)
        (a, b, c), (x, y, z) = load_points(points, 0, k), load_points(points, 3, k)
        x, y, z = x * weight, y * weight, z * weight
        w, tx, ty, tz = w + weight, tx + x, ty + y, tz + z
        qx, qy, qz = qx + a * weight, qy + b * weight, qz + c * weight
        xx, xy, xz = xx + x * a, xy + x * b, xz + x * c
        yx, yy, yz = yx + y * a, yy + y * b, yz + y * c
        zx, zy, zz = zx + z * a, zy + z * b, zz + z * c
    mass = max(float(simd.total(w)), 1e-30)
    ours = simd.total(qx) / mass, simd.total(qy) / mass, simd.total(qz) / mass
    theirs = simd.total(tx) / mass, simd.total(ty) / mass, simd.total(tz) / mass
    moments = xx, xy, xz, yx, yy, yz, zx, zy, zz
    for k in range(9):
        motion[k // 3, k % 3] = simd.total(moments[k]) / mass - theirs[k // 3] * ours[k % 3]
    _rotation(motion)
    for k in range(3):
        motion[k, 3] = (
            ours[k] - motion[k, 0] * theirs[0] - motion[k, 1] * theirs[1] - motion[k, 2] * theirs[2]
        )


@inlined
def _rotation(m: Array) -> None:
    """Replace a covariance by its best rotation. Squaring Horn's matrix again and again leaves only its leading
    eigenvector, and unlike a closed form still gives a rotation for one point, or for points on a line."""
    xx, xy, xz, yx, yy, yz = m[0, 0], m[0, 1], m[0, 2], m[1, 0], m[1, 1], m[1, 2]
    zx, zy, zz = m[2, 0], m[2, 1], m[2, 2]
    shift = math.sqrt(3 * (xx**2 + xy**2 + xz**2 + yx**2 + yy**2 + yz**2 + zx**2 + zy**2 + zz**2)) + 1e-12
    aa, bb, cc, dd = shift + xx + yy + zz, shift + xx - yy - zz, shift - xx + yy - zz, shift - xx - yy + zz
    ab, ac, ad, bc, bd, cd = yz - zy, zx - xz, xy - yx, xy + yx, zx + xz, yz + zy
    for _ in range(24):
        s = 1 / (aa + bb + cc + dd) ** 2
        aa, bb, cc, dd, ab, ac, ad, bc, bd, cd = (
            s * (aa * aa + ab * ab + ac * ac + ad * ad),
            s * (ab * ab + bb * bb + bc * bc + bd * bd),
            s * (ac * ac + bc * bc + cc * cc + cd * cd),
            s * (ad * ad + bd * bd + cd * cd + dd * dd),
            s * (aa * ab + ab * bb + ac * bc + ad * bd),
            s * (aa * ac + ab * bc + ac * cc + ad * cd),
            s * (aa * ad + ab * bd + ac * cd + ad * dd),
            s * (ab * ac + bb * bc + bc * cc + bd * cd),
            s * (ab * ad + bb * bd + bc * cd + bd * dd),
            s * (ac * ad + bc * bd + cc * cd + cd * dd),
        )
        if aa + bb + cc + dd > 1 - 1e-4:
            break
    a, b, c, d, most = aa, ab, ac, ad, aa
    if bb > most:
        a, b, c, d, most = ab, bb, bc, bd, bb
    if cc > most:
        a, b, c, d, most = ac, bc, cc, cd, cc
    if dd > most:
        a, b, c, d = ad, bd, cd, dd
    s = 2 / (a * a + b * b + c * c + d * d)
    m[0, 0], m[0, 1], m[0, 2] = 1 - s * (c * c + d * d), s * (b * c - a * d), s * (b * d + a * c)
    m[1, 0], m[1, 1], m[1, 2] = s * (b * c + a * d), 1 - s * (b * b + d * d), s * (c * d - a * b)
    m[2, 0], m[2, 1], m[2, 2] = s * (b * d - a * c), s * (c * d + a * b), 1 - s * (b * b + c * c)


@compiled
def _score(points: Array, count: int, motion: Array, scale: float) -> tuple[float, float]:
    """Σ 1 / (1 + d²/scale²) and Σ d² after the motion. Leaves the weights under which a new fit cannot score less."""
    one, inverse = simd.splat(points, 1), simd.splat(points, 1 / scale**2)
    closeness = error = simd.splat(points, 0)
    for k in range(0, count, LANES):
        ours, (x, y, z) = load_points(points, 0, k), load_points(points, 3, k)
        squared, present = simd.splat(points, 0), simd.load(points, PRESENT * points.shape[1] + k)
        for axis in range(3):
            gap = simd.splat(points, motion[axis, 3]) - ours[axis] + simd.splat(points, motion[axis, 0]) * x
            gap = gap + simd.splat(points, motion[axis, 1]) * y + simd.splat(points, motion[axis, 2]) * z
            squared = simd.multiply_add(gap, gap, squared)
        term = present / simd.multiply_add(squared, inverse, one)
        simd.store(points, WEIGHTS * points.shape[1] + k, term * term)
        closeness, error = closeness + term, simd.multiply_add(present, squared, error)
    return simd.total(closeness), simd.total(error)


@inlined
def _set_row(points: Array, row: int, first: int, end: int) -> None:
    for k in range(first, end, LANES):
        simd.store(points, row * points.shape[1] + k, simd.splat(points, 1))
    simd.store(points, row * points.shape[1] + end, simd.splat(points, 0))


@compiled
def superpose(
    paired: Paired,
    scales: Array,
    depth: int,
    steps: int,
    points: Array,
    motion: Array,
    sums: Array,
    motions: Array,
) -> None:
    """For each alignment, ``sums`` gets the unnormalised TM-score and the least squared error.

    The search is a heuristic. It starts from the fit of the whole alignment and, ``depth`` times over, of
    overlapping pieces half as long; it takes up to 3 ``steps`` uphill from each, and the rest from the best.
    ``motions[k]`` is the best ``(3, 4)`` motion, in the frame of ``gather``. ``motion`` is scratch for one.
    """
    for index in range(len(paired.spans)):
        count, scale, best = gather(paired, index, points, 0.0), scales[index], -1.0
        _set_row(points, PRESENT, 0, count)
        for level in range(depth + 2):
            last, size = level > depth, min(count, max(count >> level, 4))
            for piece in range(1 if last else (2 << level) - 1):
                first = (count - size) * piece // max((2 << level) - 2, 1)
                if last:
                    _score(points, count, motions[index], scale)
                    first, size = 0, count
                else:
                    _set_row(points, WEIGHTS, first, first + size)
                for step in range(steps - 3 if last else min(steps, 3)):
                    _fit(points, 0 if step else first, count if step else first + size, motion)
                    score, error = _score(points, count, motion, scale)
                    if level == 0 and step == 0:
                        sums[index, 1] = error
                    gain = score - best
                    if gain > 0:
                        best = score
                        for k in range(12):
                            motions[index, k // 4, k % 4] = motion[k // 4, k % 4]
                    if last and gain < 1e-5 * count:
                        break
        sums[index, 0] = best
