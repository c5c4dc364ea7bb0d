"""False hits between chains that have no fold, like the tails of predicted models."""

import math
from functools import cache

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chain, Chains
from alphabetkit.errors import InputError
from alphabetkit.methods.method import Method
from alphabetkit.searching.running import ranked_hits
from alphabetkit.storage.database import Database
from alphabetkit.storage.opening import Inputs, open_database

EVALUE = 0.01
_CHAINS, _LENGTHS, _STEP = 48, (60, 160), 3.8
# Stretches like those under pLDDT 50 in AlphaFold's models: helix, extended, nearly straight, and turn. Each has its
# share, its mean length, and the mean and spread in degrees of the bend at a Cα and of the torsion about a step.
_SHARES, _MEAN_LENGTHS = (0.15, 0.35, 0.2, 0.3), np.array([10, 8, 8, 2])
_MEANS = np.radians([[88, 52], [58, 205], [28, 170], [75, 100]])
_SPREADS = np.radians([[3, 7], [12, 30], [12, 70], [15, 90]])
_AMINO_ACIDS = list("SSSSSAAAALLLLGGGGTTTVVVRRREEEPPPDDKKQQIINNFYHM")


def disordered_chains(inputs: Inputs | None, threads: int | None) -> Database | None:
    chains = None if inputs is None else open_database(inputs, threads=threads)
    if chains is not None and len(chains) < 2:
        raise InputError(f"{chains.origin}: expected two or more disordered chains, got {len(chains)}")
    return chains


@cache
def coils() -> Database:
    """Unrelated chains with no fold. They are drawn at random, and are always the same."""
    random, chains = np.random.default_rng(0), []
    for number, length in enumerate(random.integers(*_LENGTHS, _CHAINS), 1):
        kinds = random.choice(len(_SHARES), length, p=_SHARES)
        kinds = np.repeat(kinds, random.geometric(1 / _MEAN_LENGTHS[kinds]))[:length]
        trace = _walk(random.normal(_MEANS[kinds], _SPREADS[kinds]))
        chains.append(Chain(f"coil{number}", "".join(random.choice(_AMINO_ACIDS, length)), {"ca": trace}))
    return open_database(Chains.of(chains))


def false_hits(
    method: Method, chains: Database, threshold: float, threads: int | None
) -> tuple[float, float]:
    """With the chains searched against each other: the share of their pairs whose key is above the threshold,
    and for a calibrated method with a prefilter the hits of a query at ``EVALUE``."""
    found = ranked_hits(method, chains, chains, candidates=len(chains), threads=threads)
    keys = np.concatenate([keys[targets != query] for query, targets, keys in found])
    hits = math.nan
    if method.prefilter and method.calibration:  # its keys are then bits
        hits = (method.calibration.evalues(keys, len(chains), chains.residues) <= EVALUE).sum() / len(chains)
    return float((keys > threshold).sum() / math.perm(len(chains), 2)), float(hits)


def _walk(angles: Array) -> Array:
    frame, steps = np.eye(3), []  # the first column of the frame is the direction of the last step
    for (cos, twist_cos), (sin, twist_sin) in zip(np.cos(angles), np.sin(angles), strict=True):
        twist = [[1, 0, 0], [0, twist_cos, -twist_sin], [0, twist_sin, twist_cos]]
        frame = frame @ twist @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]
        steps.append(_STEP * frame[:, 0])
    return np.cumsum(steps, axis=0)
