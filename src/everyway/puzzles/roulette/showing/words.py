"""One game in words: its verdict, its class, and the board after each move."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from everyway.core.protocol.presenter import Exhibit, Shown
from everyway.puzzles.roulette import rules
from everyway.puzzles.roulette.reading.notation import Game
from everyway.puzzles.roulette.reading.notes import NOTE_NAMES
from everyway.puzzles.roulette.rules import Moves


def judged(game: Game, *others: Game) -> Shown:
    moves, ring = game.moves, game.ring
    if found := musical_fault(game) if game.musical else fault(game):
        title = "Not an all-interval row" if game.musical else f"Not a solution on a ring of {ring}"
        lines = [f"Read as {game.form}: {_as_read(game)}"]
        lines += [f"Read as {other.form}, it is a solution: {_as_read(other)}" for other in others]
        lines += ["--notation says which reading you mean."] if others else []
        return Shown(title, brief="\n".join(lines), fault=found, fields=_fields(game, others), doubt=1)
    text = musical_summary(game) if game.musical else describe(moves, ring)
    brief = text if game.musical else in_brief(moves, ring)
    return solved(game)._replace(text=text, brief=brief, exhibits=partial(_page, game))


def solved(game: Game) -> Shown:
    """The title and the fields of a solution."""
    members = rules.orbit(game.moves, game.ring)
    title = "An all-interval row" if game.musical else f"A solution on a ring of {game.ring}"
    title += "" if game.form in ("moves", "pitches") else f", read as {game.form}"
    return Shown(title, fields=_fields(game) | {"class": min(members), "orbit_size": len(members)})


def _fields(game: Game, others: Sequence[Game] = ()) -> dict[str, Any]:
    fields = {"ring": game.ring, "moves": game.moves, "class": None, "orbit_size": None, "read_as": game.form}
    return fields | {"other_readings": [{"read_as": other.form, "moves": other.moves} for other in others]}


def _page(game: Game) -> list[Exhibit]:
    from everyway.puzzles.roulette.showing import pictures

    moves, ring = game.moves, game.ring
    boards = [board(moves[:played], ring) for played in range(ring)]
    return [pictures.stepper(moves, ring, boards, _notes(game), game.musical), pictures.circle(moves, ring)]


def _row(game: Game) -> list[int]:
    return [pitch % game.ring for pitch in game.pitches or rules.pitches(game.moves, game.ring)]


def _notes(game: Game) -> list[str]:
    """The names of the game's notes. If it was typed as notes, they are spelt as they were then."""
    return list(game.names) or [NOTE_NAMES[pitch] if game.ring == 12 else str(pitch) for pitch in _row(game)]


def _as_read(game: Game) -> str:
    return " ".join(_notes(game)) if game.musical and game.pitches else spell(game.pitches or game.moves)


def musical_summary(game: Game) -> str:
    members = rules.orbit(game.moves, game.ring)
    return (
        f"notes      {' '.join(_notes(game))}\nintervals  {spell(game.moves)}  (upwards)\n"
        f"class      {' '.join(_notes(Game(min(members), game.ring)))}, which has {len(members)} members"
    )


def musical_fault(game: Game) -> str | None:
    row, pitches, intervals = _notes(game), _row(game), game.moves
    for at, pitch in enumerate(pitches):
        if (first := pitches.index(pitch)) < at:
            return f"{row[at]} is note {at + 1}, which repeats note {first + 1}"
    for at, interval in enumerate(intervals):
        if (first := intervals.index(interval)) < at:
            return (
                f"the interval from {row[at]} to {row[at + 1]} (notes {at + 1} and {at + 2}) is {interval} upwards, "
                f"like that from {row[first]} to {row[first + 1]}"
            )
    return f"it has only {len(row)} of the {game.ring} notes" if len(row) < game.ring else None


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


def in_brief(moves: Moves, ring: int) -> str:
    row, members = rules.pitches(moves, ring), rules.orbit(moves, ring)
    notes = f"  ({' '.join(NOTE_NAMES[pitch] for pitch in row)})" if ring == 12 else ""
    return (
        f"moves    {spell(moves)}\npitches  {' '.join(map(str, row))}{notes}\n"
        f"class    {spell(min(members))}, which has {len(members)} members"
    )


def describe(moves: Moves, ring: int) -> str:
    width = max(ring, 4)
    lines = [in_brief(moves, ring), "", f"move  hole  {'ring':{width}}  disc"]
    for played in range(len(moves) + 1):
        outer, disc = board(moves[:played], ring)
        lines.append(f"{played or '':>4}  {moves[played - 1] if played else '':>4}  {outer:{width}}  {disc}")
    return "\n".join([*lines, "", "v and ^ are the arrows, * is a peg, and . is an empty hole."])


def fault(game: Game) -> str | None:
    """Why this is no solution, in the terms that it was typed in; None if it is one."""
    moves, ring, row = game[:3]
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
