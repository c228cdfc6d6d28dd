"""A puzzle in plain Python, on tuples (docs/new-puzzle.md)."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from math import lcm
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Batch, Mode, Output, Search
from everyway.core.protocol.tree import Boards, Rows, Step, as_bytes, walk

State = tuple[Any, ...]


class PlainPuzzle(Puzzle):
    """The solutions are the states of full `length`, reached from `start` by `children`, that pass `check`."""

    @abstractmethod
    def start(self) -> State:
        """The state before any choice."""

    @abstractmethod
    def children(self, state: State) -> Iterable[State]:
        """The states one choice further. No state may be reached in two ways."""

    @abstractmethod
    def check(self, state: State) -> bool:
        """Whether a state of full length is a solution, by the rules alone."""

    def symmetries(self) -> Iterable[Callable[[State], State]]:
        """Functions that map solutions to solutions. Their combinations are found for you."""
        return ()

    @property
    def length(self) -> int:
        """How many entries a solution has, each from 0 to 255. No solution takes more choices than that."""
        if not (length := len(self.start())):
            raise InputError(
                f"{type(self).__name__} starts from an empty tuple, so it must give a solution's `length`."
            )
        return length

    @property
    def columns(self) -> list[str]:
        return [f"entry_{number}" for number in range(self.length)]

    def search(self, mode: Mode, **settings: Any) -> Search:
        return _PlainSearch(self)

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        return np.array([bool(self.check(tuple(row))) for row in frame[self.columns].to_numpy().tolist()], np.bool_)

    @property
    def _has_symmetries(self) -> bool:
        return type(self).images is not PlainPuzzle.images or bool(list(self.symmetries()))

    def images(self, rows: Rows) -> Iterator[Rows]:
        # The group is known only by its orbits. Going round each until all end together meets members equally often.
        orbits = [_orbit(self, tuple(row)) for row in rows.tolist()]
        for turn in range(lcm(*map(len, orbits))):
            yield _rows([orbit[turn % len(orbit)] for orbit in orbits], rows.shape[1])


def _orbit(puzzle: PlainPuzzle, solution: State) -> list[State]:
    orbit, symmetries = [solution], list(puzzle.symmetries())
    for member in orbit:
        for image in (tuple(symmetry(member)) for symmetry in symmetries):
            if image not in orbit:
                if len(image) != len(solution) or not puzzle.check(image):
                    raise InputError(f"a symmetry maps the solution {member} to {image}, which is none.")
                orbit.append(image)
        if len(orbit) > 255:
            raise InputError(f"an orbit's size is stored in one byte, and the class of {solution} is larger than 255.")
    return orbit


def _rows(solutions: list[State], length: int) -> Rows:
    values: NDArray[Any] = np.array(solutions).reshape(-1, length)
    if solutions and values.dtype.kind not in "biu":
        raise InputError(f"a solution's entries must be whole numbers from 0 to 255, unlike those of {solutions[0]}.")
    return as_bytes(values, "a solution's entry")


class _Solved(State):
    """A state that passed the check, on its way down to the leaves."""


class _PlainSearch(Search):
    """A board is a state. Label 0 accepts it as a solution, and label k leads to its k-th least child."""

    chunk = beam = 256
    node_seconds = leaf_seconds = 5e-6

    def __init__(self, puzzle: PlainPuzzle) -> None:
        self.puzzle, self.length, self.height = puzzle, puzzle.length, puzzle.length + 1
        start = tuple(puzzle.start())
        if start and len(start) != self.length and {len(tuple(one)) for one in puzzle.children(start)} == {len(start)}:
            raise InputError(
                f"the states of {type(puzzle).__name__} have {len(start)} entries, but its `length` is {self.length}. "
                "That name means how many entries a solution has; if you mean something else, choose another."
            )

    def root(self) -> Boards:
        return np.fromiter([tuple(self.puzzle.start())], object)[None]

    def advance(self, depth: int, boards: Boards) -> Step:
        found = [(parent, *branch) for parent, state in enumerate(boards[0]) for branch in self._branches(depth, state)]
        parents, labels, states = zip(*found, strict=True) if found else ((), (), ())
        return Step(np.array(parents, np.intp), np.array(labels, np.intp), np.fromiter(states, object)[None])

    def _branches(self, depth: int, state: State) -> Iterator[tuple[int, State]]:
        if isinstance(state, _Solved):
            yield 0, state
            return
        if len(state) == self.length and self.puzzle.check(state):
            yield 0, _Solved(state)
        for label, child in enumerate(sorted(map(tuple, self.puzzle.children(state))), 1):
            if depth == self.length or len(child) > self.length:
                raise InputError(f"{child} has more entries, or took more choices, than the `length` of {self.length}.")
            yield label, child

    def output(self, leaves: float) -> Output:
        return super().output(leaves)._replace(solutions=leaves)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        for level, nodes in walk(self, prefixes, self.height):
            found = list(level.boards[0]) if level else []
            if len(set(found)) < len(found):
                raise InputError(f"`children` reaches the solution {max(found, key=found.count)} in two ways.")
            alone, counts = np.ones(len(found), np.bool_), {"solutions": len(found), "classes": len(found)}
            yield Batch.of(_rows(found, self.length), alone, alone, nodes=nodes, **counts)
