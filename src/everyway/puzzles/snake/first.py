"""Find one folding, in this process; or say why there is none.

In a large box, depth-first search loses itself under an early mistake. So first come beams that keep only the
boards whose free cells are most compact, each wider than the last; the whole tree is walked only if they fail.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from everyway.core.tree import ROOT, Boards, Frontier, Rows, sample, walk
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.chain import Chain
from everyway.puzzles.snake.kernels import count_links
from everyway.puzzles.snake.search import SnakeSearch, starts_backwards

BEAMS = (1 << 8, 1 << 11, 1 << 14, 1 << 16, 1 << 18)


def first_folding(joints: str, box: Box) -> NDArray[np.uint8] | None:
    """The least row of some class, or None if the snake doesn't fold."""
    if _counting_argument(joints, box):
        return None
    cheaper = starts_backwards(joints, box)
    searches = [SnakeSearch(joints, box, "classes", backwards) for backwards in (cheaper, not cheaper)]
    for width in BEAMS:
        for search in searches:
            if len(found := _beam(search, width)):
                return search.least_rows(found[:1])[0]  # type: ignore[no-any-return]
    for level, _ in walk(searches[0], ROOT, searches[0].height):
        if level is not None:
            return searches[0].least_rows(level.paths()[:1])[0]  # type: ignore[no-any-return]
    return None


@lru_cache(maxsize=64)
def folds(joints: str, box: Box) -> bool | None:
    """None if a few seconds don't tell."""
    search = SnakeSearch(joints, box, "classes", starts_backwards(joints, box))
    if search.estimate(ROOT)[0].sum() < 3:
        return first_folding(joints, box) is not None
    return bool(len(_beam(search, 1 << 14))) or None


def _beam(chain: Chain, width: int) -> Rows:
    random = np.random.default_rng(width)
    level = Frontier(0, chain.root(), np.zeros(1, np.intp), ROOT, None)
    for depth in range(chain.height):
        parents, labels, boards = chain.advance(depth, level.boards)
        chain.release()
        best = np.argsort(2 * random.random(len(parents)) - _compactness(chain, boards))[:width]
        level.boards = boards[:, :0]  # only the way back is needed of a finished level
        level = Frontier(depth + 1, boards.take(best, axis=1), parents[best], labels[best], level)
    return level.paths()


def _compactness(chain: Chain, boards: Boards) -> NDArray[np.int64]:
    links = np.empty(boards.shape[1], np.int64)
    count_links(np.ascontiguousarray(boards), chain.geometry, chain.box.strides, links)
    return links


def why_none(joints: str, box: Box) -> str | None:
    """A quick reason why the snake doesn't fold, if there is one."""
    if reason := _counting_argument(joints, box):
        return reason
    for backwards in (False, True):
        chain = Chain(joints[::-1] if backwards else joints, box, prune=False)
        found = sample(chain, ROOT, 4096)
        if found.exact and not found.widths[-1]:
            cube = chain.stops[int(np.argmin(found.widths)) - 1]
            first, last = (box.cells - 1 - cube, box.cells - 1) if backwards else (0, cube)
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
