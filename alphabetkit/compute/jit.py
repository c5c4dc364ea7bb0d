"""Kernels: numba's compiler, with a cache that cannot go stale and calls that Ctrl-C can leave.

By itself numba's cache watches only a function's own file, and two processes that compile it for different types or
processors can write to one entry. Entries are named after the function, so each variant is compiled from a copy whose
name is a hash of all that went into it.
"""

import inspect
import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from pickle import UnpicklingError
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core import event
from numba.extending import intrinsic, overload, register_jitable

from alphabetkit.compute.threads import interruptibly, stop_if_abandoned
from alphabetkit.definitions import describe
from alphabetkit.errors import AlphabetkitError
from alphabetkit.models import digest

Function = Callable[..., Any]
_OPTIONS: Any = {"error_model": "numpy"}
_NUMBERS = (int, float, np.number, np.bool_)
_HARMLESS = ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")  # settings that change no code
_QUICK_SECONDS = 0.05
_compiling = threading.Lock()


def compiled(function: Function) -> Function:
    """Compile on first use, once for each set of argument types, and release the GIL while it runs.

    Arguments are positional. Division by zero gives inf or NaN, as in NumPy. Called from another kernel it stays a
    call, so mark small helpers ``inlined``.
    """
    kernel = Kernel(function)
    overload(kernel, _OPTIONS, strict=False)(lambda *args, **keywords: _named(function))
    return kernel


def inlined(function: Function) -> Function:
    """For small helpers that are only called from compiled code, and melt into their callers."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def primitive(definition: Function) -> Function:
    """numba's ``intrinsic``: a function that emits LLVM code."""
    return intrinsic(definition)


class Kernel:
    """A function with a variant for each set of argument types that it has met."""

    def __init__(self, function: Any) -> None:
        update_wrapper(self, function)
        self.py_func = function
        self._variants: dict[object, Function] = {}
        self._is_quick: dict[object, bool] = {}

    def __call__(self, *args: Any) -> Any:
        stop_if_abandoned()
        kinds = _kinds(args)
        if kinds not in self._variants:
            interruptibly(self._add, kinds, args)
        variant = self._variants[kinds]
        if threading.current_thread() is not threading.main_thread():
            return variant(*args)
        # Only this thread gets Ctrl-C. Handing a call over takes 0.2 ms, so one like a quick one stays here.
        scale, start = _scale(args), time.monotonic()
        result = variant(*args) if self._is_quick.get(scale) else interruptibly(variant, *args)
        self._is_quick[scale] = time.monotonic() - start < _QUICK_SECONDS
        return result

    def _add(self, kinds: object, args: tuple[Any, ...]) -> None:
        with _compiling:
            if kinds not in self._variants:
                self._variants[kinds] = _compile(self.py_func, args)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__  # sent to another process by name, like a function


def _kinds(value: Any) -> object:
    """As good as ``numba.typeof`` for telling types apart, and far quicker."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
        return value.dtype, value.ndim, layout, flags.writeable
    if isinstance(value, tuple):
        return type(value), *map(_kinds, value)
    return type(value) if isinstance(value, _NUMBERS) else numba.typeof(value)


def _scale(value: Any) -> object:
    """The sizes of the arrays and integers, to within a factor of four."""
    if isinstance(value, tuple):
        return tuple(map(_scale, value))
    size = value.size if isinstance(value, np.ndarray) else value
    return size.bit_length() // 2 if isinstance(size, int) else None


def _compile(function: Function, args: tuple[Any, ...]) -> Function:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        raise AlphabetkitError("NUMBA_DISABLE_JIT is set, but the kernels run only when compiled; unset it")
    omitted = list(inspect.signature(function).parameters.values())[len(args) :]
    types = (*map(numba.typeof, args), *(numba.types.Omitted(each.default) for each in omitted))
    named = _named(function, describe(_kinds(args)), str(types))
    try:
        cached = numba.njit(named, cache=True, nogil=True, **_OPTIONS)
        with event.install_listener("numba:compile", _Announcer()):
            try:
                cached.compile(types)
            except EOFError, UnpicklingError, ImportError, AttributeError:  # the entry is damaged
                cached.recompile()
                cached.compile(types)
        return cached
    except RuntimeError, OSError:  # no folder is writable, or the disk is full
        _say_once("compiled code cannot be kept for later runs; set NUMBA_CACHE_DIR to a folder with room")
        uncached = numba.njit(named, nogil=True, **_OPTIONS)
        uncached.compile(types)
        return uncached


def _named(function: Any, *variant: str) -> Function:
    name = "kernel_" + digest(describe(function, everywhere=True), _surroundings(), *variant)
    copy = FunctionType(
        function.__code__, function.__globals__, name, function.__defaults__, function.__closure__
    )
    copy.__qualname__ = name
    return copy


@cache
def _surroundings() -> str:
    """A hash of what decides a kernel's code, besides its own definition."""
    processor = [binding.get_process_triple(), binding.get_host_cpu_name()]
    with suppress(RuntimeError):  # on some systems the name says it all
        processor.append(binding.get_host_cpu_features().flatten())
    settings = {k: v for k, v in os.environ.items() if k.startswith("NUMBA_") and k not in _HARMLESS}
    vectors = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("simd/*.py"))]
    return digest(processor, settings, np.__version__, numba.__version__, _OPTIONS, vectors)


class _Announcer(event.Listener):
    def on_start(self, event: object) -> None:
        _say_once("compiling for this processor, which takes up to 20 seconds; the result is kept")

    def on_end(self, event: object) -> None:
        pass


@cache
def _say_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)
