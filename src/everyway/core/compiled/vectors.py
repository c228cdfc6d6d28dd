"""Vectors of whole numbers as values in a kernel, which stay in the processor's registers.

Each number of a vector is a *lane*. Arithmetic works lane by lane, and wraps round. A vector may be loaded from an
array of narrower numbers, and stored to one, which keeps only each lane's lowest bits. LLVM splits a vector into as
many registers as the processor needs, so all processors give the same results.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from everyway.core.compiled.instructions import address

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
    return cast(Callable[..., Vector], intrinsic(define))


def _shuffled(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(lanes))(lanes))


def _loaded(builder: Any, place: Any, like: Any) -> Any:
    return builder.sext(builder.load(place, align=1), like.type)


@_instruction
def zeros(_: Any, array: Any, lanes: Any) -> Any:
    """A vector of the array's type, as long as the tuple `lanes`. A tuple's length is known while compiling."""
    kind = _VectorType(array.dtype.bitwidth, len(lanes))
    return kind(array, lanes), lambda context, builder, s, args: context.get_value_type(kind)(None)


@_instruction
def zeros_like(_: Any, vector: Any) -> Any:
    return vector(vector), lambda c, builder, s, args: args[0].type(None)


@_instruction
def lanes_of(_: Any, vector: Any) -> Any:
    return types.int64(vector), lambda *_: _I64(vector.lanes)


@_instruction
def load(_: Any, array: Any, at: Any, like: Any) -> Any:
    """The numbers from `at` on, as a vector of the same type as `like`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _loaded(builder, address(context, builder, array, args[0], args[1], like.lanes), args[2])

    return like(array, types.int64, like), emit


@_instruction
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = builder.trunc(args[2], ir.VectorType(ir.IntType(array.dtype.bitwidth), vector.lanes))
        builder.store(stored, address(context, builder, array, args[0], args[1], vector.lanes), align=1)
        return context.get_dummy_value()

    return types.void(array, types.int64, vector), emit


@_instruction
def add_listed(_: Any, total: Any, array: Any, origin: Any, places: Any, first: Any, how_many: Any) -> Any:
    """`total` plus the vectors that begin at `origin + places[first : first + how_many]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        running = cgutils.alloca_once_value(builder, args[0])
        numbers = builder.gep(context.make_array(array)(context, builder, args[1]).data, [args[2]])
        listed = builder.gep(context.make_array(places)(context, builder, args[3]).data, [args[4]])
        stored = ir.VectorType(ir.IntType(array.dtype.bitwidth), total.lanes).as_pointer()
        with cgutils.for_range(builder, args[5]) as loop:
            place = builder.gep(numbers, [builder.zext(builder.load(builder.gep(listed, [loop.index])), _I64)])
            term = _loaded(builder, builder.bitcast(place, stored), args[0])
            builder.store(builder.add(builder.load(running), term), running)
            # Empty assembly keeps LLVM from unrolling this loop, which is too short to gain by it.
            builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], True)
        return builder.load(running)

    return total(total, array, types.int64, places, types.int64, types.int64), emit


def _spell_as(symbol: Any, name: str) -> None:
    """Give vectors an operator, for the instruction of LLVM that has this name."""

    @_instruction
    def instruction(_: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda c, builder, s, args: getattr(builder, name)(*args)

    def apply(left: Any, right: Any) -> Any:
        return instruction(left, right)

    def define(left: Any, right: Any) -> Any:
        return apply if isinstance(left, _VectorType) and left == right else None

    overload(symbol, jit_options={"forceinline": True})(define)


_spell_as(operator.add, "add")
_spell_as(operator.mul, "mul")
_spell_as(operator.or_, "or_")
_spell_as(operator.lshift, "shl")
_spell_as(operator.rshift, "ashr")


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
    """Each lane's product, without wrapping round, as three vectors of int64: worth 1, 2**32 and 2**64.

    Each number is under 2**32 in size, but for the last of a product of two int64.
    """
    words = _VectorType(64, left.lanes)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        roomy, result = (ir.VectorType(ir.IntType(bits), left.lanes) for bits in (max(64, 2 * left.bits), 64))
        product = builder.mul(*(builder.sext(factor, roomy) for factor in args))
        by, last = roomy([32] * left.lanes), roomy([2**32 - 1] * left.lanes)
        low, middle, high = builder.and_(product, last), builder.ashr(product, by), roomy(None)
        if left.bits > 32:
            middle, high = builder.and_(middle, last), builder.ashr(middle, by)
        parts = [builder.trunc(part, result) for part in (low, middle, high)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(words, 3)(left, left), emit
