"""A snake in a box, as the runner and the report see it."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from everyway.errors import InputError
from everyway.report.known import PATHS, SNAKES
from everyway.search import Exhibit, Known, Mode, Puzzle, Search, Tally
from everyway.snake import notation as notations
from everyway.snake import symmetry
from everyway.snake.box import Box
from everyway.snake.catalogue import identify
from everyway.snake.folding import Folding, starts_backwards
from everyway.tree import Rows


@dataclass(frozen=True, init=False)
class Snake(Puzzle):
    """The foldings of a chain into a box. `joints` has `S`, `T` or `?` for each inner cube."""

    joints: str
    box: Box

    kind: ClassVar[str] = "snake"
    introduction: ClassVar[str] = (
        "A snake cube is a chain of small cubes on a cord, which either runs straight through a cube or turns a "
        "right angle in it. A solution, or folding, packs the chain into a box. Turning or mirroring the box gives "
        "another folding of the same class. Each picture follows the cord from its first cube (the dot) to its last."
    )
    examples: ClassVar[int] = 4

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
        return Folding(self.joints, self.box, mode, backwards)

    def known(self) -> dict[str, Known]:
        if entry := identify(self.joints, self.box):
            return SNAKES[entry.name]
        return PATHS.get(tuple(sorted(self.box)), {}) if set(self.joints) == {"?"} else {}

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        cells = frame[self.columns].to_numpy().astype(np.int16)
        _, y, z = self.box
        steps = [np.diff(place, axis=1) for place in (cells // (y * z), cells // z % y, cells % z)]
        straight = np.logical_and.reduce([step[:, 1:] == step[:, :-1] for step in steps])
        joints = np.array(list(self.joints), "U1")
        return (  # type: ignore[no-any-return]
            (np.sort(cells, axis=1) == np.arange(self.box.cells)).all(axis=1)
            & (np.add.reduce(np.abs(steps)) == 1).all(axis=1)
            & np.where(straight, joints != "T", joints != "S").all(axis=1)
        )

    def images(self, rows: Rows) -> Iterator[Rows]:
        for cells in self.box.symmetries():
            yield cells[rows]

    def tally(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        tally = super().tally(frame, mode)
        least = frame.loc[frame["is_canonical"], self.columns].to_numpy()
        tally["up_to_reversal"] = symmetry.count_up_to_reversal(least, self.joints, self.box)
        return tally

    def figures(self, tally: Mapping[Any, int]) -> dict[str, int]:
        rotations = len(self.box.symmetries(mirrors=False))
        return {**super().figures(tally), "up_to_rotation": tally["solutions"] // rotations}

    def exhibits(self, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
        from everyway.snake import pictures

        return [pictures.classes(examples, tally["classes"], self.box)] if len(examples) else []
