"""One step of the snake search: lay a segment on many boards, and drop those that can't be finished.

A board is its free cells, as a mask of one to four words, and one more word, its *tag*, which says all else about it.
A *head* is an end of the laid stretch, and a *link* is a way by which the cord could still pass between two cells.

Taking boards one at a time would lose most of the time to branches that the processor mispredicts. So each stage here
is a loop over many boards, a vector at a time (`lanes.py`), with no branch in it.

docs/algorithms.md gives the rules, and tests/plain_pruning.py states them in plain Python.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everyway.core.compiled import inline, kernel
from everyway.core.compiled.lanes import BOARDS, Bits, Columns, traced

Array = NDArray[Any]
Arrays = tuple[Array, ...]

# A tag holds, from its lowest bit: the label; the back head and the front one, each as 4 * its cell's bit + the axis
# that it came along; the group of maps that keep every cube so far; whether the first cube's cell is white; and the
# position of the board's parent.
LABEL, HEAD, AXIS, GROUP = 255, 1023, 3, 7
BACK_SHIFT, FRONT_SHIFT, GROUP_SHIFT, WHITE_SHIFT, PARENT_SHIFT = 8, 18, 28, 31, 32

NO_PRUNING, BY_CELLS, BY_LINKS = range(3)
_BATCH = 256
"""So many boards' children are judged while they are still in the first-level cache."""

Geometry = tuple[Any, Any]
"""For each axis, its stride and the cells that have a neighbour so many bits above them; and the black cells."""
Axes = Sequence[tuple[Bits, Bits]]
Flags = tuple[Any, ...]


class Ahead(NamedTuple):
    """The cubes that are still to be laid. Neighbours differ in colour, so those of even number have one colour."""

    back_grows: Any
    front_grows: Any
    back_turns: Any
    """The head must leave the axis that it came along."""
    front_turns: Any
    last_is_even: Any
    even_turns: Any
    """Some joint of even number that is left may be a turn. Likewise the rest."""
    odd_turns: Any
    even_straights: Any
    odd_straights: Any

    @classmethod
    def of(cls, joints: str, back: int, front: int) -> "Ahead":
        """What is ahead when the cubes from `back` to `front` are laid."""
        cubes = f".{joints}."
        left = cubes[:back] + "." * (front + 1 - back) + cubes[front + 1 :]
        even, odd = left[::2].replace("?", "ST"), left[1::2].replace("?", "ST")
        heads = back > 0, front <= len(joints), cubes[back] == "T", cubes[front] == "T"
        return cls(*heads, len(joints) % 2 == 1, "T" in even, "T" in odd, "S" in even, "S" in odd)


class _Ways(NamedTuple):
    """The cells that have, of some links, so many or such a pair."""

    one: Bits
    turn: Bits
    straight: Bits
    three: Bits

    @classmethod
    def of(cls, links: Sequence[Bits], axes: Axes) -> "_Ways":
        """`links` has for each axis the lower cell of each link."""
        below = [link << stride for link, (stride, _) in zip(links, axes, strict=True)]
        x, y, z = (up | down for up, down in zip(links, below, strict=True))
        across_x, across_y, across_z = (up & down for up, down in zip(links, below, strict=True))
        turn, straight = x & y | z & (x | y), across_x | across_y | across_z
        return cls(x | y | z, turn, straight, turn & straight | x & y & z)

    @property
    def two(self) -> Bits:
        return self.turn | self.straight


def _heads_and_links(free: Bits, tag: Bits, axes: Axes, ahead: Ahead) -> tuple[Bits, list[Bits]]:
    """The heads that still grow, and where the cord could yet run."""
    back, front = tag >> BACK_SHIFT, tag >> FRONT_SHIFT
    heads = [
        free.bit((head & HEAD) >> 2) & grows for head, grows in ((back, ahead.back_grows), (front, ahead.front_grows))
    ]
    barred = [(back | ~ahead.back_turns) & AXIS, (front | ~ahead.front_turns) & AXIS]
    links = []
    for number, (stride, inner) in enumerate(axes):
        open_cells = free | heads[0] & (barred[0] ^ number).any() | heads[1] & (barred[1] ^ number).any()
        links.append(open_cells & open_cells >> stride & inner)
    return heads[0] | heads[1], links


def _judge(free: Bits, even: Bits, ways: _Ways, ahead: Ahead) -> tuple[Bits, Bits]:
    """The free cells that nothing could fill, and those that may hold an end of the chain."""
    turns = ways.turn & (even & ahead.even_turns | ~even & ahead.odd_turns)
    straights = ways.straight & (even & ahead.even_straights | ~even & ahead.odd_straights)
    ends = unfilled = may_end = free & ~(turns | straights)
    for colour in (even & ahead.back_grows, (~even ^ ahead.last_is_even) & ahead.front_grows):
        candidates = unfilled & colour
        unfilled, may_end = unfilled ^ candidates.lowest(), may_end | colour & ~candidates.any()
    return unfilled | ends & ~ways.one, may_end


def _hopeless(free: Bits, tag: Bits, geometry: Geometry, ahead: Ahead, follow_links: bool) -> Bits:
    axes, black = geometry
    even = black ^ (tag & 1 << WHITE_SHIFT).any()
    heads, links = _heads_and_links(free, tag, axes, ahead)
    ways = _Ways.of(links, axes)
    lost, may_end = _judge(free, even, ways, ahead)
    if not follow_links:
        return lost
    needy = free & ~may_end & ~ways.three | (free | heads) & ~ways.two
    forced = [link & (needy | needy >> stride) for link, (stride, _) in zip(links, axes, strict=True)]
    taken = _Ways.of(forced, axes)
    full = taken.two | taken.one & heads
    links = [
        sure | link & ~(full | full >> stride) for link, sure, (stride, _) in zip(links, forced, axes, strict=True)
    ]
    ways = _Ways.of(links, axes)
    return lost | taken.three | heads & (taken.two | ~ways.one) | _judge(free, even, ways, ahead)[0]


@traced
def _place(
    boards: Columns, first: Bits, last: Bits, step: tuple[Columns, Bits, Bits, Bits], out: Columns, to: Bits
) -> Bits:
    """Append the children that fit, of a vector's worth of *fours*: each is a parent, and four of its segments."""
    (table, eights, shift, written), fours, tried = step, (first, last)[: BOARDS // 4], []
    for four in fours:
        parent = four >> eights
        free, tag = boards.one(parent)
        cells, heads = table.some(((tag >> shift & HEAD) << eights | four & eights) * 4, 4)
        tag = tag & ~written & (1 << PARENT_SHIFT) - 1 | parent << PARENT_SHIFT
        tried.append((free.spread(4), tag.spread(4), cells, heads))
    free, tags, cells, heads = (reduce(Bits.beside, parts) for parts in zip(*tried, strict=True))
    return out.append(to, free ^ cells, tags | heads & written, cells & ~free, (fours[-1] - first + 1) * 4)


@traced
def _keep_by_cells(out: Columns, at: Bits, boards: Bits, to: Bits, geometry: Geometry, ahead: Flags) -> Bits:
    free, tag = out.some(at, BOARDS)
    return out.append(to, free, tag, _hopeless(free, tag, geometry, Ahead(*ahead), follow_links=False), boards)


@traced
def _keep_by_links(out: Columns, at: Bits, boards: Bits, to: Bits, geometry: Geometry, ahead: Flags) -> Bits:
    free, tag = out.some(at, BOARDS)
    return out.append(to, free, tag, _hopeless(free, tag, geometry, Ahead(*ahead), follow_links=True), boards)


@inline
def _keep_least(out: Arrays, start: int, stop: int, groups: Array) -> int:
    """Of children that a map still exchanges, keep the least. `groups` has the group after each cell, or -1."""
    to = start
    for at in range(start, stop):
        tag = out[-1][at]
        group = groups[tag >> GROUP_SHIFT & GROUP, tag & LABEL]
        for words in out:
            words[to] = words[at]
        out[-1][to] = tag & ~(GROUP << GROUP_SHIFT) | group << GROUP_SHIFT
        to += group >= 0
    return to


@kernel
def lay(
    boards: Arrays,
    out: Arrays,
    step: tuple[Arrays, int, int, int],
    groups: Array,
    geometry: Geometry,
    ahead: Flags,
    rule: int,
) -> int:
    """Lay one segment on each of the boards, write those that survive to `out`, and return how many there are.

    `step` is the table of segments; 1 if that has eight for each head and not four; where in a tag the moving head
    is; and the bits of a tag that a segment's own replace.
    """
    eights, alive = step[1], 0
    for first in range(0, len(boards[0]), _BATCH):
        stop, start, placed, symmetric = min(first + _BATCH, len(boards[0])), alive, alive, 0
        for four in range(first << eights, stop << eights, BOARDS // 4):
            placed = _place(boards, four, min(four + BOARDS // 4, stop << eights) - 1, step, out, placed)
        for parent in range(first, stop):
            symmetric |= boards[-1][np.uint64(parent)]
        if symmetric & GROUP << GROUP_SHIFT:
            placed = _keep_least(out, start, placed, groups)
        if rule == BY_LINKS:
            for at in range(start, placed, BOARDS):
                alive = _keep_by_links(out, at, min(BOARDS, placed - at), alive, geometry, ahead)
        elif rule == BY_CELLS:
            for at in range(start, placed, BOARDS):
                alive = _keep_by_cells(out, at, min(BOARDS, placed - at), alive, geometry, ahead)
        else:
            alive = placed
    return alive


@traced
def _score(boards: Columns, at: Bits, scores: Columns, geometry: Geometry, ahead: Flags, straights: Bits) -> Bits:
    (free, tag), (axes, _) = boards.some(at, BOARDS), geometry
    x, y, z = links = _heads_and_links(free, tag, axes, Ahead(*ahead))[1]
    ways = _Ways.of(links, axes)
    narrow, dead_ends, unbending, open_straights = (
        (free & cells).count() for cells in (~ways.three, ~ways.two, ~ways.turn, ways.straight)
    )
    room = (x.count() + y.count() + z.count()) * 11 - narrow * 7 - dead_ends * 58
    return scores.store(at, room + unbending * straights + open_straights * (straights - 13))


@kernel
def score(boards: Arrays, alive: int, scores: Arrays, geometry: Geometry, ahead: Flags, straight_share: float) -> None:
    """How promising each board is, if that fraction of the joints ahead is straight (docs/algorithms.md).

    The arrays need a vector's slack.
    """
    for at in range(0, alive, BOARDS):
        _score(boards, at, scores, geometry, ahead, int(75 * straight_share))
