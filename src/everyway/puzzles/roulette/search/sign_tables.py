"""W(x): over every order of the holes, the sum of the product of the weights on the way (docs/algorithms.md).

The table has an entry for each set H of up to half of the holes, leaving out the half turn, which is the hole ring/2.
An entry is one vector (`vectors.py`). Its four quarters hold four sums, each for several sign vectors side by side:

    the orders of H from the game's start | from its end, backwards | the same two, with the half turn among the moves

An entry is its weight times the sum of the entries that lack one of its holes. Done in the obvious order, those lie all
over a table far larger than any cache, and the time goes to waiting for memory. So the holes are split in two. The
large ones choose a set's *row*, and the small ones its *column*. The rows with equally many holes are a *level*, and
only one level is kept. Two sweeps, each of which works within the cache, turn it into the next:

1. `_add_rows` adds the entries that lack a large hole, for a few columns at a time.
2. `_finish_rows` adds those that lack a small hole and applies the weights, for one row at a time.

A set of exactly half of the holes is not stored. It is multiplied by its complement, and added to W.

All arithmetic is in a *wide* type, but the entries of the smaller sets are stored *narrow*, and without their last few
bits, which are zeros (`sign_widths.py`). The table is seen as an array of either type. In both, column c is the c-th
entry from its row's start. The smaller sets come first, so a row's narrow entries end before its wide ones begin.
"""

from collections.abc import Iterator, Sequence
from math import ceil, comb
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.compiled import inline, kernel
from everyway.core.compiled.instructions import aligned
from everyway.core.compiled.vectors import (
    BLOCK_BYTES,
    add_listed,
    fetch,
    filled,
    folded,
    lanes_of,
    lifted,
    load,
    quarters_reversed,
    store,
    whole_products,
    zeros,
)
from everyway.puzzles.roulette.search.sign_widths import ATTEMPTS, Check, Widths

MOST_RING = 28
"""The products' upper parts add up to at most (ring - 1)! / 2**32, which passes 63 bits at ring 30."""
TOGETHER = BLOCK_BYTES // 4 // 4
"""How many sign vectors share a pass in int32."""
STRIP = 2
"""How many columns `_add_rows` takes together."""
STRIP_QUARTERS = 4 * STRIP
AHEAD = 128
"""How many columns ahead `_finish_rows` asks for memory."""


class _Subsets(NamedTuple):
    """The subsets of some holes, by size, and within a size by their masks. Complements stand in the opposite order."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    """Those of size k are at the places from `starts[k]` to `ends[k]`. Each size begins a new strip."""
    angles: NDArray[np.uint8]
    """The sum of each one's holes, modulo the ring."""
    lacking: NDArray[np.uint32]
    """For each subset in turn, the places of those that lack one of its holes."""
    lacking_starts: NDArray[np.int64]
    """Where the subsets of each size begin in `lacking`."""

    @classmethod
    def of(cls, holes: Sequence[int], ring: int) -> "_Subsets":
        sizes, starts = range(len(holes) + 1), _starts(len(holes))
        by_size = [[mask for mask in range(1 << len(holes)) if mask.bit_count() == size] for size in sizes]
        place = {mask: at for size in sizes for at, mask in enumerate(by_size[size], starts[size])}
        members = {mask: [bit for bit in range(len(holes)) if mask >> bit & 1] for mask in place}
        angles = np.zeros(starts[-1], np.uint8)
        angles[list(place.values())] = [sum(holes[bit] for bit in bits) % ring for bits in members.values()]
        return cls(
            starts,
            starts[:-1] + np.array(list(map(len, by_size)), np.int64),
            angles,
            np.array([place[mask ^ 1 << bit] for mask, bits in members.items() for bit in bits], np.uint32),
            np.cumsum([0, *(size * len(by_size[size]) for size in sizes)]),
        )


def _starts(holes: int) -> NDArray[np.int64]:
    return np.cumsum([0, *(ceil(comb(holes, size) / STRIP) * STRIP for size in range(holes + 1))])


@inline
def _start(table: NDArray[Any], row_starts: NDArray[Any], row: int) -> int:
    return int(row_starts[row] * (BLOCK_BYTES // table.itemsize))


@kernel
def _add_rows(
    source: NDArray[Any],
    target: NDArray[Any],
    row_starts: NDArray[Any],
    columns: tuple[int, int],
    before: int,
    lacking: NDArray[Any],
    level: int,
    strip: NDArray[Any],
    offset: int,
    seen: NDArray[Any],
) -> None:
    """In some columns, replace a level of `before` rows by the next, each of whose rows is the sum of `level` of them.

    The last columns come first, so that an entry which becomes wide overwrites only narrow ones that have been used.
    """
    rows, nothing, lanes = len(lacking) // level, zeros(seen, STRIP), lanes_of(zeros(seen, 1))
    step, bits = STRIP * lanes, load(seen, 0, folded(nothing, STRIP_QUARTERS))
    for at in range(columns[1] * lanes - step, columns[0] * lanes - step, -step):
        for row in range(before):
            store(strip, row * step, load(source, _start(source, row_starts, row) + at, nothing))
        for row in range(max(rows, before)):
            if row < before:
                fetch(source, _start(source, row_starts, row) + at - step, nothing)
            if row < rows:
                place = _start(target, row_starts, row) + at
                if row >= before or source.itemsize != target.itemsize:
                    fetch(target, place - step, nothing)
                total = add_listed(nothing, strip, 0, lacking, row * level, level)
                bits = bits | folded(total + filled(total, offset), STRIP_QUARTERS)
                store(target, place, total)
    store(seen, 0, bits)


@kernel
def _finish_rows(
    narrow: NDArray[Any],
    wide: NDArray[Any],
    row_starts: NDArray[Any],
    narrow_sizes: int,
    row_angles: NDArray[Any],
    small: tuple[NDArray[Any], ...],
    middle: int,
    weights: NDArray[Any],
    by_size: tuple[NDArray[Any], ...],
    waiting: NDArray[Any],
    met: int,
    highs: NDArray[Any],
    lows: NDArray[Any],
) -> int:
    """Finish a level, whose columns of size `middle` are halves of the holes. Returns how many halves are then `met`.

    The first `narrow_sizes` sizes are narrow. Each array of `by_size` has a vector for each size.

    The first half of all such sets go on the stack `waiting`. The others come in the opposite order to their
    complements, so each finds its own on top.
    """
    starts, ends, angles, lacking, lacking_starts = small
    shifts_before, shifts, offsets, seen = by_size
    like = zeros(wide, 1)
    lanes, (high_sum, low_sum) = lanes_of(like), whole_products(like, like)
    stacked = len(waiting) // lanes
    for row in range(len(row_angles)):
        in_narrow, in_wide = _start(narrow, row_starts, row), _start(wide, row_starts, row)
        angle = np.int64(row_angles[row])
        for size in range(middle + 1):
            listed, shift_before = lacking_starts[size], load(shifts_before, size * lanes, like)
            shift, offset = load(shifts, size * lanes, like), load(offsets, size * lanes, like)
            bits = load(seen, size * lanes, like)
            # The empty set has no last stop, and so no weight.
            for column in range(starts[size] if met or size else 1, ends[size]):
                at = column * lanes
                if size < narrow_sizes:
                    fetch(narrow, in_narrow + at + AHEAD * lanes, like)
                    total = load(narrow, in_narrow + at, like)
                else:
                    fetch(wide, in_wide + at + AHEAD * lanes, like)
                    total = load(wide, in_wide + at, like)
                if size - 1 < narrow_sizes:
                    total = add_listed(total, narrow, in_narrow, lacking, listed, size) << shift_before
                else:
                    total = add_listed(total, wide, in_wide, lacking, listed, size)
                listed += size
                weight = load(weights, (angle + angles[np.uint64(column)]) * lanes, like)
                if size < middle:
                    # An order may also end with the half turn, after any order of the same set without it.
                    entry = (total + lifted(total * weight)) * weight
                    bits = bits | entry + offset
                    if size < narrow_sizes:
                        store(narrow, in_narrow + at, entry >> shift)
                    else:
                        store(wide, in_wide + at, entry)
                    continue
                if met < stacked:
                    fetch(waiting, (met + AHEAD) * lanes, like)
                    store(waiting, met * lanes, total * weight)
                else:
                    # The two halves meet at one stop. Its weight, and a half turn made just there, count once.
                    fetch(waiting, (2 * stacked - 1 - met - AHEAD) * lanes, like)
                    other = load(waiting, (2 * stacked - 1 - met) * lanes, like)
                    high, low = whole_products(other, quarters_reversed(total + lifted(total * weight)))
                    high_sum, low_sum = high_sum + high, low_sum + low
                met += 1
            store(seen, size * lanes, bits)
    store(highs, 0, high_sum)
    store(lows, 0, low_sum)
    return met


def _row_starts(half: int) -> NDArray[np.int64]:
    """Where each row begins and the last ends, in wide entries. The first level that has a row needs most of it."""
    strips, lengths = _starts(half)[:0:-1] // STRIP, list[int]()
    for level in range(half // 2 + 1):
        # With an odd number of strips in a row, a strip's rows don't compete for the same places in the cache.
        lengths += [(int(strips[level]) | 1) * STRIP] * (comb(half, level) - len(lengths))
    return np.cumsum([0, *lengths])


def _blocks(half: int) -> tuple[int, int, int]:
    """The sizes of the table, of one strip, and of the stack of waiting halves."""
    return int(_row_starts(half)[-1]), comb(half, half // 2) * STRIP, comb(2 * half, half) // 2


def memory_needed(ring: int) -> int:
    return BLOCK_BYTES * sum(_blocks(ring // 2 - 1))


class SignTables:
    """The table of one task, for an even ring. A sign vector is given by each angle's weight: 1, -1 or 0."""

    def __init__(self, ring: int, attempts: Sequence[Widths] = ATTEMPTS) -> None:
        self.ring, self.attempts, self.half = ring, attempts, ring // 2 - 1
        self.small = _Subsets.of(range(1, ring // 2), ring)
        self.large = _Subsets.of(range(ring // 2 + 1, ring), ring)
        self.row_starts = _row_starts(self.half)
        self.table, self.strip, self.waiting = (aligned(size * BLOCK_BYTES, np.uint8) for size in _blocks(self.half))
        self.entries = sum(comb(2 * self.half, size) for size in range(self.half + 1))

    def sums(self, vectors: NDArray[Any]) -> Iterator[dict[int, int]]:
        """W of each vector, by its place among them. Each pass over the table yields those that it settled."""
        left = list(range(len(vectors)))
        if not self.half:  # Ring 2 has one order, with no stop on the way, and an empty product is 1.
            yield dict.fromkeys(left, 1)
            return
        for widths in self.attempts:
            together = BLOCK_BYTES // np.dtype(widths.wide).itemsize // 4
            hopeful = np.abs(vectors.sum(axis=1)) <= widths.most_imbalance
            tried, left = [at for at in left if hopeful[at]], [at for at in left if not hopeful[at]]
            for at in range(0, len(tried), together):
                some = tried[at : at + together]
                found = dict(zip(some, self._one_pass(vectors[some], widths), strict=True))
                left += [place for place, total in found.items() if total is None]
                yield {place: total for place, total in found.items() if total is not None}
        if left:
            raise OverflowError(f"the sums of ring {self.ring} don't fit 64 bits")

    def _one_pass(self, vectors: NDArray[Any], widths: Widths) -> list[int | None]:
        """W of each of a few vectors, from one pass over the table. It is None where a number didn't fit."""
        narrow, wide, waiting = (
            self.table.view(widths.narrow),
            self.table.view(widths.wide),
            self.waiting.view(widths.wide),
        )
        lanes, holes = BLOCK_BYTES // wide.itemsize, np.arange(self.half + 1)
        small, weights = self.small._replace(lacking=self.small.lacking * lanes), self._weights(vectors, wide.dtype)
        shifts_before, shifts = widths.shifts(holes - 1, lanes), widths.shifts(holes, lanes)
        entries, sums = widths.entry_check(holes, lanes), widths.sum_check(lanes // 4)
        wide[: self.row_starts[1] * lanes] = 0
        # The empty set has one order, from either end, and none with the half turn.
        (narrow if widths.narrow_holes >= 0 else wide)[: lanes // 2] = 1
        met, totals, (highs, lows) = 0, np.zeros(lanes // 4, object), np.zeros((2, lanes), np.int64)
        for level in range(self.half + 1):
            middle, narrow_sizes = self.half - level, widths.narrow_holes + 1 - level
            if level:
                self._begin_level(level, narrow, wide, narrow_sizes, sums)
            table = narrow, wide, self.row_starts, narrow_sizes
            angles = self.large.angles[self.large.starts[level] : self.large.ends[level]]
            by_size = tuple(one[level:] for one in (shifts_before, shifts, entries.offsets, entries.seen))
            met = _finish_rows(*table, angles, tuple(small), middle, weights, by_size, waiting, met, highs, lows)
            totals += ((highs.astype(object) << 32) + lows.astype(object)).reshape(4, -1).sum(axis=0)
        failed = entries.failed(lanes // 4) | sums.failed(lanes // 4)
        return [None if failed[at] else totals[at] for at in range(len(vectors))]

    def _begin_level(
        self, level: int, narrow: NDArray[Any], wide: NDArray[Any], narrow_sizes: int, sums: Check
    ) -> None:
        """The first sweep. One size of columns was narrow in the level before, and is wide in this one."""
        large, sizes, lanes = self.large, self.half - level + 1, BLOCK_BYTES // wide.itemsize
        lacking = large.lacking[large.lacking_starts[level] : large.lacking_starts[level + 1]]
        rows = comb(self.half, level - 1), (lacking - int(large.starts[level - 1])) * STRIP * lanes, level
        edges = self.small.starts[np.clip([0, narrow_sizes, narrow_sizes + 1, sizes], 0, sizes)].tolist()
        for source, target, edge in ((wide, wide, 2), (narrow, wide, 1), (narrow, narrow, 0)):
            columns = edges[edge], edges[edge + 1]
            check = int(sums.offsets[0]), sums.seen if target is narrow else sums.seen.copy()  # A wide sum always fits.
            _add_rows(source, target, self.row_starts, columns, *rows, self.strip.view(source.dtype), *check)

    def _weights(self, vectors: NDArray[Any], kind: np.dtype[Any]) -> NDArray[Any]:
        """An entry for each sum of a row's angle and a column's.

        Played backwards, a game starts at ring/2, and turns the other way.
        """
        turned, opposite = np.arange(2 * self.ring), self.ring // 2
        stops = np.array([turned, opposite - turned, opposite + turned, -turned]).T % self.ring
        weights = aligned((2 * self.ring, 4, BLOCK_BYTES // kind.itemsize // 4), kind)
        weights[:, :, : len(vectors)] = vectors.T[stops]
        return weights.ravel()
