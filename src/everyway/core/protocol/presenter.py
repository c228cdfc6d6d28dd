"""How a puzzle looks to people: its words, pictures and pages. A puzzle works without any."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from everyway.core.protocol.search import Tally
from everyway.core.protocol.summary import Summary
from everyway.core.protocol.tree import Rows

if TYPE_CHECKING:
    from markupsafe import Markup
    from matplotlib.figure import Figure


class Exhibit(NamedTuple):
    """A picture, table or piece of HTML for a web page."""

    caption: str
    content: Figure | pd.DataFrame | Markup


class Shown(NamedTuple):
    """One solution, or something that was typed as one."""

    title: str
    text: str = ""
    """The solution in full, which `show` prints."""
    brief: str = ""
    """The short account that `check` prints. If there is a fault, it says what was read, and in which notation."""
    fault: str | None = None
    """Why it is no solution."""
    fields: Mapping[str, Any] = {}
    """What `--json` prints."""
    exhibits: Callable[[], list[Exhibit]] = list
    doubt: int = 0
    """How much doubt there is that the text was meant for this puzzle: 0 for none, 1 for some, 2 for much."""


class Presenter:
    """Override what you have something to say about, and set an instance as the puzzle's `presenter`."""

    title = ""
    introduction = ""
    """The rules in a few sentences, for the report."""
    gist = ""
    """What a reader must know to understand the counts on the report's first screen, in a sentence or two."""
    conventions: Sequence[str] = ("solutions", "classes")
    """The figures that get a column in the report."""
    glossary: Mapping[str, str] = {}
    """The meanings of the puzzle's other words, for the report."""
    headline: Sequence[str] = ()
    """The figures that the web page shows at once, if they are not the conventions."""
    examples = 0
    """How many of the first classes `exhibits` wants."""

    read: Callable[..., Shown] | None = None
    """Judges a typed solution for `check` and `show`. Its parameters after the text become their options."""
    notations: Sequence[str] = ()
    """The values of `--notation` that `read` is for."""
    headings: Mapping[str, str | None] = {}
    """How the columns of an input begin in a table, such as `move_1`, each with the notation that this suggests."""

    viewing: Mapping[str, str] = {}
    """Flags of the puzzle's command, each with its help. `show` and `remarks` get those that are given, as keywords."""

    def skim(self, text: str, notation: str | None) -> Shown | None:
        """A short cut for `check --each`: the title and fields that `read` would give, if it is plainly a solution."""
        return None

    def first(self, puzzle: Any, row: list[Any] | None) -> Shown:
        """What `--first` found; None if there is no solution. Set `first = None` for a puzzle that can't offer it."""
        if row is None:
            return Shown("", fault="There is no such solution: every way was tried.", fields={"solution": None})
        shown = self.show(puzzle, row)
        return shown._replace(fields={"solution": row, **shown.fields})

    def question(self, puzzle: Any) -> str:
        """What was counted, in words."""
        return ""

    def manner(self, puzzle: Any) -> str:
        """How its search differs from the usual one, as words that can follow "a run which"."""
        return ""

    def explain(self, figure: str) -> str:
        return figure.replace("_", " ")

    def terms(self, puzzle: Any) -> str:
        """What the names of its figures mean for this very puzzle, where the glossary can't say."""
        return ""

    def chart_data(self, puzzle: Any, frame: pd.DataFrame) -> Tally:
        """What `exhibits` needs added up over the stored rows, under keys that are tuples."""
        return Tally()

    def emblem(self) -> Exhibit | None:
        """A picture of the puzzle itself, to stand beside the introduction."""
        return None

    def exhibits(self, puzzle: Any, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
        """What the report's web page shows of one dataset."""
        return []

    def overview(self, results: Sequence[tuple[Any, Mapping[str, int]]]) -> list[Exhibit]:
        """What it shows of all this family's datasets together, given as (puzzle, figures)."""
        return []

    def show(self, puzzle: Any, row: list[Any], **options: Any) -> Shown:
        """A stored row, given the options of `show`."""
        return Shown("", ",".join(map(str, row)))

    def remarks(self, puzzle: Any, summary: Summary, classes: Callable[[], list[list[int]]]) -> Iterator[str]:
        """What to print after a run. `classes` reads the canonical rows, or all those of a sample."""
        yield from ()

    def left_out(self, puzzle: Any) -> str | None:
        """What the puzzle lacks of what was typed for it. The run goes on, and then ends with this as an error."""
        return None
