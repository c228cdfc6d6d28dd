"""A file of snakes as one dataset, with a row of counts for each."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.protocol.presenter import Presenter
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Mode, Search, Tally
from everyway.core.text import typed
from everyway.core.text.lines import lines
from everyway.core.text.words import say
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.reading import notation as notations
from everyway.puzzles.snake.search.one_by_one import OneByOne
from everyway.puzzles.snake.showing.presenter import ManyPresenter, SnakePresenter
from everyway.puzzles.snake.symmetry import CONVENTIONS


@dataclass(frozen=True)
class Snakes(Puzzle):
    lines: Sequence[int]
    joints: Sequence[str]
    box: str | None = None
    """The box of all the snakes. If it is None, each folds into a cube."""
    bad_lines: Sequence[int] = ()
    names: Sequence[str] = ()
    """The snakes' names, if the file has a column `name`."""

    kind: ClassVar[str] = "snakes"
    table: ClassVar[str] = "snakes"
    way_options: ClassVar[Mapping[str, str]] = {"names": "earlier run"}
    presenter: ClassVar[Presenter] = ManyPresenter()
    from_options = None

    @classmethod
    def parse(cls, text: str, box: Box | None, notation: str | None) -> "Snakes":
        """A line that can't be read is reported, and left out."""
        snakes, bad_lines = {}, []
        for line in lines(
            text, lambda one: bool(notations.read(one, box, notation)), {"joints": None, **SnakePresenter.headings}
        ):
            try:
                line.check_whole()
                reading = notations.read(line.text, box, notation)
                if not box and reading.box not in notations.CUBES:
                    raise InputError(f"this fills a {reading.box} box; give that with --box.")
                snakes[line] = reading.joints
            except InputError as error:
                say(f"error: line {line.number}: {typed.briefly(error)}")
                bad_lines.append(line.number)
        if not snakes:
            raise InputError("no line holds a snake.")
        numbers, names = tuple(line.number for line in snakes), tuple(line.name for line in snakes)
        return cls(numbers, tuple(snakes.values()), box and str(box), tuple(bad_lines), names if any(names) else ())

    @property
    def options(self) -> dict[str, Any]:
        """`names` is left out where there are none, so that stored datasets are still the same puzzle."""
        return {name: value for name, value in vars(self).items() if name != "names" or value}

    def box_of(self, joints: str) -> Box:
        return Box.parse(self.box) if self.box else next(box for box in notations.CUBES if box.cells == len(joints) + 2)

    @property
    def name(self) -> str:
        listed = repr((list(self.lines), list(self.joints), self.box, list(self.bad_lines)))
        return f"snakes-{hashlib.sha256(listed.encode()).hexdigest()[:8]}"

    @property
    def columns(self) -> list[str]:
        return ["line", *CONVENTIONS, "effort"]

    @property
    def key(self) -> list[str]:
        return ["line"]

    @property
    def schema(self) -> pa.Schema:
        counts = [(name, pa.int64()) for name in self.columns[1:]]
        names = [("name", pa.string())] if self.names else []
        return pa.schema([("line", pa.int64()), ("joints", pa.string()), *counts, *names])

    @property
    def labels(self) -> dict[str, Any]:
        return {name: value for name, value in (("box", self.box), ("bad_lines", list(self.bad_lines))) if value}

    def search(self, mode: Mode, **settings: Any) -> Search:
        if mode != "all":
            raise InputError("--each always stores one row for each snake; leave out --count and --classes.")
        return OneByOne(self.lines, self.joints, self.names, self.box_of)

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        """Whether each row is its line's, and agrees with itself. Only solving it again can check its counts."""
        maps = frame["joints"].map(lambda joints: len(self.box_of(joints).symmetries()))
        return (
            (frame["line"].map(dict(zip(self.lines, self.joints, strict=True))) == frame["joints"])
            & (frame["solutions"] == maps * frame["classes"])
            & frame["classes"].between(frame["up_to_reversal"], 2 * frame["up_to_reversal"])
        ).to_numpy(np.bool_)

    def count_rows(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        sums = {name: int(frame[name].sum()) for name in CONVENTIONS}
        return Tally(sums | {"snakes": len(frame), "foldable": int((frame["solutions"] > 0).sum())})
