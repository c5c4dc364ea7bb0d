"""Kernels: their variants and their cache."""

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
def allocating(values, factor=2):
    return np.sort(scaled(values, factor))


def test_each_type_of_argument_gets_its_own_code():
    values = np.arange(6)
    swapped = namedtuple("Pair", "factor values")
    for pair in (Pair(values, 2), Pair(values[::2], 2), Pair(values / 4, np.float32(2)), swapped(2, values)):
        expected = 1 + 2 * pair.values @ np.arange(1, len(pair.values) + 1)
        assert weighted(pair, 1) == weighted(pair, np.int64(1)) == (expected, len(pair.values))
    assert len({variant.py_func.__name__ for variant in weighted._variants.values()}) == 8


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


KERNEL = """
import helpers
from alphabetkit.compute import compiled

@compiled
def kernel(x):
    return helpers.called(x)
"""
HELPERS = """
from alphabetkit.compute import compiled, inlined
from alphabetkit.compute.jit import primitive
FACTOR = {}

@primitive
def plus(typing, x):
    return x(x), lambda context, builder, signature, args: builder.add(args[0], args[0].type({}))

@inlined
def times(x):
    return FACTOR * x

@compiled
def called(x):
    return plus(times(x))
"""


@pytest.fixture
def start(tmp_path):
    """Starts a process that prints a kernel's result."""
    (tmp_path / "kernels.py").write_text(KERNEL)
    (tmp_path / "helpers.py").write_text(HELPERS.format(3, 0))

    def start(script="import kernels; print(kernels.kernel(2))", **settings):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | settings
        command = [sys.executable, "-B", "-c", script]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=-1, stderr=-1, text=True)

    return start


def outcome(process):
    """The result, and whether it had to be compiled."""
    output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    return int(output), "compiling" in errors


def test_the_cache_is_shared_and_mends_itself(start, tmp_path):
    assert {outcome(process)[0] for process in [start(), start(), start()]} == {6}
    assert outcome(start()) == (6, False)
    for suffix in ("nbi", "nbc"):
        (file,) = tmp_path.glob(f"cache/*/*.{suffix}")
        file.write_bytes(file.read_bytes()[:-9])
        assert outcome(start()) == (6, True)
    assert outcome(start()) == (6, False)


def test_the_cache_is_never_stale(start, tmp_path):
    assert outcome(start()) == outcome(start(NUMBA_CPU_NAME="generic")) == (6, True)
    for factor, addend, expected in ((4, 0, 8), (4, 1, 9)):
        (tmp_path / "helpers.py").write_text(HELPERS.format(factor, addend))
        assert outcome(start()) == (expected, True)
    assert len(list(tmp_path.glob("cache/*/*.nbi"))) == 4  # so no two of them could write to one entry


def test_a_kernel_runs_where_nothing_can_be_kept(start, tmp_path):
    (tmp_path / "__pycache__").touch()
    blocked = str(tmp_path / "__pycache__" / "below a file")
    output, errors = start(NUMBA_CACHE_DIR=blocked, XDG_CACHE_HOME=blocked, HOME=blocked).communicate()
    assert output == "6\n" and "set NUMBA_CACHE_DIR" in errors
