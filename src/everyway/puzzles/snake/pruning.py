"""The rule by which the search drops a board, in plain Python (docs/algorithms.md). It judges the kernels."""

from collections.abc import Sequence
from itertools import combinations
from math import prod

from everyway.puzzles.snake.rules import Sides, is_start, joints_of, position


def is_hopeless(laid: Sequence[int], joints: str, sides: Sides) -> bool:
    """Whether the cells that the first cubes leave free can't all be filled, by looking at each alone."""
    free, head = set(range(prod(sides))) - set(laid), len(laid) - 1

    def colour(cell: int) -> int:
        return sum(position(cell, sides)) % 2

    ends = 0
    for cell in free:
        ways = [other for other in free if is_start([cell, other], "", sides)]
        if is_start([*laid, cell], joints, sides):
            ways.append(laid[-1])
        # Neighbours differ in colour, so only every other cube can come to lie here.
        cubes = [cube for cube in range(head + 1, prod(sides)) if (cube - head + colour(laid[-1])) % 2 == colour(cell)]
        wanted = "".join(joints[cube - 1 : cube] for cube in cubes).replace("?", "ST")
        if not any(joints_of([one, cell, other], sides) in wanted for one, other in combinations(ways, 2)):
            if not ways or prod(sides) - 1 not in cubes:
                return True
            ends += 1
    return ends > 1
