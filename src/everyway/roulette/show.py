"""A game in words and boards."""

from everyway.roulette import rules
from everyway.roulette.notation import NOTE_NAMES, Game
from everyway.roulette.rules import Moves


def spell(numbers: Moves) -> str:
    return ",".join(map(str, numbers))


def board(moves: Moves, ring: int) -> tuple[str, str]:
    """The ring and the disc after these moves, from the ring's arrow on: `*` a peg, `.` a hole."""
    *earlier, angle = rules.pitches(moves, ring)
    taken, arrow = {(angle - then) % ring for then in earlier}, (ring // 2 + angle) % ring
    return (
        "v" + "".join("*" if hole in moves else "." for hole in range(1, ring)),
        "".join("^" if at == arrow else "." if at in taken else "*" for at in range(ring)),
    )


def summary(moves: Moves, ring: int) -> str:
    row, members = rules.pitches(moves, ring), rules.orbit(moves, ring)
    notes = f"  ({' '.join(NOTE_NAMES[pitch] for pitch in row)})" if ring == 12 else ""
    return (
        f"moves    {spell(moves)}\npitches  {' '.join(map(str, row))}{notes}\n"
        f"class    {spell(min(members))}, which has {len(members)} members"
    )


def describe(moves: Moves, ring: int) -> str:
    width = max(ring, 4)
    lines = [summary(moves, ring), "", f"move  hole  {'ring':{width}}  disc"]
    for played in range(len(moves) + 1):
        outer, disc = board(moves[:played], ring)
        lines.append(f"{played or '':>4}  {moves[played - 1] if played else '':>4}  {outer:{width}}  {disc}")
    return "\n".join([*lines, "", "v and ^ are the arrows, * is a peg, and . is an empty hole."])


def fault(game: Game) -> str | None:
    """Why this is no solution, in the terms that it was typed in; None if it is one."""
    moves, ring, row = game
    if row is not None:
        for note, pitch in enumerate(row[1:], 1):
            if pitch % ring in (earlier := [other % ring for other in row[:note]]):
                if rules.first_fault(moves[: note - 1], ring) is None:
                    return f"move {note} leads to note {note + 1}, which repeats note {earlier.index(pitch % ring) + 1}"
                break
    if found := rules.first_fault(moves, ring):
        return found + (" (a move is the interval from one note to the next)" if row else "")
    if len(moves) < ring - 1:
        return f"the moves so far are legal, but it stops after {len(moves)} of {ring - 1}"
    return None
