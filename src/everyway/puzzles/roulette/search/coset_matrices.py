"""The matrices of a count by cosets: where some moves take k strands, and in which order (docs/algorithms.md).

Rows and columns are *leaders*: sets of k cells that are the least of their shifts. Each way to make the moves adds
the minors of its permutation to one block. A set of cells is a mask, with one bit for each cell.
"""

from functools import cache
from itertools import permutations
from math import comb, factorial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from everyway.core.compiled import inline, kernel
from everyway.core.compiled.instructions import count_bits, lowest_bit
from everyway.puzzles.roulette.search.coset_pieces import Cells, shifts

Array = NDArray[Any]

# A way to make some of the moves is one word: the cells reached, the moves made, and 4 bits for each cell in turn.
_MADE, _REACHED = 16, 24


class Matrices:
    """The tables that all matrices of one ring are built from. Threads may share them."""

    def __init__(self, k: int) -> None:
        self.k, self.sides = k, block_sides(k)
        self.leaders = [[cells for cells in shifts(k) if sum(cells) % k == total] for total in range(k)]
        # For each set of cells: its leader's column and mask, the least shift that leads there, and the shifts' period.
        self.folds = np.zeros((1 << 2 * k, 4), np.int32)
        for leaders in self.leaders:
            for column, leader in enumerate(leaders):
                for by, cells in enumerate(moved := shifts(k)[leader]):
                    self.folds[_mask(cells)] = column, _mask(leader), -by % len(moved), len(moved)
        self.minors = _minors(k)

    def build(self, moves: Cells, total: int, crossing: bool) -> list[NDArray[np.float32]]:
        """For each size of minors, the matrix from the leaders whose cells add up to `total`, modulo k.

        The moves are odd ones, if `crossing`. An entry is at most k! * k * k, so float32 holds it exactly.
        """
        k, rows = self.k, self.leaders[total % self.k]
        columns = len(self.leaders[(total + sum(moves)) % k])
        matrices = [np.empty((len(rows), side, columns, side), np.float32) for side in self.sides]
        ways, blocks = np.empty((2, factorial(k) + 1), np.int64), np.empty((columns, self.minors.shape[1]), np.int32)
        steps = np.array(moves, np.int64)
        for row, leader in enumerate(rows):
            _add_up(_mask(leader), steps, crossing, self.folds, self.minors, ways, blocks)
            first, weight = 0, len(shifts(k)[leader]) // 2
            for side, matrix in zip(self.sides, matrices, strict=True):
                _lay_out(blocks, first, weight, matrix[row])
                first += side * side
        return [matrix.reshape(len(rows) * matrix.shape[1], columns * matrix.shape[1]) for matrix in matrices]


@cache
def matrices_of(k: int) -> Matrices:
    return Matrices(k)


def block_sides(k: int) -> list[int]:
    return [comb(k - 1, size) for size in range(k)]


def _mask(cells: Cells) -> int:
    return sum(1 << cell for cell in cells)


def _minors(k: int) -> NDArray[np.int8]:
    """For each permutation in lexicographic order, its matrices of minors of every size, one after another."""
    sizes, sides = np.bitwise_count(np.arange(1 << k - 1)), np.array(block_sides(k))
    places = np.array([np.count_nonzero(sizes[:subset] == size) for subset, size in enumerate(sizes)])
    rows = (np.cumsum(sides**2) - sides**2)[sizes] + places * sides[sizes]
    minors = np.zeros((factorial(k), (sides**2).sum()), np.int8)
    _fill_minors(np.array(list(permutations(range(k)))), rows, places, minors)
    return minors


@kernel
def _fill_minors(orders: Array, rows: Array, places: Array, minors: Array) -> None:
    """A row of minors is the wedge of some differences e[p(i)] - e[p(0)], which is the boundary of their simplex.

    So it has a 1 or a -1 for each face of that simplex that lacks the corner 0.
    """
    for at in range(len(orders)):
        for subset in range(len(rows)):
            corners, swaps, left = 0, 0, subset << 1 | 1
            while left:
                corner = orders[at, lowest_bit(left)]
                swaps += count_bits(corners >> corner)
                corners, left = corners | 1 << corner, left & left - 1
            left = corners
            while left:
                face = corners ^ 1 << lowest_bit(left)
                if not face & 1:
                    minors[at, rows[subset] + places[face >> 1]] = 1 - 2 * (swaps & 1)
                swaps, left = swaps + 1, left & left - 1


@inline
def _list_ways(cells: int, moves: Array, sign: int, ways: Array) -> int:
    """Give each cell one of the moves, so that they reach different cells. The ways are left in `ways[k % 2]`."""
    k, count = len(moves), 1
    ways[0, 0] = 0
    for turn in range(k):
        cell, cells = lowest_bit(cells), cells & cells - 1
        old, new, found = ways[turn & 1], ways[~turn & 1], 0
        for at in range(k):
            reached = (cell + sign * moves[at]) % (2 * k)
            twin = 1 << _MADE + at - 1 if at and moves[at] == moves[at - 1] else 0  # Equal moves are made in order.
            taken = 1 << reached | 1 << _MADE + at
            added = taken | reached << _REACHED + 4 * turn
            for way in old[:count]:
                new[np.uint64(found)] = way | added
                found += way & (taken | twin) == twin
        count = found
    return count


@inline
def _strand_ends(starts: int, way: int, k: int) -> int:
    """Each cell but the starts has chosen the cell before it. Where the strands end, or -1 if there is a loop."""
    following, entered, ends, steps = 0, starts ^ (1 << 2 * k) - 1, 0, 0
    for turn in range(k):
        following |= lowest_bit(entered) << 4 * (way >> _REACHED + 4 * turn & 15)
        entered &= entered - 1
    for strand in range(k):
        cell, starts = lowest_bit(starts), starts & starts - 1
        while way >> cell & 1:
            cell, steps = following >> 4 * cell & 15, steps + 1
        ends |= cell << 4 * strand
    return ends if steps == k else -1


@kernel
def _add_up(starts: int, moves: Array, crossing: bool, folds: Array, minors: Array, ways: Array, blocks: Array) -> None:
    """The blocks of one leader's row, as `blocks[column]`."""
    k = len(moves)
    every = (1 << 2 * k) - 1
    count = _list_ways(starts if crossing else starts ^ every, moves, 1 if crossing else -1, ways)
    blocks[:] = 0
    for way in ways[k & 1, :count]:
        ends = way >> _REACHED if crossing else _strand_ends(starts, way, k)
        if ends < 0:
            continue
        fold = folds[way & every if crossing else ~way & every]
        block = blocks[fold[0]]
        for by in range(fold[2], 2 * k, fold[3]):
            rank, left = 0, np.int64(fold[1])
            for strand in range(k):
                cell = (ends >> 4 * strand & 15) + by
                bit = 1 << (cell - 2 * k if cell >= 2 * k else cell)
                rank, left = rank * (k - strand) + count_bits(left & bit - 1), left ^ bit
            term = minors[rank]
            for at in range(len(block)):
                block[at] += term[at]


@kernel
def _lay_out(blocks: Array, first: int, weight: int, row: Array) -> None:
    """Copy one size of minors, which begins at `first`, from the blocks to a leader's rows of its matrix."""
    side = len(row)
    for down in range(side):
        for column in range(len(blocks)):
            source, target = blocks[column, first + down * side :], row[down, column]
            for across in range(side):
                target[across] = np.int32(source[across] * weight)
