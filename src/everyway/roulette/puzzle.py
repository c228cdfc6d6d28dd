"""Robinson Roulette as the runner and the report see it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.errors import InputError
from everyway.report.known import ROULETTE
from everyway.roulette import rules, symmetry
from everyway.roulette.halves import Counting, Listing
from everyway.roulette.moves import StartSearch
from everyway.search import Exhibit, Known, Mode, Puzzle, Search, Tally
from everyway.tree import Rows

LARGEST_RING = 32


def check_ring(ring: object) -> int:
    if isinstance(ring, bool) or not isinstance(ring, int | np.integer) or not 2 <= int(ring) <= LARGEST_RING:
        raise InputError(f"the ring must be a whole number from 2 to {LARGEST_RING}, not {ring!r}.")
    return int(ring)


@dataclass(frozen=True)
class Roulette(Puzzle):
    """The games on a ring, or only those that begin with the moves `start`.

    `cut` is the move at which a count cuts each game in two. Any gives the same count; the middle is fastest.
    """

    ring: int = 12
    start: Sequence[int] = ()
    cut: int | None = None

    kind: ClassVar[str] = "roulette"
    introduction: ClassVar[str] = (
        "Robinson Roulette is a ring of holes around a disc of pegs. A move takes the peg under the ring's arrow, "
        "turns the disc to carry it to an empty hole, and drops it there; another peg must then stand under the "
        "arrow. A solution is an order in which all holes can be filled. Musicians know the disc's angles as an "
        "all-interval row: every pitch once, with every interval once between neighbours."
    )
    examples: ClassVar[int] = 1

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
        start = "".join(f"-{hole}" for hole in self.start)
        return f"roulette-{self.ring}" + f"-start{start}" * bool(start) + f"-cut-{self.cut}" * bool(self.cut)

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
        if self.start:
            return {}
        if self.ring % 2:
            return {"solutions": Known(0, "an odd ring's holes add up to whole turns")}
        return ROULETTE.get(self.ring, {})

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

    def tally(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        tally = super().tally(frame, mode)
        for move, column in enumerate(self.columns, 1):
            for hole, rows in enumerate(np.bincount(frame[column].to_numpy()).tolist()):
                tally["move", move, hole] = rows
        if self.whole_classes:
            # The symmetries commute, so whatever fixes one game of a class fixes them all.
            group = symmetry.group(self.ring)
            special = frame[frame["is_canonical"] & (frame["orbit_size"] < len(group))]
            _, ties = symmetry.least_images(special[self.columns].to_numpy(), group)
            sizes = special["orbit_size"].to_numpy(np.int64)
            for at, member in enumerate(group[1:], 1):
                tally["fixed", *member] = int(sizes[ties >> at & 1 == 1].sum())
        return tally

    def exhibits(self, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
        from everyway.roulette import pictures

        return pictures.exhibits(self.ring, tally, examples)

    @classmethod
    def overview(cls, results: Sequence[tuple[Any, Mapping[str, int]]]) -> list[Exhibit]:
        from everyway.roulette import pictures

        return [pictures.growth({game.ring: found["solutions"] for game, found in results if not game.start})]
