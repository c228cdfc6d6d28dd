"""The tree of a chain's partial foldings: the first cube at depth 1, then one segment a level.

A branch's label is the cell at which the segment ends. A free joint ends a segment, as a turn does.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from everyway.core.tree import Boards, Rows, Step, Tree
from everyway.puzzles.snake import kernels
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.segments import segments_of


class Chain(Tree):
    """A board is the words of its free cells, then a tag. Each class is one leaf, its least row."""

    def __init__(self, joints: str, box: Box, symmetric: bool = True, prune: bool = True) -> None:
        """`symmetric` and `prune` are turned off only to measure what each saves."""
        self.joints, self.box, self.prune = joints, box, prune
        self.stops = [0, *(cube for cube, joint in enumerate(joints, 1) if joint != "S"), box.cells - 1]
        self.height = len(self.stops)
        self.segments = segments_of(box, symmetric)
        self.geometry = self.segments.geometry
        self.words = self.geometry.shape[1]
        self.chunk = 16384 // self.words**2
        # A stride of 64 belongs to a side of 1, where the geometry leaves no neighbour anyway.
        self._narrow = tuple(self.geometry[:, 0].tolist()), tuple(stride % 64 for stride in box.strides)
        self._levels: dict[int, tuple[int, tuple[Any, ...]]] = {}
        self._buffers: dict[int, Boards] = {}

    def root(self) -> Boards:
        return np.zeros((self.words + 1, 1), np.int64)

    def advance(self, depth: int, boards: Boards) -> Step:
        if depth == 0:
            return self._first_cubes(boards.shape[1])
        if depth not in self._levels:
            self._levels[depth] = self._level(depth)
        choices, step = self._levels[depth]
        # The slack takes a vector's overrun, and keeps the rows from falling on the same cache sets.
        room = choices * boards.shape[1] + 200
        out, doomed = self._buffer(depth, self.words + 1, room), self._buffer(-1, 1, room)[0]
        if self.words == 1:
            alive = kernels.advance_narrow(boards[0], boards[1], out[0], out[1], doomed, *step)
        else:
            alive = kernels.advance_wide(np.ascontiguousarray(boards), out, *step)
        out = out[:, :alive]
        return Step(out[-1].view(np.int32)[1::2], out[-1].view(np.uint8)[::8], out)

    def release(self) -> None:
        """Let go of the arrays that the steps reuse."""
        self._buffers.clear()

    def _buffer(self, key: int, rows: int, room: int) -> Boards:
        """Fresh memory for each step would cost as much, in page faults, as the search itself."""
        buffer = self._buffers.get(key)
        if buffer is None or buffer.shape[1] < room:
            buffer = self._buffers[key] = np.empty((rows, room if buffer is None else 2 * room), np.int64)
        return buffer

    def foldings(self, paths: Rows) -> Rows:
        """Every cube's cell, from the cells at which the segments end."""
        ends = paths.T.astype(np.int16)
        cells = np.empty((self.box.cells, len(paths)), np.uint8)
        cells[self.stops] = ends
        for segment, (start, stop) in enumerate(pairwise(self.stops)):
            for cube in range(start + 1, stop):
                cells[cube] = ends[segment] + (ends[segment + 1] - ends[segment]) // (stop - start) * (cube - start)
        return cells.T

    def _first_cubes(self, roots: int) -> Step:
        boards = np.tile(self.segments.first_boards, roots)
        return Step(np.arange(roots).repeat(self.segments.first_boards.shape[1]), boards[-1] & 255, boards)

    def _level(self, depth: int) -> tuple[int, tuple[Any, ...]]:
        """The most children that a board can have, and the kernel's arguments."""
        start, stop = self.stops[depth - 1 : depth + 1]
        table = self.segments.table(start > 0 and self.joints[start - 1] == "T", stop - start)
        choices, ahead = table.tags.shape[1], kernels.Ahead.of(self.joints, stop)
        if self.words > 1:
            return choices, (table.cells, table.tags, self.geometry, self.box.strides, ahead, self.prune)
        return choices, (table.fours, 2 * choices, *self._narrow, ahead, self.prune)
