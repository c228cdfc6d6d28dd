"""How kernels are compiled, and the machine instructions that Numba's Python can't name.

Kernels allocate nothing and never recurse. They may call functions of their own file and of this one:
Numba's cache watches only a kernel's own file, so this file's hash is made part of the cache's name.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from everyway.core.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])

_PROCESSOR = cpu_target.target_context.codegen().magic_tuple()
HAS_AVX2 = "+avx2" in _PROCESSOR[2].split(",")
HAS_AVX512 = "+avx512f" in _PROCESSOR[2].split(",")
# Unlike processors that share a cache folder would otherwise race for the same file names.
_CACHE_TAG = hashlib.sha256(Path(__file__).read_bytes() + repr(_PROCESSOR).encode()).hexdigest()[:8]

LANES = 16 if HAS_AVX512 else 8
"""How many masks `sift` takes at once."""
BLOCK = 256
"""How many table entries `add_block` and `dot_block` take at once."""

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Only a saving of time, so a full disk or a damaged file must cost no more than compiling."""

    def load_overload(self, *arguments: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(*arguments)
        return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def _not_compiled(*_: Any) -> None:
    raise InputError("NUMBA_DISABLE_JIT is set, but everyway's kernels only run compiled; unset it.")


def kernel(function: F) -> F:
    """Compile on first use, without the GIL so that a worker's heartbeat goes on, and cache if possible."""
    if numba.config.DISABLE_JIT:
        return cast(F, _not_compiled)
    function.__qualname__ += f"_{_CACHE_TAG}"
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    with suppress(RuntimeError):  # No folder is writable: each process compiles for itself.
        compiled._cache = _Cache(function)
    return cast(F, compiled)


def inline(function: F) -> F:
    """A piece of a kernel, compiled into its caller."""
    return cast(F, numba.njit(forceinline=True, error_model="numpy", _nrt=False)(function))


def _instruction(define: Callable[..., Any]) -> Callable[..., int]:
    return cast(Callable[..., int], intrinsic(define))


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, lanes: int) -> Any:
    """A pointer to `lanes` entries of a flat array, from `index` on."""
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _splat(builder: Any, value: Any, lanes: int) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, lanes)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), arguments)


def _store_kept(builder: Any, values: Any, kept: Any, address: Any) -> None:
    """Store a vector with the lanes named by the bits of `kept` moved to its front. AVX2 needs a table for that."""
    lanes, words = values.type.count, ir.VectorType(_I32, 8)
    if lanes * values.type.element.width == 512:
        flags = builder.bitcast(builder.trunc(kept, ir.IntType(lanes)), ir.VectorType(ir.IntType(1), lanes))
        compress = f"llvm.x86.avx512.mask.compress.v{lanes}i{values.type.element.width}"
        builder.store(_call(builder, compress, values.type, values, values, flags), address, align=4)
        return
    name, span = f"everyway_front_{lanes}", 8 // lanes
    if name not in builder.module.globals:
        orders = [sorted(range(8), key=lambda w: ~bits >> (w // span) & 1) for bits in range(1 << lanes)]
        kind = ir.ArrayType(words, len(orders))
        table = ir.GlobalVariable(builder.module, kind, name)
        table.global_constant, table.linkage = True, "internal"
        table.initializer = kind([words(order) for order in orders])
    order = builder.load(builder.gep(builder.module.globals[name], [_I64(0), kept]))
    moved = _call(builder, "llvm.x86.avx2.permd", words, builder.bitcast(values, words), order)
    builder.store(builder.bitcast(moved, values.type), address, align=4)


def _append(context: Any, builder: Any, kept: Any, to: Any, *outputs: tuple[Any, Any, Any]) -> Any:
    """Append the kept lanes of each (vector, array type, array) at `to`, and return the new length.

    A whole vector may be written, so the arrays need that much slack.
    """
    for values, kind, array in outputs:
        if HAS_AVX2:
            _store_kept(builder, values, kept, _address(context, builder, kind, array, to, values.type.count))
            continue
        at = to
        for lane in range(values.type.count):
            slot = builder.bitcast(_address(context, builder, kind, array, at, 1), values.type.element.as_pointer())
            builder.store(builder.extract_element(values, _I32(lane)), slot)
            at = builder.add(at, builder.and_(builder.lshr(kept, _I64(lane)), _I64(1)))
    return builder.add(to, builder.ctpop(kept))


def _zero_lanes(builder: Any, values: Any) -> Any:
    """One bit for each lane that is zero."""
    zero = builder.icmp_unsigned("==", values, values.type(None))
    return builder.zext(builder.bitcast(zero, ir.IntType(values.type.count)), _I64)


def _lanes_left(builder: Any, start: Any, stop: Any, lanes: int) -> Any:
    """One bit for each lane that lies before `stop`."""
    left = _call(builder, "llvm.smin.i64", _I64, builder.sub(stop, start), _I64(lanes))
    return builder.sub(builder.shl(_I64(1), left), _I64(1))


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
        values = builder.load(_address(context, builder, masks, source, start, LANES), align=4)
        wanted, flipped, places = (_splat(builder, builder.trunc(number, _I32), LANES) for number in numbers)
        kept = _zero_lanes(builder, builder.and_(values, wanted))
        return _append(
            context, builder, kept, length, (builder.lshr(builder.xor(values, flipped), places), out, target)
        )

    return types.int64(masks, types.int64, types.int64, types.int64, types.int64, out, types.int64), emit


@_instruction
def place(_: Any, free: Any, tag: Any, segments: Any, at: Any, boards: Any, tags: Any, to: Any) -> Any:
    """Try the four int64 `segments[at:at + 4]` on the board `free`; their four tags follow them in `segments`.

    For each that fits, append the board less the segment to `boards`, and `tag` | its tag to `tags`.
    Returns the new length of both.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        board, label, table, start, new_boards, new_tags, length = args
        cells = builder.load(_address(context, builder, segments, table, start, 4), align=8)
        labels = builder.load(_address(context, builder, segments, table, builder.add(start, _I64(4)), 4), align=8)
        kept = _zero_lanes(builder, builder.and_(cells, _splat(builder, builder.not_(board), 4)))
        left = builder.xor(cells, _splat(builder, board, 4))
        labels = builder.or_(labels, _splat(builder, label, 4))
        return _append(context, builder, kept, length, (left, boards, new_boards), (labels, tags, new_tags))

    return types.int64(types.int64, types.int64, segments, types.int64, boards, tags, types.int64), emit


@_instruction
def keep(_: Any, doomed: Any, at: Any, end: Any, boards: Any, tags: Any, to: Any) -> Any:
    """Of up to four `boards[at:end]` and their tags, move those whose `doomed` is zero down to `to`.

    Returns the position after them.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        verdicts, start, stop, cells, labels, length = args
        loaded = [
            builder.load(_address(context, builder, kind, array, start, 4), align=8)
            for kind, array in ((doomed, verdicts), (boards, cells), (tags, labels))
        ]
        kept = builder.and_(_zero_lanes(builder, loaded[0]), _lanes_left(builder, start, stop, 4))
        return _append(context, builder, kept, length, (loaded[1], boards, cells), (loaded[2], tags, labels))

    return types.int64(doomed, types.int64, types.int64, boards, tags, types.int64), emit


@_instruction
def add_block(_: Any, sums: Any, table: Any, at: Any, masks: Any, mask_at: Any, bit: Any) -> Any:
    """For i below BLOCK, `sums[i] += table[at + i]` unless the uint8 `masks[mask_at + i]` has `bit`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total, source, start, mask, mask_start, closed = args
        for offset in map(_I64, range(0, BLOCK, 32)):
            target = _address(context, builder, sums, total, offset, 32)
            values = builder.load(_address(context, builder, table, source, builder.add(start, offset), 32), align=1)
            flags = builder.load(_address(context, builder, masks, mask, builder.add(mask_start, offset), 32), align=1)
            flags = builder.and_(flags, _splat(builder, builder.trunc(closed, _I8), 32))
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
            target = _address(context, builder, sums, total, offset, 16)
            left = builder.load(target, align=1)
            right = builder.load(_address(context, builder, table, source, builder.add(start, offset), 16), align=1)
            products = builder.add(products, builder.mul(builder.zext(left, wide), builder.zext(right, wide)))
            builder.store(left.type(None), target, align=1)
        return builder.zext(_call(builder, f"llvm.vector.reduce.add.v16i{width}", wide.element, products), _I64)

    return types.int64(sums, table, types.int64), emit
