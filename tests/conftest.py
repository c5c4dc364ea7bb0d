from pathlib import Path

import numpy as np
import pytest

import alphabetkit as ak


@pytest.fixture(scope="session")
def builtin():
    return ak.load_dataset()


@pytest.fixture(scope="session")
def chains(builtin):
    """Twelve real chains."""
    return builtin.chains.take(np.linspace(0, len(builtin.chains) - 1, 12).astype(int))


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the folder of real structure files is not beside this checkout")
    return folder
