"""A folding in words: the box layer by layer, and the way to fold it by hand."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from everyway.puzzles.snake.box import KINDS_OF_CELL, Box

_WAYS = ("down", "up", "away from you", "towards you", "left", "right")


class Segment(NamedTuple):
    way: str
    cubes: list[int]
    """The cubes that it adds."""


def segments(folding: Sequence[int], box: Box, from_last: bool = False) -> list[Segment]:
    cubes = list(range(box.cells))[:: -1 if from_last else 1]
    ways = box.directions(np.array([[folding[cube] for cube in cubes]], np.uint8))[0]
    runs = groupby(zip(ways, cubes[1:], strict=True), key=lambda step: step[0])
    return [Segment(_WAYS[way], [cube for _, cube in steps]) for way, steps in runs]


def layers(folding: Sequence[int], box: Box) -> str:
    """Each cube's number in its cell. Layers stand side by side while they fit in 100 columns."""
    digits = len(str(box.cells - 1))
    blocks = [
        [
            "layer 1 (bottom)" if number == 1 else f"layer {number}",
            *(" ".join(f"{cube:>{digits}}" for cube in row) for row in layer),
        ]
        for number, layer in enumerate(np.argsort(folding).reshape(box), 1)
    ]
    width = max(len(line) for block in blocks for line in block) + 3
    across = max(1, 100 // width)
    bands = [zip(*blocks[first : first + across], strict=True) for first in range(0, len(blocks), across)]
    return "\n\n".join(
        "\n".join("".join(part.ljust(width) for part in line).rstrip() for line in band) for band in bands
    )


def ends(folding: Sequence[int], box: Box, from_last: bool = False) -> str:
    """How to tell the end to start from."""
    runs = [len(cubes) + 1 for _, cubes in segments(folding, box, from_last)]
    if runs == runs[::-1]:
        return "Both ends of this snake are alike."
    enough = max(3, 1 + next(at for at, run in enumerate(runs) if run != runs[-1 - at]))
    ours, theirs = (", ".join(map(str, lengths[:enough])) for lengths in (runs, runs[::-1]))
    return (
        f"From cube {box.cells - 1 if from_last else 0}, the straight runs have {ours} cubes, counting both corners; "
        f"from the other end, {theirs}."
    )


def beginning(folding: Sequence[int], box: Box, from_last: bool = False) -> str:
    first = box.cells - 1 if from_last else 0
    x, y, z = box.positions[folding[first]] + 1
    kind = KINDS_OF_CELL[box.walls[folding[first]]]
    return f"Put cube {first} in layer {x}, row {y}, column {z} ({'an' if kind[0] in 'ei' else 'a'} {kind} cell)."


def instructions(folding: Sequence[int], box: Box, from_last: bool = False) -> str:
    lines = [ends(folding, box, from_last), beginning(folding, box, from_last)]
    for number, (way, cubes) in enumerate(segments(folding, box, from_last), 1):
        lines.append(f"  step {number:>2}: go {len(cubes)} {way}, to cube {cubes[-1]}")
    return "\n".join(lines)


def describe(folding: Sequence[int], box: Box, from_last: bool = False) -> str:
    return "\n\n".join(
        [
            f"cells {','.join(map(str, folding))}",
            "Seen from above, with row 1 farthest from you:",
            layers(folding, box),
            instructions(folding, box, from_last),
        ]
    )
