"""What plain and compiled puzzles share: their rules and symmetries are Python functions of one solution."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import lcm
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.tree import Rows, as_bytes

State = tuple[Any, ...]


class TuplePuzzle(Puzzle):
    _checked_classes: int | None = None
    """So many classes of each batch have their members checked, if not all."""

    @abstractmethod
    def check(self, state: State) -> bool:
        """Whether a row of full length is a solution, by the rules alone."""

    def symmetries(self) -> Iterable[Callable[[State], State]]:
        """Functions that map solutions to solutions. Their combinations are found for you."""
        return ()

    @property
    def _as_given(self) -> Callable[[Sequence[Any]], Any]:
        """What makes a row into the type that the author's functions take."""
        return tuple

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        rows = map(self._as_given, frame[self.columns].to_numpy().tolist())
        return np.array([bool(self.check(row)) for row in rows], np.bool_)

    @property
    def _has_symmetries(self) -> bool:
        return type(self).images is not TuplePuzzle.images or bool(list(self.symmetries()))

    def images(self, rows: Rows) -> Iterator[Rows]:
        # The group is known only by its orbits. Going round each until all end together meets members equally often.
        symmetries, given, checked = list(self.symmetries()), self._as_given, self._checked_classes or len(rows)
        orbits = [
            _orbit(tuple(row), symmetries, given, self.check if at < checked else None)
            for at, row in enumerate(rows.tolist())
        ]
        for turn in range(lcm(*map(len, orbits))):
            yield as_rows([orbit[turn % len(orbit)] for orbit in orbits], rows.shape[1]) if turn else rows


def _orbit(solution: State, symmetries: list[Any], given: Any, check: Callable[[Any], bool] | None) -> list[State]:
    orbit = [solution]
    for member in orbit:
        for symmetry in symmetries:
            if (image := tuple(symmetry(given(member)))) not in orbit:
                if len(image) != len(solution) or (check and not check(given(image))):
                    raise InputError(f"a symmetry maps the solution {member} to {image}, which is none.")
                orbit.append(image)
        if len(orbit) > 255:
            raise InputError(f"an orbit's size is stored in one byte, and the class of {solution} is larger than 255.")
    return orbit


def as_rows(solutions: list[State], length: int) -> Rows:
    try:
        return np.frombuffer(bytearray().join(map(bytes, solutions)), np.uint8).reshape(-1, length)
    except (TypeError, ValueError):
        pass
    for solution in solutions:
        if not all(isinstance(entry, int | np.integer | np.bool_) for entry in solution):
            raise InputError(f"a solution's entries must be whole numbers from 0 to 255, unlike those of {solution}.")
    return as_bytes(np.array(solutions), "a solution's entry")
