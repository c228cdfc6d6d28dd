"""The protocol at which a puzzle meets the runner, the store and the report.

A `Puzzle` says what a solution is; its `Search` is a tree whose leaves give the solutions. A new puzzle
subclasses both and writes only the abstract methods (docs/new-puzzle.md).
"""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from everyway.errors import InputError
from everyway.tree import Rows, Tree, paths, sample

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Mode = Literal["all", "classes", "count"]
Tally = Counter[Any]
"""Numbers that add up over rows. Keys that are strings are counts to report; tuples are for charts."""


class Batch(NamedTuple):
    """A bounded piece of a search's work."""

    counts: Mapping[str, int]
    """What it adds to `nodes`, `solutions` and, if they are computed, `classes`."""
    columns: Sequence[Any] = ()
    """Rows to store, as one array for each field of the puzzle's schema."""

    @classmethod
    def of(cls, rows: Rows, is_canonical: NDArray[np.bool_], orbit_size: NDArray[Any], **counts: int) -> Batch:
        """A batch of solutions."""
        return cls(counts, [*np.ascontiguousarray(rows.T), is_canonical, orbit_size.astype(np.uint8)])


class Output(NamedTuple):
    """An estimate of what a search finds and stores."""

    solutions: float
    rows: float
    disk_bytes: float


class Known(NamedTuple):
    """A count from elsewhere, only ever compared with a computed one."""

    value: int
    source: str


class Exhibit(NamedTuple):
    """A picture or table for the report's web page."""

    caption: str
    content: Figure | pd.DataFrame


class Search(Tree):
    """By default each leaf's labels are one solution, and a class of its own."""

    node_seconds = 5e-8
    """The rough cost of a node and, below, of a leaf. Constants, so that a plan depends on no machine."""
    leaf_seconds = 2e-7
    beam = 2048
    """How many boards the estimate follows."""
    spread = 64
    """How many prefixes a task should have, for the errors of their estimates to cancel."""
    memory = 0
    """Bytes of tables that one task holds, if enough to matter."""

    @property
    def method(self) -> dict[str, Any]:
        """Any choice that shaped this tree. It is stored, and handed back to `Puzzle.search` on resuming."""
        return {}

    def estimate(self, prefixes: Rows) -> tuple[NDArray[np.float64], float]:
        """The seconds that each prefix will take, and the leaves under them all."""
        found = sample(self, prefixes, max(self.beam, 2 * len(prefixes)))
        seconds = found.nodes * self.node_seconds + found.leaves * self.leaf_seconds
        # A prefix that the beam missed is not known to be cheap.
        return seconds if found.exact else 0.8 * seconds + 0.2 * seconds.mean(), float(found.leaves.sum())

    def output(self, leaves: float) -> Output:
        """What to expect of a tree with about so many leaves."""
        return Output(leaves, leaves, leaves * self.height / 2)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        """Everything under the prefixes. The same prefixes always give the same rows."""
        for rows, nodes in paths(self, prefixes, self.height):
            alone = np.ones(len(rows), np.bool_)
            yield Batch.of(rows, alone, alone, nodes=nodes, solutions=len(rows), classes=len(rows))

    def second_opinion(self) -> Search | None:
        """A search of the same tree that reaches each prefix's solutions by another method, if there is one."""
        return None


class Puzzle(ABC):
    """A frozen dataclass whose fields, as JSON, say which puzzle it is."""

    kinds: ClassVar[dict[str, type[Puzzle]]] = {}
    kind: ClassVar[str]
    """The word for this family in a manifest."""
    table: ClassVar[str] = "solutions"
    """The folder that holds the parts."""
    introduction: ClassVar[str] = ""
    """The rules in a few sentences, for the report."""

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            Puzzle.kinds[cls.kind] = cls

    @property
    @abstractmethod
    def name(self) -> str:
        """The dataset's default name."""

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The columns that spell a solution, which are those that the digest covers."""

    @abstractmethod
    def search(self, mode: Mode, **method: Any) -> Search:
        """The search for every solution, one of each class, or just the count."""

    @abstractmethod
    def legal(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows obey the rules. It judges the search, so it must share no code with it."""

    def images(self, rows: Rows) -> Iterator[Rows]:
        """The rows under each symmetry, the identity included. Like `legal`, it judges the search."""
        yield rows

    def known(self) -> dict[str, Known]:
        """Published values of `solutions`, `classes` or any other figure."""
        return {}

    @property
    def whole_classes(self) -> bool:
        """Whether every image of a solution is in the result too."""
        return True

    @property
    def key(self) -> list[str]:
        """The columns in which no two rows may agree."""
        return self.columns

    @property
    def schema(self) -> pa.Schema:
        solution = [(column, pa.uint8()) for column in self.columns]
        return pa.schema([*solution, ("is_canonical", pa.bool_()), ("orbit_size", pa.uint8())])

    @property
    def options(self) -> dict[str, Any]:
        """The arguments that make this puzzle again."""
        return dataclasses.asdict(self)  # type: ignore[call-overload, no-any-return]

    @property
    def labels(self) -> dict[str, Any]:
        """What a summary says of the puzzle, besides its counts."""
        return {}

    def tally(self, frame: pd.DataFrame, mode: Mode) -> Tally:
        """What some stored rows add to the report."""
        solutions = frame["orbit_size"].to_numpy().sum(dtype=np.int64) if mode == "classes" else len(frame)
        tally = Counter(solutions=int(solutions))
        if self.whole_classes:
            tally["classes"] = int(frame["is_canonical"].sum())
        return tally

    def figures(self, tally: Mapping[Any, int]) -> dict[str, int]:
        """The numbers to report, from the tally of a whole dataset."""
        return {key: value for key, value in tally.items() if isinstance(key, str)}

    examples: ClassVar[int] = 0
    """How many of the first classes `exhibits` wants."""

    def exhibits(self, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
        """What the report's web page shows of one dataset."""
        return []

    @classmethod
    def overview(cls, results: Sequence[tuple[Any, Mapping[str, int]]]) -> list[Exhibit]:
        """What the page shows of all of this family's datasets together, given as (puzzle, figures)."""
        return []


def mode_of(count: bool, classes: bool) -> Mode:
    if count and classes:
        raise InputError("--count stores no rows and --classes stores some; choose one of them.")
    return "count" if count else "classes" if classes else "all"
