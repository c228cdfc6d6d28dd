"""Tables of where a segment can lie, with the box's symmetry built in.

The chain's head is in a *state*: its cell, the axis it came along, and the maps of the box that keep every cube
placed so far. Of the directions that those maps exchange, the tables hold only the one to the least cell. So
the kernels meet each class once, as its least row, and need know nothing of symmetry.

Once only the identity is left, as it is after a few cubes, a state's number is 3 * cell + axis.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.kernels import AXIS_SHIFT, STATE_SHIFT

# The six directions, in order of the cell that they lead to.
_AXES, _SIGNS = np.array([0, 1, 2, 2, 1, 0]), np.array([-1, -1, -1, 1, 1, 1])
_IDENTITY = 1

Words = NDArray[np.int64]


class Table(NamedTuple):
    """Each way to lay one kind of segment. Choices come in fours, padded with a segment that never fits."""

    cells: Words
    """Shape (state, choice, word)."""
    tags: Words
    """Shape (state, choice)."""
    fours: Words
    """For boards of one word: four choices' cells, then their tags, and so on."""


def words_of(chosen: NDArray[np.bool_]) -> Words:
    """Each row of flags as the bits of 64-bit words."""
    padded = np.zeros((len(chosen), -(-chosen.shape[1] // 64) * 64), np.bool_)
    padded[:, : chosen.shape[1]] = chosen
    return np.packbits(padded, axis=1, bitorder="little").view(np.int64)


class Segments:
    def __init__(self, box: Box, symmetric: bool) -> None:
        cells, places, sides = np.arange(box.cells), box.positions, np.array(box)
        black = places.sum(axis=1) % 2 == 0
        self.geometry = words_of(np.vstack([(places < sides - 1).T, (places > 0).T, black]))
        self._bits = words_of(np.eye(box.cells, dtype=np.bool_))
        self._steps = _SIGNS * np.array(box.strides)[_AXES]
        self._room = np.where(_SIGNS < 0, places[:, _AXES], (sides - 1 - places)[:, _AXES])
        # For each cell, a bit for each map that sends it to a lesser cell, and for each that keeps it.
        images = box.symmetries()[: None if symmetric else 1].T
        self._lowering, self._keeping = (
            words_of(images < cells[:, None])[:, 0],
            words_of(images == cells[:, None])[:, 0],
        )

        # An odd box has one black cell too many, so the chain starts and ends on black.
        starts = np.flatnonzero((self._lowering == 0) & (black | (box.cells % 2 == 0)))
        self._symmetric = self._symmetric_states(starts.tolist())
        plain = np.array([cells.repeat(3), np.arange(3 * box.cells) % 3, np.full(3 * box.cells, _IDENTITY)])
        self._states = np.hstack([plain, np.array(list(self._symmetric), np.int64).reshape(-1, 3).T])
        self._full = np.bitwise_or.reduce(self._bits)
        tags = self._tags(starts, np.zeros_like(starts), self._keeping[starts])
        self.first_boards: Words = np.vstack([(self._full ^ self._bits[starts]).T, tags])
        self._tables: dict[tuple[bool, int], Table] = {}

    def table(self, turn: bool, length: int) -> Table:
        if (turn, length) not in self._tables:
            cell, axis, maps = self._states[:, :, None]
            fits = self._room[cell[:, 0]] >= length
            fits &= maps & self._lowering[cell + self._steps * fits] == 0
            if turn:
                fits &= axis != _AXES
            state, way = np.nonzero(fits)
            choice = (fits.cumsum(axis=1) - 1)[state, way]
            covered = cell[state] + self._steps[way, None] * np.arange(1, length + 1)

            width = 4 if choice.max(initial=0) < 4 else 8
            cells, tags = np.tile(self._full, (len(fits), width, 1)), np.zeros((len(fits), width), np.int64)
            cells[state, choice] = np.bitwise_or.reduce(self._bits[covered], axis=1)
            tags[state, choice] = self._tags(covered[:, -1], _AXES[way], maps[state, 0] & self._keeping[covered[:, -1]])
            fours = np.hstack([cells[:, :, 0].reshape(-1, 4), tags.reshape(-1, 4)]).ravel()
            self._tables[turn, length] = Table(cells, tags, fours)
        return self._tables[turn, length]

    def _tags(self, cell: Words, axis: Words, maps: Words) -> Words:
        numbers = 3 * cell + axis
        for at in np.flatnonzero(maps != _IDENTITY).tolist():
            numbers[at] = self._symmetric[cell.item(at), axis.item(at), maps.item(at)]
        return cell | 1 << AXIS_SHIFT + axis | numbers << STATE_SHIFT

    def _symmetric_states(self, starts: list[int]) -> dict[tuple[int, int, int], int]:
        """Number the states that some map besides the identity keeps, by stepping out from the first cubes."""
        lowering, keeping, room = self._lowering.tolist(), self._keeping.tolist(), self._room.tolist()
        ways = list(zip(self._steps.tolist(), _AXES.tolist(), strict=True))
        numbers: dict[tuple[int, int, int], int] = {}
        waiting = [(cell, 0, keeping[cell]) for cell in starts]
        while waiting:
            cell, _, maps = state = waiting.pop()
            if maps != _IDENTITY and state not in numbers:
                numbers[state] = 3 * len(room) + len(numbers)
                for (step, axis), free in zip(ways, room[cell], strict=True):
                    if free and not maps & lowering[cell + step]:
                        waiting.append((cell + step, axis, maps & keeping[cell + step]))
        return numbers


segments_of = lru_cache(maxsize=16)(Segments)
