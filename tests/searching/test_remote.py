"""On a cluster of separate processes, every command gives the bytes that one process gives."""

import io
import os
import pickle
import signal
import subprocess
import sys
from dataclasses import replace

import dask
import numpy as np
import pytest

import alphabetkit as ak
from alphabetkit.searching import plan

COLUMNS = "query,target,cigar,evalue,bits,key,qtmscore"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not list(tmp_path.glob(".*"))


def text(*inputs, **options):
    stream = io.BytesIO()
    ak.search(*inputs, output=stream, columns=COLUMNS, **options)
    return stream.getvalue()


@pytest.mark.parametrize("method", ["default", "3di+aa", "3di+dihedral+aa"])
def test_chains_in_memory_and_shards_on_disk(cluster, chains, sharded, method):
    for targets in (chains, sharded):
        assert text(chains, targets, method=method, scheduler=cluster) == text(chains, targets, method=method)


def test_the_command_with_a_screen_and_parquet(cluster, chains, large, tmp_path):
    ak.createdb(chains, "queries")
    ak.search("queries", large, output="one.parquet")
    options = ["-o", "many.parquet", "--scheduler", cluster.scheduler.address]
    subprocess.run(
        [sys.executable, "-m", "alphabetkit", "search", "queries", large.path, *options], check=True
    )
    assert (tmp_path / "many.parquet").read_bytes() == (tmp_path / "one.parquet").read_bytes()


def test_a_worker_that_is_killed_midway_changes_nothing(cluster, sharded, monkeypatch):
    monkeypatch.setattr(plan, "_QUERIES_AT_HAND", 48)
    queries, victim = sharded.take(range(96)), min(cluster.run(os.getpid).values())

    class Killing(io.BytesIO):
        def write(self, piece):
            if not self.tell():  # later tasks are running, or done and waiting on the workers
                os.kill(victim, signal.SIGKILL)
            return super().write(piece)

    stream = Killing()
    # On a busy machine its successor takes longer to start than the 15 s for which Dask would keep its place.
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"}):
        ak.search(queries, sharded, output=stream, columns=COLUMNS, scheduler=cluster)
        cluster.wait_for_workers(2, timeout=300)
    assert victim not in cluster.run(os.getpid).values()
    assert stream.getvalue() == text(queries, sharded, threads=1)


def test_workers_get_paths_and_ranges(cluster, chains, sharded, monkeypatch):
    def leaves(value):
        value = list(value.values()) if isinstance(value, dict) else value
        return (
            [leaf for part in value for leaf in leaves(part)] if isinstance(value, tuple | list) else [value]
        )

    sent, submit = [], cluster.submit
    monkeypatch.setattr(
        cluster, "submit", lambda call, *args, **k: sent.extend(leaves(args)) or submit(call, *args, **k)
    )
    text(chains, sharded, scheduler=cluster)
    assert str(sharded.path) in sent and max(len(pickle.dumps(leaf)) for leaf in sent) < 1000


def test_benchmark_and_tune(cluster, builtin):
    one, many = (ak.benchmark(builtin, ["3di", "default"], scheduler=each) for each in (None, cluster))
    assert many.per_query.equals(one.per_query)
    one, many = (ak.tune("aa", builtin, strategy="grid", scheduler=each) for each in (None, cluster))
    assert many.trials.equals(one.trials)


def test_a_worker_that_lacks_a_plugin_says_so(cluster, chains):
    @ak.alphabet(name="only-here", size=2, matrix=[[1, -1], [-1, 1]])
    def only_here(chain):
        return np.arange(len(chain)) % 2

    with pytest.raises(
        ak.AlphabetkitError, match=r"the worker tcp://127.0.0.1:\d+: it lacks a plugin.*'only-here'"
    ):
        text(chains, chains, method="only-here", scheduler=cluster)


def test_a_method_that_no_file_can_hold_is_refused(cluster, chains):
    method = ak.load_method("3di+dihedral+aa")
    changed = ak.Channel(ak.MatrixScorer(ak.get_alphabet("aa"), 2 * ak.get_scorer("aa").matrices))
    with pytest.raises(ak.AlphabetkitError, match="another method"):
        text(chains, chains, method=replace(method, channels=(changed,)), scheduler=cluster)


def test_something_that_is_no_scheduler_is_refused(chains):
    with pytest.raises(ak.InputError, match="expected an address or a Dask client"):
        text(chains, chains, scheduler=8786)
