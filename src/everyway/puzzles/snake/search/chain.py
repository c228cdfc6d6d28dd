"""The tree of a chain's partial foldings: one cube at depth 1, then one segment a level, at either end.

A branch's label is the cell at which the segment ends. A free joint ends a segment, as a turn does. The *order* has a
letter for each segment as it is laid: F at the front, towards the last cube, or B at the back. So the search begins
at the joint that has as many segments behind it as there are Bs.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from everyway.core.protocol.tree import Boards, Rows, Step, Tree
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.search import kernels
from everyway.puzzles.snake.search.kernels import AXIS, BACK_SHIFT, BY_CELLS, FRONT_SHIFT, HEAD, LABEL
from everyway.puzzles.snake.search.segments import Segments, segments_of

_SLACK = 200
"""Spare room in each array.

A whole vector may be written past the end, and it keeps rows from competing for the cache.
"""


def stops_of(joints: str) -> list[int]:
    """The cubes at which segments meet, and the chain's two ends."""
    return [0, *(cube for cube, joint in enumerate(joints, 1) if joint != "S"), len(joints) + 1]


class Growth:
    """One segment, added to the cubes from `back` to `front`, as far as the cube `stop`."""

    def __init__(self, joints: str, segments: Segments, back: int, front: int, stop: int, rule: int) -> None:
        head, shift = (front, FRONT_SHIFT) if stop > front else (back, BACK_SHIFT)
        table = segments.table(back < front and joints[head - 1] == "T", abs(stop - head))
        written = LABEL | HEAD << shift
        if back == front:  # The other head came along the same axis.
            written |= AXIS << BACK_SHIFT | AXIS << FRONT_SHIFT
        back, front = min(back, stop), max(front, stop)
        ahead, self._joints_left = kernels.Ahead.of(joints, back, front), joints[: max(0, back - 1)] + joints[front:]
        step = table.segments, table.choices // 8, shift, written
        self._position = segments.geometry, tuple(ahead)
        self._arguments = step, segments.groups, *self._position, rule
        self._choices, self._room, self._alive = table.choices, 0, 0

    def __call__(self, boards: Boards) -> Step:
        """The next call overwrites the arrays: fresh memory would cost as much as the search, in page faults."""
        if (room := self._choices * boards.shape[1] + _SLACK) > self._room:
            self._room = 2 * room if self._room else room
            self._out = np.empty((len(boards), self._room), np.int64)
            self._rows = tuple(self._out)
            self._parents, self._labels = self._rows[-1].view(np.int32)[1::2], self._rows[-1].view(np.uint8)[::8]
        alive = self._alive = kernels.lay(tuple(boards), self._rows, *self._arguments)
        return Step(self._parents[:alive], self._labels[:alive], self._out[:, :alive])

    def scores(self) -> NDArray[np.int64]:
        """A score for each child of the latest call.

        The higher it is, the likelier it is that the child can be finished.
        """
        scores, left = np.empty(self._alive + _SLACK, np.int64), self._joints_left
        straights = left.count("S") + left.count("?") / 5
        kernels.score(self._rows, self._alive, (scores,), *self._position, straights / max(1, len(left)))
        return scores[: self._alive]


class Chain(Tree):
    """A board is the words of its free cells, then a tag. Each class is one leaf."""

    def __init__(self, joints: str, box: Box, order: str = "", rule: int = BY_CELLS, symmetric: bool = True) -> None:
        """By default it grows from the first cube, and each leaf is then the least row of its class."""
        self.joints, self.box, self.rule, self.stops = joints, box, rule, stops_of(joints)
        self.height, self.segments = len(self.stops), segments_of(box, symmetric)
        self.chunk = 16384 // self.segments.words
        self.order = order or "F" * (self.height - 1)
        behind, ahead = self.stops[: self.order.count("B")], self.stops[self.order.count("B") :][::-1]
        self.laid = [ahead.pop(), *((behind if side == "B" else ahead).pop() for side in self.order)]
        """The cube that each label places."""
        self._growths: dict[int, Growth] = {}

    def root(self) -> Boards:
        return np.zeros((self.segments.words + 1, 1), np.int64)

    def advance(self, depth: int, boards: Boards) -> Step:
        if depth == 0:
            firsts = self.segments.first_boards(self.laid[0])
            children = np.tile(firsts, boards.shape[1])
            return Step(np.arange(boards.shape[1]).repeat(firsts.shape[1]), children[-1] & LABEL, children)
        if depth not in self._growths:
            self._growths[depth] = self.growth(depth)
        return self._growths[depth](boards)

    def growth(self, depth: int) -> Growth:
        laid = self.laid[:depth]
        return Growth(self.joints, self.segments, min(laid), max(laid), self.laid[depth], self.rule)

    def foldings(self, paths: Rows) -> Rows:
        """Every cube's cell, from the labels."""
        cells = np.empty((self.box.cells, len(paths)), np.uint8)
        cells[self.laid] = paths.T
        for start, stop in pairwise(self.stops):
            if stop > start + 1:
                step = (cells[stop].astype(np.int16) - cells[start]) // (stop - start)
                cells[start + 1 : stop] = cells[start] + step * np.arange(1, stop - start, dtype=np.int16)[:, None]
        return cells.T
