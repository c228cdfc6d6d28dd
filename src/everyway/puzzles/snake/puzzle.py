"""A snake in a box, as the runner and the report see it."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.options import Option, read_text
from everyway.core.presenter import Presenter
from everyway.core.puzzle import Puzzle
from everyway.core.search import Batch, Mode, Search, Tally
from everyway.core.tree import Rows
from everyway.core.verdict import Known
from everyway.core.words import say
from everyway.puzzles.snake import notation as notations
from everyway.puzzles.snake import rules, symmetry
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.catalogue import identify
from everyway.puzzles.snake.first import first_folding
from everyway.puzzles.snake.known import PATHS
from everyway.puzzles.snake.many import Snakes
from everyway.puzzles.snake.presenter import BoxOption, SnakePresenter
from everyway.puzzles.snake.search import SnakeSearch, starts_backwards

_TYPED = Option("A catalogue name, or the snake in any notation.", "NAME|NOTATION", positional=True, field="joints")


@dataclass(frozen=True, init=False)
class Snake(Puzzle):
    """The foldings of a chain into a box. `joints` has `S`, `T` or `?` for each inner cube."""

    joints: str
    box: Box

    kind: ClassVar[str] = "snake"
    presenter: ClassVar[Presenter] = SnakePresenter()

    def __init__(self, joints: str, box: str | Sequence[int] | None = None) -> None:
        if not re.fullmatch("[ST?]*", joints):
            raise InputError("joints are the letters S, T and ?; Snake.parse reads names and other notations.")
        reading = notations.read(joints, None if box is None else Box.parse(box), "joints")
        object.__setattr__(self, "joints", reading.joints)
        object.__setattr__(self, "box", reading.box)

    @classmethod
    def parse(cls, text: str, box: str | Sequence[int] | None = None, notation: str | None = None) -> "Snake":
        """From a catalogue name, or any notation in docs/snakes.md. A cubic box is inferred."""
        reading = notations.read(text, None if box is None else Box.parse(box), notation)
        return cls(reading.joints, reading.box)

    @classmethod
    def from_options(
        cls,
        snake: Annotated[str | None, _TYPED] = None,
        file: Annotated[Path | None, Option("Read the snake from this file.")] = None,
        box: BoxOption = None,
        notation: Annotated[str | None, Option(f"How it is written: {', '.join(notations.NOTATIONS)}.")] = None,
        each: Annotated[bool, Option("There is one snake on each line; store a row of counts for each.")] = False,
    ) -> Puzzle:
        """Every folding of a snake cube."""
        if (snake is None) == (file is None):
            raise InputError("give either snake (a name such as king, its joints or its segment lengths) or file.")
        text, shape = read_text(file) if file else snake or "", None if box is None else Box.parse(box)
        if each:
            return Snakes.parse(text, shape, notation)
        reading = notations.read(text, shape, notation)
        if reading.how != notations.BY_NAME:
            say(str(reading))
        return cls(reading.joints, reading.box)

    @property
    def name(self) -> str:
        entry = identify(self.joints, self.box)
        if entry and not entry.backwards:
            return f"snake-{entry.name}"
        return f"snake-{self.box}-{hashlib.sha256(self.joints.encode()).hexdigest()[:8]}"

    @property
    def columns(self) -> list[str]:
        return [f"cell_{cube}" for cube in range(self.box.cells)]

    @property
    def labels(self) -> dict[str, Any]:
        return {"joints": self.joints, "box": str(self.box)}

    def search(self, mode: Mode, **method: Any) -> Search:
        backwards = method["backwards"] if method else starts_backwards(self.joints, self.box)
        return SnakeSearch(self.joints, self.box, mode, backwards)

    def first_batches(self, mode: Mode, limit: int) -> Iterator[Batch]:
        maps = self.box.symmetries()
        if limit > (len(maps) if mode == "all" else 1):
            yield from super().first_batches(mode, limit)
        elif (found := first_folding(self.joints, self.box)) is not None:
            yield Batch.of(*symmetry.expand(found[None], maps))

    def known(self) -> dict[str, Known]:
        if entry := identify(self.joints, self.box):
            return entry.known
        return PATHS.get(tuple(sorted(self.box)), {}) if set(self.joints) == {"?"} else {}

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        return rules.legal(frame[self.columns].to_numpy(np.int16), self.joints, self.box)

    def images(self, rows: Rows) -> Iterator[Rows]:
        for cells in self.box.symmetries():
            yield cells[rows]

    def count_rows(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        tally = super().count_rows(frame, mode)
        tally["up_to_reversal"] = int(np.count_nonzero(frame["is_canonical"]))
        if symmetry.reads_both_ways(self.joints):
            least = frame.loc[frame["is_canonical"], self.columns].to_numpy()
            tally["up_to_reversal"] = symmetry.count_up_to_reversal(least, self.joints, self.box)
        return tally

    def figures(self, tally: Mapping[Any, int]) -> dict[str, int]:
        rotations = len(self.box.symmetries(mirrors=False))
        return {**super().figures(tally), "up_to_rotation": tally["solutions"] // rotations}
