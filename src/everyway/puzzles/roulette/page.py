"""A game on its board, move by move."""

import math
from collections.abc import Sequence

from everyway.core.presenter import Exhibit
from everyway.core.templating import render
from everyway.puzzles.roulette import rules
from everyway.puzzles.roulette.notes import NOTE_NAMES


def _instruction(hole: int, ring: int) -> str:
    other_way = f" (or {ring - hole} anticlockwise)" if 2 * hole > ring else ""
    return (
        f"Take the peg under the arrow. Turn the disc {hole} clockwise{other_way}, and drop the peg into hole {hole}."
    )


def stepper(moves: rules.Moves, ring: int, boards: Sequence[tuple[str, str]]) -> Exhibit:
    """`boards` are the ring and the disc before each move, and at the end."""

    def at(position: float, radius: float) -> tuple[float, float]:
        turn = 2 * math.pi * position / ring
        return round(radius * math.sin(turn), 1), round(-radius * math.cos(turn), 1)

    steps = [*(_instruction(hole, ring) for hole in moves), "Every hole is filled, and the two arrows meet."]
    row = [f"{pitch} ({NOTE_NAMES[pitch]})" if ring == 12 else pitch for pitch in rules.pitches(moves, ring)]
    page = render(__package__, "game.html", moves=moves, ring=ring, boards=boards, steps=steps, row=row, at=at)
    return Exhibit(f"Roulette on a ring of {ring}", page)
