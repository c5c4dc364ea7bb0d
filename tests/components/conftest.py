import numpy as np
import pytest

import alphabetkit as ak
from plugin_tools import forget_registrations, install  # noqa: F401


@pytest.fixture
def walks():
    """Five random Cα traces of 1 to 3,000 residues."""
    random = np.random.default_rng(0)
    return ak.Chains.of(
        [
            ak.Chain(f"walk{length}", "A" * length, {"ca": random.normal(0, 2.2, (length, 3)).cumsum(axis=0)})
            for length in (30, 1, 3000, 2000, 7)
        ]
    )
