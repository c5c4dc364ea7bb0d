"""The instructions that move values between the lanes of vectors."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from alphabetkit.compute import simd
from alphabetkit.compute.jit import primitive
from alphabetkit.compute.simd.vector import target_has

TILE_BYTES = 16  # shuffles within 128 bits are cheap on every processor


@primitive
def transpose_tile(
    typing: Any, table: Any, sources: Any, letter: Any, profile: Any, place: Any, step: Any
) -> Any:
    """Read a few letters' scores from each lane's row of the table, and store a vector for each, a step apart."""
    vector = simd.Vector(table.dtype)
    side = 8 * TILE_BYTES // vector.bits
    pieces = vector.lanes // side

    def interleaving(half: int) -> list[int]:
        firsts = [p * side + half * side // 2 + k for p in range(pieces) for k in range(side // 2)]
        return [lane + second for lane in firsts for second in (0, vector.lanes)]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def piece(lane: int) -> Any:
            source = simd.address(context, builder, sources, args[1], args[2].type(lane), args[2].type)
            index = builder.add(builder.load(source), args[2])
            kind = ir.VectorType(vector.llvm.element, side)
            return builder.load(simd.address(context, builder, table, args[0], index, kind), align=1)

        def joined(parts: list[Any]) -> Any:
            if len(parts) == 1:
                return parts[0]
            low, high = joined(parts[: len(parts) // 2]), joined(parts[len(parts) // 2 :])
            return simd.shuffle(builder, low, high, [*range(2 * low.type.count)])

        tile = [joined([piece(p * side + row) for p in range(pieces)]) for row in range(side)]
        for _ in range(side.bit_length() - 1):
            tile = [
                simd.shuffle(builder, tile[k], tile[k + side // 2], interleaving(half))
                for k in range(side // 2)
                for half in (0, 1)
            ]
        for k, scores in enumerate(tile):
            index = builder.add(args[4], builder.mul(args[5], args[5].type(k)))
            builder.store(
                scores, simd.address(context, builder, profile, args[3], index, vector.llvm), align=1
            )

    return types.void(table, sources, types.intp, profile, types.intp, types.intp), emit


def _can_permute(dtype: Any) -> bool:
    """Whether the processor can look lanes of this type up in a vector."""
    if dtype.bitwidth == 8:
        return target_has("avx512vbmi" if target_has("avx512bw") else "avx2")
    return dtype.bitwidth == 16 and target_has("avx512bw")


@primitive
def can_permute(typing: Any, array: Any) -> Any:
    """A constant."""
    answer = _can_permute(array.dtype)
    return types.boolean(array), lambda context, *_: context.get_constant(types.boolean, answer)


@primitive
def permuted(typing: Any, values: Any, indexes: Any) -> Any:
    """``values[indexes]`` for two vectors. Only for code that runs if ``can_permute``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def call(name: str, *given: Any) -> Any:
            kind = ir.FunctionType(values.llvm, [values.llvm] * 2)
            return builder.call(
                cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}"), given
            )

        if not _can_permute(values.dtype):
            return args[0]
        if target_has("avx512bw"):
            return call(f"avx512.permvar.{'qi' if values.bits == 8 else 'hi'}.512", *args)
        # AVX2 looks up among 16 bytes, and gives 0 for an index whose top bit is set.
        low, high = (
            call(
                "avx2.pshuf.b",
                simd.shuffle(builder, args[0], args[0], [*range(first, first + 16)] * 2),
                builder.add(args[1], values.llvm([shift] * values.lanes)),
            )
            for first, shift in ((0, 112), (16, -16))
        )
        return builder.or_(low, high)

    return values(values, indexes), emit


@primitive
def load_widened(typing: Any, array: Any, index: Any, like: Any) -> Any:
    """As many integers as a vector of ``like``'s type has lanes, widened to that type."""
    vector = simd.Vector(like.dtype)
    narrow = simd.Vector(array.dtype, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        loaded = builder.load(simd.address(context, builder, array, args[0], args[1], narrow.llvm), align=1)
        return (builder.sext if narrow.sign == "s" else builder.zext)(loaded, vector.llvm)

    return vector(array, types.intp, like), emit


@primitive
def shifted(typing: Any, vector: Any, filling: Any, count: Any) -> Any:
    """Each value moved up by a constant number of lanes, with ``filling`` in those that are left empty."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    order = [k if k >= 0 else vector.lanes for k in range(-count.literal_value, vector.lanes)][: vector.lanes]
    return vector(vector, filling, count), lambda context, builder, signature, args: simd.shuffle(
        builder, args[0], args[1], order
    )
