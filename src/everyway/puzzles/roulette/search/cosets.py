"""Count the games of a ring that divides by 4 by multiplying matrices (docs/algorithms.md).

`coset_pieces.py` cuts the count into pieces, `coset_matrices.py` builds the four matrices of each, and
`coset_traces.py` takes the trace of their product. Only the games that symmetries fix come from shared code.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from math import comb, factorial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.errors import ResultError
from everyway.core.protocol.search import Batch, Numbered, Output, Search
from everyway.core.protocol.tree import Boards, Rows, Step, descend, walk
from everyway.puzzles.roulette.search import burnside
from everyway.puzzles.roulette.search.coset_matrices import block_sides, matrices_of
from everyway.puzzles.roulette.search.coset_pieces import (
    Cells,
    Tile,
    all_pieces,
    other_cells,
    other_evens,
    shifts,
    tile_shape,
    tiles,
)
from everyway.puzzles.roulette.search.coset_traces import Factor, inner, left_factor, one_thread, right_factor
from everyway.puzzles.roulette.search.method import Method
from everyway.puzzles.roulette.search.moves import estimated_solutions

PIECES = "coset_pieces"
"""A task's count of the pieces that its own stood for."""
BRIEF_SECONDS = 4
"""A dry run can time a leaf that takes up to this."""

Factors = list[tuple[Factor, Factor]]
"""For each size of minors: the matrix of some moves, and the transposed matrix of the other moves of that parity."""


class Cosets(Method):
    """A leaf is a tile. Its labels are its three sums and its two strips, and a board is the first tile under it."""

    height = 5
    spread = 2

    def __init__(self, ring: int) -> None:
        self.ring, self.k = ring, ring // 4
        entries = sum(side**2 for side in block_sides(self.k))
        matrix_bytes = 4 * entries * round(comb(2 * self.k, self.k) / (2 * self.k**2)) ** 2
        self.memory = (2 * tile_shape(self.k)[1] + 9) * matrix_bytes + factorial(self.k) * entries

    @staticmethod
    def refusal(ring: int) -> str | None:
        return "needs a ring that divides by 4" if ring % 4 else None

    @staticmethod
    def subtotal(ring: int) -> pa.Field:
        """The subtotals of ring 32 add up to more than int64 holds."""
        return pa.field("solutions", pa.decimal128(38, 0)) if ring >= 32 else Method.subtotal(ring)

    @staticmethod
    def faults(ring: int, figures: Mapping[str, int]) -> list[str]:
        """That each piece divides shows a stray slip. This shows a lost piece."""
        found, pieces = figures.get(PIECES, 0), all_pieces(ring // 4)
        lost = [] if found == pieces else [f"the tasks stood for {found:,} pieces, and there are {pieces:,}"]
        return lost + Method.faults(ring, figures)

    @cached_property
    def leaf_seconds(self) -> float:  # type: ignore[override]
        return float(self._seconds.mean())

    def root(self) -> Boards:
        return np.zeros((1, 1), np.int64)

    def advance(self, depth: int, boards: Boards) -> Step:
        below = self._firsts[depth + 1]
        first, last = np.searchsorted(below, [boards[0], self._ends(depth, boards)])
        parents = np.repeat(np.arange(boards.shape[1]), last - first)
        children = below[first[parents] + np.arange(len(parents)) - np.searchsorted(parents, parents)]
        return Step(parents, self._labels[children, depth], children[None])

    def estimate(self, prefixes: Rows) -> tuple[NDArray[np.float64], float]:
        boards, before = descend(self, prefixes), np.hstack([0, np.cumsum(self._seconds)])
        ends = self._ends(prefixes.shape[1], boards)
        return before[ends] - before[boards[0]], float((ends - boards[0]).sum())

    def output(self, leaves: float) -> Output:
        return Output(estimated_solutions(self.ring), 0, 0)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        """The fixed games are a small job of their own. Dealt out to the tiles, they are shared like the rest."""
        every, fixed = tiles(self.k), []
        for level, _ in walk(self, prefixes, self.height):
            for number in level.boards[0].tolist() if level else ():
                yield from count_tile(every[number])
                fixed += burnside.beginnings(self.ring)[number :: len(every)]
        yield from burnside.count_fixed(self.ring, fixed)

    def stand_in(self) -> Search:
        """Corners stand in for tiles that are too long to time, if they are brief enough themselves."""
        if self.leaf_seconds <= BRIEF_SECONDS:
            return self
        corners = _Corners(self)
        return corners if corners.leaf_seconds <= BRIEF_SECONDS else self

    @cached_property
    def _labels(self) -> Rows:
        return np.array([(*tile.sums, *tile.strips) for tile in tiles(self.k)], np.uint8)

    @cached_property
    def _firsts(self) -> list[NDArray[np.intp]]:
        """For each depth, its boards, and then the number of tiles."""
        differ = np.logical_or.accumulate(self._labels[1:] != self._labels[:-1], axis=1)
        inside = [np.empty(0, np.intp), *(np.flatnonzero(column) + 1 for column in differ.T)]
        return [np.hstack([0, firsts, len(self._labels)]) for firsts in inside]

    def _ends(self, depth: int, boards: Boards) -> NDArray[np.intp]:
        """For each board, the first tile that comes after those under it."""
        firsts = self._firsts[depth]
        return np.asarray(firsts[np.searchsorted(firsts, boards[0]) + 1])

    @cached_property
    def _seconds(self) -> NDArray[np.float64]:
        return np.array([_seconds(tile) for tile in tiles(self.k)])


class _Corners(Numbered):
    """As much work as a count, for `--dry-run`. A leaf is a corner of a random tile."""

    def __init__(self, cosets: Cosets) -> None:
        side, every = 10, tiles(cosets.k)
        super().__init__(sum(tile.size for tile in every) // side**2)
        self.corners = [corner for tile in every if (corner := tile.corner(side)).size == side**2]
        self.leaf_seconds, self.memory = cosets.leaf_seconds * len(every) / self.size, cosets.memory

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        for number in self.numbers(prefixes):
            yield from count_tile(self.corners[np.random.default_rng(number).integers(len(self.corners))])


def count_tile(tile: Tile) -> Iterator[Batch]:
    """The games of each piece's orbit, in the tile's order. Each matrix is built once."""
    k, held, nodes = tile.k, dict[int, Factors](), multiply_adds(tile)
    room = np.empty(2 * (max(_leaders(k).values()) * max(block_sides(k))) ** 2, np.float32)
    for evens, weights in zip(tile.evens, tile.weights.tolist(), strict=True):
        paths = even_factors(tile, evens)
        for column, (odds, weight) in enumerate(zip(tile.odds, weights, strict=True)):
            if not weight:
                continue
            if column not in held:
                held[column] = odd_factors(tile, odds)
            games, remainder = divmod(weight * value(paths, held[column], room), k**6)
            if remainder or games < 0:
                raise ResultError(f"the piece {evens}, {odds}, {tile.sums[0]} comes to no whole number of games")
            yield Batch({"nodes": nodes, "solutions": games, PIECES: weight})


def even_factors(tile: Tile, evens: Cells) -> Factors:
    build, (first, even, odd) = matrices_of(tile.k).build, tile.sums
    ours, others = build(evens, first, False), build(other_evens(tile.k, evens), first + even + odd, False)
    return [(left_factor(one), right_factor(other.T)) for one, other in zip(ours, others, strict=True)]


def odd_factors(tile: Tile, odds: Cells) -> Factors:
    """The moves back from the odd coset are the other odd moves plus 1. Shifting them all changes no matrix."""
    build, (first, even, odd) = matrices_of(tile.k).build, tile.sums
    ours, others = build(odds, first + even, True), build(other_cells(tile.k, odds), first + odd, True)
    return [(right_factor(one), left_factor(other.T)) for one, other in zip(ours, others, strict=True)]


def value(paths: Factors, crossings: Factors, room: NDArray[np.float32]) -> int:
    """A piece's value: the traces for minors of even size, less those for odd size."""
    with one_thread():  # A worker has one core.
        traces = [inner((a, c), (c2, a2), room) for (a, a2), (c, c2) in zip(paths, crossings, strict=True)]
    return sum(traces[::2]) - sum(traces[1::2])


def multiply_adds(tile: Tile) -> int:
    """Those in the products of one of its pieces."""
    k, (first, even, odd) = tile.k, tile.sums
    a, b, c, d = (_leaders(k)[total % k] for total in (first, first + even, first + even + odd, first + odd))
    return a * (b + d) * c * sum(side**3 for side in block_sides(k))


@cache
def _leaders(k: int) -> Counter[int]:
    """How many there are with each sum."""
    return Counter(sum(cells) % k for cells in shifts(k))


def _seconds(tile: Tile) -> float:
    """Ring 32's tiles are narrow, so that they fit into memory, and more of their time goes into building matrices."""
    return tile.size * (3e-4 + 2e-11 * multiply_adds(tile)) * (1.24 if tile.k == 8 else 1)
