"""Games in words and boards, and the way to their pictures."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd

from everyway.core.protocol.options import Option
from everyway.core.protocol.presenter import Exhibit, Presenter, Shown
from everyway.core.protocol.search import Tally
from everyway.core.protocol.summary import Summary
from everyway.core.protocol.tree import Rows
from everyway.puzzles.roulette import symmetry
from everyway.puzzles.roulette.reading.notation import NOTATIONS, Game, plain_solution, readings
from everyway.puzzles.roulette.search.burnside import figure
from everyway.puzzles.roulette.showing.words import board, in_brief, judged, solved

Letters = Annotated[str | None, Option("What A, B and E mean in a row.", "digits|notes")]
_NOTATION = Option(f"How it is written: {', '.join(NOTATIONS)}, or a form of folding such as cells.", "FORM")
FEW_ROWS = 20


class RoulettePresenter(Presenter):
    title = "Robinson Roulette"
    introduction = (
        "A disc of pegs turns inside a ring of holes, and each move carries the peg under the ring's arrow to an empty "
        "hole, which must bring another peg under the arrow. A solution is an order in which all the holes can be "
        "filled, and musicians know it as an all-interval row: every note once, with every interval once between "
        "neighbours."
    )
    gist = "In Robinson Roulette, pegs must fill all the holes of a ring."
    glossary: Mapping[str, str] = {
        "I, M, R, Q": "The four symmetries of a game. I mirrors it. M multiplies every move by one of a few numbers, "
        "going round the ring as often as that takes. Each ring's figures name those numbers. They share no factor "
        "with the ring's size, and together with I they give all numbers that share none. R reverses the order of the "
        "moves and mirrors them, which reads the row of notes backwards. "
        "Q swaps the parts before and after the move to the opposite hole.",
        "IQ, IM9RQ and the like": "Several symmetries, one after another. IM9RQ mirrors a game, multiplies its moves "
        "by 9, applies R and swaps its parts. A game is fixed by them if it comes out as it was.",
        "Classes under IR and the like": "The number of classes if only those symmetries count.",
        "By cosets": "The fastest way to count, for a ring that divides by 4. It parts the even positions from the odd "
        "ones, and multiplies tables of the ways to pass through each and to cross between them.",
        "Coset pieces": "How many pieces a count by cosets accounted for. That must be all that there are.",
        "By halves": "Another way to count. It chooses a set of positions at which the disc stops in the first half "
        "of a game, lists the half-games for that set and for the rest, and joins those that fit together.",
        "By signs": "A third way, which is independent of the others and plays no games. It adds up all "
        "orders of the holes with plus and minus signs, chosen so that everything but the solutions cancels.",
        "Signed share, sign vectors": "What a count by signs adds up. A sign vector gives a plus or a minus to each "
        "position at which the disc can stop. The signed share is the sum over all of them, and dividing it by their "
        "number gives the solutions.",
        "Burnside's lemma": "The number of classes is the mean number of games that a symmetry fixes. That gives the "
        "classes without listing any game.",
    }
    examples, notations = 1, NOTATIONS
    headings: Mapping[str, str | None] = {
        "move_1": "moves",
        "pitch_0": "pitches",
        "note_0": "notes",
        "cents_0": "cents",
    }

    def question(self, puzzle: Any) -> str:
        fitting = f"of the pattern {puzzle.pattern}" if puzzle.start else f"that {puzzle.fixed_by} fixes"
        some = f": games {fitting}" if puzzle.start or puzzle.fixed_by else ""
        chosen = f", {puzzle.sample:,} chosen by seed {puzzle.seed}" if puzzle.sample else ""
        return f"Robinson Roulette, or all-interval rows, on a ring of {puzzle.ring}{some}{chosen}"

    def manner(self, puzzle: Any) -> str:
        if puzzle.cut:
            return f"cuts each game at move {puzzle.cut} and so adds up quite other subtotals"
        return f"counts by {puzzle.method} and so is independent of a count by another method" if puzzle.method else ""

    def terms(self, puzzle: Any) -> str:
        units = " or ".join(str(member.unit) for member in symmetry.group(puzzle.ring, "M")[1:])
        does = f"multiplies by {units.replace(' or', ',', units.count(' or') - 1)}" if units else "changes nothing"
        return f"On a ring of {puzzle.ring}, M {does}." if puzzle.whole_classes else ""

    def explain(self, figure: str) -> str:
        return super().explain(figure.replace("fixed_by", "games fixed by"))

    def read(
        self,
        text: str,
        ring: Annotated[
            int | None, Option("Positions on the ring.  [default: that of which it is a whole game]")
        ] = None,
        letters: Letters = None,
        notation: Annotated[str | None, _NOTATION] = None,
    ) -> Shown:
        return judged(*readings(text, ring, letters, notation))

    def skim(self, text: str, notation: str | None) -> Shown | None:
        return solved(game) if (game := plain_solution(text, notation)) else None

    def first(self, puzzle: Any, row: list[int] | None) -> Shown:
        shown = super().first(puzzle, row)
        if puzzle.ring % 2:
            reason = "An odd ring has no solution: its holes add up to whole turns, so the last move would return to 0."
            shown = shown._replace(fault=reason)
        return shown._replace(fields={"moves": None, **shown.fields})

    def remarks(self, puzzle: Any, summary: Summary, classes: Callable[[], list[list[int]]]) -> Iterator[str]:
        if puzzle.sample and puzzle.sample <= FEW_ROWS:
            yield from (f"\n{in_brief(tuple(moves), puzzle.ring)}" for moves in classes())
        for beginning, title in (("fixed_by_", "Games fixed by"), ("classes_under_", "Classes under")):
            found = {
                name.removeprefix(beginning): n for name, n in summary.figures.items() if name.startswith(beginning)
            }
            if found:
                yield f"{title} {'; '.join(f'{name}: {found[name]:,}' for name in sorted(sorted(found), key=len))}."
        if "classes_under_M" in summary.figures:
            yield self.terms(puzzle)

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

    def emblem(self) -> Exhibit:
        from everyway.puzzles.roulette.showing import pictures

        return pictures.emblem(*board((1, 2), 12), hole=4)

    def exhibits(self, puzzle: Any, tally: Mapping[Any, int], examples: Rows) -> list[Exhibit]:
        from everyway.puzzles.roulette.showing import pictures

        return pictures.exhibits(puzzle.ring, tally, examples)

    def overview(self, results: Sequence[tuple[Any, Mapping[str, int]]]) -> list[Exhibit]:
        from everyway.puzzles.roulette.showing import pictures

        whole = {game.ring: found["solutions"] for game, found in results if game.whole_classes and not game.fixed_by}
        return [pictures.growth(whole)]
