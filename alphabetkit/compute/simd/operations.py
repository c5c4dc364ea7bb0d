"""The functions on vectors that every processor has."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from alphabetkit.compute.jit import primitive
from alphabetkit.compute.simd.vector import Vector, address, call_llvm, shuffle, target_has


def _vector_like(like: Any) -> Vector:
    return like if isinstance(like, Vector) else Vector(like.dtype)


@primitive
def lanes(typing: Any, like: Any) -> Any:
    """How many of an array's elements make a vector, or how many a vector has: a constant."""
    count = _vector_like(like).lanes
    return types.int64(like), lambda context, builder, signature, args: ir.IntType(64)(count)


@primitive
def load(typing: Any, array: Any, index: Any) -> Any:
    """The vector that starts at a flat index."""
    return _loading(Vector(array.dtype), array)


@primitive
def load_wide(typing: Any, array: Any, index: Any) -> Any:
    """The same, but twice as long with AVX-512, so that on any processor six of them stay in registers."""
    return _loading(
        Vector(array.dtype, Vector(array.dtype).lanes * (2 if target_has("avx512f") else 1)), array
    )


def _loading(vector: Vector, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address(context, builder, array, args[0], args[1], vector.llvm), align=1)

    return vector(array, types.intp), emit


@primitive
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector, or a mask as one bit a lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = builder.bitcast(args[2], ir.IntType(vector.lanes)) if vector.bits == 1 else args[2]
        builder.store(value, address(context, builder, array, args[0], args[1], value.type), align=1)

    return types.void(array, types.intp, vector), emit


@primitive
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


@primitive
def splat(typing: Any, like: Any, value: Any) -> Any:
    """``value`` in every lane of a vector with the type of an array's elements, or of another vector."""
    vector = _vector_like(like)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(vector.llvm, None), args[1], ir.IntType(32)(0))
        return shuffle(builder, first, first, [0] * vector.lanes)

    return vector(like, vector.dtype), emit


@primitive
def select(typing: Any, mask: Any, x: Any, y: Any) -> Any:
    """x where the mask is set, y elsewhere."""
    return x(mask, x, y), lambda context, builder, signature, args: builder.select(*args)


def _extreme(name: str, comparison: str) -> Any:
    def choose(typing: Any, x: Any, y: Any) -> Any:
        """The larger (``maximum``) or smaller (``minimum``) of x and y, lane by lane."""

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            if x.is_float:
                return builder.select(builder.fcmp_ordered(comparison, *args), *args)
            return call_llvm(builder, x.sign + name, x, args)

        return x(x, y), emit

    choose.__name__ = choose.__qualname__ = name
    return primitive(choose)


maximum, minimum = _extreme("max", ">"), _extreme("min", "<")


@primitive
def distance(typing: Any, x: Any, y: Any) -> Any:
    """``|x - y|``. For signed integers the difference must fit the type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if x.is_float:
            return call_llvm(builder, "fabs", x, [builder.fsub(*args)])
        if x.sign == "s":
            return call_llvm(builder, "abs", x, [builder.sub(*args), ir.IntType(1)(0)])
        return builder.sub(call_llvm(builder, "umax", x, args), call_llvm(builder, "umin", x, args))

    return x(x, y), emit


@primitive
def sqrt(typing: Any, x: Any) -> Any:
    """The square root of each float lane."""
    return x(x), lambda context, builder, signature, args: call_llvm(builder, "sqrt", x, args)


@primitive
def multiply_add(typing: Any, x: Any, y: Any, z: Any) -> Any:
    """``x * y + z`` for floats, fused where the processor can."""
    return x(x, y, z), lambda context, builder, signature, args: call_llvm(builder, "fmuladd", x, args)


@primitive
def total(typing: Any, x: Any) -> Any:
    """The sum of a float vector's lanes, in the same order on every processor."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, half = args[0], x.lanes // 2
        while half:
            low, high = (shuffle(builder, value, value, [*range(k, k + half)]) for k in (0, half))
            value, half = builder.fadd(low, high), half // 2
        return builder.extract_element(value, ir.IntType(32)(0))

    return x.dtype(x), emit


@primitive
def trailing_zeros(typing: Any, word: Any) -> Any:
    """The place of an integer's lowest set bit, for walking through stored masks."""
    return word(word), lambda context, builder, signature, args: builder.cttz(args[0], ir.IntType(1)(0))


@primitive
def wrapping_sum(typing: Any, x: Any, y: Any) -> Any:
    """``x + y`` for integers where it cannot overflow, which is quicker than the saturating sum."""
    return x(x, y), lambda context, builder, signature, args: builder.add(*args)
