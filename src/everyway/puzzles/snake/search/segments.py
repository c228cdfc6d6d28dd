"""A box as the kernel sees it: which bit each cell is, where a segment can lie, and what symmetry is left.

Some *group* of the box's maps keeps every cube laid so far. Of the cells that it exchanges, a segment may end only in
the least, so the search meets each class once. After a few cubes only the identity is left, which is group 0.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.protocol.tree import Boards
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.search.kernels import BACK_SHIFT, FRONT_SHIFT, GROUP_SHIFT, WHITE_SHIFT, Arrays, Geometry

# The six directions, in order of the cell that they lead to.
_AXES, _SIGNS = np.array([0, 1, 2, 2, 1, 0]), np.array([-1, -1, -1, 1, 1, 1])

Words = NDArray[np.int64]


class Table(NamedTuple):
    """Each way to lay one kind of segment, as a board: its cells, and a tag with both heads at its end."""

    segments: Arrays
    choices: int
    """How many segments each head has. They come in fours, and are padded with a segment that never fits."""


def _words_of(chosen: NDArray[np.bool_]) -> Words:
    """Each row of flags as the bits of 64-bit words."""
    padded = np.zeros((len(chosen), -(-chosen.shape[1] // 64) * 64), np.bool_)
    padded[:, : chosen.shape[1]] = chosen
    return np.packbits(padded, axis=1, bitorder="little").view(np.int64)


class Segments:
    def __init__(self, box: Box, symmetric: bool) -> None:
        places, sides = box.positions, np.array(box)
        self.cells, self._white = box.cells, places.sum(axis=1) % 2 == 1
        # Bits run along the shortest side first, so that no neighbour is as far as a word away.
        shortest = np.argsort(sides, kind="stable")
        strides = np.cumprod([1, *sides[shortest[:2]]])[np.argsort(shortest)]
        self._bit = places @ strides
        self._masks = _words_of(self._bit[:, None] == np.arange(box.cells))
        axes = tuple((int(strides[axis]), self._mask(places[:, axis] < sides[axis] - 1)) for axis in range(3))
        self.geometry: Geometry = axes, self._mask(~self._white)
        self.words = self._masks.shape[1]

        self._steps = _SIGNS * np.array(box.strides)[_AXES]
        self._room = np.where(_SIGNS < 0, places[:, _AXES], (sides - 1 - places)[:, _AXES])
        self.groups, self._first_groups = _groups(box.symmetries()[: None if symmetric else 1])
        self._tables: dict[tuple[bool, int], Table] = {}

    def first_boards(self, cube: int) -> Boards:
        """Where that cube can lie, if it is laid first."""
        cube_0_is_white = self._white ^ bool(cube % 2)
        # An odd box has one black cell too many, so the chain starts and ends on black.
        cells = np.flatnonzero((self._first_groups >= 0) & ~(cube_0_is_white & bool(self.cells % 2)))
        tags = self._tags(cells, 0) | self._first_groups[cells] << GROUP_SHIFT | cube_0_is_white[cells] << WHITE_SHIFT
        return np.array([*(np.bitwise_or.reduce(self._masks) ^ self._masks[cells]).T, tags])

    def table(self, turn: bool, length: int) -> Table:
        if (turn, length) not in self._tables:
            fits = (self._room[:, None] >= length) & ~(turn & (np.arange(3)[:, None] == _AXES))
            cell, axis, way = np.nonzero(fits)
            choice = fits.cumsum(axis=2)[cell, axis, way] - 1
            covered = cell[:, None] + self._steps[way, None] * np.arange(1, length + 1)

            choices = 4 if choice.max(initial=0) < 4 else 8
            segments = np.full((self.words + 1, 4 * self.cells * choices), -1, np.int64)
            at = (4 * self._bit[cell] + axis) * choices + choice
            segments[:-1, at] = np.bitwise_or.reduce(self._masks[covered], axis=1).T
            segments[-1, at] = self._tags(covered[:, -1], _AXES[way])
            self._tables[turn, length] = Table(tuple(segments), choices)
        return self._tables[turn, length]

    def _mask(self, chosen: NDArray[np.bool_]) -> tuple[int, ...]:
        return tuple(np.bitwise_or.reduce(self._masks[chosen]).tolist())

    def _tags(self, cell: Words, axis: Words | int) -> Words:
        head = 4 * self._bit[cell] + axis
        return np.asarray(cell | head << BACK_SHIFT | head << FRONT_SHIFT)


def _groups(maps: NDArray[np.uint8]) -> tuple[Words, Words]:
    """For each group and cell, the group that is left with a cube there, or -1; and the same for all the maps.

    A least cell is kept by the maps that some of the box's three basic mirrors make, so there are eight groups at most.
    """
    cells = np.arange(maps.shape[1])[:, None]
    lowering, keeping = (_words_of(flags)[:, 0].tolist() for flags in (cells > maps.T, cells == maps.T))
    numbers = {1: 0}  # A group is a bit for each of its maps.

    def after(group: int) -> list[int]:
        pairs = zip(lowering, keeping, strict=True)
        return [-1 if group & lower else numbers.setdefault(group & keep, len(numbers)) for lower, keep in pairs]

    first, rows = after((1 << len(maps)) - 1), list[list[int]]()
    while len(rows) < len(numbers):
        rows.append(after(list(numbers)[len(rows)]))
    return np.array(rows), np.array(first)


segments_of = lru_cache(maxsize=16)(Segments)
