"""Count the games whose first half stops at a given set of angles, without listing any.

Two half-games join when their holes are disjoint. Looking each half up among the others costs ten random
reads; instead both families are counted into dense tables by their holes, and the join is a sum of products
of shifted tables, sixteen entries an instruction. A table is small because, for halves that end at one angle,
the number and the sum of the holes are fixed, which leaves up to eight bits of a mask redundant: those holes
take the lowest bits, and the table's index drops them.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from math import perm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from everyway.core.compiled import BLOCK, add_block, count_bits, dot_block, inline, kernel, lowest_bit, sift

Array = NDArray[Any]

TAIL = 3
"""The last moves of a half are tried in all orders on each list, rather than stored as lists of their own."""
LONGEST = 11
"""Of a longer half, the opening moves are played one by one, which bounds the lists and a kernel's time."""
PENDING = 1024
"""Finished halves wait in a buffer until there are this many, so that the loop that counts them runs long."""


@inline
def _sift_list(lists: Array, start: int, end: int, holes: int, out: Array, length: int) -> int:
    while start < end:
        length = sift(lists, start, end, holes, out, length)
        start += 8
    return length


@kernel
def _list_openings(steps: Array, filled: int, lists: Array, bounds: Array) -> int:
    """List the hole masks of all halves less their last TAIL moves, grouped by (angles visited, last angle).

    `steps[i, j]` is the hole bit of the move from angle i to angle j; its last row leaves the start.
    Returns how many masks there are.
    """
    angles = steps.shape[1]
    lists[0], length = filled, 8
    for visited in range(1, 1 << angles):
        if count_bits(visited) > angles - TAIL:
            continue
        lasts = visited
        while lasts:
            last = lowest_bit(lasts)
            lasts &= lasts - 1
            before = sources = visited ^ (1 << last)
            bounds[visited, last, 0] = length
            if not before:
                length = sift(lists, 0, 1, steps[angles, last], lists, length)
            while sources:
                source = lowest_bit(sources)
                sources &= sources - 1
                start, end = bounds[before, source, 0], bounds[before, source, 1]
                length = _sift_list(lists, start, end, steps[source, last], lists, length)
            bounds[visited, last, 1] = length
    return length - 8


@inline
def _count_into(table: Array, pending: Array, length: int, flip: int, dropped: int) -> int:
    seen = 0
    for i in range(length):
        index = np.uint32((pending[np.uint32(i)] ^ flip) >> dropped)
        count = table[index] + 1
        table[index] = count
        seen |= count
    return seen


@kernel
def _finish_halves(
    steps: Array, lists: Array, bounds: Array, pending: Array, tables: Array, slots: Array, flip: int, dropped: int
) -> tuple[int, int]:
    """Add the last three moves, and count each half in the table of its last angle, under its mask ^ `flip`.

    Returns the number of halves, and the OR of every count written, taken before it could wrap.
    """
    angles = steps.shape[1]
    halves = seen = 0
    for end in range(angles):
        table, length = tables[slots[end]], 0
        for y in range(angles):
            for x in range(y):
                if end == x or end == y:  # noqa: SIM109
                    continue
                visited = lasts = (1 << angles) - 1 - (1 << x) - (1 << y) - (1 << end)
                by_x, by_y = steps[x, y] | steps[y, end], steps[y, x] | steps[x, end]
                while lasts:
                    last = lowest_bit(lasts)
                    lasts &= lasts - 1
                    start, stop = bounds[visited, last, 0], bounds[visited, last, 1]
                    for holes in (steps[last, x] | by_x, steps[last, y] | by_y):
                        if count_bits(holes) == TAIL:
                            length = _sift_list(lists, start, stop, holes, pending, length)
                    if length >= PENDING:
                        seen |= _count_into(table, pending, length, flip, dropped)
                        halves, length = halves + length, 0
        seen |= _count_into(table, pending, length, flip, dropped)
        halves += length
    return halves, seen


@kernel
def _join(
    first: Array, second: Array, ends: Array, middles: Array, low_holes: Array, dropped: int, size: int, sums: Array
) -> int:
    """The sum of first[a][mask] * second[b][mask | hole] over masks that lack the hole `middles[a, b]`.

    The second tables are indexed by the holes that their halves leave empty. Whether an entry's mask has the
    hole is read from `low_holes`: from the end angle's row for a dropped bit, and from the last, which holds each
    index's low byte, for a bit within a block.
    """
    games = 0
    stride, ramp = size + BLOCK, len(low_holes) - BLOCK
    for block in range(0, size, BLOCK):
        for a in range(len(ends)):
            for b in range(middles.shape[1]):
                hole = middles[a, b]
                shift = hole >> dropped
                if not shift:
                    add_block(sums, second, b * stride + block, low_holes, ends[a] * size + block, hole)
                elif not block & shift:
                    add_block(sums, second, b * stride + block + shift, low_holes, ramp, shift & (BLOCK - 1))
            games += dot_block(sums, first, a * stride + block)
    return games


@cache
def _redundant_holes(ring: int) -> tuple[int, ...]:
    """Up to eight holes of which no two subsets agree in both size and sum."""
    holes: list[int] = []
    subsets = {(0, 0)}
    for hole in range(1, ring):
        more = {(size + 1, (total + hole) % ring) for size, total in subsets}
        if len(holes) < 8 and not more & subsets:
            holes.append(hole)
            subsets |= more
    return tuple(holes)


def _table_size(ring: int) -> int:
    return max(BLOCK, 1 << (ring - 1 - len(_redundant_holes(ring))))


def _list_size(moves: int) -> int:
    """Room for every order of the angles, whether or not its holes clash, and for a vector's overrun."""
    angles = min(moves, LONGEST)
    return 16 + sum(perm(angles, played) for played in range(1, angles - TAIL + 1))


def memory_needed(ring: int, cut: int) -> int:
    """Bytes at worst: tables of 16 and of 32 bits for each end angle, low holes for each angle, and the lists."""
    return _table_size(ring) * (6 * ring + ring) + 4 * _list_size(max(cut - 1, ring - 1 - cut))


@lru_cache(maxsize=1)
def _low_holes(order: tuple[int, ...], moves: int) -> Array:
    """For each end angle and table index, the dropped bits of the one mask that can stand there."""
    ring = len(order) + 1
    dropped, size = len(_redundant_holes(ring)), _table_size(ring)

    def signatures(holes: Sequence[int]) -> tuple[Array, Array]:
        sizes, sums = np.zeros(1, np.uint8), np.zeros(1, np.uint8)
        for hole in holes:
            sizes, sums = np.hstack([sizes, sizes + 1]), np.hstack([sums, (sums + hole) % ring])
        return sizes, sums

    low_sizes, low_sums = signatures(order[:dropped])
    sizes, sums = signatures(order[dropped:])
    low_holes = np.zeros(ring * size + BLOCK, np.uint8)
    possible = np.flatnonzero(low_sizes <= moves)
    for end in range(ring):
        low = np.zeros((ring + 1, ring), np.uint8)
        low[moves - low_sizes[possible], (end - low_sums[possible].astype(int)) % ring] = possible
        low_holes[end * size :][: len(sizes)] = low[sizes, sums]
    low_holes[-BLOCK:] = np.arange(BLOCK)
    return low_holes


class HoleTables:
    """The working memory of one task."""

    def __init__(self, ring: int, cut: int) -> None:
        low = _redundant_holes(ring)
        order = (*low, *(hole for hole in range(1, ring) if hole not in low))
        self.ring, self.dropped, self.size = ring, len(low), _table_size(ring)
        bits = np.array([0, *(1 << order.index(hole) for hole in range(1, ring))])
        self.steps = bits[(np.arange(ring) - np.arange(ring)[:, None]) % ring]
        self.low_holes = _low_holes(order, cut - 1)
        moves = max(cut - 1, ring - 1 - cut)
        self.lists = np.empty(_list_size(moves), np.uint32)
        self.bounds = np.empty((1 << min(moves, LONGEST), LONGEST, 2), np.int32)
        # Below PENDING, the buffer takes two more lists, each no longer than the orders of its angles.
        self.pending = np.empty(PENDING + 2 * perm(LONGEST - TAIL - 1) + 8, np.uint32)
        # Untouched pages cost nothing, so the wide tables take memory only once they are needed.
        self.tables = [
            [np.empty((max(1, ends), self.size + BLOCK), width) for ends in (cut - 1, ring - 1 - cut)]
            for width in (np.uint16, np.uint32)
        ]

    def count(self, first: list[int], second: list[int]) -> Iterator[tuple[int, int]]:
        """The games made of a half on the angles `first`, a move, and a mirrored half on the angles `second`.

        Both halves leave angle 0, which is in neither list. Yields (nodes, games) to add up, often enough to stop.
        """
        ring, every_hole = self.ring, (1 << (self.ring - 1)) - 1
        ends = np.array(first or [0])
        middles = self.steps[ends[:, None], (ring // 2 - np.array(second or [0])) % ring]
        for ours, theirs in self.tables:
            halves = our_most = their_most = 0
            for nodes, found, most in self.fill(ours, first, 0):
                halves, our_most = halves + found, our_most | most
                yield nodes, 0
            for nodes, _, most in self.fill(theirs, second, every_hole):
                their_most |= most
                yield nodes, 0
            # A count or a sum of counts must fit a table's entry, a block's products twice that, and the total 63 bits.
            entry, sums_most = 1 << 8 * ours.itemsize, their_most * len(theirs)
            if (
                max(our_most, sums_most) < entry
                and BLOCK * our_most * sums_most < entry**2
                and halves * sums_most < 1 << 63
            ):
                sums = np.zeros(BLOCK, ours.dtype)
                yield (
                    0,
                    _join(ours.ravel(), theirs.ravel(), ends, middles, self.low_holes, self.dropped, self.size, sums),
                )
                return
        raise OverflowError(f"the counts of the angles {first} don't fit in 32 bits")

    def fill(self, tables: Array, angles: list[int], flip: int) -> Iterator[tuple[int, int, int]]:
        """Count the halves into the tables. Yields each opening's nodes, halves, and a bound on the largest count."""
        tables.fill(0)
        left = min(len(angles), LONGEST) if len(angles) > TAIL else 0
        for last, filled, rest in self._openings(0, 0, angles, left):
            if rest:
                steps = self.steps.take([*rest, last], axis=0).take(rest, axis=1)
                slots = np.array([angles.index(angle) for angle in rest])
                nodes = _list_openings(steps, filled, self.lists, self.bounds)
                found, seen = _finish_halves(
                    steps, self.lists, self.bounds, self.pending, tables, slots, flip, self.dropped
                )
            else:
                entry = angles.index(last) if angles else 0, (filled ^ flip) >> self.dropped
                tables[entry] += 1
                nodes, found, seen = 0, 1, int(tables[entry])
            yield nodes + found, found, seen

    def _openings(self, last: int, filled: int, rest: list[int], left: int) -> Iterator[tuple[int, int, list[int]]]:
        if len(rest) == left:
            yield last, filled, rest
            return
        for angle in rest:
            hole = int(self.steps[last, angle])
            if not filled & hole:
                yield from self._openings(angle, filled | hole, [a for a in rest if a != angle], left)
