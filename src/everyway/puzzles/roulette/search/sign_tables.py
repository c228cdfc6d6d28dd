"""W(x): over every order of the holes, the sum of the product of the weights on the way (docs/algorithms.md).

The table has an entry for each set H of up to half of the holes, leaving out the half turn, which is the hole ring/2.
An entry is one block (`vectors.py`). Its four quarters hold four sums, each for several sign vectors side by side:

    the orders of H from the game's start | from its end, backwards | the same two, with the half turn among the moves

An entry is its weight times the sum of the entries that lack one of its holes. Done in the obvious order, those lie all
over a table far larger than any cache, and the time goes to waiting for memory. So the holes are split in two. The
large ones choose a set's *row*, and the small ones its *column*. The rows with equally many holes are a *level*, and
only one level is kept. Two sweeps, each of which works within the cache, turn it into the next:

1. `_add_rows` adds the entries that lack a large hole, for a few columns at a time.
2. `_finish_rows` adds those that lack a small hole and applies the weights, for one row at a time.

A set of exactly half of the holes is not stored. It is multiplied by its complement, and added to W.
"""

from collections.abc import Iterator, Sequence
from math import comb
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from everyway.core.compiled import kernel
from everyway.core.compiled.instructions import aligned
from everyway.core.compiled.vectors import (
    BLOCK_BYTES,
    add_listed,
    fetch,
    larger_size,
    lifted,
    load,
    quarters_reversed,
    store,
    whole_products,
    zeros,
)

MOST_RING = 28
"""The products' upper parts add up to at most (ring - 1)! / 2**32, which passes 63 bits at ring 30."""
TOGETHER = BLOCK_BYTES // 4 // 4
"""How many sign vectors share a pass over a table of int32."""
STRIP = 2
"""How many columns `_add_rows` takes together."""
AHEAD = 64
"""How many columns ahead `_finish_rows` asks for memory."""


class _Subsets(NamedTuple):
    """The subsets of some holes, by size, and within a size by their masks. Complements stand in the opposite order."""

    starts: NDArray[np.int64]
    """Those of size k are at the places from `starts[k]` to `starts[k + 1]`."""
    angles: NDArray[np.uint8]
    """The sum of each one's holes, modulo the ring."""
    lacking: NDArray[np.uint32]
    """For each subset in turn, the places of those that lack one of its holes, times the bytes of a block."""
    lacking_starts: NDArray[np.int64]
    """Where the subsets of each size begin in `lacking`."""

    @classmethod
    def of(cls, holes: Sequence[int], ring: int) -> "_Subsets":
        masks = sorted(range(1 << len(holes)), key=int.bit_count)
        place = {mask: at for at, mask in enumerate(masks)}
        members = [[bit for bit in range(len(holes)) if mask >> bit & 1] for mask in masks]
        how_many = [comb(len(holes), size) for size in range(len(holes) + 1)]
        lacking = [place[mask ^ 1 << bit] for mask, bits in zip(masks, members, strict=True) for bit in bits]
        return cls(
            np.cumsum([0, *how_many]),
            np.array([sum(holes[bit] for bit in bits) % ring for bits in members], np.uint8),
            np.array(lacking, np.uint32) * BLOCK_BYTES,
            np.cumsum([0, *(size * sets for size, sets in enumerate(how_many))]),
        )


@kernel
def _add_rows(
    table: NDArray[Any], stride: int, columns: int, before: int, lacking: NDArray[Any], level: int, strip: NDArray[Any]
) -> None:
    """Replace a level of `before` rows by the next, each of whose rows is the sum of `level` of them."""
    rows, nothing = len(lacking) // level, zeros(strip, STRIP)
    for column in range(0, columns, STRIP):
        for row in range(before):
            store(strip, row * STRIP, load(table, row * stride + column, STRIP))
        for row in range(max(rows, before)):
            for block in range(STRIP):
                fetch(table, row * stride + column + STRIP + block)
            if row < rows:
                store(table, row * stride + column, add_listed(nothing, strip, 0, lacking, row * level, level))


@kernel
def _finish_rows(
    table: NDArray[Any],
    stride: int,
    row_angles: NDArray[Any],
    small: tuple[NDArray[Any], ...],
    middle: int,
    weights: NDArray[Any],
    largest: NDArray[Any],
    waiting: NDArray[Any],
    met: int,
    highs: NDArray[Any],
    lows: NDArray[Any],
) -> int:
    """Finish a level, whose columns of size `middle` are halves of the holes. Returns how many halves are then `met`.

    The first half of all such sets go on the stack `waiting`. The others come in the opposite order to their
    complements, so each finds its own on top.
    """
    starts, angles, lacking, lacking_starts = small
    stacked, columns = len(waiting) // len(largest), starts[middle + 1]
    sizes, (high_sum, low_sum) = load(largest, 0, 1), whole_products(zeros(table, 1), zeros(table, 1))
    for row in range(len(row_angles)):
        first, angle = row * stride, np.int64(row_angles[row])
        for size in range(middle + 1):
            at = lacking_starts[size]
            # The empty set has no last stop, and so no weight.
            for column in range(starts[size] if met or size else 1, starts[size + 1]):
                fetch(table, first + column + AHEAD + (0 if column + AHEAD < columns else stride - columns))
                total = add_listed(load(table, first + column, 1), table, first, lacking, at, size)
                at += size
                weight = load(weights, angle + angles[np.uint64(column)], 1)
                if size < middle:
                    # An order may also end with the half turn, after any order of the same set without it.
                    entry = (total + lifted(total * weight)) * weight
                    sizes = larger_size(sizes, entry)
                    store(table, first + column, entry)
                    continue
                if met < stacked:
                    fetch(waiting, met + AHEAD)
                    store(waiting, met, total * weight)
                else:
                    # The two halves meet at one stop. Its weight, and a half turn made just there, count once.
                    fetch(waiting, 2 * stacked - 1 - met - AHEAD)
                    other = load(waiting, 2 * stacked - 1 - met, 1)
                    high, low = whole_products(other, quarters_reversed(total + lifted(total * weight)))
                    high_sum, low_sum = high_sum + high, low_sum + low
                met += 1
    store(largest, 0, sizes)
    store(highs, 0, high_sum)
    store(lows, 0, low_sum)
    return met


def _shape(ring: int) -> tuple[int, int, int]:
    """The most rows of a level, the step from one row to the next, and the stack of waiting halves, all in blocks."""
    half = ring // 2 - 1
    # With an odd number of strips in a row, a strip's rows don't compete for the same places in the cache.
    return comb(half, half // 2), ((1 << half) // STRIP + 1 | 1) * STRIP, comb(2 * half, half) // 2


def memory_needed(ring: int) -> int:
    rows, stride, stack = _shape(ring)
    return BLOCK_BYTES * (rows * (stride + STRIP) + stack)


class SignTables:
    """The table of one task, for an even ring. A sign vector is given by each angle's weight: 1, -1 or 0.

    No sum has more than ring - 2 terms, all of them stored entries. So if no stored entry is larger than the type's
    maximum divided by ring - 2, then no sum has wrapped round: the first to do so would have had a larger term, which
    was exact, and was seen. A sign vector that fails this test with `narrow` entries is done again with int64. That
    always passes, since an entry is at most (ring/2 - 1)!, the number of its orders.
    """

    def __init__(self, ring: int, narrow: DTypeLike = np.int32) -> None:
        self.ring, self.narrow, self.half = ring, np.dtype(narrow), ring // 2 - 1
        self.small = _Subsets.of(range(1, ring // 2), ring)
        self.large = _Subsets.of(range(ring // 2 + 1, ring), ring)
        rows, self.stride, stack = _shape(ring)
        self.room = [aligned(blocks * BLOCK_BYTES, np.uint8) for blocks in (rows * self.stride, rows * STRIP, stack)]
        self.entries = sum(comb(2 * self.half, size) for size in range(self.half + 1))

    def sums(self, vectors: NDArray[Any]) -> Iterator[dict[int, int]]:
        """W of each vector, by its place among them. Each pass over the table yields those that it settled."""
        left = list(range(len(vectors)))
        if not self.half:  # Ring 2 has one order, with no stop on the way, and an empty product is 1.
            yield dict.fromkeys(left, 1)
            return
        for kind in (self.narrow, np.dtype(np.int64)):
            together, tried, left = BLOCK_BYTES // kind.itemsize // 4, left, []
            for at in range(0, len(tried), together):
                some = tried[at : at + together]
                found = dict(zip(some, self._one_pass(vectors[some], kind), strict=True))
                left += [place for place, total in found.items() if total is None]
                yield {place: total for place, total in found.items() if total is not None}
        if left:
            raise OverflowError(f"the sums of ring {self.ring} don't fit 64 bits")

    def _one_pass(self, vectors: NDArray[Any], kind: np.dtype[Any]) -> list[int | None]:
        """W of each of a few vectors, from one pass over the table. It is None where a sum may have wrapped round."""
        table, strip, waiting = (room.view(kind) for room in self.room)
        lanes, small, large = BLOCK_BYTES // kind.itemsize, self.small, self.large
        weights, largest = self._weights(vectors, kind), np.ones(lanes, kind)
        highs, lows = np.zeros(lanes, np.int64), np.zeros(lanes, np.int64)
        table[: self.stride * lanes] = 0
        table[: lanes // 2] = 1  # The empty set has one order, from either end, and none with the half turn.
        met, totals = 0, np.zeros(lanes // 4, object)
        for level in range(self.half + 1):
            first, last, middle = *large.starts[level : level + 2], self.half - level
            if level:
                lacking = large.lacking[large.lacking_starts[level] : large.lacking_starts[level + 1]]
                earlier = int(large.starts[level - 1])
                in_strip = (lacking - earlier * BLOCK_BYTES) * STRIP
                _add_rows(table, self.stride, small.starts[middle + 1], first - earlier, in_strip, level, strip)
            angles = large.angles[first:last]
            met = _finish_rows(
                table, self.stride, angles, tuple(small), middle, weights, largest, waiting, met, highs, lows
            )
            totals += ((highs.astype(object) << 32) + lows.astype(object)).reshape(4, -1).sum(axis=0)
        safe = largest.reshape(4, -1).max(axis=0) <= np.iinfo(kind).max // (self.ring - 2)
        return [totals[at] if safe[at] else None for at in range(len(vectors))]

    def _weights(self, vectors: NDArray[Any], kind: np.dtype[Any]) -> NDArray[Any]:
        """A block for each sum of a row's angle and a column's.

        Played backwards, a game starts at ring/2, and turns the other way.
        """
        turned, opposite = np.arange(2 * self.ring), self.ring // 2
        stops = np.array([turned, opposite - turned, opposite + turned, -turned]).T % self.ring
        weights = aligned((2 * self.ring, 4, BLOCK_BYTES // kind.itemsize // 4), kind)
        weights[:, :, : len(vectors)] = vectors.T[stops]
        return weights.ravel()
