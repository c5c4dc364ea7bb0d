"""The vector as a type of numba's, its operators, and helpers for emitting LLVM code on it."""

import operator
import platform
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from alphabetkit.compute.simd.memory import BYTES


class Vector(types.Type):
    """``lanes`` elements of a numba type: by default as many as ``lane_count`` says."""

    def __init__(self, dtype: Any, lanes: int | None = None) -> None:
        self.dtype = dtype
        self.bits = 1 if dtype == types.boolean else dtype.bitwidth
        self.lanes = lanes or lane_count(str(dtype))
        self.is_float = isinstance(dtype, types.Float)
        self.sign = "s" if getattr(dtype, "signed", False) else "u"
        super().__init__(f"Vector({dtype}, {self.lanes})")

    @property
    def llvm(self) -> Any:
        floats = {32: ir.FloatType(), 64: ir.DoubleType()}
        return ir.VectorType(floats[self.bits] if self.is_float else ir.IntType(self.bits), self.lanes)

    @property
    def mask(self) -> "Vector":
        return Vector(types.boolean, self.lanes)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


@cache
def lane_count(dtype: Any) -> int:
    """How many elements of a NumPy type make a vector.

    Alignment scores, which are int8 or int16, fill one register, since their kernels need all the registers there are.
    Other vectors have 512 bits everywhere, so that sums of floats round alike on every processor.
    """
    is_score = np.dtype(dtype) in (np.int8, np.int16)
    return (BYTES // 2 if is_score and not target_has("avx512bw") else BYTES) // np.dtype(dtype).itemsize


@cache
def target_has(feature: str) -> bool:
    """Whether the code is for a processor with this one of LLVM's features, such as ``avx2``."""
    settings: Any = config  # the NUMBA_ environment variables
    if settings.CPU_FEATURES is not None:
        return f"+{feature}" in settings.CPU_FEATURES.split(",")
    if feature.startswith("avx") and not settings.ENABLE_AVX:
        return False
    return platform.machine() == "x86_64" and binding.get_host_cpu_features().get(feature, False)


def call_llvm(builder: Any, name: str, vector: Vector, args: Any, result: Any = None) -> Any:
    """Emit a call of one of LLVM's portable vector functions, such as ``smax``."""
    kind = ir.FunctionType(result or vector.llvm, [arg.type for arg in args])
    symbol = f"llvm.{name}.v{vector.lanes}{'f' if vector.is_float else 'i'}{vector.bits}"
    return builder.call(builder.module.declare_intrinsic(symbol, fnty=kind), args)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, pointee: Any) -> Any:
    """Emit a pointer to a ``pointee`` that starts at a flat index of an array."""
    data = cgutils.create_struct_proxy(array_type)(context, builder, value=array).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def shuffle(builder: Any, x: Any, y: Any, order: list[int]) -> Any:
    """Emit the lanes ``order`` of x followed by y."""
    return builder.shuffle_vector(x, y, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _define(symbol: Any, emit: Callable[[Any, Vector, Any], Any], gives_mask: bool = False) -> None:
    @type_callable(symbol)
    def infer(context: Any) -> Any:
        return lambda x, y: (x.mask if gives_mask else x) if isinstance(x, Vector) and x == y else None

    @lower_builtin(symbol, Vector, Vector)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, signature.args[0], args)


def _arithmetic(name: str) -> Callable[[Any, Vector, Any], Any]:
    def emit(builder: Any, x: Vector, args: Any) -> Any:
        if x.is_float:
            return getattr(builder, "f" + name)(*args)
        return call_llvm(builder, f"{x.sign}{name}.sat", x, args)

    return emit


def _comparison(relation: str) -> Callable[[Any, Vector, Any], Any]:
    def emit(builder: Any, x: Vector, args: Any) -> Any:
        integers = builder.icmp_signed if x.sign == "s" else builder.icmp_unsigned
        return (builder.fcmp_ordered if x.is_float else integers)(relation, *args)

    return emit


for _symbol in (operator.add, operator.iadd):
    _define(_symbol, _arithmetic("add"))
_define(operator.sub, _arithmetic("sub"))
_define(operator.mul, _arithmetic("mul"))
_define(operator.truediv, _arithmetic("div"))
_define(operator.and_, lambda builder, x, args: builder.and_(*args))
_define(operator.or_, lambda builder, x, args: builder.or_(*args))
for _relation, _symbol in {"==": operator.eq, "<": operator.lt, ">": operator.gt}.items():
    _define(_symbol, _comparison(_relation), gives_mask=True)
