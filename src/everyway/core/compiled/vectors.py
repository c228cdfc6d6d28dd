"""Vectors of whole numbers as values in a kernel, which stay in the processor's registers.

A *block* is 128 bytes of a flat array, and places in an array are counted in blocks. A vector is one or more blocks,
and each of its numbers is a *lane*: a block of int32 has 32 lanes, and one of int64 has 16. Arithmetic works lane by
lane, and wraps round. LLVM splits a vector into as many registers as the processor needs, so all give the same results.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from everyway.core.compiled.instructions import address, call

BLOCK_BYTES = 128
Vector = Any

_I32, _I64 = ir.IntType(32), ir.IntType(64)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int, lanes: int) -> None:
        self.bits, self.lanes = bits, lanes
        super().__init__(f"{lanes} x int{bits}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.IntType(kind.bits), kind.lanes))


def _instruction(define: Callable[..., Any]) -> Callable[..., Vector]:
    return cast(Callable[..., Vector], intrinsic(prefer_literal=True)(define))


def _lanes_a_block(array: Any) -> int:
    return int(8 * BLOCK_BYTES // array.dtype.bitwidth)


def _place(context: Any, builder: Any, kind: Any, array: Any, block: Any, lanes: int) -> Any:
    return address(context, builder, kind, array, builder.mul(block, _I64(_lanes_a_block(kind))), lanes)


def _shuffled(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(lanes))(lanes))


@_instruction
def load(_: Any, array: Any, block: Any, blocks: Any) -> Any:
    """A vector of so many `blocks` of the array, from `block` on. Their number must be a constant."""
    lanes = blocks.literal_value * _lanes_a_block(array)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_place(context, builder, array, args[0], args[1], lanes), align=1)

    return _VectorType(array.dtype.bitwidth, lanes)(array, types.int64, blocks), emit


@_instruction
def zeros(_: Any, array: Any, blocks: Any) -> Any:
    """A vector like that which `load` would give."""
    kind = _VectorType(array.dtype.bitwidth, blocks.literal_value * _lanes_a_block(array))
    return kind(array, blocks), lambda context, builder, s, args: context.get_value_type(kind)(None)


@_instruction
def store(_: Any, array: Any, block: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _place(context, builder, array, args[0], args[1], vector.lanes), align=1)
        return context.get_dummy_value()

    return types.void(array, types.int64, vector), emit


@_instruction
def fetch(_: Any, array: Any, block: Any) -> Any:
    """Ask for a block, which need not exist, to be brought into the second-level cache."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.bitcast(_place(context, builder, array, args[0], args[1], 1), ir.IntType(8).as_pointer())
        for offset in range(0, BLOCK_BYTES, 64):
            part = builder.gep(place, [_I64(offset)])
            call(builder, "llvm.prefetch.p0", ir.VoidType(), part, _I32(0), _I32(2), _I32(1))
        return context.get_dummy_value()

    return types.void(array, types.int64), emit


@_instruction
def add_listed(_: Any, total: Any, array: Any, block: Any, offsets: Any, at: Any, how_many: Any) -> Any:
    """`total` plus the vectors that lie `offsets[at : at + how_many]` bytes past `block`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        running = cgutils.alloca_once_value(builder, args[0])
        origin = builder.bitcast(_place(context, builder, array, args[1], args[2], 1), ir.IntType(8).as_pointer())
        listed = builder.gep(context.make_array(offsets)(context, builder, args[3]).data, [args[4]])
        with cgutils.for_range(builder, args[5]) as loop:
            offset = builder.zext(builder.load(builder.gep(listed, [loop.index])), _I64)
            place = builder.bitcast(builder.gep(origin, [offset]), args[0].type.as_pointer())
            builder.store(builder.add(builder.load(running), builder.load(place, align=1)), running)
            # Empty assembly keeps LLVM from unrolling this loop, which is too short to gain by it.
            builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], True)
        return builder.load(running)

    return total(total, array, types.int64, offsets, types.int64, types.int64), emit


@_instruction
def _add(_: Any, left: Any, right: Any) -> Any:
    return left(left, left), lambda c, builder, s, args: builder.add(*args)


@_instruction
def _multiply(_: Any, left: Any, right: Any) -> Any:
    return left(left, left), lambda c, builder, s, args: builder.mul(*args)


def _spell_as(symbol: Any, instruction: Callable[..., Vector]) -> None:
    def apply(left: Any, right: Any) -> Any:
        return instruction(left, right)

    def define(left: Any, right: Any) -> Any:
        return apply if isinstance(left, _VectorType) and left == right else None

    overload(symbol, jit_options={"forceinline": True})(define)


_spell_as(operator.add, _add)
_spell_as(operator.mul, _multiply)


@_instruction
def larger_size(_: Any, sizes: Any, vector: Any) -> Any:
    """`max(sizes, abs(vector))` in each lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name, kind = f"v{vector.lanes}i{vector.bits}", args[0].type
        size = call(builder, f"llvm.abs.{name}", kind, args[1], ir.IntType(1)(0))
        return call(builder, f"llvm.smax.{name}", kind, args[0], size)

    return vector(vector, vector), emit


@_instruction
def lifted(_: Any, vector: Any) -> Any:
    """The first half of the lanes moved to the second half, with zeros behind them."""
    lanes = [vector.lanes] * (vector.lanes // 2) + list(range(vector.lanes // 2))
    return vector(vector), lambda c, builder, s, args: _shuffled(builder, args[0], args[0].type(None), lanes)


@_instruction
def quarters_reversed(_: Any, vector: Any) -> Any:
    """The four quarters of the lanes in the opposite order."""
    quarter = vector.lanes // 4
    lanes = [quarter * part + lane for part in (3, 2, 1, 0) for lane in range(quarter)]
    return vector(vector), lambda c, builder, s, args: _shuffled(builder, args[0], args[0], lanes)


@_instruction
def whole_products(_: Any, left: Any, right: Any) -> Any:
    """Each lane's product, without wrapping round, as two vectors of int64: `product >> 32` and its last 32 bits."""
    halves = _VectorType(64, left.lanes)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        roomy, result = (ir.VectorType(ir.IntType(bits), left.lanes) for bits in (max(64, 2 * left.bits), 64))
        product = builder.mul(*(builder.sext(factor, roomy) for factor in args))
        high = builder.ashr(product, roomy([32] * left.lanes))
        low = builder.and_(product, roomy([2**32 - 1] * left.lanes))
        return context.make_tuple(builder, signature.return_type, [builder.trunc(part, result) for part in (high, low)])

    return types.UniTuple(halves, 2)(left, left), emit
