"""Running numba: to make machine code that stands alone where that can be done, and in its usual way where not."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any

import numba
from numba.core import targetconfig
from numba.core.registry import cpu_target

from alphabetkit.compute.simd.vector import operation

Function = Callable[..., Any]


def standalone(function: Function, values: tuple[Any, ...]) -> tuple[str, bytes] | None:
    """A name for these values' types and an object file that takes them, or None if the code needs numba."""
    try:
        from alphabetkit.compute.standalone import object_file

        return object_file(function, tuple(map(numba.typeof, values)))
    except Exception as reason:  # even a change in numba's internals should cost only start-up time
        logging.getLogger(__name__).debug("%s runs through numba: %s", function.__name__, reason)
        return None


def dispatcher(function: Any, key: str) -> Function:
    """The function under numba's own dispatcher and cache."""
    # numba watches only the function's own file, but names its cache after __qualname__.
    renamed = FunctionType(
        function.__code__, function.__globals__, key, function.__defaults__, function.__closure__
    )
    renamed.__qualname__ = key
    made: Any = numba.njit(nogil=True, error_model="numpy")(renamed)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles
        made.enable_caching()
    return made


def callee_type(function: Function, role: str) -> Any:
    """The type under which the code now being compiled calls a ``compiled``, ``inlined`` or ``primitive``."""
    flags = targetconfig.ConfigStack.top_or_none()
    if role != "primitive" and flags is not None and not flags.nrt:
        from alphabetkit.compute.standalone import subroutine_type

        return subroutine_type(function, role == "inlined")
    return cpu_target.typing_context.resolve_value_type(_usual_callee(function, role))


@cache
def _usual_callee(function: Function, role: str) -> Any:
    if role == "primitive":
        return operation(function)
    return numba.njit(error_model="numpy", forceinline=role == "inlined")(function)
