"""One step of the snake search: lay the next segment on many boards, and drop those that can't be finished.

A board is its free cells as a bit mask. Taking boards one at a time is bound by mispredicted branches, so each
stage here is a loop over all boards with no branch in it, which the compiler turns into vector instructions.
Boxes of up to 64 cells fit one word and have a kernel of their own; both prune by the rule of `pruning.py`.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from everyway.core.compiled import count_bits, inline, keep, kernel, place, shift_down

Array = NDArray[Any]
Numbers = tuple[int, ...]
Pair = tuple[int, int]

# Rows of `geometry`: for each axis the cells with a neighbour above, then below; and the black cells.
ABOVE, BELOW, BLACK = 0, 3, 6
# A board's tag: its head's cell in the low byte, a bit for the axis that the head came along, the state's
# number, and the position of the board's parent.
AXIS_SHIFT, STATE_SHIFT, PARENT_SHIFT = 8, 16, 32


class Ahead(NamedTuple):
    """The chain beyond the head. Neighbours differ in colour, as on a chessboard, so every cube's colour is known."""

    must_turn: bool
    """At the head itself."""
    end_on_other: bool
    """The last cube has the other colour than the head."""
    turn_on_same: bool
    """Some joint ahead, of the head's colour, may be a turn. Likewise the rest."""
    turn_on_other: bool
    straight_on_same: bool
    straight_on_other: bool

    @classmethod
    def of(cls, joints: str, head: int) -> "Ahead":
        other, same = set(joints[head::2]), set(joints[head + 1 :: 2])
        return cls(
            must_turn=joints[head - 1 : head] == "T",
            end_on_other=(len(joints) + 1 - head) % 2 == 1,
            turn_on_same=bool(same - {"S"}),
            turn_on_other=bool(other - {"S"}),
            straight_on_same=bool(same - {"T"}),
            straight_on_other=bool(other - {"T"}),
        )


@inline
def _all_if(flag: bool) -> int:
    """Every bit, or none."""
    return -int(flag)


@inline
def _judge(free: int, other: int, ahead: Ahead, x: Pair, y: Pair, z: Pair) -> Pair:
    """The free cells that could hold no joint that is left, and those of them that couldn't be the end either.

    `x`, `y` and `z` are the cells with a way out upwards and downwards along that axis, and `other` those of
    the other colour than the head's.
    """
    along_x, along_y, along_z = x[0] | x[1], y[0] | y[1], z[0] | z[1]
    turns = along_x & along_y | along_z & (along_x | along_y)
    straights = x[0] & x[1] | y[0] & y[1] | z[0] & z[1]
    turns &= _all_if(ahead.turn_on_same) & ~other | _all_if(ahead.turn_on_other) & other
    straights &= _all_if(ahead.straight_on_same) & ~other | _all_if(ahead.straight_on_other) & other
    ends = free & ~(turns | straights)
    return ends, ends & (other ^ _all_if(ahead.end_on_other) | ~(along_x | along_y | along_z))


@inline
def _open_along(axis: int, free: int, head: int, tag: int, must_turn: bool) -> int:
    """The cells that a cube may be joined to along an axis: the free ones, and the head unless it must leave it."""
    return free | head & ~(_all_if(must_turn) & -(tag >> AXIS_SHIFT + axis & 1))


@kernel
def advance_narrow(
    free: Array,
    tags: Array,
    out_free: Array,
    out_tags: Array,
    doomed: Array,
    segments: Array,
    span: int,
    geometry: Numbers,
    strides: Numbers,
    ahead: Ahead,
    prune: bool,
) -> int:
    """Returns how many new boards live. `segments` has `span` entries for each state."""
    placed = 0
    for i in range(len(free)):
        at = (tags[i] >> STATE_SHIFT & 0xFFFF) * span
        placed = place(free[i], i << PARENT_SHIFT, segments, at, out_free, out_tags, placed)
        if span > 8:
            placed = place(free[i], i << PARENT_SHIFT, segments, at + 8, out_free, out_tags, placed)
    if not prune:
        return placed
    for i in range(placed):
        board, tag = out_free[i], out_tags[i]
        head = 1 << (tag & 63)
        x = _open_along(0, board, head, tag, ahead.must_turn)
        y = _open_along(1, board, head, tag, ahead.must_turn)
        z = _open_along(2, board, head, tag, ahead.must_turn)
        ends, lost = _judge(
            board,
            geometry[BLACK] ^ -(head & geometry[BLACK] != 0),
            ahead,
            (shift_down(x, strides[0]) & geometry[ABOVE], x << strides[0] & geometry[BELOW]),
            (shift_down(y, strides[1]) & geometry[ABOVE + 1], y << strides[1] & geometry[BELOW + 1]),
            (shift_down(z, strides[2]) & geometry[ABOVE + 2], z << strides[2] & geometry[BELOW + 2]),
        )
        # The chain has one end left, so a second cell that could only be the end is as bad as one that can't.
        doomed[i] = lost | ends & (ends - 1)
    alive = 0
    for i in range(0, placed, 4):
        alive = keep(doomed, i, placed, out_free, out_tags, alive)
    return alive


@inline
def _window(out: Array, board: int, axis: int, must_turn: bool, first: int) -> int:
    """64 of a board's open cells, from cell `first` on; cells outside the box are closed."""
    words, tag, cells = len(out) - 1, out[len(out) - 1, board], 0
    for word in (first >> 6, (first >> 6) + 1):
        if 0 <= word < words and 64 * word - first < 64:
            head = ((tag & 255) >> 6 == word) << (tag & 63)
            part = _open_along(axis, out[word, board], head, tag, must_turn)
            cells |= shift_down(part, first - 64 * word) if 64 * word <= first else part << 64 * word - first
    return cells


@inline
def _ways_out(out: Array, board: int, word: int, axis: int, stride: int, geometry: Array, must_turn: bool) -> Pair:
    return (
        _window(out, board, axis, must_turn, 64 * word + stride) & geometry[ABOVE + axis, word],
        _window(out, board, axis, must_turn, 64 * word - stride) & geometry[BELOW + axis, word],
    )


@kernel
def advance_wide(
    boards: Array, out: Array, cells: Array, tags: Array, geometry: Array, strides: Numbers, ahead: Ahead, prune: bool
) -> int:
    """`advance_narrow` for boards of several words and then a tag."""
    words, placed, alive = len(boards) - 1, 0, 0
    for i in range(boards.shape[1]):
        state = boards[words, i] >> STATE_SHIFT & 0xFFFF
        for choice in range(cells.shape[1]):
            clash = 0
            for word in range(words):
                clash |= cells[state, choice, word] & ~boards[word, i]
                out[word, placed] = boards[word, i] ^ cells[state, choice, word]
            out[words, placed] = tags[state, choice] | i << PARENT_SHIFT
            placed += clash == 0
    if not prune:
        return placed
    for i in range(placed):
        head, possible_ends, doomed = out[words, i] & 255, 0, 0
        head_is_black = -(geometry[BLACK, head >> 6] >> (head & 63) & 1)
        for word in range(words):
            ends, lost = _judge(
                out[word, i],
                geometry[BLACK, word] ^ head_is_black,
                ahead,
                _ways_out(out, i, word, 0, strides[0], geometry, ahead.must_turn),
                _ways_out(out, i, word, 1, strides[1], geometry, ahead.must_turn),
                _ways_out(out, i, word, 2, strides[2], geometry, ahead.must_turn),
            )
            possible_ends += count_bits(ends)
            doomed |= lost
        for word in range(words + 1):
            out[word, alive] = out[word, i]
        alive += (doomed == 0) & (possible_ends <= 1)
    return alive


@kernel
def count_links(boards: Array, geometry: Array, strides: Numbers, links: Array) -> None:
    """For each board, how many free cells have a free neighbour above them, over the three axes."""
    for i in range(boards.shape[1]):
        links[i] = 0
        for word in range(len(boards) - 1):
            for axis in range(3):
                above = _window(boards, i, axis, False, 64 * word + strides[axis]) & geometry[ABOVE + axis, word]
                links[i] += count_bits(boards[word, i] & above)
