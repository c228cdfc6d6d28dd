"""The rules by which the search drops a board, in plain Python (docs/algorithms.md). They judge the kernels."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import combinations
from math import prod

from everyway.puzzles.snake.rules import Sides, is_start, joints_of, position

Links = set[frozenset[int]]


class Board:
    def __init__(self, laid: Mapping[int, int], joints: str, sides: Sides) -> None:
        """`laid` has the cell of each cube of a stretch of the chain."""
        self.sides, self.joints = sides, dict(enumerate(joints, 1))
        back, front, last = min(laid), max(laid), prod(sides) - 1
        self.free = set(range(last + 1)) - set(laid.values())
        self.heads = {laid[head] for head in (back, front) if head not in (0, last)}
        # Neighbours differ in colour, so only every other cube can come to lie in a cell.
        self.cubes = {
            cell: {cube for cube in range(last + 1) if cube not in laid and self._alike(cell, laid[back], cube - back)}
            for cell in self.free
        }
        self.ends = {0, last}
        self.links = {link for link in _links_of(sides) if link <= self.free | self.heads}
        for head, before in ((back, back + 1), (front, front - 1)):
            if self.joints.get(head) == "T":
                turns = [
                    cell
                    for cell in _ways(laid[head], self.links)
                    if is_start([laid[before], laid[head], cell], "T", sides)
                ]
                self.links = {link for link in self.links if laid[head] not in link or link.intersection(turns)}

    def _alike(self, cell: int, other: int, steps: int) -> bool:
        return (sum(position(cell, self.sides)) + sum(position(other, self.sides)) + steps) % 2 == 0

    def _ends_left(self, links: Links) -> tuple[set[int], set[int]] | None:
        """The cells that can hold only an end, and the ends that they leave over; None if there are too few ends."""
        cells, left = set(), set(self.ends)
        for cell in self.free:
            ways = _ways(cell, links)
            wanted = "".join(self.joints.get(cube, "") for cube in self.cubes[cell]).replace("?", "ST")
            if not any(joints_of([one, cell, other], self.sides) in wanted for one, other in combinations(ways, 2)):
                if not ways or not left & self.cubes[cell]:
                    return None
                cells.add(cell)
                left.remove(min(left & self.cubes[cell]))
        return cells, left

    def fails_by_cells(self) -> bool:
        """Whether the free cells can't all be filled, by looking at each alone."""
        return self._ends_left(self.links) is None

    def fails_by_links(self) -> bool:
        """The same, once the links that some cell can't do without have crowded out others."""
        if (found := self._ends_left(self.links)) is None:
            return True
        sure_ends, ends_left = found
        room = dict.fromkeys(self.free, 2) | dict.fromkeys(self.heads, 1)
        needs = room | {cell: 1 for cell in self.free if cell in sure_ends or ends_left & self.cubes[cell]}
        forced = {link for link in self.links if any(len(_ways(cell, self.links)) <= needs[cell] for cell in link)}
        taken = Counter(cell for link in forced for cell in link)
        links = forced | {link for link in self.links if all(taken[cell] < room[cell] for cell in link)}
        return (
            any(taken[cell] > room[cell] for cell in taken)
            or any(not _ways(head, links) for head in self.heads)
            or self._ends_left(links) is None
        )


def _ways(cell: int, links: Links) -> list[int]:
    return [other for link in links if cell in link for other in link - {cell}]


@cache
def _links_of(sides: Sides) -> Links:
    return {frozenset(pair) for pair in combinations(range(prod(sides)), 2) if is_start(pair, "", sides)}
