"""Kernels: their entries, their cache, and the way round through numba."""

import os
import pickle
import subprocess
import sys
from collections import namedtuple

import numpy as np
import pytest

from alphabetkit.arrays import frozen
from alphabetkit.compute import compiled, inlined

Pair = namedtuple("Pair", "values factor")


@inlined
def scaled(value, factor):
    return value * factor


@compiled
def weighted(pair, offset):
    total = offset
    for k in range(len(pair.values)):
        total += scaled(pair.values[k], pair.factor) * (k + 1)
    return total, len(pair.values)


@compiled
def fill(values, number):
    if number < 0:
        raise ValueError("a negative number")
    values[0, 1] = number


@compiled
def allocating(values):
    return np.sort(scaled(values, 2))


def test_each_type_of_argument_gets_its_own_code():
    values = np.arange(6)
    swapped = namedtuple("Pair", "factor values")
    for pair in (Pair(values, 2), Pair(values[::2], 2), Pair(values / 4, np.float32(2)), swapped(2, values)):
        expected = 1 + 2 * pair.values @ np.arange(1, len(pair.values) + 1)
        assert weighted(pair, 1) == weighted(pair, np.int64(1)) == (expected, len(pair.values))
    assert weighted._dispatcher is None and len(weighted._entries) == 4


def test_layouts_exceptions_and_read_only_arrays():
    for order in "CF":
        values = np.zeros((2, 3), order=order)
        assert fill(values, 7) is None
        assert values.tolist() == [[0, 7, 0], [0, 0, 0]]
    with pytest.raises(ValueError, match="a negative number"):
        fill(values, -1)
    with pytest.raises(OverflowError):
        fill(values, 2**70)
    for refused in (frozen(values), values.astype(">f8")):
        with pytest.raises(Exception, match=r"readonly|Unsupported|non-precise"):
            fill(refused, 1)


def test_a_kernel_may_allocate_and_travels_by_name():
    assert allocating(np.array([3, 1, 2])[:2]).tolist() == [2, 6]
    assert pickle.loads(pickle.dumps(fill)) is fill


SCRIPT = """
import sys, constants
from alphabetkit.compute import compiled

@compiled
def kernel(x):
    return constants.times(x)

print(kernel(2), "numba" in sys.modules)
"""
CONSTANTS = """
from alphabetkit.compute import inlined
FACTOR = {}

@inlined
def times(x):
    return FACTOR * x
"""


def test_the_cache_is_shared_and_never_stale_or_damaged(tmp_path):
    def start(**settings):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | settings
        command = [sys.executable, "-B", "-c", SCRIPT]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=-1, stderr=-1, text=True)

    def outcome(process):
        output, errors = process.communicate(timeout=120)
        assert process.returncode == 0, errors
        assert errors.count("compiling") == ("True" in output)
        return output.strip()

    (tmp_path / "constants.py").write_text(CONSTANTS.format(3))
    assert {outcome(process)[0] for process in [start(), start(), start()]} == {"6"}
    (file,) = (tmp_path / "alphabetkit").iterdir()
    assert outcome(start()) == "6 False"
    file.write_bytes(file.read_bytes()[:-1])
    damaged, elsewhere = start(), start(NUMBA_CPU_NAME="generic")
    assert outcome(damaged) == outcome(elsewhere) == "6 True"
    assert outcome(start()) == "6 False"
    (tmp_path / "constants.py").write_text(CONSTANTS.format(4))
    assert outcome(start()) == "8 True"
