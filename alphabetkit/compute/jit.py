"""Kernels: functions that numba compiles once, and that later processes run without importing it.

Importing numba takes longer than a short search. So a kernel's machine code is kept in ``machine_code``'s cache with
an entry that Python calls directly, and ``compiler`` is imported only when no entry accepts the arguments.
"""

import logging
import threading
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from typing import Any

from alphabetkit.compute import machine_code
from alphabetkit.definitions import describe

Function = Callable[..., Any]
_NEEDS_NUMBA = "needs-numba"  # an empty variant in the cache, which saves trying to do without it
_extending = threading.RLock()


def compiled(function: Function) -> Function:
    """Compile on first use, once for each set of argument types, and release the GIL while it runs.

    Arguments are positional. Division by zero gives inf or NaN, as in NumPy. A function of arrays, numbers and
    tuples, which allocates nothing and returns only numbers, later loads without numba, and so starts sooner.
    Called from another kernel it stays a call, so mark small helpers ``inlined``.
    """
    return Kernel(function)


def inlined(function: Function) -> Function:
    """For small helpers that are only called from compiled code, and melt into their callers."""
    return Callee(function, "inlined")


def primitive(definition: Function) -> Function:
    """numba's ``intrinsic``, put off until it is compiled. Import numba and llvmlite inside the definition."""
    return Callee(definition, "primitive")


def awaits_caching(kernel: Any) -> bool:
    """Whether a ``compiled`` function has never been compiled, and there is a folder that would keep it."""
    return not (kernel._seen or any(machine_code.read(kernel._key))) and bool(machine_code.writable_folder())


class Callee:
    """A function that compiled code can call."""

    def __init__(self, function: Function, role: str) -> None:
        update_wrapper(self, function)
        self.py_func, self.role = function, role

    @property
    def _numba_type_(self) -> Any:
        from alphabetkit.compute import compiler

        return compiler.callee_type(self.py_func, self.role)

    def __call__(self, *args: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} can be called only from compiled code")

    def __reduce__(self) -> str:
        return self.py_func.__qualname__  # sent to another process by name, like a function


class Kernel(Callee):
    """One that Python can call too. It has an entry for each variant, which declines other types of argument."""

    def __init__(self, function: Function) -> None:
        super().__init__(function, "compiled")
        self._entries: tuple[Function, ...] = ()
        self._seen: set[str] = set()
        self._dispatcher: Function | None = None

    def __call__(self, *args: Any) -> Any:
        entries = self._entries
        for entry in entries:
            if (result := entry(*args)) is not NotImplemented:
                return result
        with _extending:
            extended = entries is not self._entries or self._load() or self._compile(args)
        return self(*args) if extended else self._call_through_numba(args)

    @cached_property
    def _key(self) -> str:
        return machine_code.key(self.py_func.__name__, describe(self.py_func, everywhere=True))

    def _load(self) -> bool:
        """Add the cache's variants, unless this kernel is known to need numba. Returns whether any was new."""
        if self._dispatcher:
            return False
        return any(self._add(*found) for found in machine_code.read(self._key) if found[0] not in self._seen)

    def _compile(self, args: tuple[Any, ...]) -> bool:
        """Add a variant for these arguments. Returns whether one could be made that needs nothing of numba."""
        if self._dispatcher or _NEEDS_NUMBA in self._seen:
            return False
        _announce()
        from alphabetkit.compute import compiler

        made = compiler.standalone(self.py_func, args)
        if made is None or made[0] in self._seen or not self._add(*made):
            return False
        machine_code.write(self._key, *made)
        return True

    def _add(self, variant: str, code: bytes) -> bool:
        entry = machine_code.link(code) if code else None
        if entry or not code:
            self._seen.add(variant)
        if entry:
            self._entries += (entry,)
        return entry is not None

    def _call_through_numba(self, args: tuple[Any, ...]) -> Any:
        if self._dispatcher:
            return self._dispatcher(*args)
        from alphabetkit.compute import compiler

        dispatcher = compiler.dispatcher(self.py_func, self._key)
        result = dispatcher(*args)  # a fault in the function or the call is raised here, in numba's words
        self._dispatcher = dispatcher
        machine_code.write(self._key, _NEEDS_NUMBA, b"")
        return result


@cache
def _announce() -> None:
    later = (
        "later runs will not" if machine_code.writable_folder() else "set NUMBA_CACHE_DIR to keep the result"
    )
    logging.getLogger(__name__).warning(
        "compiling for this processor, which takes some 15 seconds; %s", later
    )
