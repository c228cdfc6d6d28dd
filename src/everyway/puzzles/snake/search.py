"""The search for one snake's foldings, from whichever end is cheaper."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from everyway.core.search import Batch, Mode, Output, Search
from everyway.core.tree import ROOT, Rows, paths, sample, walk
from everyway.puzzles.snake import symmetry
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.chain import Chain

CLASSES_A_BATCH = 2048


def starts_backwards(joints: str, box: Box) -> bool:
    """Whether the tree from the last cube looks smaller. The two can differ a hundredfold."""

    def nodes(chain: str, beam: int) -> float:
        return float(sample(Chain(chain, box), ROOT, beam).nodes[0])

    # In a small tree, looking further would cost more than it could save.
    if joints == joints[::-1] or (forwards := nodes(joints, 256)) < 1e6:
        return False
    if min(forwards, backwards := nodes(joints[::-1], 256)) < 2e7:
        return backwards < forwards
    return nodes(joints[::-1], 4096) < nodes(joints, 4096)


class SnakeSearch(Chain, Search):
    def __init__(self, joints: str, box: Box, mode: Mode, backwards: bool) -> None:
        super().__init__(joints[::-1] if backwards else joints, box)
        self.snake, self.mode, self.backwards, self.maps = joints, mode, backwards, box.symmetries()
        self.beam = 1024 if self.words == 1 else 8192  # A narrow beam dies out early in a large box.
        self.node_seconds = 1e-8 if self.words == 1 else 4e-8 * self.words
        self.rows_a_class = {"all": len(self.maps), "classes": 1, "count": 0}[mode]
        self.leaf_seconds = 1e-8 * box.cells * self.rows_a_class

    @property
    def method(self) -> dict[str, Any]:
        return {"backwards": self.backwards}

    def output(self, leaves: float) -> Output:
        return Output(
            leaves * len(self.maps), leaves * self.rows_a_class, leaves * self.box.cells * self.rows_a_class**0.5 / 4
        )

    def least_rows(self, labels: Rows) -> Rows:
        """The least row of each leaf's class, from the snake's own first cube whichever end was searched."""
        rows = self.foldings(labels)
        return symmetry.least_images(rows[:, ::-1], self.maps) if self.backwards else rows

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        maps = len(self.maps)
        if self.mode == "count" and not symmetry.reads_both_ways(self.snake):
            for level, nodes in walk(self, prefixes, self.height):
                found = len(level or ())
                yield Batch({"nodes": nodes, "solutions": found * maps, "classes": found, "up_to_reversal": found})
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
                    yield Batch({"up_to_reversal": symmetry.count_up_to_reversal(least, self.snake, self.box)})
