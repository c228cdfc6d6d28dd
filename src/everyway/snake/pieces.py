"""Tables of where a segment can lie, with the box's symmetry built in.

The chain's head is in a *state*: its cell, the axis it came along, and the maps of the box that keep every cube
placed so far. Of the directions that those maps exchange, the tables hold only the one to the least cell. So
the kernels meet each class once, as its least row, and need know nothing of symmetry.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.snake.box import Box

# A board's tag: its head's cell in the low byte, a bit for the axis that the head came along, the state's
# number, and the position of the board's parent.
AXIS_SHIFT, STATE_SHIFT, PARENT_SHIFT = 8, 16, 32


class State(NamedTuple):
    cell: int
    axis: int
    maps: tuple[int, ...]


class Table(NamedTuple):
    cells: NDArray[np.int64]
    """Shape (state, choice, word)."""
    tags: NDArray[np.int64]
    """Shape (state, choice)."""
    fours: NDArray[np.int64]
    """For boards of one word: four choices' cells, then their tags, and so on."""


def words_of(masks: list[int], box: Box) -> NDArray[np.int64]:
    """Sets of cells as rows of 64-bit words."""
    words = (box.cells + 63) // 64
    packed = b"".join(mask.to_bytes(8 * words, "little") for mask in masks)
    return np.frombuffer(packed, "<i8").reshape(-1, words).copy()


def mask_of(chosen: NDArray[np.bool_]) -> int:
    return sum(1 << cell for cell in np.flatnonzero(chosen).tolist())


class Pieces:
    def __init__(self, box: Box, symmetric: bool) -> None:
        self.box, self.positions = box, box.positions.tolist()
        self.maps = box.symmetries()[: None if symmetric else 1].tolist()
        everything = tuple(range(len(self.maps)))
        self.starts = [state for cell in range(box.cells) if (state := self._arrive(cell, 0, everything))]
        self.states = list(self.starts)
        self.numbers = {state: number for number, state in enumerate(self.states)}
        for state in self.states:
            for _, after in self._segments(state, 1):
                if self.numbers.setdefault(after, len(self.states)) == len(self.states):
                    self.states.append(after)
        self._tables: dict[tuple[bool, int], Table] = {}

    def tag(self, state: State) -> int:
        return state.cell | 1 << AXIS_SHIFT + state.axis | self.numbers[state] << STATE_SHIFT

    def table(self, turn: bool, length: int) -> Table:
        """Each way to lay a segment of this length.

        Choices come in fours, padded with a piece that covers the whole box and so never fits.
        """
        if (turn, length) not in self._tables:
            choices = [
                [
                    (mask, self.tag(to))
                    for mask, to in self._segments(state, length)
                    if not turn or to.axis != state.axis
                ]
                for state in self.states
            ]
            width = 4 if max(map(len, choices)) <= 4 else 8
            never = (1 << self.box.cells) - 1, 0
            masks, tags = zip(*(piece for row in choices for piece in row + [never] * (width - len(row))), strict=True)
            cells = words_of(list(masks), self.box).reshape(len(choices), width, -1)
            labels = np.array(tags, np.int64).reshape(-1, width)
            fours = np.hstack([cells[:, :, 0].reshape(-1, 4), labels.reshape(-1, 4)]).ravel()
            self._tables[turn, length] = Table(cells, labels, fours)
        return self._tables[turn, length]

    def _arrive(self, cell: int, axis: int, maps: tuple[int, ...]) -> State | None:
        if len(maps) == 1:
            return State(cell, axis, maps)
        if any(self.maps[g][cell] < cell for g in maps):
            return None
        return State(cell, axis, tuple(g for g in maps if self.maps[g][cell] == cell))

    def _segments(self, state: State, length: int) -> Iterator[tuple[int, State]]:
        """In order of the cell reached."""
        for axis, sign in ((0, -1), (1, -1), (2, -1), (2, 1), (1, 1), (0, 1)):
            if 0 <= self.positions[state.cell][axis] + sign * length < self.box[axis]:
                step = sign * self.box.strides[axis]
                if after := self._arrive(state.cell + step * length, axis, state.maps):
                    yield sum(1 << state.cell + step * k for k in range(1, length + 1)), after


pieces_of = lru_cache(maxsize=16)(Pieces)
