"""The search for one snake's foldings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from everyway.core.protocol.search import CHECKED_ROWS, STRIDE, Batch, Mode, Output, Search
from everyway.core.protocol.tree import Rows, paths, walk
from everyway.puzzles.snake import symmetry
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.search.chain import Chain, stops_of
from everyway.puzzles.snake.search.kernels import BY_CELLS, BY_LINKS

CLASSES_A_BATCH = 2048


class SnakeSearch(Chain, Search):
    """Revision 2 has an `order`. Revision 1 grows from one end, the last cube if `backwards`, and prunes less."""

    def __init__(self, joints: str, box: Box, mode: Mode, order: str = "", backwards: bool = False) -> None:
        self.revision = 2 if order else 1
        self._settings: dict[str, Any] = {"order": order} if order else {"backwards": backwards}
        from_an_end = ("B" if backwards else "F") * (len(stops_of(joints)) - 1)
        super().__init__(joints, box, order or from_an_end, BY_LINKS if order else BY_CELLS)
        self.mode, self.maps, words = mode, box.symmetries(), self.segments.words
        self.beam = 1024 if words == 1 else 8192  # A narrow beam dies out early in a large box.
        # Revision 1 keeps its costs, so that a lost plan comes out the same again.
        self.node_seconds = 1.2e-8 * words if order else 1e-8 if words == 1 else 4e-8 * words
        self.rows_a_class = {"all": len(self.maps), "classes": 1, "count": 0}[mode]
        self.leaf_seconds = 1e-8 * box.cells * self.rows_a_class

    @property
    def settings(self) -> dict[str, Any]:
        return self._settings

    def output(self, leaves: float) -> Output:
        return Output(
            leaves * len(self.maps), leaves * self.rows_a_class, leaves * self.box.cells * self.rows_a_class**0.5 / 4
        )

    def least_rows(self, labels: Rows) -> Rows:
        """The least row of each leaf's class. The leaf is only least in the order in which its cubes were laid."""
        rows = self.foldings(labels)
        return symmetry.least_images(rows, self.maps) if "B" in self.order else rows

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        maps = len(self.maps)
        if self.mode == "count" and not symmetry.reads_both_ways(self.joints):
            so_far = 0
            for level, nodes in walk(self, prefixes, self.height):
                found = len(level or ())
                counts = {"nodes": nodes, "solutions": found * maps, "classes": found, "up_to_reversal": found}
                # Spelling out a folding costs more than finding it, so only those are that will be checked.
                labels = level.paths(1 if so_far < CHECKED_ROWS else STRIDE) if level else None
                yield Batch(counts, () if labels is None else list(self.foldings(labels).T))
                so_far += found
            return
        if self.mode == "count":
            yield Batch({"up_to_reversal": 0})
        for labels, nodes in paths(self, prefixes, self.height, CLASSES_A_BATCH):
            yield Batch({"nodes": nodes, "solutions": len(labels) * maps, "classes": len(labels)})
            for first in range(0, len(labels), CLASSES_A_BATCH):
                least = self.least_rows(labels[first : first + CLASSES_A_BATCH])
                if self.mode == "all":
                    yield Batch.of(*symmetry.expand(least, self.maps))
                elif self.mode == "classes":
                    yield Batch.of(least, np.ones(len(least), np.bool_), np.full(len(least), maps))
                else:
                    yield Batch(
                        {"up_to_reversal": symmetry.count_up_to_reversal(least, self.joints, self.box)}, list(least.T)
                    )
