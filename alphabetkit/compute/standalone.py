"""Compiling a kernel into an object file that needs nothing of numba. This uses numba's internals.

numba optimises and assembles each function by itself, and again inside every caller. Here each is only simplified,
and those two steps run once for the whole kernel.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba.core import compiler, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate

from alphabetkit.compute.entry import build_entry, is_plain
from alphabetkit.models import digest

Function = Callable[..., Any]
_lowered: dict[tuple[Function, tuple[Any, ...]], Any] = {}


@global_compiler_lock
def object_file(function: Function, arguments: tuple[Any, ...]) -> tuple[str, bytes]:
    """A name for these numba types, and the code with its entry. Raises if the function cannot stand alone."""
    if not all(map(is_plain, arguments)):
        raise NotImplementedError(f"taking {arguments}")
    lowered, codegen = _lower(function, arguments, inline=False), cpu_target.target_context.codegen()
    library = _Unassembled(codegen, function.__name__)
    library.add_ir_module(build_entry(lowered))
    library.add_linking_library(lowered.library)
    library.finalize()
    JITCodeLibrary._optimize_final_module(library)
    module = library._final_module
    if any(symbol.name.startswith("numba.dynamic.globals") for symbol in module.global_variables):
        raise NotImplementedError("using an address in this process")
    return digest(repr(arguments), _field_names(arguments)), codegen._tm.emit_object(module)


@cache
def subroutine_type(function: Function, inline: bool) -> Any:
    """The numba type by which standalone code calls this function."""

    class Call(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            if keywords:
                return None
            return _lower(function, tuple(map(types.unliteral, arguments)), inline).signature

        def get_impl_key(self, signature: Any) -> Any:
            return _lower(function, signature.args, inline).fndesc

    return types.Function(Call)


def _lower(function: Function, arguments: tuple[Any, ...], inline: bool) -> Any:
    """The function as LLVM code, without numba's runtime, which allocates and counts references."""
    if (function, arguments) not in _lowered:
        _lowered[function, arguments] = None
        flags: Any = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.error_model, flags.forceinline = False, "numpy", inline
        context = cpu_target.target_context
        library = _Unassembled(context.codegen(), function.__name__)
        made = compiler.compile_extra(
            cpu_target.typing_context, context, function, arguments, None, flags, {}, library
        )
        context.insert_user_function(made.fndesc, made.fndesc, [library])
        _lowered[function, arguments] = made
    if _lowered[function, arguments] is None:
        raise TypingError(f"{function.__name__} calls itself, or failed to compile")
    return _lowered[function, arguments]


def _field_names(kinds: Any) -> list[Any]:
    tuples = (kind for kind in kinds if isinstance(kind, types.BaseTuple))
    return [[getattr(kind, "fields", ()), _field_names(kind)] for kind in tuples]


class _Unassembled(JITCodeLibrary):
    """A library that only gathers its code and that of its callees."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")  # its loops then have all the registers to themselves
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
