"""Find one folding, or say why there is none.

In a large box, depth-first search loses itself under an early mistake. So each try of the hunt is a beam, which keeps
only the most promising boards of each level.
"""

from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from everyway.core.protocol.hunt import PIECES, WHOLE, Catch, Try, hunt, pieces_to
from everyway.core.protocol.tree import ROOT, Frontier, Rows, estimate_size, walk
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.search.chain import Chain, stops_of
from everyway.puzzles.snake.search.foldings import SnakeSearch
from everyway.puzzles.snake.search.kernels import NO_PRUNING
from everyway.puzzles.snake.search.order import HASTY_NODES, cheapest_order

BEAM = 1 << 15


def tries(joints: str, box: Box, begin: int | None = None) -> Try:
    """The function that makes one try of a hunt. What it finds is the least row of some class."""
    if (catch := _glance(joints, box, begin)).row or catch.thorough:
        return lambda _: catch
    return partial(_try, joints, box, cheapest_order(joints, box, begin), BEAM)


def _glance(joints: str, box: Box, begin: int | None = None) -> Catch:
    """A narrow beam in a hasty order, which settles an easy snake."""
    if _counting_argument(joints, box):
        return Catch(None, True)
    return _try(joints, box, cheapest_order(joints, box, begin, HASTY_NODES), BEAM // 8, WHOLE)


def first_folding(joints: str, box: Box) -> list[int] | None:
    return hunt(tries(joints, box))


def has_a_folding(joints: str, box: Box) -> bool:
    """Whether the snake folds, however long it takes to tell. Unlike a hunt, this loses no time on one that doesn't."""
    if _counting_argument(joints, box):
        return False
    if box.cells > 64 and _glance(joints, box).row:
        return True
    search = SnakeSearch(joints, box, "count", cheapest_order(joints, box))
    return any(level is not None for level, _ in walk(search, ROOT, search.height))


@lru_cache(maxsize=64)
def folds(joints: str, box: Box) -> bool | None:
    """Whether the snake folds, or None if a few seconds don't tell."""
    if (catch := _glance(joints, box)).row or catch.thorough:
        return catch.row is not None
    search = SnakeSearch(joints, box, "classes", cheapest_order(joints, box, None, HASTY_NODES))
    return first_folding(joints, box) is not None if search.estimate(ROOT)[0].sum() < 3 else None


def _try(joints: str, box: Box, order: str, width: int, region: int) -> Catch:
    search = SnakeSearch(joints, box, "classes", order)
    leaves, thorough = beam(search, region, width)
    return Catch(search.least_rows(leaves[:1])[0].tolist() if len(leaves) else None, thorough)


def beam(search: Chain, region: int, width: int) -> tuple[Rows, bool]:
    """Some leaves of a region of the tree, and whether they are all of them.

    Where a level is too wide, it is dealt out into pieces, and the region's kept. Past its last piece, the best are.
    """
    pieces = pieces_to(region)
    root, thorough = Frontier(0, search.root(), np.zeros(1, np.intp), ROOT, None), True
    parents, labels, boards = search.advance(0, root.boards)
    level = Frontier(1, boards, parents, labels, root)
    for depth in range(1, search.height):
        growth = search.growth(depth)
        parents, labels, boards = growth(boards)
        ours = range(len(parents))
        while len(ours) > width and pieces:
            ours = ours[pieces.pop(0) :: PIECES]
        kept = np.arange(ours.start, ours.stop, ours.step)
        if len(kept) > width:
            kept, thorough = kept[_best(growth.scores()[ours.start :: ours.step], width)], False
        if len(kept) < len(parents):
            boards = np.array([row.take(kept) for row in boards])
        level = Frontier(depth + 1, root.boards, parents[kept], labels[kept], level)  # Only the way back is kept.
    return level.paths(), thorough


def _best(scores: NDArray[np.int64], width: int) -> NDArray[np.intp]:
    """The places of the `width` highest scores, with ties taken from all over. Counting is faster here than sorting."""
    behind = scores.max() - scores
    last = np.searchsorted(np.bincount(behind).cumsum(), width)
    better, tied = np.flatnonzero(behind < last), np.flatnonzero(behind == last)
    room = width - len(better)
    return np.hstack([better, tied[np.arange(room) * len(tied) // room]])


def why_none(joints: str, box: Box) -> str | None:
    """A quick reason why the snake doesn't fold, if there is one."""
    if reason := _counting_argument(joints, box):
        return reason
    for side in "FB":
        chain = Chain(joints, box, side * (len(stops_of(joints)) - 1), NO_PRUNING)
        found = estimate_size(chain, ROOT, 4096)
        if found.exact and not found.widths[-1]:
            first, last = sorted((chain.laid[0], chain.laid[int(np.argmin(found.widths)) - 1]))
            if last - first < box.cells - 1:
                return f"cubes {first} to {last} can't lie in the box together, even without the rest"
    return None


def _counting_argument(joints: str, box: Box) -> str | None:
    corners, benders = int((box.walls == 3).sum()), 2 + len(joints) - joints.count("S")
    if benders < corners:
        return f"the box has {corners} corners, and only {benders} cubes are turns or ends, which a corner needs"
    if box == (3, 3, 3) and (straight := len(joints[::2].replace("T", ""))) < 2:
        # The corners need 14 links or more from the 12 edge cells, and only a straight edge cube gives two.
        return f"two of the odd-numbered cubes must run straight along an edge to reach all corners, and {straight} can"
    return None
