"""The rule sheet, in plain Python. It is the specification, and judges the kernels.

A *ring* of n positions has *holes* 1 to n-1. A *move* turns the disc by h and fills hole h. The running sums
of the moves are the angles at which the disc stops; from 0, they are a *row* of pitches.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from math import gcd
from typing import Any

import numpy as np
from numpy.typing import NDArray

Moves = tuple[int, ...]


def pitches(moves: Sequence[int], ring: int) -> Moves:
    return tuple(turned % ring for turned in accumulate(moves, initial=0))


def is_solution(moves: Sequence[int], ring: int) -> bool:
    """Every hole is filled once, and the disc never stops twice at one angle."""
    return sorted(moves) == list(range(1, ring)) and len(set(pitches(moves, ring))) == ring


def holes_and_stops(games: NDArray[Any], ring: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The two halves of `is_solution`: whether each row fills every hole, and whether it stops at every angle."""
    holes, stops, angle = np.zeros((3, len(games)), np.uint32)
    for move in games.T:
        hole = move.astype(np.uint32)
        angle += hole
        angle %= ring
        holes |= 1 << hole
        stops |= 1 << angle
    return holes == (1 << ring) - 2, stops == (1 << ring) - 2


def first_fault(moves: Sequence[int], ring: int) -> str | None:
    """Why a game, finished or not, can't be played; None if it can."""
    angles = pitches(moves, ring)
    for number, hole in enumerate(moves, 1):
        move = f"move {number}, to hole {hole},"
        if not 0 < hole < ring:
            return f"{move} is off the ring: its holes are 1 to {ring - 1}"
        if hole in moves[: number - 1]:
            return f"{move} finds the hole filled by move {moves.index(hole) + 1}"
        if angles[number] in angles[:number]:
            taken = angles.index(angles[number]) + 1
            return f"{move} leaves no peg under the ring's arrow: move {taken} took that peg"
        if 2 * angles[number] == ring and number < ring - 1:
            return f"{move} brings the disc's arrow under the ring's arrow before the last move"
    return None


def units(ring: int) -> list[int]:
    return [unit for unit in range(1, ring) if gcd(unit, ring) == 1]


def multiply(moves: Moves, unit: int, ring: int) -> Moves:
    """M; and I, when the unit is -1."""
    return tuple(hole * unit % ring for hole in moves)


def retrograde(moves: Moves, ring: int) -> Moves:
    """R: the row of pitches, read backwards."""
    return multiply(moves[::-1], -1, ring)


def swap(moves: Moves, ring: int) -> Moves:
    """Q: the parts before and after the move into the opposite hole change places."""
    at = moves.index(ring // 2)
    return (*moves[at + 1 :], moves[at], *moves[:at])


def orbit(moves: Moves, ring: int) -> set[Moves]:
    """A solution's class."""
    forms = [form for row in (moves, swap(moves, ring)) for form in (row, retrograde(row, ring))]
    return {tuple(form.translate(table)) for form in map(bytes, forms) for table in _times_tables(ring)}


@cache
def _times_tables(ring: int) -> list[bytes]:
    """For each unit, every byte times it."""
    return [bytes(multiply(tuple(range(256)), unit, ring)) for unit in units(ring)]
