"""Robinson Roulette as the runner and the report see it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.options import Option
from everyway.core.presenter import Presenter
from everyway.core.puzzle import Puzzle
from everyway.core.search import Mode, Search
from everyway.core.tree import Rows
from everyway.core.verdict import Known
from everyway.puzzles.roulette import known, rules
from everyway.puzzles.roulette.counting import Counting
from everyway.puzzles.roulette.listing import Listing
from everyway.puzzles.roulette.moves import StartSearch
from everyway.puzzles.roulette.notation import check_ring, numbers
from everyway.puzzles.roulette.presenter import RoulettePresenter


@dataclass(frozen=True)
class Roulette(Puzzle):
    """The games on a ring, or only those that begin with the moves `start`.

    `cut` is the move at which a count cuts each game in two. Any gives the same count; the middle is fastest.
    """

    ring: int = 12
    start: Sequence[int] = ()
    cut: int | None = None

    kind: ClassVar[str] = "roulette"
    presenter: ClassVar[Presenter] = RoulettePresenter()

    @classmethod
    def from_options(
        cls,
        ring: Annotated[int, Option("Positions on the ring, from 2 to 32.")] = 12,
        start: Annotated[str | None, Option("Only the games that begin so, such as 1,2,4.", "MOVES")] = None,
        cut: Annotated[int | None, Option("Count by cutting each game at this move.  [default: the middle]")] = None,
    ) -> "Roulette":
        """Every solution of Robinson Roulette, or all-interval row."""
        return cls(ring, () if start is None or start == "[]" else numbers(start), cut)

    def __post_init__(self) -> None:
        object.__setattr__(self, "ring", check_ring(self.ring))
        object.__setattr__(self, "start", tuple(int(hole) for hole in self.start))
        if fault := rules.first_fault(self.start, self.ring):
            raise InputError(f"no game starts so: {fault}.")
        if self.cut is not None and self.start:
            raise InputError("--cut joins half-games, but with --start the search is plain; leave one out.")
        if self.cut is not None and not 1 <= self.cut < self.ring:
            raise InputError(f"--cut must be a move from 1 to {self.ring - 1}, not {self.cut}.")
        if self.cut == self.ring // 2:
            object.__setattr__(self, "cut", None)

    @property
    def name(self) -> str:
        start = ["start", *self.start] if self.start else []
        cut = ["cut", self.cut] if self.cut else []
        return "-".join(map(str, ["roulette", self.ring, *start, *cut]))

    @property
    def columns(self) -> list[str]:
        return [f"move_{number}" for number in range(1, self.ring)]

    @property
    def whole_classes(self) -> bool:
        return not self.start

    def search(self, mode: Mode, **method: Any) -> Search:
        if self.start and mode == "classes":
            raise InputError("the games with one start don't form whole classes; leave out --classes or --start.")
        if self.cut and mode != "count":
            raise InputError("--cut only changes how games are counted; add --count, or leave it out.")
        if self.start:
            return StartSearch(self.ring, tuple(self.start), mode)
        return Counting(self.ring, self.cut or self.ring // 2) if mode == "count" else Listing(self.ring, mode)

    def known(self) -> dict[str, Known]:
        return {} if self.start else known.of_ring(self.ring)

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        holes, stops, angle = (np.zeros(len(frame), np.uint32) for _ in range(3))
        begins = np.ones(len(frame), np.bool_)
        for number, column in enumerate(self.columns):
            hole = frame[column].to_numpy().astype(np.uint32)
            angle += hole
            angle %= self.ring
            holes |= 1 << hole
            stops |= 1 << angle
            if number < len(self.start):
                begins &= hole == self.start[number]
        everything = (1 << self.ring) - 2
        return begins & (holes == everything) & (stops == everything)  # type: ignore[no-any-return]

    def images(self, rows: Rows) -> Iterator[Rows]:
        half = (rows == self.ring // 2).argmax(axis=1)[:, None]
        cycle = np.pad(rows, ((0, 0), (0, 1)), constant_values=self.ring // 2)
        swapped = np.take_along_axis(cycle, (half + np.arange(1, self.ring)) % self.ring, axis=1)
        for form in (rows, rows[:, ::-1], swapped, swapped[:, ::-1]):
            wide = form.T.astype(np.uint16, order="C")
            for unit in rules.units(self.ring):
                product = wide * unit
                yield (product - product // self.ring * self.ring).astype(np.uint8).T
