"""A folding to follow with the toy in hand, segment by segment."""

from collections.abc import Sequence

import numpy as np

from everyway.core.presenter import Exhibit
from everyway.core.templating import render
from everyway.core.words import counted
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.instructions import beginning, ends, segments


def stepper(folding: Sequence[int], box: Box, from_last: bool) -> Exhibit:
    parts = segments(folding, box, from_last)
    first = box.cells - 1 if from_last else 0
    # Each cube's step, in the order of folding; and where it lies when the snake is a staircase from left to right.
    step_of = {first: 1} | {cube: number for number, part in enumerate(parts, 1) for cube in part.cubes}
    flat = np.cumsum([(0, 0), *((1, 1 if number % 2 else -1) for number in list(step_of.values())[1:])], axis=0)
    steps = [f"Go {counted(len(cubes), 'cube')} {way}, to cube {cubes[-1]}." for way, cubes in parts]
    page = render(
        __package__,
        "folding.html",
        steps=[f"{beginning(folding, box, from_last)} {steps[0]}", *steps[1:]],
        ends=ends(folding, box, from_last),
        cubes=[
            {"number": cube, "step": step, "place": box.positions[folding[cube]].tolist()}
            for cube, step in step_of.items()
        ],
        flat=(flat - flat.min(axis=0)).tolist(),
        layers=np.argsort(folding).reshape(box).tolist(),
        step_of=step_of,
        box=list(box),
    )
    return Exhibit(f"Fold a snake into a {box} box", page)
