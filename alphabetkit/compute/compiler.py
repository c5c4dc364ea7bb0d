"""Running numba: to make machine code that stands alone where that can be done, and in its usual way where not.

numba optimises and assembles each function by itself, and again inside every caller. Standalone code takes only the
unoptimised LLVM code of each, and does those two steps once for the whole kernel.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any

import numba
from numba.core import compiler, targetconfig, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError, TypingError
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate
from numba.extending import intrinsic

from alphabetkit.compute.entry import build_entry, is_plain
from alphabetkit.models import digest

Function = Callable[..., Any]
_lowered: dict[tuple[Function, tuple[Any, ...]], Any] = {}


@global_compiler_lock
def standalone(function: Function, values: tuple[Any, ...]) -> tuple[str, bytes] | None:
    """A name for these values' types and an object file that takes them, or None if it would need numba."""
    try:
        arguments = tuple(map(numba.typeof, values))
        if not all(map(is_plain, arguments)):
            return None
        lowered = _lower(function, arguments, "compiled")
        entry = build_entry(lowered)
    except (NumbaError, NotImplementedError, TypeError, ValueError):
        return None
    codegen = lowered.target_context.codegen()
    library = _Unassembled(codegen, function.__name__)
    library.add_ir_module(entry)
    library.add_linking_library(lowered.library)
    library.finalize()
    module = library._final_module
    passes, builder = codegen._module_pass_manager()
    passes.run(module, builder)
    if any(symbol.name.startswith("numba.dynamic.globals") for symbol in module.global_variables):
        return None  # an address in this process
    return digest(repr(arguments), _field_names(arguments)), codegen._tm.emit_object(module)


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
    return _callee_type(function, role, standalone=flags is not None and not flags.nrt)


@cache
def _callee_type(function: Function, role: str, standalone: bool) -> Any:
    if role == "primitive":
        made = intrinsic(function)
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(made)
    if not standalone:
        return numba.typeof(_callee_dispatcher(function, role))

    class Call(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return (
                None if keywords else _lower(function, tuple(map(types.unliteral, arguments)), role).signature
            )

        def get_impl_key(self, signature: Any) -> Any:
            return _lower(function, signature.args, role).fndesc

    return types.Function(Call)


@cache  # numba's type holds it only weakly
def _callee_dispatcher(function: Function, role: str) -> Any:
    return numba.njit(error_model="numpy", forceinline=role == "inlined")(function)


def _lower(function: Function, arguments: tuple[Any, ...], role: str) -> Any:
    """The function as unoptimised LLVM code, without numba's runtime, which allocates and counts references."""
    if (function, arguments) not in _lowered:
        _lowered[function, arguments] = None
        flags: Any = compiler.Flags()
        context = cpu_target.target_context
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.error_model, flags.forceinline = False, "numpy", role == "inlined"
        library = _Unassembled(context.codegen(), function.__name__)
        made = compiler.compile_extra(
            cpu_target.typing_context, context, function, arguments, None, flags, {}, library
        )
        context.insert_user_function(made.fndesc, made.fndesc, [library])
        _lowered[function, arguments] = made
    if _lowered[function, arguments] is None:
        raise TypingError(f"{function.__name__} calls itself, or needs numba's runtime")
    return _lowered[function, arguments]


def _field_names(kinds: Any) -> list[Any]:
    return [
        [getattr(kind, "fields", ()), _field_names(kind)]
        for kind in kinds
        if isinstance(kind, types.BaseTuple)
    ]


class _Unassembled(JITCodeLibrary):
    """A library that only gathers its code and that of its callees."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
