"""Coordinates at 0.001 Å, the precision of the archives' files, which a database keeps exactly."""

import numpy as np

from alphabetkit.arrays import Array
from alphabetkit.chains import Chains


def thousandths(xyz: Array) -> Array:
    """Finite coordinates in Å as int32."""
    return _scaled(xyz).astype(np.int32)


def from_thousandths(values: Array) -> Array:
    """float32 in Å: the same number that parsing three decimals gives."""
    return np.divide(values, 1000.0, out=np.empty(values.shape, np.float32), casting="unsafe")


def rounded(chains: Chains) -> Chains:
    """The chains as a database would give them back."""
    # Adding 0 turns -0.0 into 0.0.
    atoms = {name: from_thousandths(_scaled(xyz) + 0) for name, xyz in chains.atoms.items()}
    return chains.with_atoms(**atoms)


def _scaled(xyz: Array) -> Array:
    scaled = np.multiply(xyz, 1000, dtype=np.float64)
    return np.rint(scaled, out=scaled)
