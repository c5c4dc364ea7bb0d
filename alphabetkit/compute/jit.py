"""numba's compiler with the project's settings: no GIL, and a cache that cannot go stale."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import is_jitted

Kernel = Callable[..., Any]


class _QuickCache(FunctionCache):
    """Loads machine code without first importing all of numba's compiler, which takes a third of a short search."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def compiled(function: Kernel) -> Kernel:
    """Compile on first use, releasing the GIL. Division by zero gives inf or NaN, as in NumPy."""
    # numba watches only the function's own file, but names its cache after __qualname__.
    function.__qualname__ += "_" + _sources_digest(function.__module__)
    kernel: Any = njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles
        kernel._cache = _QuickCache(function)
    return kernel


def inlined(function: Kernel) -> Kernel:
    """For small helpers that are only called from compiled code, and melt into their callers."""
    no_wrappers: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}  # quicker to compile
    return njit(error_model="numpy", forceinline=True, **no_wrappers)(function)


@cache
def _sources_digest(module_name: str) -> str:
    """A hash of the modules whose compiled code this one can reach through its globals."""
    packages = {"alphabetkit", module_name.partition(".")[0]}
    seen, waiting = {module_name}, [module_name]
    while waiting:
        for value in list(getattr(sys.modules.get(waiting.pop()), "__dict__", {}).values()):
            name = value.__name__ if isinstance(value, ModuleType) else is_jitted(value) and value.__module__
            if name and name not in seen and name.partition(".")[0] in packages:
                seen.add(name)
                waiting.append(name)
    files = (getattr(sys.modules.get(name), "__file__", None) for name in sorted(seen - {module_name}))
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files if file)).hexdigest()[:8]
