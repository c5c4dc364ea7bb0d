"""A 512-bit vector type for numba. LLVM splits it where registers are narrower, so one kernel serves
AVX-512, AVX2 and NEON.

These functions exist only inside compiled code. An array gives the element type, and is indexed flat with no
bounds check. On vectors ``+`` and ``-`` saturate for integers; ``*`` and ``/`` are for floats; comparisons give
masks, which ``&`` and ``|`` join.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

from alphabetkit.arrays import Array

BYTES = 64


def aligned_empty(size: int, dtype: DTypeLike) -> Array:
    """An uninitialised array that starts on a cache line. Called from Python."""
    count = size * np.dtype(dtype).itemsize
    raw = np.empty(count + BYTES, np.uint8)
    start = -raw.__array_interface__["data"][0] % BYTES
    return raw[start : start + count].view(dtype)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int | None = None) -> None:
        self.dtype = dtype
        self.bits = 1 if dtype == types.boolean else dtype.bitwidth
        self.lanes = lanes or 8 * BYTES // self.bits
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


def call_llvm(builder: Any, name: str, vector: Vector, args: Any, result: Any = None) -> Any:
    """Emit a call of one of LLVM's portable vector functions, such as ``smax``."""
    kind = ir.FunctionType(result or vector.llvm, [arg.type for arg in args])
    symbol = f"llvm.{name}.v{vector.lanes}{'f' if vector.is_float else 'i'}{vector.bits}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), args)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, pointee: Any) -> Any:
    """Emit a pointer to a ``pointee`` that starts at a flat index of an array."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def shuffle(builder: Any, x: Any, y: Any, order: list[int]) -> Any:
    """Emit the lanes ``order`` of x followed by y."""
    return builder.shuffle_vector(x, y, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _primitive(definition: Callable[..., Any]) -> Any:
    """``intrinsic``, typed as the callable that compiled code sees."""
    return intrinsic(definition)


@_primitive
def lanes(typing: Any, array: Any) -> Any:
    """How many of the array's elements make a vector: a constant."""
    count = Vector(array.dtype).lanes
    return types.intp(array), lambda context, builder, signature, args: context.get_constant(
        types.intp, count
    )


@_primitive
def load(typing: Any, array: Any, index: Any) -> Any:
    vector = Vector(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address(context, builder, array, args[0], args[1], vector.llvm), align=1)

    return vector(array, types.intp), emit


@_primitive
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector, or a mask as one bit a lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = builder.bitcast(args[2], ir.IntType(vector.lanes)) if vector.bits == 1 else args[2]
        builder.store(value, address(context, builder, array, args[0], args[1], value.type), align=1)

    return types.void(array, types.intp, vector), emit


@_primitive
def store_rounded(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write float32 lanes to an array of integers of up to 32 bits. The values must fit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        # Adding 1.5 × 2²³ leaves the rounded integer in the float's low bits, on any processor.
        words, magic = Vector(types.int32).llvm, 1.5 * 2**23
        shifted = builder.bitcast(
            builder.fadd(args[2], ir.Constant(vector.llvm, [magic] * vector.lanes)), words
        )
        whole = builder.sub(
            shifted, ir.Constant(words, [int(np.float32(magic).view(np.int32))] * vector.lanes)
        )
        value = builder.trunc(whole, Vector(array.dtype, vector.lanes).llvm)
        builder.store(value, address(context, builder, array, args[0], args[1], value.type), align=1)

    return types.void(array, types.intp, vector), emit


@_primitive
def splat(typing: Any, array: Any, value: Any) -> Any:
    """``value`` in every lane of a vector with the array's element type."""
    vector = Vector(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scalar = context.cast(builder, args[1], value, array.dtype)
        first = builder.insert_element(ir.Constant(vector.llvm, None), scalar, ir.IntType(32)(0))
        return shuffle(builder, first, first, [0] * vector.lanes)

    return vector(array, value), emit


@_primitive
def select(typing: Any, mask: Any, x: Any, y: Any) -> Any:
    """x where the mask is set, y elsewhere."""
    return x(mask, x, y), lambda context, builder, signature, args: builder.select(*args)


def _extreme(name: str, comparison: str) -> Any:
    def choose(typing: Any, x: Any, y: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            if x.is_float:
                return builder.select(builder.fcmp_ordered(comparison, *args), *args)
            return call_llvm(builder, x.sign + name, x, args)

        return x(x, y), emit

    choose.__name__ = choose.__qualname__ = name
    return _primitive(choose)


maximum, minimum = _extreme("max", ">"), _extreme("min", "<")


@_primitive
def distance(typing: Any, x: Any, y: Any) -> Any:
    """``|x - y|``. For signed integers the difference must fit the type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if x.is_float:
            return call_llvm(builder, "fabs", x, [builder.fsub(*args)])
        if x.sign == "s":
            return call_llvm(builder, "abs", x, [builder.sub(*args), ir.IntType(1)(0)])
        return builder.sub(call_llvm(builder, "umax", x, args), call_llvm(builder, "umin", x, args))

    return x(x, y), emit


@_primitive
def sqrt(typing: Any, x: Any) -> Any:
    return x(x), lambda context, builder, signature, args: call_llvm(builder, "sqrt", x, args)


@_primitive
def multiply_add(typing: Any, x: Any, y: Any, z: Any) -> Any:
    """``x * y + z`` for floats, fused where the processor can."""
    return x(x, y, z), lambda context, builder, signature, args: call_llvm(builder, "fmuladd", x, args)


@_primitive
def total(typing: Any, x: Any) -> Any:
    """The sum of a float vector's lanes, in the same order on every processor."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, half = args[0], x.lanes // 2
        while half:
            low, high = (shuffle(builder, value, value, [*range(k, k + half)]) for k in (0, half))
            value, half = builder.fadd(low, high), half // 2
        return builder.extract_element(value, ir.IntType(32)(0))

    return x.dtype(x), emit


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
