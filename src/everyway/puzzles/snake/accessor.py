"""`frame.snake`: vectorised functions over foldings."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.protocol.accessors import (
    accessor,
    as_frame,
    as_labels,
    columns,
    numbered,
    one_row,
    require,
    whole_numbers,
)
from everyway.core.protocol.page import Page
from everyway.core.protocol.tree import Rows
from everyway.puzzles.snake import rules, symmetry
from everyway.puzzles.snake.box import DIRECTIONS, KINDS_OF_CELL, Box
from everyway.puzzles.snake.reading import notation
from everyway.puzzles.snake.search.first import first_folding
from everyway.puzzles.snake.showing.presenter import shown


@accessor("snake")
class Foldings:
    """Functions over a frame with the columns `cell_0`….

    The box and joints are those that `load` and `solve` leave in `attrs`, or else are read off the rows.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def _read(self) -> tuple[pd.DataFrame, NDArray[np.int16], Box]:
        part = numbered(self._frame, "cell", 0)
        cells, size = whole_numbers(part), part.shape[1]
        if "box" in self._frame.attrs:
            box = Box.parse(self._frame.attrs["box"])
        else:  # Sides of 1 come first.
            boxes = [box for box in Box.all_with(size) if sorted(box, key=lambda side: side > 1) == list(box)]
            box = max(boxes, key=lambda box: rules.legal(cells[:64], "?" * (size - 2), box).sum())
        if box.cells != size:
            raise InputError(f"this needs all {box.cells} cell columns of a {box} box, and has {size}.")
        return part, cells, box

    def _rows(self) -> tuple[Rows, Box]:
        part, cells, box = self._read()
        require(rules.legal(cells, "?" * (box.cells - 2), box), part, f"a path through a {box} box")
        return cells.astype(np.uint8), box

    def is_solution(self) -> "pd.Series[bool]":
        """Whether each row is a folding: of the snake in `attrs`, if there is one. No row is an error here."""
        _, cells, box = self._read()
        joints = self._frame.attrs.get("joints", "?" * (box.cells - 2))
        return pd.Series(rules.legal(cells, joints, box), self._frame.index, name="is_solution")

    def show(self, row: int = 0, from_end: bool = False) -> Page:
        """The folding at this position of the frame, step by step: from its first cube, or from its last.

        A frame of snakes, such as a survey, has no foldings, so one is looked for.
        """
        if "joints" in self._frame and "cell_0" not in self._frame:
            box = Box.parse(self._frame.attrs["box"]) if "box" in self._frame.attrs else None
            joints, box, *_ = notation.read(one_row(self._frame, row)["joints"].iloc[0], box, "joints")
            if (found := first_folding(joints, box)) is None:
                raise InputError(f"the snake {joints} has no folding in a {box} box.")
            return Page(shown(found, box, from_end))
        rows, box = Foldings(one_row(self._frame, row))._rows()
        return Page(shown(rows[0].tolist(), box, from_end))

    def tidy(self) -> pd.DataFrame:
        """One row for each cube of each folding: `folding` (the frame's index), `cube`, `x`, `y`, `z`."""
        rows, box = self._rows()
        x, y, z = box.positions.astype(np.int32)[rows.ravel()].T
        cubes = np.tile(np.arange(box.cells, dtype=np.int32), len(rows))
        return pd.DataFrame({"folding": self._frame.index.repeat(box.cells), "cube": cubes, "x": x, "y": y, "z": z})

    def directions(self) -> pd.DataFrame:
        """`step_1`…: the way from the cube before to each cube, as `+x`, `-x` and so on."""
        rows, box = self._rows()
        steps = (pd.Categorical.from_codes(codes, pd.Index(DIRECTIONS)) for codes in box.directions(rows).T)
        return pd.DataFrame(dict(zip(columns("step", range(1, box.cells)), steps, strict=True)), self._frame.index)

    def joints(self, as_in_survey: bool = False) -> "pd.Series[str]":
        """The snake that each row is a folding of, as the letters `S` and `T`.

        It is spelt from the first cube or, `as_in_survey`, from whichever end sorts first.
        """
        rows, _ = self._rows()
        spelt = map("".join, np.where(symmetry.straights(rows), "S", "T").tolist())
        snakes = [min(one, one[::-1]) if as_in_survey else one for one in spelt]
        return pd.Series(snakes, self._frame.index, name="joints", dtype=str)

    def ends(self) -> pd.DataFrame:
        """`first` and `last`: whether that end lies in a `corner`, `edge`, `face` or `inner` cell."""
        rows, box = self._rows()
        first, last = (pd.Categorical.from_codes(box.walls[rows[:, at]], pd.Index(KINDS_OF_CELL)) for at in (0, -1))
        return pd.DataFrame({"first": first, "last": last}, self._frame.index)

    def representative(self, convention: str = "classes") -> pd.DataFrame:
        """The least folding that counts as the same: `solutions`, `up_to_rotation`, `classes`, `up_to_reversal`."""
        frame = as_frame(self._least(convention), self._frame.index, "cell", 0)
        frame.attrs.update(self._frame.attrs)
        return frame

    def class_of(self, convention: str = "classes") -> "pd.Series[str]":
        """The representative as one categorical label, for `groupby`."""
        return as_labels(self._least(convention), self._frame.index, "class")

    def expand(self) -> pd.DataFrame:
        """Every member of the foldings' classes, once: the full dataset, from one made with `--classes`."""
        _, box = self._rows()
        rows, is_canonical, orbit_size = symmetry.expand(
            self.representative().drop_duplicates().to_numpy(np.uint8), box.symmetries()
        )
        frame = as_frame(rows, None, "cell", 0)
        frame.attrs.update(self._frame.attrs)
        return frame.assign(is_canonical=is_canonical, orbit_size=orbit_size.astype(np.int64))

    def _least(self, convention: str) -> Rows:
        rows, box = self._rows()
        name = convention.strip().lower().replace(" ", "_").replace("-", "_")
        if name not in symmetry.CONVENTIONS:
            raise InputError(f"{convention!r} is not a way to count; choose from {', '.join(symmetry.CONVENTIONS)}.")
        if name == "solutions" or not len(rows):
            return rows
        least = symmetry.least_images(rows, box.symmetries(mirrors=name != "up_to_rotation"))
        if name != "up_to_reversal":
            return least
        straight = symmetry.straights(rows)
        seen = "".join(np.where(straight.all(axis=0), "S", np.where(straight.any(axis=0), "?", "T")))
        return symmetry.with_reversal(least, self._frame.attrs.get("joints", seen), box)
