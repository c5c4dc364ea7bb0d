"""The ten numbers that describe a residue and its partner, from which 3Di's network makes a letter."""

import numpy as np

import alphabetkit as ak
from alphabetkit.arrays import Array
from alphabetkit.compute import compiled
from alphabetkit.geometry import nearest_neighbour
from alphabetkit.geometry import vectors as v

_CB_BOND = 1.5336


def contact_features(chains: ak.Chains) -> tuple[Array, Array]:
    """``(residues, 10)`` float32 features, and for which residues they are defined."""
    centres = np.full((chains.residues, 3), np.nan, np.float32)
    steps, complete = np.empty_like(centres), np.empty(chains.residues, np.bool_)
    _place_centres(chains.n, chains.ca, chains.c, chains.cb, chains.offsets, centres, steps, complete)
    features, defined = np.zeros((chains.residues, 10), np.float32), np.zeros(chains.residues, np.bool_)
    _describe(chains.ca, steps, complete, nearest_neighbour(centres, chains.offsets), features, defined)
    return features, defined


@compiled
def _place_centres(
    n: Array, ca: Array, c: Array, cb: Array, offsets: Array, centres: Array, steps: Array, complete: Array
) -> None:
    """A chain's ends get no virtual centre, so they neither have nor are a partner."""
    for chain in range(len(offsets) - 1):
        start, last = offsets[chain], offsets[chain + 1] - 1
        for i in range(start, last + 1):
            origin = v.at(ca, i)
            to_n, to_c = v.minus(v.at(n, i), origin), v.minus(v.at(c, i), origin)
            complete[i] = not np.isnan(v.dot(to_n, to_c))
            v.put(steps, i, v.unit(v.minus(v.at(ca, min(i + 1, last)), origin)))
            if not (complete[i] and start < i < last):
                continue
            to_cb = v.minus(v.at(cb, i), origin)
            if np.isnan(to_cb[0]):  # Foldseek's own tetrahedral Cβ, which differs from geometry.virtual_cb
                along = v.unit(to_c)
                across = v.unit(v.moved(v.unit(to_n), 1 / 3, along))
                to_cb = v.moved(v.minus(origin, origin), -_CB_BOND / 3, along)
                to_cb = v.moved(to_cb, -_CB_BOND * 2**0.5 / 3, across)
                to_cb = v.moved(to_cb, -_CB_BOND * 6**0.5 / 3, v.unit(v.cross(along, across)))
            v.put(centres, i, v.moved(origin, 2, v.cross(to_cb, v.unit(v.cross(to_cb, to_n)))))


@compiled
def _describe(ca: Array, steps: Array, complete: Array, partners: Array, out: Array, defined: Array) -> None:
    for i in range(len(ca)):
        j = partners[i]
        if j < 0 or not (complete[i - 1] and complete[i + 1] and complete[j - 1] and complete[j + 1]):
            continue
        into_i, from_i = v.at(steps, i - 1), v.at(steps, i)
        into_j, from_j = v.at(steps, j - 1), v.at(steps, j)
        contact = v.minus(v.at(ca, j), v.at(ca, i))
        across, sign = v.unit(contact), 1 if j > i else -1
        out[i, 0], out[i, 1] = v.dot(into_i, from_i), v.dot(into_j, from_j)
        out[i, 2], out[i, 3] = v.dot(into_i, across), v.dot(into_j, across)
        out[i, 4], out[i, 5], out[i, 6] = v.dot(into_i, from_j), v.dot(from_i, into_j), v.dot(into_i, into_j)
        out[i, 7] = np.sqrt(v.dot(contact, contact))
        out[i, 8], out[i, 9] = sign * min(abs(j - i), 4), sign * np.log(np.float32(abs(j - i) + 1))
        defined[i] = not np.isnan(out[i, 0] + out[i, 1] + out[i, 2])  # two Cα on one spot have no direction
