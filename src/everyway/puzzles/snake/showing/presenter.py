"""Foldings and surveys as the commands and the report show them."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from textwrap import shorten
from typing import Annotated, Any

import pandas as pd

from everyway.core.errors import ResultError
from everyway.core.protocol.options import Option
from everyway.core.protocol.presenter import Exhibit, Presenter, Shown
from everyway.core.protocol.search import Tally
from everyway.core.protocol.summary import Summary
from everyway.core.protocol.tree import Rows
from everyway.core.text.words import counted, ranges
from everyway.puzzles.snake import rules
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.catalogue import identify, nearest, one_slip_away
from everyway.puzzles.snake.reading.folding import judge, plain_folding
from everyway.puzzles.snake.reading.notation import how_to_repair
from everyway.puzzles.snake.reading.paths import FORMS
from everyway.puzzles.snake.search.first import first_folding, why_none
from everyway.puzzles.snake.showing.instructions import describe
from everyway.puzzles.snake.symmetry import CONVENTIONS

BoxOption = Annotated[str | None, Option("The box, if it is not a cube.", "XxYxZ", many=True)]
_FROM_END = "Fold a snake starting from its last cube."
FEW_CLASSES = 12
MOST_LISTED = 100


_GLOSSARY = {
    "Joints": "A snake spelt cube by cube, without its two ends: S where the cord runs straight, T where it turns, "
    "and ? for either.",
    "Order of growth": "The order in which a search lays the pieces of a snake. It may begin anywhere in the chain.",
    "The plain C search": "A short program of this project that tries every way, one cube at a time.",
    "Up to rotation, up to reversal": "Other ways to count foldings. The first tells mirror images apart, unlike "
    "classes. The second also counts a folding as one with itself read from the other end.",
}


class _OfSnakes(Presenter):
    glossary = _GLOSSARY
    gist = (
        "A snake is a chain of small cubes that must be folded into a box. In a cubic box, every 48 ways are just one "
        "folding, turned and mirrored."
    )

    def emblem(self) -> Exhibit:
        from everyway.puzzles.snake.showing import pictures

        return pictures.emblem()


class SnakePresenter(_OfSnakes):
    title = "Snake cubes"
    introduction = (
        "A snake cube is a chain of small cubes on a cord, which either runs straight through a cube or turns a "
        "right angle in it. A solution, or folding, packs the whole chain into a box, and foldings that differ only "
        "by turning or mirroring the box are one class."
    )
    examples = 4
    viewing: Mapping[str, str] = {"from_end": _FROM_END}
    conventions, notations = CONVENTIONS, tuple(FORMS)
    headings: Mapping[str, str | None] = {"cell_0": "cells", "step_1": "directions", "x_0 y_0 z_0": "coordinates"}

    def question(self, puzzle: Any) -> str:
        return f"Ways to fold the snake {_called(puzzle.joints, puzzle.box)} into a {puzzle.box} box"

    def manner(self, puzzle: Any) -> str:
        return "" if puzzle.begin is None else f"begins at cube {puzzle.begin} and so grows in another order"

    def read(
        self,
        text: str,
        box: BoxOption = None,
        from_end: Annotated[bool, Option(_FROM_END)] = False,
        snake: Annotated[str | None, Option("Hold a folding against this snake.", "NAME|NOTATION")] = None,
        notation: str | None = None,
    ) -> Shown:
        found = judge(text, Box.parse(box) if box else None, snake, notation)
        path, how = found.path, FORMS[found.form].description
        joints = None if path.faults() else path.joints
        fields: dict[str, Any] = {"joints": joints, "box": str(found.box), "folding": None, "read_as": how}
        # A short list is more often a row of pitches than a wrong, or very thin, folding.
        thin = 1 in found.box and found.box.cells <= 12
        wrong = found.fault and len(path.places) <= 32 and found.box != (3, 3, 3)
        doubt = 2 if (thin or wrong) and "cells" not in text else 0
        if found.fault:
            brief = f"Read as {how}, in a {found.box} box: {' '.join(','.join(map(str, at)) for at in path.places)}"
            if joints and 1 in path.extent and 1 not in found.box:
                brief += f"\nIt lies flat. If it is a snake to be folded: everyway snake {joints}"
            return Shown("Not a folding", brief=brief, fault=found.fault, fields=fields, doubt=doubt)
        entry = identify(path.joints, found.box)
        lines = [f"Read as {how}: cells {','.join(map(str, found.cells))}"]
        lines += ["It begins at that snake's last cube."] if found.reversed else [f"This is {entry}."] if entry else []
        fields["folding"] = found.cells
        whole = shown(found.cells, found.box, from_end)
        return whole._replace(brief="\n".join(lines), fields=fields, doubt=doubt)

    def skim(self, text: str, notation: str | None) -> Shown | None:
        if not (found := plain_folding(text) if notation == "cells" else None):
            return None
        (cells, box), joints = found, rules.joints_of(*found)
        fields = {"joints": joints, "box": str(box), "folding": cells, "read_as": FORMS["cells"].description}
        return Shown(_title(joints, box), fields=fields)

    def first(self, puzzle: Any, row: list[int] | None) -> Shown:
        found = super().first(puzzle, row)
        found = found._replace(text="\n\n".join(filter(None, (found.text, one_slip_away(puzzle.joints, puzzle.box)))))
        return found._replace(fault=found.fault and _no_folding(puzzle), fields={"folding": None, **found.fields})

    def show(self, puzzle: Any, row: list[Any], **options: Any) -> Shown:
        return shown(row, puzzle.box, options.get("from_end", False))

    def remarks(
        self, puzzle: Any, summary: Summary, classes: Callable[[], list[list[int]]], from_end: bool = False
    ) -> Iterator[str]:
        if not summary.classes:
            yield _no_folding(puzzle)
        elif summary.mode != "count" and summary.classes <= FEW_CLASSES:
            for place, folding in enumerate(classes(), 1):
                yield f"\nClass {place} of {summary.classes}\n\n{describe(folding, puzzle.box, from_end)}"
        if summary.classes and summary.mode != "count":
            yield "\nWith --html fold.html, this also writes a page that folds class 1 step by step."
        if summary.classes and (hint := one_slip_away(puzzle.joints, puzzle.box)):
            yield f"\n{hint}"

    def exhibits(self, puzzle: Any, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
        from everyway.puzzles.snake.showing import pictures

        return [
            pictures.cord(row, f"Class {at} of {tally['classes']:,}. The cord starts at the dot.", puzzle.box)
            for at, row in enumerate(examples, 1)
        ]


class SurveyPresenter(_OfSnakes):
    title = "Surveys"
    headline = ("snakes", "unique", "most_foldings", "solutions", "classes")
    first = None  # type: ignore[assignment]
    introduction = (
        "A survey finds every snake that can be folded into a box, and in how many ways each one folds. It walks every "
        "path through all the cells of the box, and groups those solutions by the snake that each is a folding of."
    )

    def question(self, puzzle: Any) -> str:
        return f"Ways to fold any snake at all into a {puzzle.box} box"

    def explain(self, figure: str) -> str:
        return {
            "straights_1": "snakes with 1 straight joint",
            "snakes": "snakes that fold",
            "palindromes": "snakes that are alike from both ends",
            "unique": "snakes with just one folding, up to reversal",
            "most_foldings": "foldings up to reversal, the most of any snake",
        }.get(figure, f"snakes with {figure.removeprefix('straights_')} straight joints")

    def show(self, puzzle: Any, row: list[Any], **options: Any) -> Shown:
        joints, classes, _ = row
        if (found := first_folding(joints, puzzle.box)) is None:
            raise ResultError(f"the survey holds the snake {joints}, but that doesn't fold.")
        title = f"{joints}, in one of its {classes:,} classes"
        return shown(found, puzzle.box, options.get("from_end", False))._replace(title=title)

    def remarks(self, puzzle: Any, summary: Summary, classes: Callable[[], list[list[int]]]) -> Iterator[str]:
        yield f"They are the foldings of {counted(summary.figures['snakes'], 'snake')}."

    def exhibits(self, puzzle: Any, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
        from everyway.puzzles.snake.showing import pictures

        return pictures.histograms(histogram(tally, "straights"), histogram(tally, "up_to_reversal"))


class ManyPresenter(_OfSnakes):
    title = "Files of snakes"
    headline = ("snakes", "foldable", *CONVENTIONS)
    first = None  # type: ignore[assignment]
    introduction = (
        "Each of these datasets is a file of snakes. S is a cube that the cord runs straight through, and T one in "
        "which it turns. Effort is the number of partial foldings that the search had to try."
    )

    def question(self, puzzle: Any) -> str:
        return f"Ways to fold the {counted(len(puzzle.lines), 'snake')} of {puzzle.name}, added up"

    def chart_data(self, puzzle: Any, frame: pd.DataFrame) -> Tally:
        return Tally(("snake", *row) for row in frame.nlargest(MOST_LISTED, "effort").itertuples(index=False))

    def exhibits(self, puzzle: Any, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
        snakes = pd.DataFrame([key[1:] for key in tally if isinstance(key, tuple)], columns=puzzle.schema.names)
        hardest = snakes.sort_values("line").nlargest(MOST_LISTED, "effort")
        some = "" if len(puzzle.lines) <= MOST_LISTED else f" {MOST_LISTED} hardest"
        return [Exhibit(f"The{some} snakes.", hardest.rename(columns=self.explain))]

    def show(self, puzzle: Any, row: list[Any], **options: Any) -> Shown:
        joints = puzzle.joints[puzzle.lines.index(row[0])]
        if (found := first_folding(joints, puzzle.box_of(joints))) is None:
            return Shown(f"Line {row[0]}", f"{joints} has no folding.")
        return shown(found, puzzle.box_of(joints), options.get("from_end", False))

    def remarks(
        self, puzzle: Any, summary: Summary, classes: Callable[[], list[list[int]]], **_: bool
    ) -> Iterator[str]:
        yield f"Of {counted(summary.figures['snakes'], 'snake')}, {summary.figures['foldable']:,} can be folded."

    def left_out(self, puzzle: Any) -> str | None:
        which = f"{counted(len(puzzle.bad_lines), 'line')} that couldn't be read"
        return f"{which} ({shorten(ranges(list(puzzle.bad_lines)), 60)})" if puzzle.bad_lines else None


def histogram(tally: Mapping[Any, int], column: str) -> dict[int, int]:
    """How many snakes of a survey have each value of `straights` or `up_to_reversal`."""
    return dict(sorted((int(key[1]), n) for key, n in tally.items() if isinstance(key, tuple) and key[0] == column))


def shown(folding: Sequence[int], box: Box, from_end: bool = False) -> Shown:
    def exhibits() -> list[Exhibit]:
        from everyway.puzzles.snake.showing.pictures import stepper

        return [stepper(folding, box, from_end)]

    title = _title(rules.joints_of(folding, box), box)
    return Shown(title, describe(folding, box, from_end), fields={"folding": folding}, exhibits=exhibits)


def _title(joints: str, box: Box) -> str:
    return f"A folding of {joints} in a {box} box"


def _called(joints: str, box: Box) -> str:
    """Short enough for a heading. The digits tell apart two long snakes that begin alike."""
    if entry := identify(joints, box):
        return str(entry)
    return joints if len(joints) <= 25 else f"{joints[:12]}… ({hashlib.sha256(joints.encode()).hexdigest()[:8]})"


def _no_folding(puzzle: Any) -> str:
    reason = why_none(puzzle.joints, puzzle.box) or "every way was tried"
    joints, box = puzzle.joints, puzzle.box
    lines = f"This snake has no folding: {reason}.", nearest([joints], box), how_to_repair(joints, box)
    return "\n".join(filter(None, lines))
