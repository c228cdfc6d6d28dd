"""How many games stop at a set of angles in their first half.

Both families of half-games are counted into dense tables by their holes, one table for each last angle, and the join
is a sum of products of shifted tables (docs/algorithms.md). These ideas make that fast:

- Half-games are kept in lists, by the angles visited and the last of them. All of a list have the same next moves, so
  one instruction tries a move on 8 or 16 of them (`_list_openings`).
- Only seven moves are listed, and the last three to five are played at once (`_tail`). Later lists would outgrow the
  processor's cache. A half of more than 12 angles has its first moves played one by one (`HoleTables.fill`), which
  bounds the lists, and the time between two returns to Python.
- All half-games with one last angle are finished together, so that their table stays in the cache (`_finish_halves`).
- A table's index has a bit for each hole. Looking a half-game up among the others would cost ten random reads, but
  here adding a hole only shifts the index, and one instruction does sixteen products (`_join`). The join reads some
  forty places in turn, which is more than a processor follows unaided, so it fetches each next block early.
- The holes of a half-game that ends at a given angle have a known number and sum. If no two subsets of some holes
  agree in both, those follow from the rest, so up to eight are left out of the index (`_redundant_holes`).
- Entries have 8 bits up to ring 26. If they don't add up to the number of half-games, one has wrapped round, and the
  set is redone in 16 bits, and then in 32 (`HoleTables.count`). Past that, the task stops with an error.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, permutations
from math import comb, perm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from everyway.core.compiled import inline, kernel
from everyway.core.compiled.instructions import (
    BLOCK,
    LANES,
    add_block,
    aligned,
    count_bits,
    dot_block,
    lowest_bit,
    prefetch,
    sift,
)
from everyway.puzzles.roulette.search.moves import typical_half_games

Array = NDArray[Any]

LONGEST = 12
"""If a half has more angles than this, its first moves are played one by one.

That bounds lists, and a kernel's time.
"""
LISTED = 7
"""The moves that are stored in lists. Longer lists would outgrow the cache, and shorter ones waste their vectors."""
PENDING = 1024
"""Finished halves wait in a buffer until there are this many, so that the loop that counts them runs long."""
WIDTHS = {np.uint8: np.uint16, np.uint16: np.uint32, np.uint32: np.uint64}
"""The types that a table's entries may have, each with the type of their sums over the last angles."""


@inline
def _sift_list(lists: Array, start: int, end: int, holes: int, flip: int, shift: int, out: Array, length: int) -> int:
    while start < end:
        length = sift(lists, start, holes, flip, shift, out, length)
        start += LANES
    return length


@inline
def _close_list(lists: Array, length: int) -> int:
    """Fill the last vector with masks that every move clashes with."""
    for lane in range(LANES):
        lists[np.uint32(length + lane)] = 0xFFFFFFFF
    return (length + LANES - 1) & -LANES


@kernel
def _list_openings(steps: Array, filled: int, listed: int, lists: Array, bounds: Array) -> int:
    """List the holes of the halves' first `listed` moves, by (angles visited, the latest). Returns how many masks.

    `steps[i, j]` is the hole bit of the move from angle i to angle j; its last row leaves the start.
    """
    angles = steps.shape[1]
    lists[0], bounds[0, angles, 0], bounds[0, angles, 1] = filled, 0, 1
    length, masks = _close_list(lists, 1), 0
    for visited in range(1, 1 << angles):
        latests = visited if count_bits(visited) <= listed else 0
        while latests:
            latest = lowest_bit(latests)
            latests &= latests - 1
            before = visited ^ (1 << latest)
            sources, first = before if before else 1 << angles, length
            while sources:
                source = lowest_bit(sources)
                sources &= sources - 1
                start, end, hole = bounds[before, source, 0], bounds[before, source, 1], steps[source, latest]
                length = _sift_list(lists, start, end if hole else start, hole, hole, 0, lists, length)
            bounds[visited, latest, 0], bounds[visited, latest, 1] = first, length
            masks += length - first
            length = _close_list(lists, length)
    return masks


@inline
def _count_into(table: Array, pending: Array, length: int) -> int:
    for i in range(length):
        table[pending[np.uint32(i)]] += 1
    return length


@inline
def _find_tails(steps: Array, between: int, end: int, orders: Array, tails: Array) -> int:
    """The ways through the angles `between` to `end` whose holes differ, each as (its first angle, its holes)."""
    angles = found = 0
    for place in range(orders.shape[1]):  # four bits for each
        angles |= lowest_bit(between) << 4 * place
        between &= between - 1
    for order in range(len(orders)):
        holes, there = 0, end
        for place in range(orders.shape[1]):
            here = angles >> 4 * orders[order, place] & 15
            holes, there = holes | steps[here, there], here
        tails[found, 0], tails[found, 1] = there, holes
        found += count_bits(holes) == orders.shape[1]
    return found


@kernel
def _finish_halves(
    steps: Array,
    orders: Array,
    tails: Array,
    lists: Array,
    bounds: Array,
    pending: Array,
    tables: Array,
    slots: Array,
    flip: int,
    dropped: int,
) -> int:
    """Add the last moves, and count each half in its last angle's table, under its holes ^ `flip`. Returns how many."""
    angles, halves = steps.shape[1], 0
    for end in range(angles):
        table, length = tables[slots[end]], 0
        for between in range(1 << angles):
            if count_bits(between) != orders.shape[1] or between >> end & 1:
                continue
            found, visited = _find_tails(steps, between, end, orders, tails), (1 << angles) - 1 - between - (1 << end)
            latests = visited if visited else 1 << angles
            while latests:
                latest = lowest_bit(latests)
                latests &= latests - 1
                start, stop = bounds[visited, latest, 0], bounds[visited, latest, 1]
                usable = 0
                for tail in range(found):  # A loop of its own, since a branch on this would often be mispredicted.
                    tails[usable, 2] = holes = tails[tail, 1] | steps[latest, tails[tail, 0]]
                    usable += count_bits(holes) > orders.shape[1]
                for tail in range(usable):
                    holes = tails[tail, 2]
                    length = _sift_list(lists, start, stop, holes, holes ^ flip, dropped, pending, length)
                if length >= PENDING:
                    halves, length = halves + _count_into(table, pending, length), 0
        halves += _count_into(table, pending, length)
    return halves


@kernel
def _add_up(table: Array) -> int:
    total = 0
    for block in range(0, len(table), BLOCK):
        for i in range(BLOCK):
            total += table[np.uint32(block + i)]
    return total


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
            prefetch(first, a * stride + block + BLOCK)
            prefetch(low_holes, ends[a] * size + block + BLOCK)
            for b in range(middles.shape[1]):
                hole = middles[a, b]
                shift = hole >> dropped
                if hole and not shift:
                    add_block(sums, second, b * stride + block, low_holes, ends[a] * size + block, hole)
                elif hole and not block & shift:
                    prefetch(second, b * stride + block + shift + BLOCK)
                    add_block(sums, second, b * stride + block + shift, low_holes, ramp, shift & (BLOCK - 1))
            games += dot_block(sums, first, a * stride + block)
    return games


@cache
def _redundant_holes(ring: int, holes: tuple[int, ...]) -> tuple[int, ...]:
    """Up to eight holes of which no two subsets agree in both size and sum."""
    chosen: list[int] = []
    subsets = {(0, 0)}
    for hole in holes:
        more = {(size + 1, (total + hole) % ring) for size, total in subsets}
        if len(chosen) < 8 and not more & subsets:
            chosen.append(hole)
            subsets |= more
    return tuple(chosen)


def _table_size(ring: int, holes: tuple[int, ...]) -> int:
    return max(BLOCK, 1 << (len(holes) - len(_redundant_holes(ring, holes))))


def _tail(angles: int) -> int:
    """How many of a half's last moves are tried in all orders on each list, rather than stored as lists."""
    return min(angles, max(3, angles - LISTED))


def _list_size(moves: int) -> int:
    """Room for every order of the angles, whether or not its holes clash, and for each list's last vector."""
    angles = min(moves, LONGEST)
    return LANES * (angles + 2 << angles) + sum(perm(angles, played) for played in range(angles - _tail(angles) + 1))


def memory_needed(ring: int, holes: tuple[int, ...], moves: int) -> int:
    """Bytes at worst: tables of each width for each end angle, low holes for each angle, and the lists."""
    return _table_size(ring, holes) * (7 * len(holes) + ring) + 4 * _list_size(max(moves, len(holes) - 1 - moves))


@lru_cache(maxsize=1)
def _low_holes(ring: int, order: tuple[int, ...], dropped: int, size: int, moves: int) -> Array:
    """For each end angle and table index, the dropped bits of the one mask that can stand there."""

    def signatures(holes: Sequence[int]) -> tuple[Array, Array]:
        sizes, sums = np.zeros(1, np.uint8), np.zeros(1, np.uint8)
        for hole in holes:
            sizes, sums = np.hstack([sizes, sizes + 1]), np.hstack([sums, (sums + hole) % ring])
        return sizes, sums

    low_sizes, low_sums = signatures(order[:dropped])
    sizes, sums = signatures(order[dropped:])
    low_holes = aligned(ring * size + BLOCK, np.uint8)
    possible = np.flatnonzero(low_sizes <= moves)
    for end in range(ring):
        low = np.zeros((ring + 1, ring), np.uint8)
        low[moves - low_sizes[possible], (end - low_sums[possible].astype(int)) % ring] = possible
        low_holes[end * size :][: len(sizes)] = low[sizes, sums]
    low_holes[-BLOCK:] = np.arange(BLOCK)
    return low_holes


class HoleTables:
    """The working memory of one task, for games that fill `holes`, with `moves` of them before the middle one."""

    def __init__(self, ring: int, holes: tuple[int, ...], moves: int) -> None:
        low = _redundant_holes(ring, holes)
        order = (*low, *(hole for hole in holes if hole not in low))
        self.ring, self.holes, self.dropped, self.size = ring, holes, len(low), _table_size(ring, holes)
        # A hole that is not to be had has no bit, and no move goes there.
        self.bits = np.array([1 << order.index(hole) if hole in holes else 0 for hole in range(ring)])
        self.steps = self.bits[np.arange(ring) - np.arange(ring)[:, None]]
        self.low_holes = _low_holes(ring, order, self.dropped, self.size, moves)
        lengths = moves, len(holes) - 1 - moves
        self.lists = aligned(_list_size(max(lengths)), np.uint32)
        self.bounds = np.empty((1 << LONGEST, LONGEST + 1, 2), np.int32)
        # Below PENDING, the buffer takes one more list for each tail. No list is longer than its angles' orders.
        self.pending = np.empty(PENDING + perm(_tail(LONGEST) - 1) * perm(LISTED - 1) + LANES, np.uint32)
        self.orders = [np.array(list(permutations(range(tail))), np.int64) for tail in range(_tail(LONGEST))]
        self.tails = np.empty((len(self.orders[-1]), 3), np.int64)
        # The largest entry is some ten times the mean, so past this a byte would too often be tried in vain.
        longer = max(1, *lengths)
        mean = typical_half_games(ring, longer) * ring / longer / comb(ring - 1, longer)
        widths = list(WIDTHS)[1 if mean > 15 else 0 :]
        # Untouched pages cost nothing, so the wide tables take memory only once they are needed.
        self.tables = [[aligned((max(1, ends), self.size + BLOCK), width) for ends in lengths] for width in widths]

    def count(self, first: list[int], second: list[int]) -> Iterator[tuple[int, int]]:
        """The games made of a half on the angles `first`, a move, and a mirrored half on the angles `second`.

        Both halves leave angle 0, which is in neither list. Yields (nodes, games) to add up, often enough to stop.
        """
        ends, other_ends = np.array(first or [0]), np.array(second or [0])
        middles = self.bits[(sum(self.holes) - ends[:, None] - other_ends) % self.ring]
        for ours, theirs in self.tables:
            halves = 0
            for nodes, found in chain(self.fill(ours, first, 0), self.fill(theirs, second, (1 << len(self.holes)) - 1)):
                halves += found
                yield nodes, 0
            # An entry that wrapped round leaves the tables short.
            if _add_up(ours.ravel()) + _add_up(theirs.ravel()) == halves:
                if ours.dtype == np.uint32 and halves * int(theirs.max()) * len(theirs) >= 1 << 63:
                    break
                sums = aligned(BLOCK, WIDTHS[ours.dtype.type])
                games = _join(
                    ours.ravel(), theirs.ravel(), ends, middles, self.low_holes, self.dropped, self.size, sums
                )
                yield 0, games
                return
        raise OverflowError(f"the counts of the angles {first} are too large")

    def fill(self, tables: Array, angles: list[int], flip: int) -> Iterator[tuple[int, int]]:
        """Count the halves into the tables. Yields (nodes, halves) to add up."""
        tables.fill(0)
        if not angles:
            tables[0, flip >> self.dropped] = 1
            yield 0, 1
            return
        for latest, filled, rest in self._openings(0, 0, angles):
            steps, tail = self.steps.take([*rest, latest], axis=0).take(rest, axis=1), _tail(len(rest))
            slots = np.array([angles.index(angle) for angle in rest])
            nodes = _list_openings(steps, filled, len(rest) - tail, self.lists, self.bounds)
            memory = self.orders[tail - 1], self.tails, self.lists, self.bounds, self.pending
            found = _finish_halves(steps, *memory, tables, slots, flip, self.dropped)
            yield nodes + found, found

    def _openings(self, latest: int, filled: int, rest: list[int]) -> Iterator[tuple[int, int, list[int]]]:
        if len(rest) <= LONGEST:
            yield latest, filled, rest
            return
        for angle in rest:
            if (hole := int(self.steps[latest, angle])) & ~filled:
                yield from self._openings(angle, filled | hole, [other for other in rest if other != angle])
