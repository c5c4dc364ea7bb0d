from pathlib import Path

import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.datasets import loading


@pytest.fixture(scope="session", autouse=True)
def small_set():
    """In this process the first 272 chains of the built-in set, with groups of their own, stand in for all of it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "BUILT_IN", Path(__file__).with_name("data") / "small_set")
        yield


@pytest.fixture(scope="session")
def builtin(small_set):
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
