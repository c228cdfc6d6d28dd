"""A puzzle in plain Python, on tuples (docs/new-puzzle.md)."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from everyway.core.errors import InputError
from everyway.core.protocol.search import Batch, Mode, Output, Search
from everyway.core.protocol.tree import Boards, Rows, Step, walk
from everyway.core.protocol.tuples import State, TuplePuzzle, as_rows


class PlainPuzzle(TuplePuzzle):
    """The solutions are the states of full `length`, reached from `start` by `children`, that pass `check`."""

    @abstractmethod
    def start(self) -> State:
        """The state before any choice."""

    @abstractmethod
    def children(self, state: State) -> Iterable[State]:
        """The states one choice further. No state may be reached in two ways."""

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

    @property
    def _as_given(self) -> Callable[[Sequence[Any]], Any]:
        return list if isinstance(self.start(), list) else tuple


class _Solved(State):
    """A state that passed the check, on its way down to the leaves."""


class _PlainSearch(Search):
    """A board is a state. Label 0 accepts it as a solution, and label k leads to its k-th least child."""

    chunk = beam = 256
    node_seconds = leaf_seconds = 5e-6

    def __init__(self, puzzle: PlainPuzzle) -> None:
        self.puzzle, self.length, self.height = puzzle, puzzle.length, puzzle.length + 1
        self.given, start = puzzle._as_given, tuple(puzzle.start())
        if start and len(start) != self.length and {*map(len, self._children(start))} == {len(start)}:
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

    def _children(self, state: State) -> list[State]:
        return sorted(map(tuple, self.puzzle.children(self.given(state))))

    def _branches(self, depth: int, state: State) -> Iterator[tuple[int, State]]:
        if isinstance(state, _Solved):
            yield 0, state
            return
        if len(state) == self.length and self.puzzle.check(self.given(state)):
            as_rows([state], self.length)
            yield 0, _Solved(state)
        for label, child in enumerate(self._children(state), 1):
            if depth == self.length or len(child) > self.length:
                raise InputError(f"{child} has more entries, or took more choices, than the `length` of {self.length}.")
            yield label, child

    def output(self, leaves: float) -> Output:
        return super().output(leaves)._replace(solutions=leaves)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        for level, nodes in walk(self, prefixes, self.height):
            found = list(level.boards[0]) if level else []
            rows = as_rows(found, self.length)
            if len(set(found)) < len(found):
                raise InputError(f"`children` reaches the solution {max(found, key=found.count)} in two ways.")
            alone, counts = np.ones(len(found), np.bool_), {"solutions": len(found), "classes": len(found)}
            yield Batch.of(rows, alone, alone, nodes=nodes, **counts)
