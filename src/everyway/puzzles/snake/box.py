"""A box: its cells, and the ways to turn and mirror it onto itself."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import permutations, product
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.errors import InputError

MOST_CELLS = 256
"""A cell's number is stored in one byte."""
DIRECTIONS = ("-x", "+x", "-y", "+y", "-z", "+z")
LETTERS = ("D", "U", "B", "F", "L", "R")
"""The same six: down, up, back, forward, left and right."""
KINDS_OF_CELL = ("inner", "face", "edge", "corner")
"""What a cell is called, by its number of `Box.walls`."""


class Box(NamedTuple):
    x: int
    y: int
    z: int

    @classmethod
    def parse(cls, given: str | Sequence[int]) -> "Box":
        """Read a box such as `4x4x4`, `4 4 4` or `(4, 4, 4)`. Two sides mean a flat box."""
        text = given if isinstance(given, str) else "x".join(map(str, given))
        words = re.findall(r"[^\sx\N{MULTIPLICATION SIGN}*,;()\[\]{}'\"]+", text.lower().replace("by", "x"))
        if len(words) not in (2, 3) or not all(re.fullmatch(r"0*[1-9][0-9]{0,8}", word) for word in words):
            raise InputError(f"{text[:40]!r} is not a box: give three positive sides, such as 4x4x4.")
        box = cls(*[1] * (3 - len(words)), *map(int, words))
        if not 2 <= box.cells <= MOST_CELLS:
            raise InputError(f"a box must have 2 to {MOST_CELLS} cells, and {box} has {box.cells:,}.")
        return box

    @classmethod
    def all_with(cls, cells: int) -> list["Box"]:
        """The most compact first."""
        sides = [side for side in range(1, cells + 1) if cells % side == 0]
        boxes = [cls(x, y, cells // x // y) for x in sides for y in sides if cells % (x * y) == 0]
        return sorted(boxes, key=lambda box: (max(box), box))

    def __str__(self) -> str:
        return "x".join(map(str, self))

    @property
    def cells(self) -> int:
        return prod(self)

    @property
    def strides(self) -> tuple[int, int, int]:
        return self.y * self.z, self.z, 1

    @property
    def positions(self) -> NDArray[np.int64]:
        """Shape (cells, 3)."""
        return np.indices(self).reshape(3, -1).T

    @property
    def walls(self) -> NDArray[np.int64]:
        """For each cell, along how many axes it lies at an end: 3 in a corner, 0 inside."""
        return ((self.positions == 0) | (self.positions == np.array(self) - 1)).sum(axis=1)  # type: ignore[no-any-return]

    def directions(self, foldings: NDArray[np.uint8]) -> NDArray[np.int8]:
        """Each step of each folding, as a position in DIRECTIONS."""
        codes = np.zeros(2 * self.cells + 1, np.int8)
        for axis, stride in enumerate(self.strides):
            if self[axis] > 1:
                codes[[-stride, stride]] = 2 * axis, 2 * axis + 1
        return np.asarray(codes[foldings[:, 1:].astype(np.int16) - foldings[:, :-1]])

    def symmetries(self, mirrors: bool = True) -> NDArray[np.uint8]:
        """Shape (maps, cells): where each map sends each cell, identity first.

        Maps that move the cells alike count once, so a flat box has 4 or 8, and all of them are rotations.
        """
        return _symmetries(self, mirrors)


@cache
def _symmetries(box: Box, mirrors: bool) -> NDArray[np.uint8]:
    grid, maps = np.arange(box.cells, dtype=np.uint8).reshape(box), []
    for axes, flips in product(permutations(range(3)), product((1, -1), repeat=3)):
        turned = np.linalg.det(np.eye(3)[list(axes)]) * prod(flips) > 0
        if grid.transpose(axes).shape == grid.shape and (mirrors or turned):
            maps.append(grid.transpose(axes)[:: flips[0], :: flips[1], :: flips[2]].ravel())
    return np.unique(maps, axis=0)
