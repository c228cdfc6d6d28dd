"""The search for every snake that folds into a box.

It walks every path through all the cells, and groups the paths by their joints. The tree is that of the joints, not of
the cells: a prefix is how a snake begins, and its task walks every path that begins so. All paths of one snake then
meet in one task, which adds them up and writes finished rows, so workers never have to exchange anything. Of a snake
and its reverse, only the one that sorts first is kept.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from everyway.core.errors import InputError
from everyway.core.protocol.search import Batch, Output, Search
from everyway.core.protocol.tree import ROOT, Boards, Rows, Step, estimate_size, paths
from everyway.puzzles.snake import symmetry
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.search.chain import Chain

MOST_CELLS = 64
"""A snake's joints are kept as the bits of one word."""
MOST_CLASSES = 1e12
_PATH_SECONDS, _NODE_SECONDS = 4e-7, 1.2e-8
_PENDING_ROWS = 2_000_000


def refuse_too_large(box: Box) -> None:
    if box.cells <= 36:
        return
    found = estimate_size(Chain("?" * (box.cells - 2), box), ROOT, 1 << 14)
    classes, maps = found.leaves[0], len(box.symmetries())
    if classes > MOST_CLASSES or box.cells > MOST_CELLS:
        hours = (found.nodes[0] * _NODE_SECONDS + classes * _PATH_SECONDS) / 3600
        size = f"about {classes * maps:.1e} paths in {classes:.1e} classes" if classes else "too many paths to estimate"
        raise InputError(
            f"a survey of {box} can't be done: it has {size}, some {hours:.2g} core-hours of work. "
            f"The limits are {MOST_CLASSES:.0e} classes and {MOST_CELLS} cells."
        )


class Surveying(Search):
    """A label is 0 for `S` and 1 for `T`. A board is the number of straight joints just laid."""

    node_seconds = 3e-5
    """The cost of estimating one prefix a level further. That of the search itself is worked out by `estimate`."""
    _least_bytes = 2 << 30

    def __init__(self, box: Box) -> None:
        self.box, self.height, self.maps = box, box.cells - 2, len(box.symmetries())
        # Each prefix walks the top of the tree of paths again, which only a large survey can afford often.
        self.spread = 4 if box.cells <= 36 else 64

    def root(self) -> Boards:
        return np.zeros((1, 1), np.int64)

    def advance(self, depth: int, boards: Boards) -> Step:
        parents, turns = np.nonzero((boards[0][:, None] + 2 < max(self.box)) | [False, True])
        return Step(parents, turns, np.where(turns, 0, boards[:, parents] + 1))

    def estimate(self, prefixes: Rows) -> tuple[NDArray[np.float64], float]:
        beam = 256 if self.box.cells <= 27 else max(512, (1 << 15) // len(prefixes))
        found = [estimate_size(self._chain(prefix), ROOT, beam) for prefix in prefixes]
        leaves = np.array([one.leaves[0] for one in found])
        return np.array([one.nodes[0] for one in found]) * _NODE_SECONDS + leaves * _PATH_SECONDS, float(leaves.sum())

    def output(self, leaves: float) -> Output:
        snakes = leaves / 9  # as in 3x3x3 and 3x3x4
        return Output(leaves * self.maps, snakes, 4.5 * snakes)

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        return self.survey((self._chain(prefix), ROOT) for prefix in prefixes)

    def stand_in(self) -> Search:
        return _EveryPath(self)

    def survey(self, walks: Iterable[tuple[Chain, Rows]]) -> Iterator[Batch]:
        """The snakes of the paths that lie under some prefixes of each chain."""
        pending: list[pd.DataFrame] = []
        yield Batch({"snakes": 0})
        for chain, starts in walks:
            for labels, nodes in paths(chain, starts, chain.height):
                yield Batch({"nodes": nodes, "solutions": len(labels) * self.maps, "classes": len(labels)})
                pending.append(self._snakes_of(chain.foldings(labels)))
                if sum(map(len, pending[1:])) > _PENDING_ROWS:
                    pending = [_aggregate(pending)]
            if len(pending[0]) > _PENDING_ROWS // 4:  # No snake has two prefixes, so these are finished.
                yield from self._finished(pending)
                pending = []
        yield from self._finished(pending)

    def _finished(self, pending: list[pd.DataFrame]) -> Iterator[Batch]:
        snakes = _aggregate(pending) if pending else pd.DataFrame()
        for first in range(0, len(snakes), 1 << 18):
            some = snakes.iloc[first : first + (1 << 18)]
            yield Batch({"snakes": len(some)}, self._columns(some))

    def _chain(self, prefix: NDArray[np.uint8]) -> Chain:
        return Chain("".join("ST"[turn] for turn in prefix).ljust(self.height, "?"), self.box)

    def _snakes_of(self, rows: Rows) -> pd.DataFrame:
        """For each path whose snake is kept: the snake as bits, first joint highest, and what the path counts for."""
        forwards, backwards = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64)
        for joint, turns in enumerate(~symmetry.straights(rows).T):
            bits = turns.astype(np.int64)
            forwards |= bits << self.height - 1 - joint
            backwards |= bits << joint
        counted, palindromes = np.ones(len(rows), np.int64), forwards == backwards
        twice = rows[palindromes]
        counted[palindromes] = ~symmetry.precedes(symmetry.least_images(twice[:, ::-1], self.box.symmetries()), twice)
        kept = forwards <= backwards
        return pd.DataFrame({"snake": forwards[kept], "classes": 1, "up_to_reversal": counted[kept]})

    def _columns(self, snakes: pd.DataFrame) -> list[Any]:
        turns = (snakes["snake"].to_numpy()[:, None] >> np.arange(self.height)[::-1] & 1).astype(np.uint8)
        offsets = np.arange(len(snakes) + 1, dtype=np.int32) * self.height
        joints = pa.StringArray.from_buffers(len(snakes), pa.py_buffer(offsets), pa.py_buffer(turns + ord("S")))
        straights = self.height - turns.sum(axis=1, dtype=np.uint8)
        palindrome = (turns == turns[:, ::-1]).all(axis=1)
        return [joints, snakes["classes"].to_numpy(), snakes["up_to_reversal"].to_numpy(), straights, palindrome]


class _EveryPath(Chain, Search):
    """A survey's work, divided by where the paths lie. By joints, a few prefixes hold nearly all of it."""

    node_seconds, leaf_seconds = _NODE_SECONDS, _PATH_SECONDS

    def __init__(self, surveying: Surveying) -> None:
        super().__init__("?" * surveying.height, surveying.box)
        self.surveying = surveying

    def batches(self, prefixes: Rows) -> Iterator[Batch]:
        """It gives no rows, since it meets only some of each snake's paths."""
        return (Batch(batch.counts) for batch in self.surveying.survey([(self, prefixes)]))


def _aggregate(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames).groupby("snake", as_index=False).sum()
