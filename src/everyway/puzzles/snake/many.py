"""A file of snakes as one dataset, with a row of counts for each."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core import typed
from everyway.core.errors import InputError
from everyway.core.presenter import Presenter
from everyway.core.puzzle import Puzzle
from everyway.core.search import Batch, Mode, Numbered, Output, Search, Tally
from everyway.core.tree import ROOT, Rows
from everyway.core.words import say
from everyway.puzzles.snake import notation as notations
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.presenter import ManyPresenter
from everyway.puzzles.snake.search import SnakeSearch
from everyway.puzzles.snake.symmetry import CONVENTIONS


class OneByOne(Numbered):
    def __init__(self, snakes: "Snakes") -> None:
        super().__init__(len(snakes.lines))
        self.snakes = snakes
        self.leaf_seconds = fmean(1e-3 * 10 ** (max(0, len(joints) - 25) / 12) for joints in snakes.joints)

    def output(self, leaves: float) -> Output:
        return Output(48 * leaves, leaves, 20 * leaves)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        rows = []
        for at in self.numbers(prefixes):
            joints, box, counts = self.snakes.joints[at], self.snakes.box_of(self.snakes.joints[at]), Tally()
            for batch in SnakeSearch(joints, box, "count", backwards=False).batches(ROOT):
                counts.update(batch.counts)
                yield batch
            counts["up_to_rotation"] = counts["solutions"] // len(box.symmetries(mirrors=False))
            rows.append((self.snakes.lines[at], joints, *(counts[name] for name in (*CONVENTIONS, "nodes"))))
        yield Batch({"snakes": len(rows)}, list(map(list, zip(*rows, strict=True))))


@dataclass(frozen=True)
class Snakes(Puzzle):
    lines: Sequence[int]
    joints: Sequence[str]
    box: str | None = None
    """Otherwise each folds into a cube."""
    bad_lines: Sequence[int] = ()

    kind: ClassVar[str] = "snakes"
    table: ClassVar[str] = "snakes"
    presenter: ClassVar[Presenter] = ManyPresenter()
    from_options = None

    @classmethod
    def parse(cls, text: str, box: Box | None, notation: str | None) -> "Snakes":
        """A line that can't be read is reported, and left out."""
        snakes, bad_lines = {}, []
        for number, line in typed.lines(text):
            try:
                reading = notations.read(line, box, notation)
                if not box and reading.box not in notations.CUBES:
                    raise InputError(f"this fills a {reading.box} box; give that with --box.")
                snakes[number] = reading.joints
            except InputError as error:
                say(f"error: line {number}: {typed.briefly(error)}")
                bad_lines.append(number)
        if not snakes:
            raise InputError("no line holds a snake.")
        return cls(tuple(snakes), tuple(snakes.values()), box and str(box), tuple(bad_lines))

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
        return pa.schema(
            [("line", pa.int64()), ("joints", pa.string()), *((name, pa.int64()) for name in self.columns[1:])]
        )

    @property
    def labels(self) -> dict[str, Any]:
        return {name: value for name, value in (("box", self.box), ("bad_lines", list(self.bad_lines))) if value}

    def search(self, mode: Mode, **method: Any) -> Search:
        if mode != "all":
            raise InputError("--each always stores one row for each snake; leave out --count and --classes.")
        return OneByOne(self)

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
