"""A way to write a rule about one board, and have it run on several boards at once.

A processor's *vector* is a register that holds several numbers side by side, and one instruction works on all of them.
Each number's place in the vector is a *lane*. Here a lane holds 64 bits of one board, so a vector holds BOARDS boards.

For example, take four boards of one row each, whose set bits are their free cells. Which free cells have a free
neighbour on their left? For one board that is `free & free >> 1`. With a board in each lane, two instructions answer
for all four:

                        lane 0   lane 1   lane 2   lane 3
    free                0110     1111     0101     0011
    free >> 1           0011     0111     0010     0001
    free & free >> 1    0010     0111     0000     0001

Numba can't be relied on to find such instructions by itself, so this file lets a kernel ask for them:

- `Bits` stands for a value in every lane. Its operators, such as `&` and `>>`, compute nothing. Each writes down the
  instruction that will compute it later. A board of over 64 cells takes several vectors, one for each 64-bit *word*.
- `Columns` stands for the arrays that boards are loaded from, and stored to.
- `traced` marks a function that is written with those two. Python runs it once, while its kernel is compiled, and the
  instructions that it writes down become part of that kernel.

So a traced function's loops and lists cost nothing when the kernel runs. But it can't use `if` on a value, because the
lanes may disagree. It uses a *flag* instead, which has all bits set in the lanes where something is true, and none in
the others: `cells & flag` keeps the cells only in those lanes.

LLVM, the compiler under Numba, fits the vectors to the processor, so every processor gives the same results.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import cycle, islice
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from everyway.core.compiled.instructions import HAS_AVX512, address, append_kept, call, splat, zero_lanes

BOARDS = 8 if HAS_AVX512 else 4
"""How many boards fill a vector."""

_WORD = ir.IntType(64)


@dataclass(frozen=True)
class Bits:
    """A number of one or more 64-bit words, lowest first. Each lane has its own, or one number serves all lanes.

    Where a number of one word meets a longer one, its word is repeated. So one flag applies to a board of any length.
    """

    builder: Any
    words: Sequence[Any]

    def __and__(self, other: Bits | int) -> Bits:
        return self._each(self.builder.and_, other)

    def __or__(self, other: Bits | int) -> Bits:
        return self._each(self.builder.or_, other)

    def __xor__(self, other: Bits | int) -> Bits:
        return self._each(self.builder.xor, other)

    def __invert__(self) -> Bits:
        return self ^ -1

    def __add__(self, other: Bits | int) -> Bits:
        """Word by word, with no carry. Likewise `-` and `*`."""
        return self._each(self.builder.add, other)

    def __sub__(self, other: Bits | int) -> Bits:
        return self._each(self.builder.sub, other)

    def __rsub__(self, other: int) -> Bits:
        return self._of(_WORD(other)) - self

    def __mul__(self, other: Bits | int) -> Bits:
        return self._each(self.builder.mul, other)

    def __lshift__(self, places: Bits | int) -> Bits:
        """Shift by 1 to 63 places, or also by 0 if there is only one word.

        The same goes for `>>`, which brings in zeros.
        """
        lowest, *others = self._each(self.builder.shl, places).words
        carried = self._each(self.builder.lshr, 64 - places).words
        return self._of(lowest, *map(self.builder.or_, others, carried))

    def __rshift__(self, places: Bits | int) -> Bits:
        *others, highest = self._each(self.builder.lshr, places).words
        carried = self._each(self.builder.shl, 64 - places).words[1:]
        return self._of(*map(self.builder.or_, others, carried), highest)

    def any(self) -> Bits:
        """A flag: whether any bit is set."""
        word = reduce(self.builder.or_, self.words)
        return self._of(self.builder.sext(self.builder.icmp_unsigned("!=", word, word.type(None)), word.type))

    def lowest(self) -> Bits:
        """The lowest set bit alone."""
        words = list((self & 0 - self).words)
        for at in range(1, len(words)):
            (words[at],) = (self._of(words[at]) & ~self._of(*self.words[:at]).any()).words
        return self._of(*words)

    def bit(self, position: Bits) -> Bits:
        """A number as long as this one, with only that bit set; or none, if it has no such bit."""

        def shifted(places: Any, size: Any) -> Any:
            one = self.builder.shl(places.type([1] * BOARDS), places)
            return self.builder.select(self.builder.icmp_unsigned("<", places, size), one, one.type(None))

        return (position - self._of(*(_WORD(64 * at) for at in range(len(self.words)))))._each(shifted, 64)

    def count(self) -> Bits:
        """How many bits are set."""
        ones = (call(self.builder, f"llvm.ctpop.v{BOARDS}i64", word.type, word) for word in self.words)
        return self._of(reduce(self.builder.add, ones))

    def spread(self, lanes: int) -> Bits:
        """What was for all lanes alike, in each of so many."""
        return self._of(*(splat(self.builder, word, lanes) for word in self.words))

    def beside(self, other: Bits) -> Bits:
        """The lanes of both."""
        lanes = range(2 * self.words[0].type.count)
        order = ir.VectorType(ir.IntType(32), len(lanes))(list(lanes))
        return self._each(lambda ours, theirs: self.builder.shuffle_vector(ours, theirs, order), other)

    def _of(self, *words: Any) -> Bits:
        return Bits(self.builder, words)

    def _each(self, emit: Callable[[Any, Any], Any], other: Bits | int) -> Bits:
        def widened(word: Any, beside: Any) -> Any:
            return splat(self.builder, word, beside.type.count) if word.type == _WORD != beside.type else word

        ours, theirs = self.words, other.words if isinstance(other, Bits) else [_WORD(other)]
        pairs = islice(zip(cycle(ours), cycle(theirs)), max(len(ours), len(theirs)))
        return self._of(*(emit(widened(a, b), widened(b, a)) for a, b in pairs))


@dataclass(frozen=True)
class Columns:
    """Boards in memory: a flat int64 array for each word of their bits, and one for their tags."""

    context: Any
    builder: Any
    kind: Any
    arrays: Sequence[Any]

    def one(self, at: Bits) -> tuple[Bits, Bits]:
        """A board's bits and tag, for all lanes alike."""
        return self._read(at, 1)

    def some(self, at: Bits, boards: int) -> tuple[Bits, Bits]:
        """One for each lane. The arrays must be that long."""
        return self._read(at, boards)

    def append(self, length: Bits, bits: Bits, tags: Bits, unless: Bits, most: Bits) -> Bits:
        """Of the first `most` lanes, store those in which `unless` has no bit, and return the new length.

        A whole vector may be written, so the arrays need that much slack.
        """
        builder = self.builder
        wanted = builder.sub(builder.shl(_WORD(1), most.words[0]), _WORD(1))
        kept = builder.and_(wanted, zero_lanes(builder, reduce(builder.or_, unless.words)))
        outputs = [
            (word, self.kind, array) for word, array in zip([*bits.words, *tags.words], self.arrays, strict=True)
        ]
        return Bits(builder, [append_kept(self.context, builder, kept, length.words[0], *outputs)])

    def store(self, at: Bits, bits: Bits) -> Bits:
        """A whole vector, with no tags. Returns `at`."""
        for word, array in zip(bits.words, self.arrays, strict=True):
            self.builder.store(
                word, address(self.context, self.builder, self.kind, array, at.words[0], BOARDS), align=8
            )
        return at

    def _read(self, at: Bits, lanes: int) -> tuple[Bits, Bits]:
        builder = self.builder
        places = (address(self.context, builder, self.kind, array, at.words[0], lanes) for array in self.arrays)
        words = [builder.load(place, align=8) for place in places]
        *bits, tag = (builder.bitcast(word, _WORD) for word in words) if lanes == 1 else words
        return Bits(builder, bits), Bits(builder, [tag])


def traced(function: Callable[..., Bits]) -> Callable[..., int]:
    """A piece of a kernel. The kernel passes, and the function gets:

    - for an int, `Bits`, and for a bool, a flag;
    - for a tuple of ints, `Bits` of so many words;
    - for a tuple of contiguous arrays, `Columns`;
    - for any other tuple, a tuple of these. (Numba takes microseconds to recognise a named one.)
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return function(*_wrapped(context, builder, signature.args[0], values[0], whole=False)).words[0]

    def define(_: Any, *kinds: Any) -> Any:
        return types.int64(types.StarArgTuple.from_types(kinds)), emit

    return cast(Callable[..., int], intrinsic(define))


def _wrapped(context: Any, builder: Any, kind: Any, value: Any, whole: bool = True) -> Any:
    if not isinstance(kind, types.BaseTuple):
        if kind == types.boolean:
            return Bits(builder, [builder.sext(value, _WORD)])
        return Bits(builder, [context.cast(builder, value, kind, types.int64)])
    items = cgutils.unpack_tuple(builder, value)
    if whole and isinstance(kind, types.UniTuple) and isinstance(kind.dtype, types.Array):
        if kind.dtype.layout != "C":
            raise TypeError("the rows of boards must be contiguous")
        return Columns(context, builder, kind.dtype, items)
    if whole and isinstance(kind, types.UniTuple) and kind.dtype == types.int64:
        return Bits(builder, items)
    return tuple(_wrapped(context, builder, *pair) for pair in zip(kind, items, strict=True))
