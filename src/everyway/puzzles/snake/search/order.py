"""Choose where in the chain to begin, and at which end to lay each segment (docs/algorithms.md).

The boards that survive for a stretch of the chain hardly depend on the order in which it was laid. So one beam for each
stretch estimates them all, and the cheapest order is a shortest path from a single cube to the whole chain.
"""

import math
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from everyway.core.protocol.tree import ROOT, Boards, estimate_size, spread_over
from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.search.chain import Chain, Growth, stops_of
from everyway.puzzles.snake.search.kernels import BY_LINKS
from everyway.puzzles.snake.search.segments import segments_of

SMALL_BOX = 32
"""Up to so many cells, any order takes about as long as one estimate."""
BEAMS = (256, 2048, 16384)
STEP_NODES = 1500
"""What a step costs before it has any boards, in nodes. Like the rest, a constant: no machine changes the order."""
FRACTION, MOST_NODES = 0.25, 1e8
"""No try at a better order may cost more than this fraction of the best so far, or than so many nodes."""
HASTY_NODES = 1e7
"""The same, for a caller who may need only a moment of the search."""
HOPELESS_NODES = 1e22
"""No order would bring such a search within the limit on work, and refusing it should be quick."""


class _Stretch(NamedTuple):
    nodes: float
    """The cost of the cheapest way to lay this stretch, which is `order`."""
    order: str
    boards: Boards
    weight: float
    """How many boards each stands for."""


@lru_cache(maxsize=64)
def cheapest_order(joints: str, box: Box, begin: int | None = None, most: float = MOST_NODES) -> str:
    """The cheapest order that it pays to look for.

    With `begin`, it starts from the turn or end at or before that cube.
    """
    stops = stops_of(joints)
    segments, starts = len(stops) - 1, range(len(stops))

    @lru_cache
    def nodes(order: str, beam: int) -> float:
        return float(estimate_size(Chain(joints, box, order, BY_LINKS), ROOT, beam).nodes[0])

    def pays(steps: int, beam: int, cost: float) -> bool:
        return steps * (STEP_NODES + beam) <= min(FRACTION * cost, most) and cost < HOPELESS_NODES

    if begin is not None:
        start = bisect_right(stops, begin) - 1
        best, starts = "B" * start + "F" * (segments - start), range(start, start + 1)
    else:
        best = "F" * segments
    if box.cells <= SMALL_BOX:
        return best
    cost = nodes(best, BEAMS[0])
    if begin is None and pays(segments, BEAMS[0], cost) and (backwards := nodes("B" * segments, BEAMS[0])) < cost:
        best, cost = "B" * segments, backwards
    for beam in BEAMS:
        if not pays(segments**2 // 2, beam, cost):
            break
        # The least of many estimates is too low, so the winner is estimated again.
        found = _shortest_path(joints, box, starts, beam, 2 * cost)
        cost, best = min((nodes(order, 4 * beam), order) for order in (best, found or best))
    return best


def _shortest_path(joints: str, box: Box, starts: range, beam: int, most: float) -> str | None:
    """The cheapest order from any of the stops `starts`, if one seems to take at `most` so many nodes."""
    stops, segments, picks = stops_of(joints), segments_of(box, True), spread_over(beam)
    stretches = {start: _Stretch(0, "", segments.first_boards(stops[start]), 1) for start in starts}
    none = _Stretch(math.inf, "", np.empty(0), 0)
    for length in range(1, len(stops)):
        shorter, stretches = stretches, {}
        for back in range(len(stops) - length):
            front, forwards, backwards = back + length, shorter.get(back, none), shorter.get(back + 1, none)
            if forwards.nodes <= backwards.nodes:
                before, side, cubes = forwards, "F", (stops[back], stops[front - 1], stops[front])
            else:
                before, side, cubes = backwards, "B", (stops[back + 1], stops[front], stops[back])
            if before.nodes <= most:
                boards = Growth(joints, segments, *cubes, BY_LINKS)(before.boards).boards
                found, weight = boards.shape[1], before.weight
                if found > beam:
                    boards, weight = boards.take((picks * found).astype(np.intp), axis=1), weight * found / beam
                stretches[back] = _Stretch(before.nodes + before.weight * found, before.order + side, boards, weight)
    return stretches[0].order if stretches else None
