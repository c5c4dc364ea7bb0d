"""A hash of a function's definition, by which whatever was made with it is known to be out of date."""

import hashlib
import sys
from contextlib import suppress
from enum import Enum
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType

import numpy as np

# Kernels are tied to these by version or by source, and looking inside would import numba.
_LIBRARIES = sys.stdlib_module_names | {"numpy", "numba", "llvmlite", "scipy"}
_VECTORS = "alphabetkit.compute.simd"


def describe(function: object, *, containers: bool = True, everywhere: bool = False) -> str:
    """A hash of a function's code with the plain data and the functions that it refers to.

    Args:
        containers: Whether to look inside lists and dictionaries.
        everywhere: Whether to follow names into other modules than the function's own.
    """
    seen: dict[int, int] = {}

    def text(value: object, names: list[str]) -> str:
        value = getattr(value, "py_func", value) if callable(value) else value  # a kernel's source function
        if value is None or isinstance(
            value, int | float | complex | str | bytes | range | np.generic | Enum
        ):
            return repr(value)
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        members: list[object]
        if isinstance(value, FunctionType | list | dict):
            if id(value) in seen:
                return f"seen {seen[id(value)]}"
            seen[id(value)] = len(seen)
        if isinstance(value, FunctionType) and (value is function or not _is_library(value.__module__)):
            names = sorted(_names(value.__code__))
            used = [value.__globals__.get(name) for name in names]
            members = [value.__code__, value.__defaults__, tuple((value.__kwdefaults__ or {}).items())]
            members += [
                x for x in used if everywhere or getattr(x, "__module__", None) in (None, value.__module__)
            ]
            members += _enclosed(value)
        elif isinstance(value, ModuleType) and everywhere and not _is_library(value.__name__):
            members = [getattr(value, name, None) for name in names]
            return str(
                [
                    text(member, [n for n in names if n != name])
                    for name, member in zip(names, members, strict=True)
                ]
            )
        elif isinstance(value, CodeType):
            members = [value.co_code, value.co_names, value.co_consts, value.co_varnames[: value.co_argcount]]
        elif isinstance(value, frozenset):
            members = sorted(value, key=repr)
        elif isinstance(value, tuple) or (containers and isinstance(value, list)):
            members = [getattr(value, "_fields", None), *value]
        elif containers and isinstance(value, dict):
            members = [*value, *value.values()]
        elif isinstance(value, np.dtype | np.ufunc):
            return repr(value)
        elif isinstance(value, type | FunctionType | BuiltinFunctionType | ModuleType):
            return f"{value.__name__}{getattr(value, '_fields', '')}"
        elif everywhere and hasattr(value, "__wrapped__"):  # one of numba's intrinsics
            members = [value.__wrapped__]
        else:
            return type(value).__name__
        return f"({','.join(text(member, names) for member in members)})"

    return hashlib.sha256(text(function, []).encode()).hexdigest()[:16]


def _is_library(module: str | None) -> bool:
    return module != "__main__" and (module == _VECTORS or str(module).partition(".")[0] in _LIBRARIES)


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _enclosed(function: FunctionType) -> list[object]:
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            values.append(cell.cell_contents)
    return values
