"""Find one folding, or say why there is none.

In a large box, depth-first search loses itself under an early mistake. So each try of the hunt is a beam, which keeps
only the most promising boards of each level.
"""

from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from everyway.core.hunt import PIECES, WHOLE, Catch, Try, hunt, pieces_to
from everyway.core.tree import ROOT, Frontier, sample
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.chain import Chain, stops_of
from everyway.puzzles.snake.kernels import NO_PRUNING
from everyway.puzzles.snake.order import cheapest_order
from everyway.puzzles.snake.search import SnakeSearch

BEAM, QUICK_BEAM = 1 << 15, 1 << 9


def tries(joints: str, box: Box, begin: int | None = None) -> Try:
    """Each finds the least row of some class."""
    return partial(_try, joints, box, cheapest_order(joints, box, begin))


def first_folding(joints: str, box: Box) -> list[int] | None:
    return hunt(tries(joints, box))


@lru_cache(maxsize=64)
def folds(joints: str, box: Box) -> bool | None:
    """None if a few seconds don't tell."""
    if SnakeSearch(joints, box, "classes", cheapest_order(joints, box)).estimate(ROOT)[0].sum() < 3:
        return first_folding(joints, box) is not None
    return tries(joints, box)(WHOLE).row is not None or None


def _try(joints: str, box: Box, order: str, share: int) -> Catch:
    if _counting_argument(joints, box):
        return Catch(None, True)
    search = SnakeSearch(joints, box, "classes", order)
    if share == WHOLE and (catch := _beam(search, [], QUICK_BEAM)) != (None, False):
        return catch
    return _beam(search, pieces_to(share), BEAM)


def _beam(search: SnakeSearch, pieces: list[int], width: int) -> Catch:
    """Where a level is too wide, it is dealt out and the next of the `pieces` kept. Past the last, the best are."""
    parents, labels, boards = search.advance(0, search.root())
    thorough = True
    level = Frontier(1, boards, parents, labels, Frontier(0, search.root(), np.zeros(1, np.intp), ROOT, None))
    for depth in range(1, search.height):
        growth = search.growth(depth)
        parents, labels, boards = growth(level.boards)
        kept = np.arange(len(parents))
        while len(kept) > width and pieces:
            kept = kept[pieces.pop(0) :: PIECES]
        if len(kept) > width:
            kept, thorough = kept[_best(growth.scores()[kept], width)], False
        level.boards = level.boards[:, :0].copy()  # Of a finished level, only the way back is needed.
        level = Frontier(depth + 1, boards.take(kept, axis=1), parents[kept], labels[kept], level)
    return Catch(search.least_rows(level.paths()[:1])[0].tolist() if len(level) else None, thorough)


def _best(scores: NDArray[np.int64], width: int) -> NDArray[np.intp]:
    """Where the highest are, with ties taken from all over. Counting them is several times faster than sorting."""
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
        found = sample(chain, ROOT, 4096)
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
