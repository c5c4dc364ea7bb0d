"""The geometry of the 3Dn paper written plainly, in double precision and one residue at a time: an oracle."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

import alphabetkit as ak


def unit(vector):
    return vector / np.linalg.norm(vector)


def cb(chain, i):
    n, ca, c = (atom[i].astype(float) for atom in (chain.n, chain.ca, chain.c))
    return ca - 0.58273431 * np.cross(ca - n, c - ca) + 0.56802827 * (ca - n) - 0.54067466 * (c - ca)


def frame(chain, i):
    z = unit(cb(chain, i) - chain.ca[i])
    to_n = (chain.n[i] - chain.ca[i]).astype(float)
    x = unit(to_n - (to_n @ z) * z)
    return np.array([x, np.cross(z, x), z])


def dihedral(*points):
    a, b, c, d = np.array(points, float)
    axis = unit(c - b)
    first, last = (arm - (arm @ axis) * axis for arm in (a - b, d - c))
    return math.atan2(np.cross(axis, first) @ last, first @ last)


def torsions(chain, i):
    def bonded(k):
        return 0 <= k < len(chain) - 1 and math.dist(chain.c[k], chain.n[k + 1]) < 2.5

    n, ca, c = chain.n, chain.ca, chain.c
    phi = dihedral(c[i - 1], n[i], ca[i], c[i]) if bonded(i - 1) else math.nan
    return phi, dihedral(n[i], ca[i], c[i], n[i + 1]) if bonded(i) else math.nan


def torsion_class(phi, psi):
    if (phi <= -0.42 and psi >= 0.63) or (phi <= -0.84 and psi <= -2.09):
        return 0
    if 0.63 <= phi <= 2.51 and -0.84 <= psi <= 1.26:
        return 1
    return 2 if -2.51 <= phi <= -0.42 and -1.47 <= psi <= 0.63 else 3


def bins(chain, radius=15, shells=5, azimuths=10, polars=5, separation=6):
    """{(residue, neighbour): bin}"""
    classes = [torsion_class(*torsions(chain, i)) for i in range(len(chain))]
    found = {}
    for i in range(len(chain)):
        for j, (x, y, z) in enumerate(((chain.ca - chain.ca[i]) @ frame(chain, i).T).tolist()):
            r = math.hypot(x, y, z)
            if abs(i - j) >= separation and r < 0.99 * radius:
                shell = int(shells * (r / radius) ** 3)
                azimuth = min(int(azimuths * (math.atan2(y, x) % math.tau) / math.tau), azimuths - 1)
                polar = min(int(polars / 2 * (1 - z / r)), polars - 1)
                found[i, j] = ((classes[j] * shells + shell) * azimuths + azimuth) * polars + polar
    return found


def jaccard(first, second):
    return np.array(
        [np.minimum(row, second).sum(axis=1) / np.maximum(row, second).sum(axis=1) for row in first]
    )


def with_atoms(chains, atoms):
    return ak.Chains(chains.names, chains.offsets, chains.sequence, atoms)


def moved(chains):
    rotation = Rotation.random(random_state=1).as_matrix()
    return with_atoms(chains, {name: xyz @ rotation.T + (40, -75, 13) for name, xyz in chains.atoms.items()})


def damaged(chains):
    """With missing atoms, and a break before the row 30."""
    atoms = {name: xyz.copy() for name, xyz in chains.atoms.items()}
    atoms["n"][10] = atoms["c"][20] = np.nan
    for xyz in atoms.values():
        xyz[30:] += 4
    return with_atoms(chains, atoms)
