"""Games in words and boards, and the way to their pictures."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from everyway.core.options import Option
from everyway.core.presenter import Exhibit, Presenter, Shown
from everyway.core.search import Tally
from everyway.core.summary import Summary
from everyway.core.tree import Rows
from everyway.puzzles.roulette import rules, symmetry
from everyway.puzzles.roulette.burnside import figure
from everyway.puzzles.roulette.notation import Game, readings
from everyway.puzzles.roulette.notes import NOTE_NAMES
from everyway.puzzles.roulette.rules import Moves

Letters = Annotated[str | None, Option("What A, B and E mean in a row.", "digits|notes")]


class RoulettePresenter(Presenter):
    title = "Robinson Roulette"
    introduction = (
        "Robinson Roulette is a ring of holes around a disc of pegs. A move takes the peg under the ring's arrow, "
        "turns the disc to carry it to an empty hole, and drops it there; another peg must then stand under the "
        "arrow. A solution is an order in which all holes can be filled. Musicians know the disc's angles as an "
        "all-interval row: every pitch once, with every interval once between neighbours."
    )
    glossary: Mapping[str, str] = {
        "I, M, R, Q": "The symmetries of a game. I mirrors it, M multiplies its moves, R plays it backwards, and "
        "Q swaps the parts before and after the move to the opposite hole.",
        "Burnside's lemma": "The number of classes is the mean number of solutions that a symmetry leaves as they are. "
        "That mean must come out whole, which checks the count.",
    }
    examples = 1

    def question(self, puzzle: Any) -> str:
        fitting = f"of the pattern {puzzle.pattern}" if puzzle.start else f"that {puzzle.fixed_by} fixes"
        some = f": games {fitting}" if puzzle.start or puzzle.fixed_by else ""
        chosen = f", {puzzle.sample:,} chosen by seed {puzzle.seed}" if puzzle.sample else ""
        return f"Robinson Roulette, or all-interval rows, on a ring of {puzzle.ring}{some}{chosen}"

    def manner(self, puzzle: Any) -> str:
        if puzzle.by_signs:
            return "counts by signs and so shares nothing with a count by halves"
        return f"cuts each game at move {puzzle.cut} and so adds up quite other subtotals" if puzzle.cut else ""

    def explain(self, figure: str) -> str:
        return super().explain(figure.replace("fixed_by", "games fixed by"))

    def read(
        self,
        text: str,
        ring: Annotated[int | None, Option("Positions on the ring.  [default: by the length, else 12]")] = None,
        letters: Letters = None,
    ) -> Shown:
        return judged(*readings(text, ring, letters))

    def first(self, puzzle: Any, row: list[int] | None) -> Shown:
        shown = super().first(puzzle, row)
        if puzzle.ring % 2:
            reason = "An odd ring has no solution: its holes add up to whole turns, so the last move would return to 0."
            shown = shown._replace(fault=reason)
        return shown._replace(fields={"moves": None, **shown.fields})

    def remarks(self, puzzle: Any, summary: Summary, classes: Callable[[], list[list[int]]]) -> Iterator[str]:
        for beginning, title in (("fixed_by_", "Games fixed by"), ("classes_under_", "Classes under")):
            found = {
                name.removeprefix(beginning): n for name, n in summary.figures.items() if name.startswith(beginning)
            }
            if found:
                yield f"{title} {'; '.join(f'{name}: {found[name]:,}' for name in sorted(sorted(found), key=len))}."

    def show(self, puzzle: Any, row: list[Any], **options: Any) -> Shown:
        return judged(Game(tuple(row), puzzle.ring))

    def chart_data(self, puzzle: Any, frame: pd.DataFrame) -> Tally:
        tally = Tally()
        for move, column in enumerate(puzzle.columns, 1):
            for hole, rows in enumerate(np.bincount(frame[column].to_numpy()).tolist()):
                tally["move", move, hole] = rows
        if puzzle.whole_classes:
            # The symmetries commute, so whatever fixes one game of a class fixes them all.
            group = symmetry.group(puzzle.ring)
            special = frame[frame["is_canonical"] & (frame["orbit_size"] < len(group))]
            _, ties = symmetry.least_images(special[puzzle.columns].to_numpy(), group)
            sizes = special["orbit_size"].to_numpy(np.int64)
            for at, member in enumerate(group[1:], 1):
                tally["fixed", figure(member, puzzle.ring)] = int(sizes[ties >> at & 1 == 1].sum())
        return tally

    def exhibits(self, puzzle: Any, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
        from everyway.puzzles.roulette import pictures

        return pictures.exhibits(puzzle.ring, tally, examples)

    def overview(self, results: Sequence[tuple[Any, Mapping[str, int]]]) -> list[Exhibit]:
        from everyway.puzzles.roulette import pictures

        whole = {game.ring: found["solutions"] for game, found in results if game.whole_classes and not game.fixed_by}
        return [pictures.growth(whole)]


def judged(game: Game, *others: Game) -> Shown:
    moves, ring = game.moves, game.ring
    fields = {"ring": ring, "moves": moves, "class": None, "orbit_size": None, "read_as": game.form}
    if found := musical_fault(game) if game.musical else fault(game):
        title = "Not an all-interval row" if game.musical else f"Not a solution on a ring of {ring}"
        lines = [f"Read as {game.form}: {_as_read(game)}"]
        lines += [f"Read as {other.form}, it is a solution: {_as_read(other)}" for other in others]
        return Shown(title, brief="\n".join(lines), fault=found, fields=fields, doubt=1)
    members = rules.orbit(moves, ring)
    fields |= {"class": min(members), "orbit_size": len(members)}
    pictures = partial(_page, game)
    if game.musical:
        text = musical_summary(game)
        return Shown(f"An all-interval row, read as {game.form}", text, text, None, fields, pictures)
    title = f"A solution on a ring of {ring}" + ("" if game.form in ("moves", "pitches") else f", read as {game.form}")
    return Shown(title, describe(moves, ring), summary(moves, ring), None, fields, pictures)


def _page(game: Game) -> list[Exhibit]:
    from everyway.puzzles.roulette import page, pictures

    moves, ring = game.moves, game.ring
    boards = [board(moves[:played], ring) for played in range(ring)]
    return [*([] if game.musical else [page.stepper(moves, ring, boards)]), pictures.circle(moves, ring)]


def _notes(game: Game) -> list[str]:
    row = [pitch % game.ring for pitch in game.pitches or rules.pitches(game.moves, game.ring)]
    return [NOTE_NAMES[pitch] if game.ring == 12 else str(pitch) for pitch in row]


def _as_read(game: Game) -> str:
    return " ".join(_notes(game)) if game.musical and game.pitches else spell(game.pitches or game.moves)


def musical_summary(game: Game) -> str:
    members = rules.orbit(game.moves, game.ring)
    return (
        f"notes      {' '.join(_notes(game))}\nintervals  {spell(game.moves)}  (upwards)\n"
        f"class      {' '.join(_notes(Game(min(members), game.ring)))}, which has {len(members)} members"
    )


def musical_fault(game: Game) -> str | None:
    row, intervals = _notes(game), game.moves
    for at, note in enumerate(row):
        if note in row[:at]:
            return f"{note} is note {at + 1}, which repeats note {row.index(note) + 1}"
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
