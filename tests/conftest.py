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


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A client of two worker processes on loopback. A worker that is killed gets replaced."""
    from distributed import Client, LocalCluster

    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "local_directory": tmp_path_factory.mktemp("dask"),
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as local, Client(local) as client:
        yield client
