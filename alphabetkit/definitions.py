"""A hash of a function's definition, by which whatever was made with it is known to be out of date."""

import hashlib
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, EnumMeta
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Kernels are tied to these by version or by source.
_LIBRARIES = sys.stdlib_module_names | {"numpy", "numba", "llvmlite", "scipy"}
_VECTORS = "alphabetkit.compute.simd"
_PLAIN = (int, float, complex, str, bytes, range, Enum, np.generic, np.dtype, np.ufunc)


def describe(function: object, *, containers: bool = True, everywhere: bool = False) -> str:
    """A hash of a function's code with the plain data and the functions that it refers to.

    Args:
        containers: Whether to look inside lists and dictionaries.
        everywhere: Whether to follow names into other modules than the function's own.
    """
    return hashlib.sha256(_Describer(containers, everywhere).text(function, []).encode()).hexdigest()[:16]


@dataclass
class _Describer:
    containers: bool
    everywhere: bool
    seen: dict[int, int] = field(default_factory=dict)

    def text(self, value: Any, names: list[str]) -> str:
        """``names`` are those that the referring function uses, and so may look up in a module."""
        value = getattr(value, "py_func", value) if callable(value) else value  # a kernel's source function
        if value is None or isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, ModuleType) and self.everywhere and not _is_library(value.__name__):
            return str([self.text(getattr(value, name, None), sorted({*names} - {name})) for name in names])
        if isinstance(value, FunctionType | list | dict):
            if id(value) in self.seen:
                return f"seen {self.seen[id(value)]}"
            self.seen[id(value)] = len(self.seen)
        if isinstance(value, FunctionType):
            names = sorted(_names(value.__code__))
        return f"({','.join(self.text(member, names) for member in self.members(value, names))})"

    def members(self, value: Any, names: list[str]) -> list[object]:
        if isinstance(value, FunctionType) and (len(self.seen) == 1 or not _is_library(value.__module__)):
            used = [value.__globals__.get(name) for name in names]
            if not self.everywhere:
                used = [
                    item for item in used if getattr(item, "__module__", None) in (None, value.__module__)
                ]
            defaults = value.__defaults__, tuple((value.__kwdefaults__ or {}).items())
            return [value.__code__, defaults, *used, *_enclosed(value)]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_consts, value.co_argcount]
        if isinstance(value, frozenset):
            return sorted(value, key=repr)
        if isinstance(value, tuple | EnumMeta) or (self.containers and isinstance(value, list)):
            return [getattr(value, "_fields", None), *value]
        if self.containers and isinstance(value, dict):
            return [*value, *value.values()]
        if isinstance(value, type | FunctionType | BuiltinFunctionType | ModuleType):
            return [value.__name__, getattr(value, "_fields", None)]
        return [type(value).__name__, getattr(value, "__wrapped__", None)]  # such as numba's intrinsics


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
