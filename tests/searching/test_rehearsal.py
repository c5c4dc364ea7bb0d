"""After the first search, no search by matrices compiles anything, or so much as imports numba."""

import subprocess
import sys
from dataclasses import replace

import numba
import numpy as np

import alphabetkit as ak
from alphabetkit.compute import jit
from alphabetkit.engine import lanes
from alphabetkit.output.columns import COLUMNS
from alphabetkit.searching import prefilter, rehearsal


class Cycle(ak.Alphabet):
    def __init__(self, size):
        self.name, self.size = f"cycle{size}", size

    def encode(self, chains):
        return np.arange(chains.residues) % self.size


def test_the_rehearsal_reaches_every_variant_that_searches_do(monkeypatch, tmp_path, builtin, chains):
    variants, call = set(), jit.Kernel.__call__

    def recording(kernel, *args):
        variants.add((kernel.__name__, str([numba.typeof(arg) for arg in args])))
        return call(kernel, *args)

    monkeypatch.setattr(jit.Kernel, "__call__", recording)
    with monkeypatch.context() as first_run:
        first_run.setattr(rehearsal, "awaits_caching", lambda kernel: True)
        first_run.setattr(rehearsal, "thread_count", lambda: 1)
        rehearsal.rehearse()
    rehearsed = variants.copy()

    few, plain = chains.take([0, 1]), ak.load_method("3di+aa")
    stored = ak.createdb(builtin.chains.take(slice(70)), tmp_path / "db")
    ak.search(stored.take([0]), stored, columns=list(COLUMNS))
    for method in ("sensitive", "3di+3dn+dihedral", "3dn-256+vqvae+aa"):
        ak.search(few, chains, method=method, max_hits=2)
    for size, weight, grid in ((3, 1, 1), (300, 1, 0.5), (300, 5, 0.05), (70, 100, 0.05)):
        scorer = ak.MatrixScorer(Cycle(size), 4 * np.eye(size) - 1)
        method = replace(plain, channels=(ak.Channel(scorer, weight),), grid=grid, calibration=None)
        ak.search(few, chains, method=method, max_hits=2)
    monkeypatch.setattr(lanes, "_LONGEST_IN_16_BITS", 10)  # as for long chains
    monkeypatch.setattr(prefilter, "_WORTH_SCREENING", np.inf)  # as for a large database
    monkeypatch.setattr(prefilter.Scanner, "_shares", lambda self, lengths, depth: np.full(len(lengths), 0.5))
    ak.search(chains, stored)
    assert variants - rehearsed == set()


def test_a_later_search_is_silent_and_imports_no_compiler(tmp_path, chains):
    path = ak.createdb(chains, tmp_path / "db").path
    ak.search(path, path)
    script = "import sys, alphabetkit; alphabetkit.search(*sys.argv[1:] * 2); print('numba' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("False\n", "")
