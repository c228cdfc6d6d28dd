"""Every snake that folds into a box, as a dataset with a row of counts for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.protocol.evidence import Known
from everyway.core.protocol.options import Option
from everyway.core.protocol.presenter import Presenter
from everyway.core.protocol.puzzle import Puzzle
from everyway.core.protocol.search import Mode, Search, Tally
from everyway.puzzles.snake import known as known_counts
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.search.surveying import Surveying, refuse_too_large
from everyway.puzzles.snake.showing.presenter import SurveyPresenter, histogram


@dataclass(frozen=True, init=False)
class Survey(Puzzle):
    """One row for each snake that folds into the box; a snake and its reverse are one."""

    box: Box

    kind: ClassVar[str] = "survey"
    table: ClassVar[str] = "snakes"
    presenter: ClassVar[Presenter] = SurveyPresenter()

    def __init__(self, box: str | Sequence[int]) -> None:
        object.__setattr__(self, "box", Box.parse(box))

    @classmethod
    def from_options(cls, box: Annotated[str, Option("Such as 3x3x3.", "BOX", positional=True, many=True)]) -> "Survey":
        """Every snake that folds into a box, with its counts."""
        return cls(box)

    @property
    def name(self) -> str:
        return f"survey-{self.box}"

    @property
    def columns(self) -> list[str]:
        return ["joints", "classes", "up_to_reversal"]

    @property
    def key(self) -> list[str]:
        return ["joints"]

    @property
    def schema(self) -> pa.Schema:
        kinds = pa.string(), pa.int64(), pa.int64(), pa.uint8(), pa.bool_()
        return pa.schema(zip([*self.columns, "straights", "palindrome"], kinds, strict=True))

    @property
    def labels(self) -> dict[str, Any]:
        return {"box": str(self.box)}

    def search(self, mode: Mode, **settings: Any) -> Search:
        if mode != "all":
            raise InputError("a survey always stores one row for each snake; leave out --count and --classes.")
        refuse_too_large(self.box)
        return Surveying(self.box)

    def known(self) -> dict[str, Known]:
        sides = tuple(sorted(self.box))
        return known_counts.paths(sides) | known_counts.SURVEYS.get(sides, {})

    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        """Whether each row agrees with itself. Only solving the snake again can check its counts."""
        joints, classes, fewer = frame["joints"], frame["classes"], frame["up_to_reversal"]
        reverse = joints.str[::-1]
        return (
            joints.str.fullmatch(f"[ST]{{{self.box.cells - 2}}}")
            & (joints <= reverse)
            & (frame["straights"] == joints.str.count("S"))
            & (frame["palindrome"] == (joints == reverse))
            & (fewer >= 1)
            & ((fewer == classes) | (frame["palindrome"] & classes.between(fewer, 2 * fewer)))
        ).to_numpy(np.bool_)

    def count_rows(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        tally: Tally = Tally()
        # The paths of the reversed snakes, which have no row, are as many again.
        tally["classes"] = int((frame["classes"] * (2 - frame["palindrome"])).sum())
        tally["solutions"] = tally["classes"] * len(self.box.symmetries())
        tally.update(snakes=len(frame), palindromes=int(frame["palindrome"].sum()))
        tally.update(
            up_to_reversal=int(frame["up_to_reversal"].sum()), unique=int((frame["up_to_reversal"] == 1).sum())
        )
        for column in ("straights", "up_to_reversal"):
            tally.update({(column, value): snakes for value, snakes in frame[column].value_counts().items()})
        return tally

    def figures(self, tally: Mapping[Any, int]) -> dict[str, int]:
        figures = super().figures(tally)
        if foldings := histogram(tally, "up_to_reversal"):
            figures["most_foldings"] = max(foldings)
            figures |= {f"straights_{joints}": snakes for joints, snakes in histogram(tally, "straights").items()}
        return figures

    def worked_out(self, figures: Mapping[str, int]) -> dict[str, list[str]]:
        return {"solutions": ["classes"]}
