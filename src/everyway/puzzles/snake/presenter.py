"""Foldings and surveys as the commands and the report show them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any

from markupsafe import Markup

from everyway.core.errors import InputError, ResultError
from everyway.core.options import Option
from everyway.core.presenter import Exhibit, Presenter, Shown
from everyway.core.summary import Summary
from everyway.core.tree import Rows
from everyway.core.words import counted
from everyway.puzzles.snake import rules
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.catalogue import nearest
from everyway.puzzles.snake.first import first_folding, why_none
from everyway.puzzles.snake.instructions import describe
from everyway.puzzles.snake.symmetry import CONVENTIONS

BoxOption = Annotated[str | None, Option("The box, if it is not a cube.", "XxYxZ")]
FEW_CLASSES = 12


class SnakePresenter(Presenter):
    introduction = (
        "A snake cube is a chain of small cubes on a cord, which either runs straight through a cube or turns a "
        "right angle in it. A solution, or folding, packs the chain into a box. Turning or mirroring the box gives "
        "another folding of the same class. Each picture follows the cord from its first cube (the dot) to its last."
    )
    examples = 4
    conventions = CONVENTIONS
    legend = (
        'For a snake, "up to rotation" leaves out mirroring, and "up to reversal" adds reading the chain from its '
        "other end."
    )

    def read(
        self,
        text: str,
        box: BoxOption = None,
        from_end: Annotated[bool, Option("Fold a snake starting from its last cube.")] = False,
    ) -> Shown:
        if re.search(r"[^\W\d]", text):
            raise InputError("a folding is typed as the numbers of its cells.")
        cells = [int(cell) for cell in re.findall("[0-9]{1,9}", text)]
        shape = Box.parse(box) if box else Box.around(cells)
        if not rules.is_folding(cells, "?" * len(cells), shape):
            fault = f"the cells must be 0 to {shape.cells - 1}, each once and beside the one before"
            return Shown("Not a folding", fault=fault)
        return shown(cells, shape, from_end)

    def first(self, puzzle: Any) -> Shown:
        if (found := first_folding(puzzle.joints, puzzle.box)) is None:
            return Shown("", fault=_no_folding(puzzle), fields={"folding": None})
        return shown(found.tolist(), puzzle.box)

    def show(self, puzzle: Any, row: list[Any], **options: Any) -> Shown:
        return shown(row, puzzle.box, options["from_end"])

    def remarks(self, puzzle: Any, summary: Summary, classes: Callable[[], list[list[int]]]) -> Iterator[str]:
        if not summary.classes:
            yield _no_folding(puzzle)
        elif summary.mode != "count" and summary.classes <= FEW_CLASSES:
            for place, folding in enumerate(classes(), 1):
                yield f"\nClass {place} of {summary.classes}\n\n{describe(folding, puzzle.box)}"

    def exhibits(self, puzzle: Any, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
        from everyway.puzzles.snake import pictures

        return [pictures.classes(examples, tally["classes"], puzzle.box)] if len(examples) else []


class SurveyPresenter(Presenter):
    introduction = (
        "A survey walks every path through all the cells of a box, and groups the paths by the snake that each one "
        "is a folding of. It finds every snake that can be made for that box, and how many ways each one folds."
    )

    def show(self, puzzle: Any, row: list[Any], **options: Any) -> Shown:
        joints, classes, _ = row
        if (found := first_folding(joints, puzzle.box)) is None:
            raise ResultError(f"the survey holds the snake {joints}, but that doesn't fold.")
        title = f"{joints}, in one of its {classes:,} classes"
        return shown(found.tolist(), puzzle.box, options["from_end"])._replace(title=title)

    def remarks(self, puzzle: Any, summary: Summary, classes: Callable[[], list[list[int]]]) -> Iterator[str]:
        yield f"They are the foldings of {counted(summary.figures['snakes'], 'snake')}."

    def exhibits(self, puzzle: Any, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
        from everyway.puzzles.snake import pictures

        return [pictures.histograms(histogram(tally, "straights"), histogram(tally, "up_to_reversal"))]


def histogram(tally: Mapping[Any, int], column: str) -> dict[int, int]:
    """How many snakes of a survey have each value of `straights` or `up_to_reversal`."""
    return dict(sorted((int(key[1]), n) for key, n in tally.items() if isinstance(key, tuple) and key[0] == column))


def shown(folding: Sequence[int], box: Box, from_end: bool = False) -> Shown:
    def exhibits() -> list[Exhibit]:
        from everyway.puzzles.snake.viewer import viewer

        caption = "Drag to turn the box. Move the slider to add one segment at a time."
        return [Exhibit(caption, Markup(viewer(folding, box, from_end)))]

    title = f"A folding of {rules.joints_of(folding, box)} in a {box} box"
    return Shown(title, describe(folding, box, from_end), fields={"folding": folding}, exhibits=exhibits)


def _no_folding(puzzle: Any) -> str:
    reason = why_none(puzzle.joints, puzzle.box) or "every way was tried"
    return "\n".join(filter(None, (f"This snake has no folding: {reason}.", nearest([puzzle.joints], puzzle.box))))
