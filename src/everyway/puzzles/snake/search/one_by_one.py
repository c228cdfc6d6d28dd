"""The search for a file of snakes: each is counted whole, one after another."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from statistics import fmean

from everyway.core.protocol.search import Batch, Numbered, Output, Tally
from everyway.core.protocol.tree import ROOT, Rows
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.search.foldings import SnakeSearch
from everyway.puzzles.snake.symmetry import CONVENTIONS

MOST_ESTIMATED = 20


class OneByOne(Numbered):
    """A row is a snake's line and joints, its four counts, the nodes that it took, and its name if snakes have any."""

    def __init__(
        self, lines: Sequence[int], joints: Sequence[str], names: Sequence[str], box_of: Callable[[str], Box]
    ) -> None:
        super().__init__(len(lines))
        self.lines, self.joints, self.names, self.box_of = lines, joints, names, box_of

    @cached_property
    def leaf_seconds(self) -> float:  # type: ignore[override]
        """A small snake's cost follows from its length. A large one's doesn't, so some of those are estimated."""
        large = [joints for joints in self.joints if len(joints) > 62]
        small = sum(1e-3 * 10 ** (max(0, len(joints) - 25) / 12) for joints in self.joints if len(joints) <= 62)
        some = [self._search(joints).estimate(ROOT)[0].sum() for joints in large[:: 1 + len(large) // MOST_ESTIMATED]]
        return float(small + len(large) * fmean(some or [0])) / self.size

    def _search(self, joints: str) -> SnakeSearch:
        return SnakeSearch(joints, self.box_of(joints), "count", backwards=False)

    def output(self, leaves: float) -> Output:
        return Output(None, leaves, 20 * leaves)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        rows = []
        for at in self.numbers(prefixes):
            search, counts = self._search(self.joints[at]), Tally()
            for batch in search.batches(ROOT):
                counts.update(batch.counts)
                yield Batch(batch.counts)
            counts["up_to_rotation"] = counts["solutions"] // len(search.box.symmetries(mirrors=False))
            figures = (counts[name] for name in (*CONVENTIONS, "nodes"))
            rows.append((self.lines[at], self.joints[at], *figures, *self.names[at : at + 1]))
        yield Batch({"snakes": len(rows)}, list(map(list, zip(*rows, strict=True))))
