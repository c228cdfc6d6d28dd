"""The machine instructions that Numba's Python can't name."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

PROCESSOR = cpu_target.target_context.codegen().magic_tuple()
HAS_AVX2 = "+avx2" in PROCESSOR[2].split(",")
HAS_AVX512 = "+avx512f" in PROCESSOR[2].split(",")

LANES = 16 if HAS_AVX512 else 8
"""How many masks `sift` takes at once."""
BLOCK = 256
"""How many table entries `add_block` and `dot_block` take at once."""

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def aligned(shape: int | tuple[int, ...], kind: DTypeLike) -> NDArray[Any]:
    """Zeros that begin at a line of the cache, so that no vector of them straddles two."""
    size = int(np.prod(shape)) * np.dtype(kind).itemsize
    room = np.zeros(size + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:size].view(kind).reshape(shape)


def _instruction(define: Callable[..., Any]) -> Callable[..., int]:
    return cast(Callable[..., int], intrinsic(define))


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any, lanes: int) -> Any:
    """A pointer to `lanes` entries of a flat array, from `index` on."""
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def splat(builder: Any, value: Any, lanes: int) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, lanes)(None))


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), arguments)


def _store_kept(builder: Any, values: Any, kept: Any, address: Any) -> None:
    """Store a vector with the lanes named by the bits of `kept` moved to its front. AVX2 needs a table for that."""
    lanes, words = values.type.count, ir.VectorType(_I32, 8)
    if lanes * values.type.element.width == 512:
        flags = builder.bitcast(builder.trunc(kept, ir.IntType(lanes)), ir.VectorType(ir.IntType(1), lanes))
        compress = f"llvm.x86.avx512.mask.compress.v{lanes}i{values.type.element.width}"
        builder.store(call(builder, compress, values.type, values, values, flags), address, align=4)
        return
    name, span = f"everyway_front_{lanes}", 8 // lanes
    if name not in builder.module.globals:
        orders = [sorted(range(8), key=lambda w: ~bits >> (w // span) & 1) for bits in range(1 << lanes)]
        kind = ir.ArrayType(words, len(orders))
        table = ir.GlobalVariable(builder.module, kind, name)
        table.global_constant, table.linkage = True, "internal"
        table.initializer = kind([words(order) for order in orders])
    order = builder.load(builder.gep(builder.module.globals[name], [_I64(0), kept]))
    # Empty assembly hides how the values were made, or LLVM would permute each of their operands instead.
    opaque = builder.asm(ir.FunctionType(words, [words]), "", "=x,0", [builder.bitcast(values, words)], False)
    moved = call(builder, "llvm.x86.avx2.permd", words, opaque, order)
    builder.store(builder.bitcast(moved, values.type), address, align=4)


def append_kept(context: Any, builder: Any, kept: Any, to: Any, *outputs: tuple[Any, Any, Any]) -> Any:
    """Append the kept lanes of each (vector, array type, array) at `to`, and return the new length.

    A whole vector may be written, so the arrays need that much slack.
    """
    for values, kind, array in outputs:
        if HAS_AVX2:
            _store_kept(builder, values, kept, address(context, builder, kind, array, to, values.type.count))
            continue
        at = to
        for lane in range(values.type.count):
            slot = builder.bitcast(address(context, builder, kind, array, at, 1), values.type.element.as_pointer())
            builder.store(builder.extract_element(values, _I32(lane)), slot)
            at = builder.add(at, builder.and_(builder.lshr(kept, _I64(lane)), _I64(1)))
    return builder.add(to, builder.ctpop(kept))


def zero_lanes(builder: Any, values: Any) -> Any:
    """One bit for each lane that is zero."""
    zero = builder.icmp_unsigned("==", values, values.type(None))
    return builder.zext(builder.bitcast(zero, ir.IntType(values.type.count)), _I64)


@_instruction
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit."""
    return types.int64(types.int64), lambda c, builder, s, args: builder.cttz(args[0], ir.IntType(1)(0))


@_instruction
def count_bits(_: Any, word: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda c, builder, s, args: builder.ctpop(args[0])


@_instruction
def shift_down(_: Any, word: Any, places: Any) -> Any:
    """`>>` that brings in zeros, so that bit boards can stay int64 and never meet Numba's float promotion."""
    return types.int64(types.int64, types.int64), lambda c, builder, s, args: builder.lshr(*args)


@_instruction
def sift(_: Any, masks: Any, at: Any, bits: Any, flip: Any, shift: Any, out: Any, to: Any) -> Any:
    """For each of the LANES uint32 masks from `at` on that lacks all `bits`, append `(mask ^ flip) >> shift` to `out`.

    Returns the new length of `out`.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, start, *numbers, target, length = args
        values = builder.load(address(context, builder, masks, source, start, LANES), align=4)
        wanted, flipped, places = (splat(builder, builder.trunc(number, _I32), LANES) for number in numbers)
        kept = zero_lanes(builder, builder.and_(values, wanted))
        return append_kept(
            context, builder, kept, length, (builder.lshr(builder.xor(values, flipped), places), out, target)
        )

    return types.int64(masks, types.int64, types.int64, types.int64, types.int64, out, types.int64), emit


@_instruction
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Ask for the BLOCK entries from `at` on, which need not exist, to be brought into the cache."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        for offset in map(_I64, range(0, BLOCK, 512 // array.dtype.bitwidth)):
            line = address(context, builder, array, args[0], builder.add(args[1], offset), 1)
            line = builder.bitcast(line, _I8.as_pointer())
            call(builder, "llvm.prefetch.p0", ir.VoidType(), line, _I32(0), _I32(2), _I32(1))
        return context.get_dummy_value()

    return types.void(array, types.int64), emit


@_instruction
def add_block(_: Any, sums: Any, table: Any, at: Any, masks: Any, mask_at: Any, bit: Any) -> Any:
    """For i below BLOCK, `sums[i] += table[at + i]` unless the uint8 `masks[mask_at + i]` has `bit`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total, source, start, mask, mask_start, closed = args
        for offset in map(_I64, range(0, BLOCK, 32)):
            target = address(context, builder, sums, total, offset, 32)
            values = builder.load(address(context, builder, table, source, builder.add(start, offset), 32), align=1)
            flags = builder.load(address(context, builder, masks, mask, builder.add(mask_start, offset), 32), align=1)
            flags = builder.and_(flags, splat(builder, builder.trunc(closed, _I8), 32))
            values = builder.select(builder.icmp_unsigned("==", flags, flags.type(None)), values, values.type(None))
            builder.store(
                builder.add(builder.load(target, align=1), builder.zext(values, target.type.pointee)), target, align=1
            )
        return context.get_dummy_value()

    return types.void(sums, table, types.int64, masks, types.int64, types.int64), emit


@_instruction
def dot_block(_: Any, sums: Any, table: Any, at: Any) -> Any:
    """The sum of `sums[i] * table[at + i]` for i below BLOCK, in 32 bits or, past 16-bit sums, 64. Clears `sums`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total, source, start = args
        width = min(64, 2 * sums.dtype.bitwidth)
        wide = ir.VectorType(ir.IntType(width), 16)
        products = wide(None)
        for offset in map(_I64, range(0, BLOCK, 16)):
            target = address(context, builder, sums, total, offset, 16)
            left = builder.load(target, align=1)
            right = builder.load(address(context, builder, table, source, builder.add(start, offset), 16), align=1)
            products = builder.add(products, builder.mul(builder.zext(left, wide), builder.zext(right, wide)))
            builder.store(left.type(None), target, align=1)
        return builder.zext(call(builder, f"llvm.vector.reduce.add.v16i{width}", wide.element, products), _I64)

    return types.int64(sums, table, types.int64), emit
