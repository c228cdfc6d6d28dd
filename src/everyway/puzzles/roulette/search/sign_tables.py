"""W(x): over every order of the holes, the sum of the product of the weights on the way (docs/algorithms.md).

There is an entry for each set H of up to half of the holes, leaving out the half turn, which is the hole ring/2.
An entry is one vector (`vectors.py`). Its four quarters hold four sums, each for several sign vectors side by side:

    the orders of H from the game's start | from its end, backwards | the same two, with the half turn among the moves

An entry is its weight times the sum of the entries that lack one of its holes. So the sets of each size are a *table*,
which `_next_table` makes from the one before, and only two tables are kept. The sets of exactly half of the holes are
never stored: `_meet` multiplies each by its complement, and adds that to W.

A table is far larger than any cache, so the order of its entries matters. A set's large holes choose its *row*, and its
small ones its *column*. The entries that lack a small hole then lie in one row of the table before, which fits the
cache. Those that lack a large hole lie in the same column of a few other rows, which are each read from end to end.

All arithmetic is in a *wide* type, but the tables of the smaller sets are stored *narrow*, and without the last few
bits of each number, which are zeros (`sign_widths.py`).
"""

from collections.abc import Iterator, Sequence
from math import comb
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.compiled import inline, kernel
from everyway.core.compiled.instructions import aligned, count_bits
from everyway.core.compiled.vectors import (
    Vector,
    add_listed,
    lanes_of,
    lifted,
    load,
    quarters_reversed,
    store,
    whole_products,
    zeros,
    zeros_like,
)
from everyway.puzzles.roulette.search.sign_widths import BLOCK_BYTES, Widths, attempts_for

TOGETHER = BLOCK_BYTES // 4 // 4
"""How many sign vectors share a pass in int32."""
LISTED = 16
"""The room in each list of the sets that lack one hole."""

Array = NDArray[Any]
Size = tuple[int, ...]
"""It has a member for each lane."""


class _Sets(NamedTuple):
    """The sets of one size, and where their terms lie in the table before. Places count numbers, and not entries.

    A row is the mask of its large holes. The subsets of the small holes are numbered by size and then by mask, and a
    row's columns are a range of those numbers. So complements stand in the opposite order, in rows and in columns.
    """

    size: int
    firsts: Array
    """For each row, the number of its first column."""
    ends: Array
    row_angles: Array
    column_angles: Array
    rows_before: Array
    """Where each row begins in the table before."""
    lacking_large: Array
    """For each row, a list of where those begin that lack one of its holes."""
    lacking_small: Array
    """For each column, a list of where those lie in their row that lack one of its holes."""


@inline
def _terms(before: Array, sets: _Sets, row: Any, column: Any, shifts: Vector, weights: Array) -> tuple[Vector, Vector]:
    """The sum of the entries that lack one of a set's holes, and the weight of the angle at which the set ends."""
    row, column = np.uint32(row), np.uint32(column)  # Numba would check a signed index for being negative.
    lanes, large, at = lanes_of(shifts), count_bits(row), column - sets.firsts[row]
    total = add_listed(zeros_like(shifts), before, at * lanes, sets.lacking_large, row * LISTED, large)
    total = add_listed(total, before, sets.rows_before[row], sets.lacking_small, column * LISTED, sets.size - large)
    return total << shifts, load(weights, (sets.row_angles[row] + sets.column_angles[column]) * lanes, shifts)


@kernel
def _next_table(
    before: Array, table: Array, sets: _Sets, weights: Array, shifts: Array, check: Array, size: Size
) -> None:
    """`shifts` has a vector for each of the two tables. `check` has the offsets, and then gets the bits (`Widths`)."""
    bits = zeros(weights, size)
    lanes, at = lanes_of(bits), 0
    shifts_before, own_shifts, offsets = load(shifts, 0, bits), load(shifts, lanes, bits), load(check, 0, bits)
    for row in range(len(sets.firsts)):
        for column in range(sets.firsts[row], sets.ends[row]):
            total, weight = _terms(before, sets, row, column, shifts_before, weights)
            # An order may also end with the half turn, after any order of the same set without it.
            entry = (total + lifted(total * weight)) * weight
            bits = bits | entry + offsets
            store(table, at, entry >> own_shifts)
            at += lanes
    store(check, 0, bits)


@kernel
def _meet(before: Array, sets: _Sets, weights: Array, shifts: Array, waiting: Array, sums: Array, size: Size) -> None:
    """Add up the product of each half of the holes and its complement, in three words for each lane.

    One row's halves go on the stack `waiting`. Those of the opposite row then each find their complement on top.
    """
    nothing = zeros(weights, size)
    shifts_before, (lows, middles, highs) = load(shifts, 0, nothing), whole_products(nothing, nothing)
    lanes, top = lanes_of(nothing), 0
    for row in range(len(sets.firsts) // 2):
        for column in range(sets.firsts[row], sets.ends[row]):
            total, weight = _terms(before, sets, row, column, shifts_before, weights)
            store(waiting, top, total * weight)
            top += lanes
        opposite = len(sets.firsts) - 1 - row
        for column in range(sets.firsts[opposite], sets.ends[opposite]):
            total, weight = _terms(before, sets, opposite, column, shifts_before, weights)
            top -= lanes
            # The two halves meet at one stop. Its weight, and a half turn made just there, count once.
            other = quarters_reversed(total + lifted(total * weight))
            low, middle, high = whole_products(load(waiting, top, nothing), other)
            lows, middles, highs = lows + low, middles + middle, highs + high
    store(sums, 0, lows)
    store(sums, lanes, middles)
    store(sums, 2 * lanes, highs)


def _sets_by_size(ring: int, lanes: int) -> list[_Sets]:
    """From one hole to half of them."""
    half = ring // 2 - 1
    masks = np.arange(1 << half)
    members, sizes = masks[:, None] >> np.arange(LISTED) & 1, np.bitwise_count(masks).astype(np.int64)
    lacking = masks[:, None] & ~(1 << np.argsort(-members, axis=1, kind="stable"))  # Members come first.
    row_angles, angles = (members @ (least + np.arange(LISTED)) % ring for least in (ring // 2 + 1, 1))
    columns, starts = np.argsort(sizes, kind="stable"), np.cumsum([0, *np.bincount(sizes)])
    in_row = np.argsort(columns) - starts[sizes]
    lacking_small = (in_row[lacking[columns]] * lanes).astype(np.uint32).ravel()
    found, rows = [], np.where(masks, lanes, 0)
    for size in range(1, half + 1):
        firsts, ends = starts[np.clip([size - sizes, size - sizes + 1], 0, None)]
        lacking_large = rows[lacking].astype(np.uint32).ravel()
        found.append(_Sets(size, firsts, ends, row_angles, angles[columns], rows, lacking_large, lacking_small))
        rows = np.cumsum([0, *(ends - firsts)[:-1]]) * lanes
    return found


def _table_bytes(ring: int, block_bytes: int) -> list[int]:
    """For the sets of even size, and those of odd size."""
    sizes = [comb(ring - 2, size) * block_bytes for size in range(ring // 2 - 1)]
    return [max(sizes[first::2], default=0) for first in (0, 1)]


def memory_needed(ring: int) -> int:
    return sum(_table_bytes(ring, attempts_for(ring)[0].block_bytes))


class SignTables:
    """The tables of one task, for an even ring. A sign vector is given by each angle's weight: 1, -1 or 0."""

    def __init__(self, ring: int, attempts: Sequence[Widths] = ()) -> None:
        attempts = attempts or attempts_for(ring)
        self.ring, self.attempts, self.half = ring, attempts, ring // 2 - 1
        self.tables = [aligned(size, np.uint8) for size in _table_bytes(ring, attempts[0].block_bytes)]
        self.sets = {lanes: _sets_by_size(ring, lanes) for lanes in {widths.lanes for widths in attempts}}
        self.entries = sum(comb(2 * self.half, size) for size in range(self.half + 1))

    def sums(self, vectors: Array) -> Iterator[dict[int, int]]:
        """W of each vector, by its place among them. Each pass yields those that it settled."""
        left = list(range(len(vectors)))
        if not self.half:  # Ring 2 has one order, with no stop on the way, and an empty product is 1.
            yield dict.fromkeys(left, 1)
            return
        for widths in self.attempts:
            together = widths.lanes // 4
            hopeful = np.abs(vectors.sum(axis=1)) <= widths.most_imbalance
            tried, left = [at for at in left if hopeful[at]], [at for at in left if not hopeful[at]]
            for at in range(0, len(tried), together):
                some = tried[at : at + together]
                found = dict(zip(some, self._one_pass(vectors[some], widths), strict=True))
                left += [place for place, total in found.items() if total is None]
                yield {place: total for place, total in found.items() if total is not None}
        if left:
            raise OverflowError(f"the sums of ring {self.ring} don't fit 64 bits")

    def _one_pass(self, vectors: Array, widths: Widths) -> list[int | None]:
        """W of each of a few vectors. It is None where a number didn't fit."""
        lanes, weights = widths.lanes, self._weights(vectors, widths)
        *stored, halves = self.sets[lanes]
        tables = [self.tables[size % 2].view(widths.stored_as(size)) for size in range(self.half)]
        # The empty set has one order, from either end, and none with the half turn.
        tables[0][:lanes] = np.arange(lanes) < lanes // 2
        failed, sums = np.zeros(lanes, np.bool_), np.zeros(3 * lanes, np.int64)
        for size, sets in enumerate(stored, 1):
            check, allowed = widths.check(size)
            shifts = np.hstack([widths.shifts(size - 1), widths.shifts(size)])
            _next_table(tables[size - 1], tables[size], sets, weights, shifts, check, (0,) * lanes)
            failed |= check & ~allowed != 0
        waiting = aligned(comb(self.half, self.half // 2) * lanes, widths.wide)
        _meet(tables[-1], halves, weights, widths.shifts(self.half - 1), waiting, sums, (0,) * lanes)
        totals = (np.array([1, 2**32, 2**64], object) @ sums.astype(object).reshape(3, -1)).reshape(4, -1).sum(axis=0)
        return [None if failed.reshape(4, -1)[:, at].any() else totals[at] for at in range(len(vectors))]

    def _weights(self, vectors: Array, widths: Widths) -> Array:
        """An entry for each sum of a row's angle and a column's.

        Played backwards, a game starts at ring/2, and turns the other way.
        """
        turned, opposite = np.arange(2 * self.ring), self.ring // 2
        stops = np.array([turned, opposite - turned, opposite + turned, -turned]).T % self.ring
        weights = aligned((2 * self.ring, 4, widths.lanes // 4), widths.wide)
        weights[:, :, : len(vectors)] = vectors.T[stops]
        return weights.ravel()
