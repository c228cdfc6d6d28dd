"""The rule sheet, in plain Python. It is the specification, and judges the kernels.

A chain of *cubes* has a *joint* at each inner cube: `S` runs straight through, `T` turns, `?` may do either.
A *folding* lists the *cell* of each cube, and uses every cell of the box once. Cell (x, y, z) of an X by Y by
Z box is number (x * Y + y) * Z + z.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import prod

import numpy as np
from numpy.typing import NDArray

Sides = tuple[int, int, int]


def position(cell: int, sides: Sides) -> Sides:
    return cell // (sides[1] * sides[2]), cell // sides[2] % sides[1], cell % sides[2]


def steps(cells: Sequence[int], sides: Sides) -> list[tuple[int, ...]]:
    places = (position(cell, sides) for cell in cells)
    return [tuple(b - a for a, b in zip(here, there, strict=True)) for here, there in pairwise(places)]


def joints_of(cells: Sequence[int], sides: Sides) -> str:
    return "".join("S" if into == out else "T" for into, out in pairwise(steps(cells, sides)))


def is_start(cells: Sequence[int], joints: str, sides: Sides) -> bool:
    """The cubes so far lie in different cells, each beside the last, and bend as the joints say."""
    return (
        len(set(cells)) == len(cells)
        and all(sum(map(abs, step)) == 1 for step in steps(cells, sides))
        and all(joint in (made, "?") for joint, made in zip(joints, joints_of(cells, sides), strict=False))
    )


def is_folding(cells: Sequence[int], joints: str, sides: Sides) -> bool:
    return sorted(cells) == list(range(prod(sides))) and is_start(cells, joints, sides)


def legal(cells: NDArray[np.int16], joints: str, sides: Sides) -> NDArray[np.bool_]:
    """`is_folding` for each row of an array."""
    _, y, z = sides
    ways = [np.diff(place, axis=1) for place in (cells // (y * z), cells // z % y, cells % z)]
    straight = np.logical_and.reduce([way[:, 1:] == way[:, :-1] for way in ways])
    letters = np.array(list(joints), "U1")
    return np.asarray(
        (np.sort(cells, axis=1) == np.arange(prod(sides))).all(axis=1)
        & (np.add.reduce(np.abs(ways)) == 1).all(axis=1)
        & np.where(straight, letters != "T", letters != "S").all(axis=1)
    )
