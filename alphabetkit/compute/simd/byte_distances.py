"""Sums of absolute differences of bytes, which x86 does in one instruction that LLVM has no portable name for.

Their vectors are of uint64: eight bytes to a lane.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from alphabetkit.compute.jit import primitive
from alphabetkit.compute.simd.vector import Vector, address, call_llvm, shuffle, target_has

_WORDS, _BYTES = Vector(types.uint64), Vector(types.uint8)


def _x86_instruction() -> tuple[str, int] | None:
    """The widest form that the target has, and its bytes."""
    if target_has("avx512bw"):
        return "llvm.x86.avx512.psad.bw.512", 64
    if target_has("avx2"):
        return "llvm.x86.avx2.psad.bw", 32
    return ("llvm.x86.sse2.psad.bw", 16) if target_has("sse2") else None


def _emit_x86(builder: Any, name: str, width: int, operands: list[Any]) -> Any:
    kind = ir.FunctionType(Vector(types.uint64, width // 8).llvm, [Vector(types.uint8, width).llvm] * 2)
    function = builder.module.declare_intrinsic(name, fnty=kind)
    pieces = [
        builder.call(function, [shuffle(builder, x, x, [*range(start, start + width)]) for x in operands])
        for start in range(0, _BYTES.lanes, width)
    ]
    while len(pieces) > 1:
        order = [*range(2 * pieces[0].type.count)]
        pieces = [shuffle(builder, pieces[k], pieces[k + 1], order) for k in range(0, len(pieces), 2)]
    return pieces[0]


def _emit_portable(builder: Any, operands: list[Any]) -> Any:
    """Three widening sums of adjacent lanes, each of which is one instruction of NEON."""
    value = builder.sub(*(call_llvm(builder, name, _BYTES, operands) for name in ("umax", "umin")))
    for wider in map(Vector, (types.uint16, types.uint32, types.uint64)):
        halves = (shuffle(builder, value, value, [*range(k, 2 * wider.lanes, 2)]) for k in (0, 1))
        value = builder.add(*(builder.zext(half, wider.llvm) for half in halves))
    return value


@primitive
def add_distances(typing: Any, sums: Any, x: Any, y: Any) -> Any:
    """``sums`` plus, in each lane, the sum of ``|x - y|`` over its eight bytes. x and y may be of any type."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [builder.bitcast(arg, _BYTES.llvm) for arg in args[1:]]
        x86 = _x86_instruction()
        return builder.add(
            args[0], _emit_x86(builder, *x86, operands) if x86 else _emit_portable(builder, operands)
        )

    return _WORDS(_WORDS, x, y), emit


@primitive
def as_floats(typing: Any, low: Any, high: Any) -> Any:
    """Two vectors of sums below 2³¹ as one of float32."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        joined = builder.trunc(shuffle(builder, args[0], args[1], [*range(16)]), Vector(types.int32).llvm)
        return builder.sitofp(joined, Vector(types.float32).llvm)

    return Vector(types.float32)(_WORDS, _WORDS), emit


@primitive
def column(typing: Any, words: Any, row: Any, column: Any) -> Any:
    """``words[row : row + 8, column]``, repeating the last row past the end. Gather instructions are slower."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = cgutils.create_struct_proxy(words)(context, builder, value=args[0])
        height, width = (builder.extract_value(array.shape, axis) for axis in range(2))
        last, vector = builder.sub(height, height.type(1)), ir.Constant(_WORDS.llvm, None)
        for lane in range(_WORDS.lanes):
            index = builder.add(args[1], height.type(lane))
            index = builder.select(builder.icmp_signed("<", index, last), index, last)
            word = builder.load(
                builder.gep(array.data, [builder.add(builder.mul(index, width), args[2])]), align=1
            )
            vector = builder.insert_element(vector, word, ir.IntType(32)(lane))
        return vector

    return _WORDS(words, types.intp, types.intp), emit


@primitive
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line at a flat index, which may lie outside the array, to be read into the second cache."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer, word = address(context, builder, array, args[0], args[1], ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [pointer, word(0), word(2), word(1)])

    return types.void(array, types.intp), emit
