"""Searches of other kinds than those of searches.py, to which the compiler was not tuned. The last three are uneven."""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from everyway import CompiledPuzzle


@dataclass(frozen=True)
class Latin(CompiledPuzzle):
    """Latin rectangles of seven columns whose first line is in order. The board is masks of bits."""

    lines: int
    kind = "latin"

    def start(self):
        columns = [1 << symbol for symbol in range(7)]
        return {"row": np.zeros(7 * (self.lines - 1), int), "lines": np.zeros(self.lines, int), "columns": columns}

    def moves(self, board, depth):
        line, column = divmod(depth, 7)
        free = ~(board.lines[line] | board.columns[column])
        for symbol in range(7):
            if free >> symbol & 1:
                board.row[depth] = symbol
                board.lines[line] ^= 1 << symbol
                board.columns[column] ^= 1 << symbol
                yield
                board.lines[line] ^= 1 << symbol
                board.columns[column] ^= 1 << symbol
        board.row[depth] = 0

    def check(self, row):
        square = [range(7), *(row[at : at + 7] for at in range(0, len(row), 7))]
        return all(len(set(line)) == len(line) for line in (*square, *zip(*square, strict=True)))


@dataclass(frozen=True)
class Knight(CompiledPuzzle):
    """Open knight's tours of a board of five files that begin in a corner. It reads tuples of unequal length."""

    ranks: int
    kind = "knight"

    @property
    def jumps(self):
        cells = range(5 * self.ranks)
        return [[b for b in cells if abs((a // 5 - b // 5) * (a % 5 - b % 5)) == 2] for a in cells]

    @property
    def steps(self):
        return 5 * self.ranks - 1

    def start(self):
        return {"row": np.zeros(5 * self.ranks, int), "seen": np.arange(5 * self.ranks) == 0}

    def moves(self, board, depth):
        for cell in self.jumps[board.row[depth]]:
            if not board.seen[cell]:
                board.row[depth + 1], board.seen[cell] = cell, True
                yield
                board.row[depth + 1], board.seen[cell] = 0, False

    def check(self, row):
        gaps = (sorted([abs(a // 5 - b // 5), abs(a % 5 - b % 5)]) for a, b in pairwise(row))
        return len(set(row)) == len(row) and all(gap == [1, 2] for gap in gaps)


def fits(board, marks, mark):
    for earlier in board.row[:marks]:  # noqa: SIM110
        if board.measured[mark - earlier]:
            return False
    return True


def measure(board, marks, mark, value):
    for earlier in board.row[:marks]:
        board.measured[mark - earlier] = value


@dataclass(frozen=True)
class Golomb(CompiledPuzzle):
    """Rulers of nine marks, from 0 up to a length, on which no distance repeats. It calls helpers, and takes slices."""

    longest: int
    kind = "golomb"
    steps = 8

    def start(self):
        return {"row": np.zeros(9, int), "measured": np.zeros(self.longest + 1, bool)}

    def moves(self, board, depth):
        for mark in range(board.row[depth] + 1, self.longest + 1):
            if fits(board, depth + 1, mark):
                board.row[depth + 1] = mark
                measure(board, depth + 1, mark, True)
                yield
                measure(board, depth + 1, mark, False)
                board.row[depth + 1] = 0

    def check(self, row):
        return len({b - a for a, b in combinations(row, 2)}) == 36


@dataclass(frozen=True)
class Semigroups(CompiledPuzzle):
    """Numerical semigroups by their gaps, OEIS A007323: 37,396 for genus 20, and 40,761,087 for 34.

    `ways` has, for each number, how many pairs of members add up to it. A number with one way may be taken out.
    """

    genus: int
    kind = "semigroups"

    def start(self):
        ways = np.arange(3 * self.genus + 2) // 2 + 1
        return {"row": np.zeros(self.genus, int), "ways": ways.astype(np.int8), "least": 1}

    def moves(self, board, depth):
        top, least, size = board.row[depth - 1] if depth else 0, board.least, 3 * self.genus + 2
        for gap in range(top + 1, top + least + 1):
            if board.ways[gap] == 1:
                board.row[depth], board.least = gap, least + (gap == least)
                if depth + 1 == self.genus:
                    yield
                    continue
                for at in range(size - 1, gap - 1, -1):
                    board.ways[at] -= board.ways[at - gap] > 0
                yield
                for at in range(gap, size):
                    board.ways[at] += board.ways[at - gap] > 0
        board.row[depth], board.least = 0, least

    def check(self, row):
        gaps = set(row)
        return all(a in gaps or gap - a in gaps for gap in row for a in range(1, gap // 2 + 1))


@dataclass(frozen=True)
class Sums(CompiledPuzzle):
    """The partitions of a number into rising parts, and then zeros. OEIS A000041: 15,796,476 for 80."""

    total: int
    kind = "sums"

    def start(self):
        return {"row": np.zeros(self.total, int), "left": self.total}

    def moves(self, board, depth):
        left = board.left
        for part in range(board.row[depth - 1] if depth else 1, left // 2 + 1) if left else range(0):
            board.row[depth], board.left = part, left - part
            yield
        board.row[depth], board.left = left, 0
        yield
        board.row[depth], board.left = 0, left

    def check(self, row):
        parts = [part for part in row if part]
        return sum(parts) == self.total and parts == sorted(parts)


@dataclass(frozen=True)
class Ball(CompiledPuzzle):
    """Points of whole numbers from 0 whose squares, weighted by n, n - 1, … 1, add up to at most 2n."""

    size: int
    kind = "ball"

    def start(self):
        return {"row": np.zeros(self.size, int), "left": 2 * self.size}

    def moves(self, board, depth):
        left, weight, entry = board.left, self.size - depth, 0
        while weight * entry * entry <= left:
            board.row[depth], board.left = entry, left - weight * entry * entry
            yield
            entry += 1
        board.row[depth], board.left = 0, left

    def check(self, row):
        return sum((self.size - at) * entry * entry for at, entry in enumerate(row)) <= 2 * self.size
