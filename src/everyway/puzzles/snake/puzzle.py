"""A snake in a box, as the runner and the report see it."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.protocol.evidence import Known
from everyway.core.protocol.hunt import Try, hunt
from everyway.core.protocol.options import Option, read_text
from everyway.core.protocol.presenter import Presenter, Shown
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Batch, Mode, Search, Tally
from everyway.core.protocol.tree import Rows
from everyway.core.text.words import say
from everyway.puzzles.snake import repair, rules, symmetry
from everyway.puzzles.snake.box import LETTERS, Box
from everyway.puzzles.snake.catalogue import identify
from everyway.puzzles.snake.known import FOLDINGS, paths
from everyway.puzzles.snake.many import Snakes
from everyway.puzzles.snake.reading import notation as notations
from everyway.puzzles.snake.search.first import tries
from everyway.puzzles.snake.search.foldings import SnakeSearch
from everyway.puzzles.snake.search.order import cheapest_order
from everyway.puzzles.snake.showing.presenter import BoxOption, SnakePresenter


def _are_several(values: list[Any]) -> bool:
    """One snake may be a list too, but then of numbers, of places, or of marks that repeat."""
    return all(isinstance(value, str) for value in values) and len(set(values)) == len(values)


_TYPED = Option("A catalogue name, or the snake in any notation.", "NAME|NOTATION", True, "joints", _are_several)


@dataclass(frozen=True, init=False)
class Snake(Puzzle):
    """The foldings of a chain into a box. `joints` has `S`, `T` or `?` for each inner cube.

    `begin` is the cube at which the search begins. Any gives the same rows; by default the cheapest is estimated.
    """

    joints: str
    box: Box
    begin: int | None = field(default=None, kw_only=True)

    kind: ClassVar[str] = "snake"
    way_options: ClassVar[Mapping[str, str]] = {"begin": "earlier run"}
    presenter: ClassVar[Presenter] = SnakePresenter()

    def __init__(self, joints: str, box: str | Sequence[int] | None = None, *, begin: int | None = None) -> None:
        if not re.fullmatch("[ST?]*", joints):
            raise InputError("joints are the letters S, T and ?; Snake.parse reads names and other notations.")
        reading = notations.read(joints, None if box is None else Box.parse(box), "joints")
        object.__setattr__(self, "joints", reading.joints)
        object.__setattr__(self, "box", reading.box)
        if begin is not None and (type(begin) is not int or not 0 <= begin < reading.box.cells):
            raise InputError(f"--begin must be a cube from 0 to {reading.box.cells - 1}, not {begin!r}.")
        object.__setattr__(self, "begin", begin)

    @classmethod
    def parse(cls, text: str, box: str | Sequence[int] | None = None, notation: str | None = None) -> "Snake":
        """Make a snake from a catalogue name, or from any notation in docs/snakes.md. A cubic box is inferred."""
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
        begin: Annotated[int | None, Option("Begin the search at this cube.  [default: by estimate]", "CUBE")] = None,
    ) -> Puzzle:
        """Every folding of a snake cube."""
        text, shape = _typed(snake, file, box)
        if each and begin is not None:
            raise InputError("--begin doesn't go with --each; leave one out.")
        if each:
            return Snakes.parse(text, shape, notation)
        reading = notations.read(text, shape, notation)
        if reading.how != notations.BY_NAME:
            say(str(reading))
        return cls(reading.joints, reading.box, begin=begin)

    @classmethod
    def extra_flags(cls) -> dict[str, Callable[..., Shown]]:
        return {"repair": cls._repairs}

    @staticmethod
    def _repairs(workers: repair.Workers, each: bool, begin: int | None, notation: str | None, **typed: Any) -> Shown:
        """List the snakes that are one slip away and have a folding."""
        if each or begin is not None:
            raise InputError("--repair doesn't go with --each or --begin; leave one out.")
        text, box = _typed(**typed)
        if not text.strip():
            raise InputError("--repair needs the snake too. Type that before it, or give --file.")
        reading = notations.read_with_a_slip(text, box, notation)
        say(str(reading))
        return repair.repairs(reading.joints, reading.box, workers)

    @property
    def options(self) -> dict[str, Any]:
        """`begin` is left out where it is unused, so that stored datasets are still the same puzzle."""
        return {name: value for name, value in super().options.items() if (name, value) != ("begin", None)}

    @property
    def name(self) -> str:
        entry, begin = identify(self.joints, self.box), "" if self.begin is None else f"-begin-{self.begin}"
        if entry and not entry.backwards:
            return f"snake-{entry.name}{begin}"
        return f"snake-{self.box}-{hashlib.sha256(self.joints.encode()).hexdigest()[:8]}{begin}"

    @property
    def columns(self) -> list[str]:
        return [f"cell_{cube}" for cube in range(self.box.cells)]

    @property
    def labels(self) -> dict[str, Any]:
        return {"joints": self.joints, "box": str(self.box)}

    def search(self, mode: Mode, **settings: Any) -> Search:
        settings = settings or {"order": cheapest_order(self.joints, self.box, self.begin)}
        return SnakeSearch(self.joints, self.box, mode, **settings)

    def first_batches(self, mode: Mode, limit: int) -> Iterator[Batch]:
        maps = self.box.symmetries()
        if limit > (len(maps) if mode == "all" else 1):
            yield from super().first_batches(mode, limit)
        elif (found := hunt(self.tries())) is not None:
            yield Batch.of(*symmetry.expand(np.array([found], np.uint8), maps))

    def tries(self) -> Try:
        return tries(self.joints, self.box, self.begin)

    def known(self) -> dict[str, Known]:
        if entry := identify(self.joints, self.box):
            return entry.known
        sides = tuple(sorted(self.box))
        if set(self.joints) == {"?"}:
            return paths(sides)
        return FOLDINGS.get((self.joints, sides)) or FOLDINGS.get((self.joints[::-1], sides), {})

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        return rules.legal(frame[self.columns].to_numpy(np.int16), self.joints, self.box)

    def images(self, rows: Rows) -> Iterator[Rows]:
        for cells in self.box.symmetries():
            yield cells[rows]

    def export_forms(self) -> dict[str, Callable[[pd.DataFrame], pd.DataFrame]]:
        def coordinates(foldings: pd.DataFrame) -> pd.DataFrame:
            names = [f"{axis}_{cube}" for cube in range(self.box.cells) for axis in "xyz"]
            places = self.box.positions.astype(np.uint8)[foldings.to_numpy()]
            return pd.DataFrame(places.reshape(len(foldings), len(names)), columns=names)

        def directions(foldings: pd.DataFrame) -> pd.DataFrame:
            """Each step as a letter, since a spreadsheet would take `+x` for a formula."""
            steps = enumerate(self.box.directions(foldings.to_numpy()).T, 1)
            return pd.DataFrame(
                {f"step_{at}": pd.Categorical.from_codes(ways, pd.Index(LETTERS)) for at, ways in steps}
            )

        return {"cells": lambda foldings: foldings, "coordinates": coordinates, "directions": directions}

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

    def worked_out(self, figures: Mapping[str, int]) -> dict[str, list[str]]:
        one_way = {} if symmetry.reads_both_ways(self.joints) else {"up_to_reversal": ["classes"]}
        return {"up_to_rotation": ["solutions"], "solutions": ["classes"], **one_way}


def _typed(snake: str | None, file: Path | None, box: str | None) -> tuple[str, Box | None]:
    if (snake is None) == (file is None):
        raise InputError("give either snake (a name such as king, its joints or its segment lengths) or file.")
    return read_text(file) if file else snake or "", None if box is None else Box.parse(box)
