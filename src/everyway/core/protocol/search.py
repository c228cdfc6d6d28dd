"""A tree whose leaves give a puzzle's solutions (docs/overriding.md)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.protocol.tree import Boards, Rows, Step, Tree, as_bytes, estimate_size, paths, walk

Mode = Literal["all", "classes", "count"]
Tally = Counter[Any]
"""Numbers that add up over rows. Keys that are strings are counts to report; tuples are for charts."""
CHECKED_ROWS, STRIDE = 1 << 16, 61
"""A task holds so many of its first rows against the rules, and then one in every STRIDE."""


class Batch(NamedTuple):
    """A bounded piece of a search's work."""

    counts: Mapping[str, int]
    """What it adds to `nodes`, `solutions` and, if they are computed, `classes`."""
    columns: Sequence[Any] = ()
    """Rows to store, as one array for each field of the puzzle's schema.

    A count stores none, but those that it gives are held against the rules. They need only the puzzle's `columns`.
    """

    @classmethod
    def of(cls, rows: Rows, is_canonical: NDArray[np.bool_], orbit_size: NDArray[Any], **counts: int) -> Batch:
        """A batch of solutions."""
        return cls(counts, [*np.ascontiguousarray(rows.T), is_canonical, as_bytes(orbit_size, "an orbit's size")])


class Output(NamedTuple):
    """An estimate of what a search finds and stores."""

    solutions: float | None
    """It is None if the number of leaves doesn't tell."""
    rows: float
    disk_bytes: float


class Search(Tree):
    """By default each leaf's labels are one solution, and its class follows from the puzzle's `images`."""

    revision = 1
    """Raise it with any change to what a prefix means. Parts of two revisions are never added."""
    node_seconds = 5e-8
    """The rough cost of a node and, below, of a leaf. Constants, so that a plan depends on no machine."""
    leaf_seconds = 2e-7
    beam = 2048
    """How many boards the estimate follows."""
    spread = 64
    """How many prefixes a task should have, for the errors of their estimates to cancel."""
    _least_bytes = 1 << 30
    """What to give a worker even without tables, for the rows that it holds."""
    memory = 0
    """Bytes of tables that one task holds, if enough to matter."""

    @property
    def settings(self) -> dict[str, Any]:
        """Any choice that shaped this tree. It is stored, and handed back to `Puzzle.search` on resuming."""
        return {}

    @property
    def _step_seconds(self) -> float:
        """What one board costs in an estimate."""
        return self.node_seconds + 1e-7

    def estimate(self, prefixes: Rows) -> tuple[NDArray[np.float64], float]:
        """The seconds that each prefix will take, and the leaves under them all."""
        found = estimate_size(self, prefixes, max(self.beam, 2 * len(prefixes)))
        seconds = found.nodes * self.node_seconds + found.leaves * self.leaf_seconds
        # A prefix that the beam missed is not known to be cheap.
        return seconds if found.exact else 0.8 * seconds + 0.2 * seconds.mean(), float(found.leaves.sum())

    def output(self, leaves: float) -> Output:
        """What to expect of a tree with about so many leaves. With `batches` of its own, they may be no solutions."""
        return Output(leaves if type(self).batches is Search.batches else None, leaves, leaves * self.height / 2)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        """Everything under the prefixes. The same prefixes always give the same rows."""
        for rows, nodes in paths(self, prefixes, self.height):
            alone = np.ones(len(rows), np.bool_)
            yield Batch.of(rows, alone, alone, nodes=nodes, solutions=len(rows), classes=len(rows))

    def stand_in(self) -> Search:
        """A search for `--dry-run` to time. It does the same work as this one, under prefixes that divide it finely."""
        return self


class Numbered(Search):
    """Work that is a list of `size` pieces. A prefix is the first octal digits of a piece's number."""

    def __init__(self, size: int) -> None:
        self.size, self.height = size, len(f"{size - 1:o}")

    def root(self) -> Boards:
        return np.zeros((1, 1), np.int64)

    def advance(self, depth: int, boards: Boards) -> Step:
        numbers = boards[0][:, None] * 8 + np.arange(8)
        parents, digits = np.nonzero(numbers * 8 ** (self.height - depth - 1) < self.size)
        return Step(parents, digits, numbers[parents, digits][None])

    def numbers(self, prefixes: Rows) -> list[int]:
        return [
            number for level, _ in walk(self, prefixes, self.height) if level for number in level.boards[0].tolist()
        ]
